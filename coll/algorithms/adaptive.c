/* Cuts the message into stripes, and gives each its own trees over the pairs that have proved fast. Ranks
 * that come together share a wave. Where some are late, the others go ahead, and then relay for them. */
#include "coll/algorithm.h"
#include "coll/overlay/probes.h"
#include "coll/overlay/tree.h"

#include <math.h>

enum {
    LIFETIME = 64,
    PIECES_WANTED = 2 * STRIPES_MAX,
    /* A probe's, and the coordinator's. */
    CONNECTIONS_SPARED = 2
};

#define PIECE_MOST (256 * KIB)
#define PATIENCE_UNTAUGHT SECOND

struct planner {
    struct coordinator *coordinator;
    struct tree tree;
    bool is_present[OVERLAY_RANKS_MAX];
    bool is_last;
    bool has_partial; /* An earlier wave has left each stripe's with its keeper. */
    unsigned stripes;
    double seconds;
};

static bool has_root(const struct collective *collective)
{
    return call_has_root(collective->signature.call);
}

/* Waiting as long as a wave takes, before starting one without the rest, costs at most twice the best. */
static uint64_t patience_of(const struct coordinator *coordinator)
{
    double seconds = coordinator->call_pace * (double)coordinator->collective->plan.bytes;

    return seconds > 0 ? (uint64_t)fmin(seconds * SECOND, (double)coordinator->overlay->team->timeout)
                       : PATIENCE_UNTAUGHT;
}

static bool has_pair_within(const struct coordinator *coordinator, int rank, enum side side, double pace)
{
    for (int peer = 0; peer < coordinator->ranks; peer++) {
        const struct pair_speed *pair = side == SIDE_SENDING ? speed_of(&coordinator->speeds, rank, peer)
                                                             : speed_of(&coordinator->speeds, peer, rank);

        if (peer != rank && coordinator->seats[peer].reports && pair->pace <= pace)
            return true;
    }
    return false;
}

/* A few ranks may have only slow pairs between them, and their wave would take far longer than a whole one.
 */
static bool could_have_finished(const struct coordinator *coordinator, int present, uint64_t waited)
{
    const struct collective *collective = coordinator->collective;
    enum side side = collective->shape->combines ? SIDE_SENDING : SIDE_RECEIVING;
    double pace = to_seconds(waited) * (present - 1) / (double)collective->plan.bytes;

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        bool is_root = has_root(collective) && (uint32_t)rank == collective->signature.root;

        if (coordinator->seats[rank].reports && !is_root && !has_pair_within(coordinator, rank, side, pace))
            return false;
    }
    return true;
}

static bool is_due(const struct coordinator *coordinator, uint64_t now)
{
    const struct collective *collective = coordinator->collective;
    uint64_t first_arrival = NEVER;
    int present = 0;

    for (const struct seat *seat = coordinator->seats; seat < coordinator->seats + coordinator->ranks;
         seat++) {
        if (seat->reports && !seat_is_ready(seat))
            return false;

        present += seat->reports > 0;
        if (seat->reports && !seat->orders)
            first_arrival = smaller(first_arrival, seat->ready_since);
    }
    if (present < 2 || first_arrival == NEVER ||
        (has_root(collective) && !coordinator->seats[collective->signature.root].reports))
        return false;
    return present == coordinator->ranks || (now - first_arrival >= patience_of(coordinator) &&
                                             could_have_finished(coordinator, present, now - first_arrival));
}

static void order(const struct planner *planner, int rank, unsigned stripe, enum role role)
{
    coordinator_order(planner->coordinator, rank, stripe, role, 0);
}

static void grow(struct planner *planner, unsigned stripe, enum side side)
{
    struct tree *tree = &planner->tree;
    bool spreads = side == SIDE_SENDING;

    tree->side = side;
    planner->seconds = fmax(planner->seconds, tree_grow(tree));

    for (int rank = 0; rank < tree->ranks; rank++) {
        const struct edge *edge = tree->buds[rank].edge;

        if (edge) {
            coordinator_order(planner->coordinator, rank, stripe, spreads ? ROLE_SPREAD_FROM : ROLE_GATHER_TO,
                              edge->peer);
            coordinator_order(planner->coordinator, edge->peer, stripe,
                              spreads ? ROLE_SPREAD_TO : ROLE_GATHER_FROM, rank);
        }
    }
}

static bool is_newcomer(const struct planner *planner, int rank)
{
    return planner->is_present[rank] && !planner->coordinator->seats[rank].orders;
}

static void plan_gather(struct planner *planner, unsigned stripe, int keeper)
{
    for (int rank = 0; rank < planner->tree.ranks; rank++) {
        planner->tree.buds[rank] =
            (struct bud){.is_start = rank == keeper, .is_wanted = is_newcomer(planner, rank)};
        if (is_newcomer(planner, rank))
            order(planner, rank, stripe, ROLE_TAKE_INPUT);
    }
    grow(planner, stripe, SIDE_RECEIVING);

    if (planner->has_partial)
        order(planner, keeper, stripe, ROLE_TAKE_KEPT);
    if (planner->is_last)
        order(planner, keeper, stripe, ROLE_FINISH);
    order(planner, keeper, stripe, ROLE_KEEP);
}

