/* Bellman and Ford's shortest paths with Tarjan's subtree disassembly. A node hangs from the one that last
 * lowered its price, so an arc that would lower an ancestor's closes a cycle of negative cost. */
#include "coll/plan/cycles.h"

#include "coll/plan/curve.h"

#include <string.h>

/* Each tree is a ring of its nodes in preorder. */
struct twig {
    uint32_t parent;
    uint32_t arc; /* From the parent. */
    uint32_t depth;
    uint32_t previous;
    uint32_t next;
    bool is_due;   /* Its arcs have not been scanned at this price. */
    bool is_stale; /* The price of an ancestor has fallen, so its own is about to. */
};

plait_status forest_init(struct forest *forest, uint32_t nodes)
{
    forest->twigs = calloc(nodes, sizeof *forest->twigs);
    forest->prices = calloc(nodes, sizeof *forest->prices);
    return forest->twigs && forest->prices ? node_queue_init(&forest->queue, nodes) : fail_out_of_memory();
}

void forest_destroy(struct forest *forest)
{
    node_queue_destroy(&forest->queue);
    free(forest->twigs);
    free(forest->prices);
}

static void make_root(struct forest *forest, uint32_t node, bool is_stale)
{
    forest->twigs[node] = (struct twig){
        .previous = node, .next = node, .is_due = forest->twigs[node].is_due, .is_stale = is_stale};
}

/* Makes the node and each of its descendants a tree of its own. */
static void dissolve(struct forest *forest, uint32_t node, bool is_stale)
{
    struct twig *twigs = forest->twigs;
    uint32_t after = twigs[node].next;

    while (twigs[after].depth > twigs[node].depth) {
        uint32_t descendant = after;

        after = twigs[descendant].next;
        make_root(forest, descendant, is_stale);
        forest->effort++;
    }

    if (after != node) {
        twigs[twigs[node].previous].next = after;
        twigs[after].previous = twigs[node].previous;
    }
    make_root(forest, node, false);
}

static void hang(struct forest *forest, uint32_t parent, uint32_t arc)
{
    struct twig *twigs = forest->twigs;
    uint32_t node = forest->network->arcs[arc].head;

    dissolve(forest, node, true);
    twigs[node] = (struct twig){
        .parent = parent,
        .arc = arc,
        .depth = twigs[parent].depth + 1,
        .previous = parent,
        .next = twigs[parent].next,
        .is_due = true,
    };
    twigs[twigs[parent].next].previous = node;
    twigs[parent].next = node;
    node_queue_add(&forest->queue, node);
}

static bool descends(struct forest *forest, uint32_t node, uint32_t ancestor)
{
    const struct twig *twigs = forest->twigs;
    uint32_t depth = twigs[ancestor].depth;

    if (twigs[twigs[ancestor].next].depth <= depth)
        return false;

    for (; twigs[node].depth > depth; forest->effort++)
        node = twigs[node].parent;
    return node == ancestor;
}

/* How many of `most` units the arc takes at its present cost. */
static int64_t take_at_cost(const struct network *network, uint32_t tail, const struct arc *arc, int64_t most)
{
    if (curve_of(network, tail, arc))
        return 1;
    return most < arc->room ? most : arc->room;
}

/* Returns whether the arc has more room at the same cost. */
static bool carry(struct network *network, uint32_t tail, struct arc *arc, int64_t units)
{
    const struct curve *curve = curve_of(network, tail, arc);

    arc_carry(network, arc, units);
    if (curve)
        curve_update_costs(network, curve, arc);
    return !curve && arc->room > 0;
}

/* `closing` leads from `tail` to an ancestor of it. */
static void cancel(struct forest *forest, uint32_t tail, struct arc *closing)
{
    struct network *network = forest->network;
    const struct twig *twigs = forest->twigs;
    int64_t units = take_at_cost(network, tail, closing, INT64_MAX);
    uint32_t cut = closing->head;

    for (uint32_t node = tail; node != closing->head; node = twigs[node].parent)
        units = take_at_cost(network, twigs[node].parent, &network->arcs[twigs[node].arc], units);

    carry(network, tail, closing, units);
    for (uint32_t node = tail; node != closing->head; node = twigs[node].parent) {
        if (!carry(network, twigs[node].parent, &network->arcs[twigs[node].arc], units))
            cut = node;
    }
    if (cut != closing->head)
        dissolve(forest, cut, false);
}

static void scan(struct forest *forest, uint32_t node, uint64_t effort)
{
    struct network *network = forest->network;
    money *prices = forest->prices;

    forest->twigs[node].is_due = false;
    forest->effort += network->first[node + 1] - network->first[node];

    for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
        struct arc *arc = &network->arcs[i];

        while (arc->room > 0 && prices[node] + arc->cost < prices[arc->head] && forest->effort <= effort) {
            if (descends(forest, node, arc->head)) {
                cancel(forest, node, arc);
            } else {
                prices[arc->head] = prices[node] + arc->cost;
                hang(forest, node, i);
            }
        }
    }
}

/* A cycle may have filled the arc by which a stale node's price was to fall. */
static bool queue_due_nodes(struct forest *forest)
{
    for (uint32_t node = 0; node < forest->network->nodes; node++) {
        forest->twigs[node].is_stale = false;
        if (forest->twigs[node].is_due)
            node_queue_add(&forest->queue, node);
    }
    forest->effort += forest->network->nodes;
    return forest->queue.length > 0;
}

bool cancel_cycles(struct forest *forest, struct network *network, const money *prices, uint64_t effort)
{
    forest->network = network;
    forest->effort = 0;
    memcpy(forest->prices, prices, network->nodes * sizeof *prices);
    for (uint32_t node = 0; node < network->nodes; node++)
        forest->twigs[node] = (struct twig){.previous = node, .next = node, .is_due = true};

    while (forest->queue.length || queue_due_nodes(forest)) {
        uint32_t node = node_queue_take(&forest->queue);

        if (!forest->twigs[node].is_stale)
            scan(forest, node, effort);
        if (forest->effort > effort)
            return false;
    }
    return true;
}
