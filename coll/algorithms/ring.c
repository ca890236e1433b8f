/* Collectives round a ring. A block goes round once to be reduced, and once to be copied. That moves the
 * fewest bytes, and needs two connections whatever the group's size. */
#include "coll/algorithms/ring.h"

static struct step to_next(const struct circle *circle, uint32_t index)
{
    return (struct step){.to = circle_rank(circle, circle->place + 1),
                         .from = circle_rank(circle, circle->place - 1),
                         .tag = index};
}

struct step ring_reduce_step(const struct circle *circle, const struct segment *segment, uint32_t blocks,
                             uint32_t index)
{
    uint32_t lap = (uint32_t)circle->size - 1;
    int block = circle->place - 1 - (int)index;
    struct range sent = block_of(segment->piece.length, blocks, (uint64_t)circle_wrap(circle, block));
    struct range received = block_of(segment->piece.length, blocks, (uint64_t)circle_wrap(circle, block - 1));
    struct step step = to_next(circle, index);

    step.source = (index ? segment->recv : segment->send) + sent.start;
    step.source_bytes = sent.length;
    step.target = segment->recv + received.start;
    step.target_bytes = received.length;
    step.operand = index < lap ? segment->send + received.start : NULL;
    step.ends_reduction = index + 1 == lap;
    return step;
}

static uint64_t pieces_allreduce(uint64_t ranks)
{
    return ranks;
}

static bool step_allreduce(const struct circle *circle, const struct segment *segment, struct step *out)
{
    if (segment->index == 2 * ((uint32_t)circle->size - 1))
        return false;

    *out = ring_reduce_step(circle, segment, (uint32_t)circle->size, segment->index);
    return true;
}

static struct load load_allreduce(const struct link_model *link, uint64_t ranks, uint64_t bytes)
{
    struct load load = ring_load(link, 2 * ranks - 1, divide_up(bytes, ranks));

    load.reduced = load.bytes / 2;
    load.peers = smaller(ranks - 1, 2);
    return load;
}

const struct algorithm allreduce_ring = {ALGO_RING,
                                         .takes_vector = true,
                                         .plan = plan_among_all,
                                         .cost = cost_among_all,
                                         .step = step_among_all,
                                         .step_among = step_allreduce,
                                         .load_among = load_allreduce,
                                         .pieces_among = pieces_allreduce};

static bool plan_reduce_scatter(struct collective *collective)
{
    plan_with_scratch(collective, 2);
    return collective->is_plain;
}

/* The sums of other ranks' parts take turns in the two halves of the scratch. */
static bool step_reduce_scatter(const struct collective *collective, struct segment *segment,
                                struct step *out)
{
    const struct circle *circle = &collective->terrain->by_host;
    uint32_t index = segment->index;
    int block = circle->place - 1 - (int)index;

    if (index + 1 == (uint32_t)circle->size)
        return false;

    struct step sent = load_step(collective, segment, circle_rank(circle, block), NULL);
    struct step received = load_step(collective, segment, circle_rank(circle, block - 1), NULL);

    *out = to_next(circle, index);
    out->ends_reduction = index + 2 == (uint32_t)circle->size;
    out->source = index ? segment->scratch + (index - 1) % 2 * segment->piece.length : sent.source;
    out->source_bytes = sent.target_bytes;
    out->target = out->ends_reduction ? store_step(collective, segment, 0, NULL).target
                                      : segment->scratch + index % 2 * segment->piece.length;
    out->target_bytes = received.target_bytes;
    out->operand = received.source;
    return true;
}

static uint64_t cost_of_lap(const struct collective *collective)
{
    struct load load =
        ring_load(collective->terrain->link, ranks_of(collective), collective->plan.piece_bytes);

    if (collective->shape->combines)
        load.reduced = load.bytes;
    else
        load.copied = collective->plan.piece_bytes;
    return cost_of(collective, load);
}

const struct algorithm reduce_scatter_ring = {ALGO_RING, .plan = plan_reduce_scatter, .cost = cost_of_lap,
                                              .step = step_reduce_scatter};

struct step ring_gather_step(const struct collective *collective, const struct segment *segment,
                             const struct circle *circle, const struct circle *owners, uint32_t index)
{
    int block = circle->place - (int)index;
    struct step sent = store_step(collective, segment, circle_rank(owners, block), NULL);
    struct step received = store_step(collective, segment, circle_rank(owners, block - 1), NULL);
    struct step step = to_next(circle, index);

    step.source = sent.target;
    step.source_bytes = sent.target_bytes;
    step.target = received.target;
    step.target_bytes = received.target_bytes;
    return step;
}

static bool step_allgather(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct circle *circle = &collective->terrain->by_host;

    if (segment->index == (uint32_t)circle->size)
        return false;

    *out = segment->index ? ring_gather_step(collective, segment, circle, circle, segment->index - 1)
                          : keep_step(collective, segment);
    return true;
}

const struct algorithm allgather_ring = {ALGO_RING, .plan = plan_usual, .cost = cost_of_lap,
                                         .step = step_allgather};
