/* Cost scaling's global price update: it lowers all prices at once, until every excess has a path of gaining
 * arcs to a node that waits. */
#ifndef PLAIT_COLL_PLAN_RANKING_H
#define PLAIT_COLL_PLAN_RANKING_H

#include "coll/plan/network.h"

struct ranked {
    uint32_t rank; /* By how many slacks its price must fall. */
    uint32_t previous;
    uint32_t next;
};

struct ranking {
    struct ranked *nodes;
    uint32_t *buckets; /* For each rank, a list of the nodes that have it and are yet to be scanned. */
    uint32_t ranks;
};

/* Destroy it even after a failure. */
plait_status ranking_init(struct ranking *ranking, uint32_t nodes);
void ranking_destroy(struct ranking *ranking);

/* No arc gains more than the slack, 2 to the power `slack_bits`, before or after. */
void ranking_lower_prices(struct ranking *ranking, const struct network *network, money *prices,
                          int slack_bits);

#endif
