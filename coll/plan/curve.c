#include "coll/plan/curve.h"

#include <math.h>

/* The cost of unit number `unit`, from 1. Written without a difference, it never falls as `unit` rises. */
static money curve_cost(const struct curve *curve, int64_t unit)
{
    double before = sqrt((double)unit);
    double after = sqrt((double)unit + 1);

    return curve->base - (money)(curve->weight / (before * after * (before + after)));
}

/* What the last of `units` more would cost on a convex arc or its twin. */
static money cost_ahead(const struct network *network, const struct curve *curve, const struct arc *arc,
                        int64_t units)
{
    if (arc->head == network_sink(network))
        return curve_cost(curve, arc_twin(network, arc)->room + units);
    return -curve_cost(curve, arc->room - units + 1);
}

void curve_update_costs(const struct network *network, const struct curve *curve, struct arc *arc)
{
    struct arc *twin = arc_twin(network, arc);

    if (arc->room > 0)
        arc->cost = cost_ahead(network, curve, arc, 1);
    if (twin->room > 0)
        twin->cost = cost_ahead(network, curve, twin, 1);
}

int64_t curve_count_gaining(const struct network *network, const struct curve *curve, const struct arc *arc,
                            money rise, int64_t most)
{
    int64_t least = 1;

    if (most == 1 || cost_ahead(network, curve, arc, most) < rise)
        return most;

    while (most - least > 1) {
        int64_t middle = 2 * least < most ? 2 * least : least + (most - least) / 2;

        if (cost_ahead(network, curve, arc, middle) < rise)
            least = middle;
        else
            most = middle;
    }
    return least;
}
