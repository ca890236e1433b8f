/* Arcs with convex costs. One arc stands for all its units, and holds the cost of the next. */
#ifndef PLAIT_COLL_PLAN_CURVE_H
#define PLAIT_COLL_PLAN_CURVE_H

#include "coll/plan/network.h"

/* NULL if the arc is linear. */
static inline const struct curve *curve_of(const struct network *network, uint32_t tail,
                                           const struct arc *arc)
{
    uint32_t sink = network_sink(network);

    if (tail != sink && arc->head != sink)
        return NULL;

    const struct curve *curve = &network->curves[tail == sink ? arc->head : tail];

    return curve->weight > 0 ? curve : NULL;
}

/* Gives the arc and its twin the costs of their present flow. */
void curve_update_costs(const struct network *network, const struct curve *curve, struct arc *arc);

/* How many of the next `most` units cost less than `rise`, given that the first does. */
int64_t curve_count_gaining(const struct network *network, const struct curve *curve, const struct arc *arc,
                            money rise, int64_t most);

#endif
