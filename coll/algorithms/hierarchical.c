/* Collectives in two levels. Between hosts, a rank talks only to the ranks that have its own place on theirs,
 * so its connections follow the number of hosts, and each rank drives its own nearest rail with a share of
 * the data. One lane is within the host while another is on the network. */
#include "coll/algorithms/ring.h"

enum {
    TWO_LEVEL_LANES = 8
};

static bool has_even_hosts(const struct terrain *terrain)
{
    return terrain_has_levels(terrain) && terrain->fewest_on_a_host == terrain->most_on_a_host;
}

/* The ranks of a host, where all have as many. */
static struct circle ranks_on(const struct terrain *terrain, int host)
{
    return (struct circle){terrain->by_host.ranks + (ptrdiff_t)host * terrain->host.size, terrain->host.size,
                           terrain->host.place};
}

/* The two levels use different resources, so in a stream of segments only the slower one counts. */
static uint64_t cost_of_levels(const struct collective *collective, struct load within, struct load between)
{
    const struct terrain *terrain = collective->terrain;
    struct cost inner = cost_on(terrain->link_within_host, UINT32_MAX, within);
    struct cost outer = cost_on(terrain->link, terrain->connections, between);
    bool share_a_link = terrain->link == terrain->link_within_host;

    outer.alone += inner.alone;
    outer.added = share_a_link ? inner.added + outer.added : larger(inner.added, outer.added);
    return cost_of_plan(&collective->plan, outer, false);
}

static uint64_t cost_allreduce(const struct collective *collective)
{
    const struct terrain *terrain = collective->terrain;
    uint64_t block = divide_up(collective->plan.piece_bytes, (uint64_t)terrain->fewest_on_a_host);
    uint64_t most = (uint64_t)terrain->most_on_a_host;

    return cost_of_levels(
        collective, allreduce_ring.load_among(terrain->link_within_host, most, most * block),
        collective->plan.inner->load_among(terrain->link, (uint64_t)terrain->across.size, block));
}

static bool plan_allreduce(struct collective *collective)
{
    static const struct algorithm *const inners[] = {&allreduce_doubling, &allreduce_halving,
                                                     &allreduce_ring};
    const struct terrain *terrain = collective->terrain;
    struct plan best = {0};
    uint64_t least = UINT64_MAX;

    for (size_t index = 0; terrain_has_levels(terrain) && index < LENGTH_OF(inners); index++) {
        size_t block = terrain->link->piece * inners[index]->pieces_among((uint64_t)terrain->across.size);

        plan_pieces(collective, block * (size_t)terrain->fewest_on_a_host);
        collective->plan.lanes = (uint32_t)smaller(collective->plan.pieces, TWO_LEVEL_LANES);
        collective->plan.inner = inners[index];

        uint64_t cost = cost_allreduce(collective);

        if (!best.inner || cost < least) {
            best = collective->plan;
            least = cost;
        }
    }
    collective->plan = best;
    return best.inner;
}

static bool step_between_hosts(const struct collective *collective, const struct segment *segment,
                               struct step *out)
{
    const struct terrain *terrain = collective->terrain;
    struct segment own = *segment;

    own.piece =
        block_of(segment->piece.length, (uint64_t)terrain->fewest_on_a_host, (uint64_t)terrain->host.place);
    own.recv += own.piece.start;
    own.send = terrain->host.size > 1 ? own.recv : segment->send;

    /* The first place speaks even in an empty call, which shows that the hosts agree. */
    return (own.piece.length || !terrain->host.place) &&
           collective->plan.inner->step_among(&terrain->across, &own, out);
}

/* A ring within the host, with an all-reduce of each block across the hosts between its two laps. */
static bool step_allreduce(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct terrain *terrain = collective->terrain;
    uint32_t lap = (uint32_t)terrain->host.size - 1;

    for (; segment->phase < 3; segment_next_phase(segment)) {
        if (segment->phase == 1) {
            if (step_between_hosts(collective, segment, out))
                return true;
        } else if (segment->index < lap) {
            *out = ring_reduce_step(&terrain->host, segment, (uint32_t)terrain->fewest_on_a_host,
                                    segment->phase / 2 * lap + segment->index);
            out->ends_reduction = false;
            return true;
        }
    }
    return false;
}

const struct algorithm allreduce_hierarchical = {ALGO_HIERARCHICAL, .takes_vector = true,
                                                 .plan = plan_allreduce, .cost = cost_allreduce,
                                                 .step = step_allreduce};

