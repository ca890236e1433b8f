/* Minimum-cost flow by Goldberg and Tarjan's cost scaling, with partial augmentations.
 *
 * Nodes have prices. An arc with room gains if its cost is less than the rise in price along it. A round
 * leaves no arc that gains more than the slack, and the slack shrinks from round to round. A convex arc
 * carries all its gaining units at once, so the time does not grow in step with the number of samples. */
#include "coll/plan/curve.h"
#include "coll/plan/cycles.h"
#include "coll/plan/queue.h"
#include "coll/plan/ranking.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    BITS_PER_ROUND = 4,
    ROUGH_ROUNDS = 2, /* They leave too many cycles to cancel one by one. */
    PATH_ARCS = 4,
    SCANS_PER_RANKING = 2, /* How often single nodes' repricing scans the arcs between global updates. */
};

struct market {
    struct network *network;
    struct ranking ranking;
    money *prices;
    int slack_bits;
    uint64_t scanned;        /* Arcs, since the last global update. */
    uint64_t effort;         /* And before it, in this round. */
    struct node_queue queue; /* Those that have excess. */
};

/* Sends up to `most` units along an arc that gains. */
static void push(struct market *market, uint32_t tail, struct arc *arc, int64_t most)
{
    struct network *network = market->network;
    const struct curve *curve = curve_of(network, tail, arc);
    int64_t units = most < arc->room ? most : arc->room;

    if (curve)
        units =
            curve_count_gaining(network, curve, arc, market->prices[arc->head] - market->prices[tail], units);

    arc_carry(network, arc, units);
    network->excess[tail] -= units;
    network->excess[arc->head] += units;
    if (curve)
        curve_update_costs(network, curve, arc);
}

static void enqueue(struct market *market, uint32_t node)
{
    if (market->network->excess[node] > 0)
        node_queue_add(&market->queue, node);
}

static bool gains(const struct market *market, uint32_t tail, const struct arc *arc)
{
    return arc->room > 0 && arc->cost + market->prices[tail] < market->prices[arc->head];
}

/* Moves the node's cursor to an arc that gains, if one is left. Those before it cannot until its price falls.
 */
static bool find_gain(struct market *market, uint32_t node)
{
    struct network *network = market->network;

    for (uint32_t i = network->cursor[node]; i < network->first[node + 1]; i++) {
        if (gains(market, node, &network->arcs[i])) {
            network->cursor[node] = i;
            return true;
        }
    }
    return false;
}

/* Lowers a node's price as far as the slack lets it. One that a path has just reached, by `entry`, may have
 * no arc with room, so the way back counts as one. */
static void reprice(struct market *market, uint32_t node, const struct arc *entry)
{
    struct network *network = market->network;
    money best = -((money)1 << 126);

    if (entry)
        best = market->prices[arc_twin(network, entry)->head] + entry->cost;

    for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
        const struct arc *arc = &network->arcs[i];

        if (arc->room > 0 && market->prices[arc->head] - arc->cost > best)
            best = market->prices[arc->head] - arc->cost;
    }

    market->prices[node] = best - ((money)1 << market->slack_bits);
    network->cursor[node] = network->first[node];
    market->scanned += network->first[node + 1] - network->first[node];
}

/* Finds a short path of gaining arcs, and pushes the node's excess along it. */
static void advance(struct market *market, uint32_t start)
{
    struct network *network = market->network;
    struct arc *path[PATH_ARCS];
    uint32_t tip = start;
    int length = 0;

    while (length < PATH_ARCS && network->excess[tip] >= 0) {
        if (find_gain(market, tip)) {
            path[length++] = &network->arcs[network->cursor[tip]];
        } else {
            reprice(market, tip, length ? path[length - 1] : NULL);
            length -= length > 0;
        }
        tip = length ? path[length - 1]->head : start;
    }

    tip = start;
    for (int i = 0; i < length; i++) {
        push(market, tip, path[i], network->excess[tip]);
        if (i > 0)
            enqueue(market, tip);
        tip = path[i]->head;
    }
    enqueue(market, tip);
}

static void update_all_prices(struct market *market)
{
    struct network *network = market->network;

    ranking_lower_prices(&market->ranking, network, market->prices, market->slack_bits);
    memcpy(network->cursor, network->first, network->nodes * sizeof *network->cursor);
    market->effort += market->scanned + network->first[network->nodes];
    market->scanned = 0;
}

static void run_round(struct market *market)
{
    struct network *network = market->network;
    uint64_t patience = (uint64_t)SCANS_PER_RANKING * network->first[network->nodes];

    for (uint32_t node = 0; node < network->nodes; node++) {
        for (uint32_t i = network->first[node]; i < network->first[node + 1]; i++) {
            if (gains(market, node, &network->arcs[i]))
                push(market, node, &network->arcs[i], INT64_MAX);
        }
    }

    for (uint32_t node = 0; node < network->nodes; node++)
        enqueue(market, node);
    market->scanned = 0;
    market->effort = 0;
    update_all_prices(market);

    while (market->queue.length) {
        uint32_t node = node_queue_take(&market->queue);

        while (network->excess[node] > 0) {
            advance(market, node);
            if (market->scanned > patience)
                update_all_prices(market);
        }
    }
}

static void price_curves(struct network *network)
{
    uint32_t sink = network_sink(network);

    for (uint32_t i = network->first[sink]; i < network->first[sink + 1]; i++) {
        const struct curve *curve = curve_of(network, sink, &network->arcs[i]);

        if (curve)
            curve_update_costs(network, curve, &network->arcs[i]);
    }
}

/* Of the mean gain while all prices are 0. The greatest may be far above the rest, as the first units of a
 * convex arc are, and rounds at that slack would only stir the flow. */
static int first_slack_bits(const struct network *network)
{
    money total = 0;
    uint32_t gaining = 0;
    int bits = 0;

    for (uint32_t i = 0; i < network->first[network->nodes]; i++) {
        if (network->arcs[i].room > 0 && network->arcs[i].cost < 0) {
            total -= network->arcs[i].cost;
            gaining++;
        }
    }

    while (total > (money)gaining << bits)
        bits++;
    return bits;
}

static void run_rounds(struct market *market, struct forest *forest)
{
    price_curves(market->network);
    market->slack_bits = first_slack_bits(market->network);

    for (int round = 1; market->slack_bits > 0; round++) {
        market->slack_bits = market->slack_bits > BITS_PER_ROUND ? market->slack_bits - BITS_PER_ROUND : 0;
        run_round(market);
        if (round > ROUGH_ROUNDS && cancel_cycles(forest, market->network, market->prices, market->effort))
            return;
    }
}

plait_status network_cheapen(struct network *network)
{
    struct market market = {.network = network, .prices = calloc(network->nodes, sizeof *market.prices)};
    struct forest forest = {0};
    plait_status status =
        market.prices ? ranking_init(&market.ranking, network->nodes) : fail_out_of_memory();

    if (status == PLAIT_OK)
        status = node_queue_init(&market.queue, network->nodes);
    if (status == PLAIT_OK)
        status = forest_init(&forest, network->nodes);
    if (status == PLAIT_OK)
        run_rounds(&market, &forest);

    forest_destroy(&forest);
    node_queue_destroy(&market.queue);
    ranking_destroy(&market.ranking);
    free(market.prices);
    return status;
}