static void plan_spread(struct planner *planner, unsigned stripe, int keeper)
{
    bool is_broadcast = !planner->coordinator->collective->shape->combines;
    struct bud *buds = planner->tree.buds;

    for (int rank = 0; rank < planner->tree.ranks; rank++) {
        bool has_data = rank == keeper || (is_broadcast && planner->coordinator->seats[rank].orders);

        buds[rank] = (struct bud){.is_start = has_data, .is_wanted = planner->is_present[rank] && !has_data};
    }
    grow(planner, stripe, SIDE_SENDING);

    for (int rank = 0; rank < planner->tree.ranks; rank++) {
        if (buds[rank].is_wanted)
            order(planner, rank, stripe, ROLE_KEEP);
        else if (is_broadcast && buds[rank].children)
            order(planner, rank, stripe, ROLE_TAKE_KEPT);
    }
}

/* An all-reduce shares its stripes out evenly among the ranks of its first wave. */
static void choose_keepers(const struct planner *planner)
{
    struct coordinator *coordinator = planner->coordinator;
    const struct collective *collective = coordinator->collective;
    uint16_t present[OVERLAY_RANKS_MAX];
    unsigned count = 0;

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        if (has_root(collective) ? (uint32_t)rank == collective->signature.root : planner->is_present[rank])
            present[count++] = (uint16_t)rank;
    }
    for (unsigned stripe = 0; count && stripe < planner->stripes; stripe++)
        coordinator->keepers[stripe] = present[stripe * larger(count / planner->stripes, 1) % count];
}

static void owe(const struct planner *planner, unsigned stripe, double bytes)
{
    const struct shape *shape = planner->coordinator->collective->shape;
    struct vertex *keeper = &planner->tree.mesh[planner->coordinator->keepers[stripe]];

    if (shape->combines)
        keeper->owed[SIDE_RECEIVING] += bytes;
    if (shape->combines ? !shape->only_root_receives : !planner->has_partial)
        keeper->owed[SIDE_SENDING] += bytes;
}

static void plan_stripes(struct planner *planner)
{
    const struct shape *shape = planner->coordinator->collective->shape;

    if (!planner->has_partial)
        choose_keepers(planner);
    for (unsigned stripe = 0; stripe < planner->stripes; stripe++)
        owe(planner, stripe, planner->tree.stripe_bytes);

    for (unsigned stripe = 0; stripe < planner->stripes; stripe++) {
        int keeper = planner->coordinator->keepers[stripe];

        owe(planner, stripe, -planner->tree.stripe_bytes);
        if (shape->combines)
            plan_gather(planner, stripe, keeper);
        if (!shape->combines || (planner->is_last && !shape->only_root_receives))
            plan_spread(planner, stripe, keeper);
    }
}

static bool knows_any_speed(const struct speeds *speeds)
{
    for (int rank = 0; rank < speeds->ranks; rank++) {
        if (speeds->ports[rank][SIDE_SENDING].pace > 0)
            return true;
    }
    return false;
}

static void plan_wave(struct planner *planner)
{
    struct coordinator *coordinator = planner->coordinator;

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        if (planner->is_present[rank] &&
            !coordinator_draft(coordinator, rank, planner->stripes, planner->is_last))
            return;
    }
    plan_stripes(planner);

    if (planner->is_last && knows_any_speed(&coordinator->speeds)) {
        probes_add(coordinator, planner->tree.mesh, planner->seconds);
        if (!planner->has_partial)
            coordinator->call_pace = planner->seconds / (double)coordinator->collective->plan.bytes;
    }
}

static int neighbours_within(uint32_t connections, int ranks)
{
    uint32_t spared = connections + 1 >= (uint32_t)ranks ? 0 : CONNECTIONS_SPARED;

    return (int)smaller(larger(connections, spared + 2) - spared, NEIGHBOURS_MAX);
}

static void schedule(struct coordinator *coordinator)
{
    const struct plan *plan = &coordinator->collective->plan;
    struct planner planner = {.coordinator = coordinator,
                              .is_last = true,
                              .has_partial = coordinator->waves > 0,
                              .stripes = (unsigned)smaller(plan->pieces, STRIPES_MAX)};

    for (int rank = 0; rank < coordinator->ranks; rank++) {
        planner.is_present[rank] = coordinator->seats[rank].reports > 0;
        planner.is_last &= planner.is_present[rank];
    }

    speeds_sum_up(&coordinator->speeds);
    planner.tree = (struct tree){
        .mesh =
            mesh_create(&coordinator->speeds, planner.is_present,
                        neighbours_within(coordinator->collective->terrain->connections, coordinator->ranks)),
        .ranks = coordinator->ranks,
        .piece_bytes = (double)plan->piece_bytes,
        .stripe_bytes = (double)(plan->piece_bytes * plan->pieces) / planner.stripes,
        .buds = calloc((size_t)coordinator->ranks, sizeof(struct bud))};
    if (planner.tree.mesh && planner.tree.buds)
        plan_wave(&planner);
    else
        coordinator->is_out_of_memory = true;

    free(planner.tree.mesh);
    free(planner.tree.buds);
}

static bool plan(struct collective *collective)
{
    size_t bytes = collective->total << collective->shift;
    size_t piece = round_up(divide_up(bytes, PIECES_WANTED), CHUNK_UNIT);

    plan_pieces(collective, smaller(larger(piece, CHUNK_UNIT), PIECE_MOST));
    return overlay_suits(collective);
}

static const struct scheduler scheduler = {
    .rules = {.lifetime = LIFETIME, .weight = 0.5F}, .is_due = is_due, .schedule = schedule};

const struct algorithm any_adaptive = {
    .name = ALGO_ADAPTIVE, .takes_vector = true, .plan = plan, .scheduler = &scheduler};
