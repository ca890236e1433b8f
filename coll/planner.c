/* Chooses the algorithm that the cost model finds fastest, and cuts the call into pieces. */
#include "coll/algorithm.h"

#define ALLREDUCES                                                                                           \
    &allreduce_sliced, &any_serial, &allreduce_doubling, &allreduce_halving, &allreduce_ring,                \
        &allreduce_binary, &allreduce_hierarchical
#define OVERLAYS &any_adaptive, &any_tsengine

enum {
    CANDIDATES_MAX = 14
};

/* Where one name has two forms, the first that can run is the one that PLAIT_ALGO gets. */
static const struct algorithm *const candidates[CALLS][CANDIDATES_MAX] = {
    [CALL_ALLREDUCE] = {OVERLAYS, &any_direct, ALLREDUCES},
    [CALL_REDUCE] = {OVERLAYS, &any_direct, &rooted_tree, &rooted_binary, &rooted_chain, ALLREDUCES},
    [CALL_REDUCE_SCATTER] = {&any_direct, &reduce_scatter_ring, ALLREDUCES},
    [CALL_BROADCAST] = {OVERLAYS, &any_direct, &rooted_tree, &rooted_binary, &rooted_chain, &any_pairwise,
                        &broadcast_relay},
    [CALL_ALLGATHER] = {&any_direct, &allgather_ring, &allgather_bruck, &any_pairwise,
                        &allgather_hierarchical},
    [CALL_GATHER] = {&any_direct, &any_pairwise, &parts_tree},
    [CALL_SCATTER] = {&any_direct, &any_pairwise, &parts_tree},
    [CALL_ALLTOALL] = {&any_direct, &any_pairwise, &alltoall_bruck, &alltoall_hierarchical},
};

/* Whether some rank cannot work in the caller's own buffers. */
static bool needs_staging(const struct collective *collective)
{
    return !collective->is_plain ||
           (collective->shape->combines && collective->shape->family != CALL_ALLREDUCE);
}

void plan_pieces(struct collective *collective, size_t piece_bytes)
{
    bool takes_vector = collective->algorithm->takes_vector;
    struct plan *plan = &collective->plan;
    size_t bytes = (takes_vector ? collective->total : collective->longest) << collective->shift;

    /* An empty call still has one piece: its messages are what shows that the ranks agree. */
    *plan = (struct plan){.bytes = bytes, .piece_bytes = bytes, .pieces = 1, .rounds = 1, .lanes = 1};
    if (takes_vector && needs_staging(collective))
        piece_bytes = smaller(piece_bytes, SCRATCH_MOST);
    if (bytes <= piece_bytes)
        return;

    /* Equal pieces leave no short one at the end, and are whole pages where they are long enough. */
    size_t unit = piece_bytes % CHUNK_UNIT ? BLOCK_ALIGNMENT : CHUNK_UNIT;

    plan->piece_bytes = round_up(divide_up(bytes, divide_up(bytes, piece_bytes)), unit);
    plan->pieces = divide_up(bytes, plan->piece_bytes);
    plan->lanes = (uint32_t)smaller(plan->pieces, LANES);
}

bool plan_usual(struct collective *collective)
{
    plan_pieces(collective, collective->terrain->link->piece);
    return true;
}

void plan_with_scratch(struct collective *collective, size_t parts)
{
    size_t most = larger(round_down(SCRATCH_MOST / parts, BLOCK_ALIGNMENT), BLOCK_ALIGNMENT);

    plan_pieces(collective, smaller(collective->terrain->link->piece, most));
    collective->plan.scratch_bytes = parts * collective->plan.piece_bytes;
}

bool plan_among_all(struct collective *collective)
{
    plan_pieces(collective,
                collective->terrain->link->piece * collective->algorithm->pieces_among(ranks_of(collective)));
    return true;
}

bool step_among_all(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct algorithm *algorithm = collective->algorithm;
    const struct terrain *terrain = collective->terrain;

    return algorithm->step_among(algorithm->keeps_order ? &terrain->by_rank : &terrain->by_host, segment,
                                 out);
}

static bool try_plan(const struct team *team, struct collective *collective,
                     const struct algorithm *algorithm)
{
    if (collective->signature.algorithm & SIGNATURE_REPRODUCIBLE && !algorithm->keeps_order)
        return false;
    if (algorithm->stages[0] && !team->board)
        return false;

    collective->algorithm = algorithm;
    return algorithm->plan(collective);
}

static __attribute__((noinline)) const struct algorithm *choose(const struct team *team,
                                                                struct collective *collective)
{
    /* These can run any call. */
    const struct algorithm *best = collective->shape->combines ? &allreduce_doubling : &any_pairwise;
    uint64_t least = UINT64_MAX;

    if (team->size == 1)
        return collective->shape->combines ? &alone_reduction : &alone_copy;
    /* No rank knows enough to weigh the others. */
    if (collective->shape->counts == COUNTS_PRIVATE)
        return &any_pairwise;

    for (const struct algorithm *const *each = candidates[collective->shape->family]; *each; each++) {
        if (!try_plan(team, collective, *each))
            continue;
        if ((*each)->name == team->algorithm)
            return *each;
        /* A board does the same work as streams, with less around it. */
        if (best->stages[0] && !(*each)->stages[0])
            continue;

        uint64_t cost = (*each)->cost(collective);

        if (cost < least) {
            best = *each;
            least = cost;
        }
    }
    return best;
}

void collective_plan(struct team *team, struct collective *collective)
{
    const struct signature *signature = &collective->signature;
    uint32_t kind = signature->call | (uint32_t)signature->type << 8 | (uint32_t)signature->op << 16;
    struct remembered_choice *choice = &team->choices[signature->call % CHOICES_REMEMBERED];

    if (choice->kind != kind || choice->total != collective->total || choice->longest != collective->longest)
        *choice = (struct remembered_choice){choose(team, collective), collective->total, collective->longest,
                                             kind};

    collective->algorithm = choice->algorithm;
    collective->algorithm->plan(collective);
}
