/* Dial's shortest paths, backwards from the nodes that wait, with lengths in whole slacks. */
#include "coll/plan/ranking.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

#define NONE UINT32_MAX

enum {
    SPARE_RANKS = 1024
};

plait_status ranking_init(struct ranking *ranking, uint32_t nodes)
{
    ranking->ranks = nodes + SPARE_RANKS;
    ranking->nodes = calloc(nodes, sizeof *ranking->nodes);
    ranking->buckets = calloc(ranking->ranks, sizeof *ranking->buckets);
    return ranking->nodes && ranking->buckets ? PLAIT_OK : fail_out_of_memory();
}

void ranking_destroy(struct ranking *ranking)
{
    free(ranking->nodes);
    free(ranking->buckets);
}

static void enlist(struct ranking *ranking, uint32_t node, uint32_t rank)
{
    uint32_t next = ranking->buckets[rank];

    ranking->nodes[node] = (struct ranked){.rank = rank, .previous = NONE, .next = next};
    if (next != NONE)
        ranking->nodes[next].previous = node;
    ranking->buckets[rank] = node;
}

static void delist(struct ranking *ranking, uint32_t node)
{
    const struct ranked *entry = &ranking->nodes[node];

    if (entry->next != NONE)
        ranking->nodes[entry->next].previous = entry->previous;
    if (entry->previous != NONE)
        ranking->nodes[entry->previous].next = entry->next;
    else
        ranking->buckets[entry->rank] = entry->next;
}

static void scan(struct ranking *ranking, const struct network *network, const money *prices, int slack_bits,
                 uint32_t node)
{
    uint32_t rank = ranking->nodes[node].rank;

    for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
        uint32_t tail = network->arcs[i].head;
        uint32_t known = ranking->nodes[tail].rank;

        if (known <= rank)
            continue;

        const struct arc *arc = arc_twin(network, &network->arcs[i]);

        if (arc->room == 0)
            continue;

        money length = ((arc->cost + prices[tail] - prices[node]) >> slack_bits) + 1;

        if (length >= known - rank)
            continue;
        if (known < ranking->ranks)
            delist(ranking, tail);
        enlist(ranking, tail, rank + (uint32_t)length);
    }
}

void ranking_lower_prices(struct ranking *ranking, const struct network *network, money *prices,
                          int slack_bits)
{
    uint32_t unreached = 0;
    uint32_t level = 0;

    memset(ranking->buckets, 0xff, ranking->ranks * sizeof *ranking->buckets);
    for (uint32_t node = 0; node < network->nodes; node++) {
        ranking->nodes[node].rank = ranking->ranks;
        unreached += network->excess[node] > 0;
        if (network->excess[node] < 0)
            enlist(ranking, node, 0);
    }

    while (unreached && level < ranking->ranks) {
        uint32_t node = ranking->buckets[level];

        if (node == NONE) {
            level++;
            continue;
        }
        delist(ranking, node);
        scan(ranking, network, prices, slack_bits, node);
        unreached -= network->excess[node] > 0;
    }

    for (uint32_t node = 0; node < network->nodes; node++) {
        uint32_t rank = ranking->nodes[node].rank;

        prices[node] -= (money)(rank < level ? rank : level) << slack_bits;
    }
}
