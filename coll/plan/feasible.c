/* Maximum flow by blocking flows. In each round every node with excess uses its own shortest paths, however
 * much nearer others are, which takes far fewer rounds than Dinic's rule. */
#include "coll/plan/network.h"
#include "lib/base/error.h"

#include <stdlib.h>

#define NO_WAY UINT32_MAX

struct search {
    struct network *network;
    uint32_t *distance; /* In arcs, to a node that waits. */
    uint32_t *list;     /* The queue of nodes while measuring, and then a path's arcs. */
};

/* Returns whether any excess has a way. */
static bool measure_distances(struct search *search)
{
    struct network *network = search->network;
    uint32_t queued = 0;
    bool has_way = false;

    for (uint32_t node = 0; node < network->nodes; node++) {
        network->cursor[node] = network->first[node];
        search->distance[node] = network->excess[node] < 0 ? 0 : NO_WAY;
        if (network->excess[node] < 0)
            search->list[queued++] = node;
    }

    for (uint32_t next = 0; next < queued; next++) {
        uint32_t node = search->list[next];

        has_way |= network->excess[node] > 0;
        for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
            const struct arc *arc = &network->arcs[i];

            if (search->distance[arc->head] == NO_WAY && arc_twin(network, arc)->room > 0) {
                search->distance[arc->head] = search->distance[node] + 1;
                search->list[queued++] = arc->head;
            }
        }
    }
    return has_way;
}

/* Moves the node's cursor to an arc that leads one step nearer, if one is left. */
static bool find_descent(struct search *search, uint32_t node)
{
    struct network *network = search->network;

    if (search->distance[node] == 0)
        return false;

    for (; network->cursor[node] < network->first[node + 1]; network->cursor[node]++) {
        const struct arc *arc = &network->arcs[network->cursor[node]];

        if (arc->room > 0 && search->distance[arc->head] == search->distance[node] - 1)
            return true;
    }
    return false;
}

static void augment(struct search *search, uint32_t start, uint32_t end, uint32_t length)
{
    struct network *network = search->network;
    int64_t units = network->excess[start];

    if (units > -network->excess[end])
        units = -network->excess[end];
    for (uint32_t i = 0; i < length; i++) {
        if (units > network->arcs[search->list[i]].room)
            units = network->arcs[search->list[i]].room;
    }

    for (uint32_t i = 0; i < length; i++)
        arc_carry(network, &network->arcs[search->list[i]], units);
    network->excess[start] -= units;
    network->excess[end] += units;
}

static void drain(struct search *search, uint32_t start)
{
    struct network *network = search->network;
    uint32_t length = 0;

    while (network->excess[start] > 0 && search->distance[start] != NO_WAY) {
        uint32_t tip = length ? network->arcs[search->list[length - 1]].head : start;

        if (network->excess[tip] < 0) {
            augment(search, start, tip, length);
            length = 0;
        } else if (find_descent(search, tip)) {
            search->list[length++] = network->cursor[tip];
        } else {
            search->distance[tip] = NO_WAY;
            length -= length > 0;
        }
    }
}

plait_status network_saturate(struct network *network)
{
    uint32_t *space = calloc(network->nodes, 2 * sizeof *space);

    if (!space)
        return fail_out_of_memory();

    struct search search = {.network = network, .distance = space, .list = space + network->nodes};

    while (measure_distances(&search)) {
        for (uint32_t node = 0; node < network->nodes; node++)
            drain(&search, node);
    }

    free(space);
    return PLAIT_OK;
}

void network_reach(struct network *network, uint32_t start, bool *reached)
{
    uint32_t *stack = network->cursor;
    uint32_t height = 0;

    reached[start] = true;
    stack[height++] = start;
    while (height) {
        uint32_t node = stack[--height];

        for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
            const struct arc *arc = &network->arcs[i];

            if (arc->room > 0 && !reached[arc->head]) {
                reached[arc->head] = true;
                stack[height++] = arc->head;
            }
        }
    }
}
