/* All-reduce by recursive doubling: log2(n) exchanges of the whole segment. It has the fewest steps. Every
 * operator is commutative to the bit, so both sides of an exchange get the same result. */
#include "coll/algorithms/fold.h"

static uint64_t pieces(uint64_t ranks)
{
    (void)ranks;
    return 1;
}

static bool step(const struct circle *circle, const struct segment *segment, struct step *out)
{
    struct fold fold = fold_of(circle);
    uint32_t level = fold_exchange(circle, &fold, segment, fold.levels);

    if (level == fold.levels)
        return fold_step(circle, &fold, segment, fold.levels, out);

    *out = vector_step(segment, segment->index);
    fold_address(circle, &fold, level, level, out);
    out->operand = out->source;
    out->ends_reduction = level + 1 == fold.levels;
    return true;
}

static struct load load(const struct link_model *link, uint64_t ranks, uint64_t bytes)
{
    uint64_t levels = log2_down(ranks);

    return fold_load(link, ranks, bytes,
                     (struct load){.steps = levels,
                                   .grants = levels * needs_grant(link, bytes),
                                   .path_bytes = levels * bytes,
                                   .messages = levels,
                                   .bytes = levels * bytes,
                                   .reduced = levels * bytes,
                                   .peers = levels});
}

const struct algorithm allreduce_doubling = {
    ALGO_DOUBLING,          .takes_vector = true,   .keeps_order = true,
    .plan = plan_among_all, .cost = cost_among_all, .step = step_among_all,
    .step_among = step,     .load_among = load,     .pieces_among = pieces,
};