static bool plan_allgather(struct collective *collective)
{
    return plan_usual(collective) && has_even_hosts(collective->terrain);
}

/* A ring across the hosts. Each host's parts, as they arrive, go round the ring within this one. */
static bool step_allgather(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct terrain *terrain = collective->terrain;
    const struct circle *across = &terrain->across;

    if (segment->index == (uint32_t)terrain->host.size)
        segment_next_phase(segment);
    if (segment->phase == (uint32_t)across->size)
        return false;

    if (segment->index) {
        struct circle owners = ranks_on(terrain, circle_wrap(across, across->place - (int)segment->phase));

        *out = ring_gather_step(collective, segment, &terrain->host, &owners, segment->index - 1);
        out->tag += segment->phase * (uint32_t)terrain->host.size;
    } else {
        *out = segment->phase ? ring_gather_step(collective, segment, across, across, segment->phase - 1)
                              : keep_step(collective, segment);
    }
    return true;
}

static uint64_t cost_allgather(const struct collective *collective)
{
    const struct terrain *terrain = collective->terrain;
    uint64_t hosts = (uint64_t)terrain->across.size;
    uint64_t bytes = collective->plan.piece_bytes;

    return cost_of_levels(collective,
                          ring_load(terrain->link_within_host, ranks_of(collective) - hosts + 1, bytes),
                          ring_load(terrain->link, hosts, bytes));
}

const struct algorithm allgather_hierarchical = {ALGO_HIERARCHICAL, .plan = plan_allgather,
                                                 .cost = cost_allgather, .step = step_allgather};

static bool plan_alltoall(struct collective *collective)
{
    const struct terrain *terrain = collective->terrain;
    struct plan *plan = &collective->plan;

    if (!has_even_hosts(terrain))
        return false;

    plan_with_scratch(collective, 2 * (size_t)terrain->host.size);
    plan->rounds = (uint32_t)terrain->across.size;
    plan->lanes = (uint32_t)smaller(plan->pieces * plan->rounds, smaller(terrain->connections, LANES));
    return true;
}

/* In round k, host h exchanges with host k - h. Each rank collects what its own host has for the rank at its
 * place there, swaps that with it in one message, and copies out what it got. */
static bool step_alltoall(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct terrain *terrain = collective->terrain;
    const struct circle *host = &terrain->host;
    int other = circle_wrap(&terrain->across, (int)segment->round - terrain->across.place);
    struct circle others = ranks_on(terrain, other);
    int index = (int)segment->index;
    size_t length = segment->piece.length;
    size_t all = (size_t)host->size * length;
    bool stays = other == terrain->across.place;
    char *arrived = stays ? segment->scratch : segment->scratch + all;

    if (index < host->size) {
        int neighbour = circle_wrap(host, index - host->place);

        *out = load_step(collective, segment, others.ranks[neighbour],
                         segment->scratch + (size_t)neighbour * length);
        out->to = out->from = neighbour == host->place ? NOBODY : host->ranks[neighbour];
    } else if (index == host->size) {
        *out = copy_step(arrived, segment->scratch, all);
        out->to = out->from = stays ? NOBODY : others.ranks[host->place];
    } else if (index <= 2 * host->size) {
        int place = index - host->size - 1;

        *out = store_step(collective, segment, others.ranks[place], arrived + (size_t)place * length);
    } else {
        return false;
    }
    out->source_bytes = out->target_bytes;
    out->tag = segment->round;
    return true;
}

static uint64_t cost_alltoall(const struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    const struct terrain *terrain = collective->terrain;
    uint64_t hosts = (uint64_t)terrain->across.size;
    uint64_t bytes = collective->plan.piece_bytes;
    struct load within = ring_load(terrain->link_within_host, ranks - hosts + 1, bytes);
    struct load between = ring_load(terrain->link, hosts, ranks / hosts * bytes);

    within.steps = divide_up(within.steps, collective->plan.lanes);
    within.grants = smaller(within.grants, within.steps);
    within.copied = (ranks + hosts) * bytes;
    between.steps = divide_up(between.steps, collective->plan.lanes);
    between.grants = smaller(between.grants, between.steps);
    between.peers = hosts - 1;
    between.has_rounds = true;
    return cost_of_levels(collective, within, between);
}

const struct algorithm alltoall_hierarchical = {ALGO_HIERARCHICAL, .plan = plan_alltoall,
                                                .cost = cost_alltoall, .step = step_alltoall};
