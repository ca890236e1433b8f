/* Bruck's all-gather and all-to-all: log2(n) exchanges for any n, each with ranks twice as far away as the
 * last. The scratch holds a block for each rank, in order from this one. */
#include "coll/algorithm.h"

/* Sends `ahead` places on, and receives from as far back. */
static struct step exchange(const struct circle *circle, int ahead, uint32_t tag, const char *source,
                            char *target, size_t bytes)
{
    return (struct step){.to = circle_rank(circle, circle->place + ahead),
                         .from = circle_rank(circle, circle->place - ahead),
                         .tag = tag,
                         .source = source,
                         .source_bytes = bytes,
                         .target = target,
                         .target_bytes = bytes};
}

static uint64_t cost_of_exchanges(const struct collective *collective, uint64_t sent, uint64_t copied)
{
    uint64_t ranks = ranks_of(collective);
    uint64_t levels = log2_up(ranks);
    uint64_t bytes = collective->plan.piece_bytes;
    bool is_granted = sent * bytes > levels * collective->terrain->link->eager_most;

    return cost_of(collective, (struct load){.steps = levels,
                                             .grants = levels * is_granted,
                                             .path_bytes = sent * bytes,
                                             .messages = levels,
                                             .bytes = sent * bytes,
                                             .copied = copied * bytes,
                                             .peers = smaller(2 * levels, ranks - 1)});
}

static bool plan_allgather(struct collective *collective)
{
    plan_with_scratch(collective, ranks_of(collective));
    return true;
}

static bool step_allgather(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct circle *circle = &collective->terrain->by_host;
    uint32_t size = (uint32_t)circle->size;
    uint32_t levels = log2_up(size);
    size_t length = segment->piece.length;

    if (segment->index == 0) {
        *out = load_step(collective, segment, 0, segment->scratch);
    } else if (segment->index <= levels) {
        uint32_t held = 1U << (segment->index - 1);

        *out = exchange(circle, -(int)held, segment->index, segment->scratch,
                        segment->scratch + held * length, smaller(held, size - held) * length);
    } else {
        uint32_t block = segment->index - levels - 1;

        *out = store_step(collective, segment, circle_rank(circle, circle->place + (int)block),
                          segment->scratch + block * length);
        return block < size;
    }
    return true;
}

static uint64_t cost_allgather(const struct collective *collective)
{
    return cost_of_exchanges(collective, ranks_of(collective) - 1, ranks_of(collective) + 1);
}

const struct algorithm allgather_bruck = {ALGO_BRUCK, .plan = plan_allgather, .cost = cost_allgather,
                                          .step = step_allgather};

/* After the blocks come the message that leaves and the one that arrives, each of at most half as many. */
static bool plan_alltoall(struct collective *collective)
{
    plan_with_scratch(collective, 2 * ranks_of(collective));
    return true;
}

/* The blocks whose number has bit `level` move that far: their runs are packed, exchanged and unpacked. */
static bool step_level(const struct circle *circle, const struct segment *segment, uint32_t level,
                       struct step *out)
{
    size_t size = (size_t)circle->size;
    size_t length = segment->piece.length;
    size_t run = (size_t)1 << level;
    size_t moved = (size >> (level + 1) << level) + larger(size % (2 * run), run) - run;
    size_t runs = divide_up(moved, run);
    char *leaving = segment->scratch + size * length;
    char *arriving = leaving + moved * length;

    if (segment->index == runs) {
        *out = exchange(circle, (int)run, level, leaving, arriving, moved * length);
        return true;
    }
    if (segment->index > 2 * runs)
        return false;

    size_t packed = segment->index % (runs + 1) * run;
    char *blocks = segment->scratch + (2 * packed + run) * length;
    size_t bytes = smaller(run, moved - packed) * length;

    *out = segment->index < runs ? copy_step(leaving + packed * length, blocks, bytes)
                                 : copy_step(blocks, arriving + packed * length, bytes);
    return true;
}

static bool step_alltoall(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct circle *circle = &collective->terrain->by_host;
    uint32_t levels = log2_up((uint64_t)circle->size);

    for (; segment->phase <= levels + 1; segment_next_phase(segment)) {
        int block = (int)segment->index;

        if (segment->phase && segment->phase <= levels) {
            if (step_level(circle, segment, segment->phase - 1, out))
                return true;
        } else if (block < circle->size) {
            char *place = segment->scratch + (size_t)block * segment->piece.length;

            *out = segment->phase
                       ? store_step(collective, segment, circle_rank(circle, circle->place - block), place)
                       : load_step(collective, segment, circle_rank(circle, circle->place + block), place);
            return true;
        }
    }
    return false;
}

static uint64_t cost_alltoall(const struct collective *collective)
{
    uint64_t sent = log2_up(ranks_of(collective)) * (ranks_of(collective) / 2);

    return cost_of_exchanges(collective, sent, 2 * (sent + ranks_of(collective)));
}

const struct algorithm alltoall_bruck = {ALGO_BRUCK, .plan = plan_alltoall, .cost = cost_alltoall,
                                         .step = step_alltoall};
