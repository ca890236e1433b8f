/* How doubling and halving reach a power of two. The first ranks pair up: the even one hands its data to the
 * odd one, sits the exchanges out, and gets the result back. Those that are left have a seat each. */
#ifndef PLAIT_COLL_ALGORITHMS_FOLD_H
#define PLAIT_COLL_ALGORITHMS_FOLD_H

#include "coll/algorithm.h"

enum {
    TAG_FOLD,
    TAG_UNFOLD,
    TAG_FIRST_EXCHANGE
};

struct fold {
    uint32_t levels;
    int pairs;
    bool is_paired;
    int seat;
};

static inline struct fold fold_of(const struct circle *circle)
{
    uint32_t levels = log2_down((uint64_t)circle->size);
    int pairs = circle->size - (1 << levels);
    bool is_paired = circle->place < 2 * pairs;

    return (struct fold){levels, pairs, is_paired, is_paired ? circle->place / 2 : circle->place - pairs};
}

/* Pairing neighbours first, and then ever more distant seats, is the order of PLAIT_REPRODUCIBLE. */
static inline void fold_address(const struct circle *circle, const struct fold *fold, uint32_t level,
                                uint32_t exchange, struct step *out)
{
    int seat = fold->seat ^ (1 << level);

    out->to = out->from = circle_rank(circle, seat < fold->pairs ? 2 * seat + 1 : seat + fold->pairs);
    out->tag = TAG_FIRST_EXCHANGE + exchange;
}

/* Which of the `exchanges` the step is, or that number if it is none of them. */
static inline uint32_t fold_exchange(const struct circle *circle, const struct fold *fold,
                                     const struct segment *segment, uint32_t exchanges)
{
    bool sits_out = fold->is_paired && circle->place % 2 == 0;

    return sits_out ? exchanges : (uint32_t)smaller(segment->index - fold->is_paired, exchanges);
}

/* The steps before and after the exchanges. */
static inline bool fold_step(const struct circle *circle, const struct fold *fold,
                             const struct segment *segment, uint32_t exchanges, struct step *out)
{
    bool sits_out = circle->place % 2 == 0;
    bool is_first = segment->index == 0;

    if (!fold->is_paired)
        return false;

    *out = vector_step(segment, !is_first);
    *(sits_out == is_first ? &out->to : &out->from) = circle_rank(circle, circle->place ^ 1);
    out->tag = is_first ? TAG_FOLD : TAG_UNFOLD;
    out->operand = is_first ? segment->send : NULL;
    return is_first || segment->index == (sits_out ? 1 : exchanges + 1);
}

/* Adds the fold to the load of the exchanges. */
static inline struct load fold_load(const struct link_model *link, uint64_t ranks, uint64_t bytes,
                                    struct load load)
{
    if (ranks & (ranks - 1)) {
        load.steps += 2;
        load.grants += needs_grant(link, bytes);
        load.path_bytes += 2 * bytes;
        load.messages++;
        load.bytes += bytes;
        load.reduced += bytes;
        load.peers++;
    }
    return load;
}

#endif
