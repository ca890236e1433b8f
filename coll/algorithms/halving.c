/* All-reduce by halving and doubling. In each of log2(n) exchanges a rank hands over half of what it has left
 * to reduce, and the same exchanges in reverse gather the results. It moves as few bytes as a ring. */
#include "coll/algorithms/fold.h"

/* The first exchange is then at least one piece of the link, and in a large group the last is not tiny. */
static uint64_t pieces(uint64_t ranks)
{
    return smaller(larger(ranks / 2, 2), 8);
}

/* What the seat has left after `level` exchanges. */
static struct range share_of(size_t length, int seat, uint32_t level)
{
    struct range share = {0, length};

    for (uint32_t each = 0; each < level; each++)
        share = range_within(share, block_of(share.length, 2, (uint32_t)seat >> each & 1));
    return share;
}

static bool step(const struct circle *circle, const struct segment *segment, struct step *out)
{
    struct fold fold = fold_of(circle);
    uint32_t exchanges = 2 * fold.levels;
    uint32_t exchange = fold_exchange(circle, &fold, segment, exchanges);

    if (exchange == exchanges)
        return fold_step(circle, &fold, segment, exchanges, out);

    bool reduces = exchange < fold.levels;
    uint32_t level = (uint32_t)smaller(exchange, exchanges - 1 - exchange);
    struct range ours = share_of(segment->piece.length, fold.seat, level + 1);
    struct range theirs = share_of(segment->piece.length, fold.seat ^ (1 << level), level + 1);
    struct range sent = reduces ? theirs : ours;
    struct range received = reduces ? ours : theirs;
    const char *data = segment->index ? segment->recv : segment->send;

    *out = (struct step){.source = data + sent.start,
                         .source_bytes = sent.length,
                         .target = segment->recv + received.start,
                         .target_bytes = received.length,
                         .operand = reduces ? data + received.start : NULL,
                         .ends_reduction = exchange + 1 == fold.levels};
    fold_address(circle, &fold, level, exchange, out);
    return true;
}

static struct load load(const struct link_model *link, uint64_t ranks, uint64_t bytes)
{
    uint64_t levels = log2_down(ranks);
    uint64_t moved = bytes - (bytes >> levels);
    uint64_t granted = 0;

    while (granted < levels && needs_grant(link, divide_up(bytes, UINT64_C(2) << granted)))
        granted++;

    return fold_load(link, ranks, bytes,
                     (struct load){.steps = 2 * levels,
                                   .grants = 2 * granted,
                                   .path_bytes = 2 * moved,
                                   .messages = 2 * levels,
                                   .bytes = 2 * moved,
                                   .reduced = moved,
                                   .peers = levels});
}

const struct algorithm allreduce_halving = {
    ALGO_HALVING,           .takes_vector = true,   .keeps_order = true,
    .plan = plan_among_all, .cost = cost_among_all, .step = step_among_all,
    .step_among = step,     .load_among = load,     .pieces_among = pieces,
};
