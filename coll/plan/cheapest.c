/* Minimum-cost flow by Goldberg and Tarjan's cost scaling, with partial augmentations.
 *
 * Nodes have prices. An arc with room gains if its cost is less than the rise in price along it. A round
 * leaves no arc that gains more than the slack, and the slack shrinks from round to round. A convex arc
 * carries all its gaining units at once, so the time does not grow in step with the number of samples. */
#include "coll/plan/network.h"
#include "coll/plan/ranking.h"
#include "lib/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BITS_PER_ROUND = 4,
    PATH_ARCS = 4,
    SCANS_PER_RANKING = 2, /* How often single nodes' repricing scans the arcs between global updates. */
};

struct market {
    struct network *network;
    struct ranking ranking;
    money *prices;
    int slack_bits;
    uint64_t scanned;

    /* A ring of the nodes that have excess. */
    uint32_t *queue;
    bool *is_queued;
    uint32_t front;
    uint32_t queued;
};

/* The cost of unit number `unit`, from 1. Written without a difference, it never falls as `unit` rises. */
static money curve_cost(const struct curve *curve, int64_t unit)
{
    double before = sqrt((double)unit);
    double after = sqrt((double)unit + 1);

    return curve->base - (money)(curve->weight / (before * after * (before + after)));
}

/* NULL if the arc is linear. */
static const struct curve *curve_of(const struct network *network, uint32_t tail, const struct arc *arc)
{
    uint32_t sink = network_sink(network);

    if (tail != sink && arc->head != sink)
        return NULL;

    const struct curve *curve = &network->curves[tail == sink ? arc->head : tail];

    return curve->weight > 0 ? curve : NULL;
}

/* What the last of `units` more would cost on a convex arc or its twin. */
static money cost_ahead(const struct network *network, const struct curve *curve, const struct arc *arc,
                        int64_t units)
{
    if (arc->head == network_sink(network))
        return curve_cost(curve, arc_twin(network, arc)->room + units);
    return -curve_cost(curve, arc->room - units + 1);
}

static void update_cost(const struct network *network, const struct curve *curve, struct arc *arc)
{
    if (arc->room > 0)
        arc->cost = cost_ahead(network, curve, arc, 1);
}

/* How many of `most` units gain, given that the first does. */
static int64_t count_gaining(const struct network *network, const struct curve *curve, const struct arc *arc,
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

/* Sends up to `most` units along an arc that gains. */
static void push(struct market *market, uint32_t tail, struct arc *arc, int64_t most)
{
    struct network *network = market->network;
    const struct curve *curve = curve_of(network, tail, arc);
    int64_t units = most < arc->room ? most : arc->room;

    if (curve)
        units = count_gaining(network, curve, arc, market->prices[arc->head] - market->prices[tail], units);

    arc_carry(network, arc, units);
    network->excess[tail] -= units;
    network->excess[arc->head] += units;
    if (curve) {
        update_cost(network, curve, arc);
        update_cost(network, curve, arc_twin(network, arc));
    }
}

static void enqueue(struct market *market, uint32_t node)
{
    if (market->network->excess[node] <= 0 || market->is_queued[node])
        return;

    market->is_queued[node] = true;
    market->queue[(market->front + market->queued++) % market->network->nodes] = node;
}

static uint32_t dequeue(struct market *market)
{
    uint32_t node = market->queue[market->front];

    market->front = (market->front + 1) % market->network->nodes;
    market->queued--;
    market->is_queued[node] = false;
    return node;
}

static bool gains(const struct market *market, uint32_t tail, const struct arc *arc)
{
    return arc->room > 0 && arc->cost + market->prices[tail] < market->prices[arc->head];
}

/* NULL if none is left. Arcs before the cursor cannot gain until the node's price falls. */
static struct arc *find_gain(struct market *market, uint32_t node)
{
    struct network *network = market->network;

    for (uint32_t i = network->cursor[node]; i < network->first[node + 1]; i++) {
        if (gains(market, node, &network->arcs[i])) {
            network->cursor[node] = i;
            return &network->arcs[i];
        }
    }
    return NULL;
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
        struct arc *arc = find_gain(market, tip);

        if (arc) {
            path[length++] = arc;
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
    update_all_prices(market);

    while (market->queued) {
        uint32_t node = dequeue(market);

        while (network->excess[node] > 0) {
            advance(market, node);
            if (market->scanned > patience)
                update_all_prices(market);
        }
    }
}

/* Gives the convex arcs the costs of their present flow. */
static void price_curves(struct network *network)
{
    uint32_t sink = network_sink(network);

    for (uint32_t i = network->first[sink]; i < network->first[sink + 1]; i++) {
        struct arc *arc = &network->arcs[i];
        const struct curve *curve = curve_of(network, sink, arc);

        if (curve) {
            update_cost(network, curve, arc);
            update_cost(network, curve, arc_twin(network, arc));
        }
    }
}

/* The least slack that the flow has while all prices are 0. */
static int first_slack_bits(const struct network *network)
{
    int bits = 0;

    for (uint32_t i = 0; i < network->first[network->nodes]; i++) {
        while (network->arcs[i].room > 0 && -network->arcs[i].cost > (money)1 << bits)
            bits++;
    }
    return bits;
}

plait_status network_cheapen(struct network *network)
{
    struct market market = {
        .network = network,
        .prices = calloc(network->nodes, sizeof *market.prices),
        .queue = calloc(network->nodes, sizeof *market.queue),
        .is_queued = calloc(network->nodes, sizeof *market.is_queued),
    };
    plait_status status = ranking_init(&market.ranking, network->nodes);

    if (!market.prices || !market.queue || !market.is_queued)
        status = fail_out_of_memory();

    price_curves(network);
    market.slack_bits = first_slack_bits(network);
    while (status == PLAIT_OK && market.slack_bits > 0) {
        market.slack_bits = market.slack_bits > BITS_PER_ROUND ? market.slack_bits - BITS_PER_ROUND : 0;
        run_round(&market);
    }

    ranking_destroy(&market.ranking);
    free(market.prices);
    free(market.queue);
    free(market.is_queued);
    return status;
}
