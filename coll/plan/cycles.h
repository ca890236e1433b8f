/* A short cut to the end of cost scaling. A few rounds leave a flow that is nearly or wholly the cheapest,
 * and the many that follow would each take as long, only to prove it. */
#ifndef PLAIT_COLL_PLAN_CYCLES_H
#define PLAIT_COLL_PLAN_CYCLES_H

#include "coll/plan/network.h"
#include "coll/plan/queue.h"

struct forest {
    struct network *network;
    struct twig *twigs;
    money *prices;
    struct node_queue queue;
    uint64_t effort;
};

/* Destroy it even after a failure. */
plait_status forest_init(struct forest *forest, uint32_t nodes);
void forest_destroy(struct forest *forest);

/* Sends flow round cycles that lower its cost. Returns true once none is left, or false after about `effort`
 * looks at an arc. It is quick if few arcs gain much at `prices`. */
bool cancel_cycles(struct forest *forest, struct network *network, const money *prices, uint64_t effort);

#endif
