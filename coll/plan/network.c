#include "coll/plan/network.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

plait_status network_init(struct network *network, uint32_t nodes, size_t most_arcs)
{
    *network = (struct network){
        .nodes = nodes,
        .first = calloc(nodes + 1, sizeof *network->first),
        .cursor = calloc(nodes, sizeof *network->cursor),
        .excess = calloc(nodes, sizeof *network->excess),
        .curves = calloc(nodes, sizeof *network->curves),
        .arcs = calloc(2 * most_arcs, sizeof *network->arcs),
    };

    if (network->first && network->cursor && network->excess && network->curves && network->arcs)
        return PLAIT_OK;
    return fail_out_of_memory();
}

void network_destroy(struct network *network)
{
    free(network->first);
    free(network->cursor);
    free(network->excess);
    free(network->curves);
    free(network->arcs);
}

void network_build(struct network *network, void (*lay)(void *user), void *user)
{
    memset(network->cursor, 0, network->nodes * sizeof *network->cursor);
    network->is_counting = true;
    lay(user);

    for (uint32_t node = 0; node < network->nodes; node++) {
        network->first[node + 1] = network->first[node] + network->cursor[node];
        network->cursor[node] = network->first[node];
    }

    network->is_counting = false;
    lay(user);
}

void network_add(struct network *network, uint32_t tail, uint32_t head, int64_t capacity, money cost)
{
    if (capacity == 0)
        return;

    uint32_t forward = network->cursor[tail]++;
    uint32_t back = network->cursor[head]++;

    if (network->is_counting)
        return;

    network->arcs[forward] = (struct arc){.cost = cost, .room = capacity, .head = head, .twin = back};
    network->arcs[back] = (struct arc){.cost = -cost, .head = tail, .twin = forward};
}
