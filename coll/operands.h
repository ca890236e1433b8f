/* A reduction's input and output as one run of bytes in the working type, whatever buffers, scale and
 * widening lie behind them. Ranges count from the start of the input. These need no lock. */
#ifndef PLAIT_COLL_OPERANDS_H
#define PLAIT_COLL_OPERANDS_H

#include "coll/collective.h"

#include <string.h>

/* The bucket that has all of the range, or NULL. `*offset` is the range's place in it. */
const struct bucket *bucket_holding(const struct collective *collective, struct range range, size_t *offset);

/* `out` may be where the range lies, if that is in the working type. */
void input_load(const struct collective *collective, char *out, struct range range);

/* Stores as much of the range as this rank keeps. */
void output_store(const struct collective *collective, const char *result, struct range range);

/* Reads back what was stored, in a call that has one type and keeps all of its result. */
void output_load(const struct collective *collective, char *out, struct range range);

/* What this rank keeps of the result. */
static inline struct range output_window(const struct collective *collective)
{
    int rank = collective->terrain->by_rank.place;

    return rank_receives(collective, rank) ? part_for(collective, rank) : (struct range){0};
}

/* Where the range can be read as it is, or NULL if it has to be loaded. */
static inline const char *input_place(const struct collective *collective, struct range range)
{
    size_t offset;

    if (collective->is_plain)
        return collective->send + range.start;
    if (collective->signature.op == PLAIT_SCALED_SUM ||
        collective->working_type != collective->signature.type)
        return NULL;

    const struct bucket *bucket = bucket_holding(collective, range, &offset);

    return bucket ? bucket->send + offset : NULL;
}

/* input_load, by the shortest way. */
static inline void input_copy(const struct collective *collective, char *out, struct range range)
{
    if (collective->is_plain)
        memcpy(out, collective->send + range.start, range.length);
    else
        input_load(collective, out, range);
}

/* Where the range's result can be written as it is, or NULL if it has to be stored. */
static inline char *output_place(const struct collective *collective, struct range range)
{
    struct range window = output_window(collective);
    size_t offset = range.start - window.start;

    if (offset > window.length || range.length > window.length - offset ||
        collective->working_type != collective->signature.type)
        return NULL;
    if (!collective->buckets)
        return collective->recv + offset;

    const struct bucket *bucket = bucket_holding(collective, range, &offset);

    return bucket ? bucket->recv + offset : NULL;
}

/* Turns the sum of all ranks into their average, if the call asks for that. */
static inline void result_finish(const struct collective *collective, char *result, size_t bytes)
{
    if (collective->signature.op == PLAIT_AVG)
        kernels_of(collective)
            ->divide[collective->working_type](result, bytes >> collective->shift,
                                               (uint32_t)collective->terrain->by_rank.size);
}

#endif
