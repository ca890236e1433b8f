/* A flow network with whole costs, and the two searches that run on it. Arcs into its last node, the sink,
 * may have convex costs. */
#ifndef PLAIT_COLL_PLAN_NETWORK_H
#define PLAIT_COLL_PLAN_NETWORK_H

#include <plait/plait.h>
#include <stdbool.h>

/* Sums of costs are exact, so no search can circle on a rounding error. */
typedef __int128 money;

enum {
    /* No cost exceeds 2 to this power, which leaves room for prices: sums along a few million arcs. */
    NETWORK_COST_BITS = 100
};

/* Every arc has a twin that points back, and whose room is the arc's flow. */
struct arc {
    money cost; /* Of the next unit. */
    int64_t room;
    uint32_t head;
    uint32_t twin;
};

/* The cost of x units on a node's arc to the sink is base x + weight / sqrt(x + 1). */
struct curve {
    money base;
    double weight; /* 0 if the arc is linear. */
};

struct network {
    uint32_t nodes;
    uint32_t *first; /* A node's arcs end where the next one's begin. */
    uint32_t *cursor;
    int64_t *excess; /* What a node has yet to pass on. Negative if it waits for some. */
    struct curve *curves;
    struct arc *arcs;
    bool is_counting;
};

static inline uint32_t network_sink(const struct network *network)
{
    return network->nodes - 1;
}

static inline struct arc *arc_twin(const struct network *network, const struct arc *arc)
{
    return &network->arcs[arc->twin];
}

static inline void arc_carry(struct network *network, struct arc *arc, int64_t units)
{
    arc->room -= units;
    arc_twin(network, arc)->room += units;
}

/* With space for `most_arcs` and their twins. Destroy it even after a failure. */
plait_status network_init(struct network *network, uint32_t nodes, size_t most_arcs);
void network_destroy(struct network *network);

/* Replaces the arcs. `lay` is called twice, and adds the same ones each time. */
void network_build(struct network *network, void (*lay)(void *user), void *user);
void network_add(struct network *network, uint32_t tail, uint32_t head, int64_t capacity, money cost);

/* feasible.c: moves as much excess as can reach the nodes that wait for it, whatever it costs. */
plait_status network_saturate(struct network *network);

/* feasible.c: sets `reached`, which starts false, for the nodes to which `start` could pass a unit. */
void network_reach(struct network *network, uint32_t start, bool *reached);

/* cheapest.c: turns a flow that leaves no excess into a cheapest one. It is exactly that for costs which each
 * differ from the arcs' own by at most 1. */
plait_status network_cheapen(struct network *network);

#endif
