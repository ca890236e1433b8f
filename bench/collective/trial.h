/* One call of a collective as one rank makes it: where its parts lie, and what they hold before and after. */
#ifndef PLAIT_BENCH_COLLECTIVE_TRIAL_H
#define PLAIT_BENCH_COLLECTIVE_TRIAL_H

#include "bench/collective/collective.h"
#include "bench/collective/values.h"

struct trial {
    const struct collective *collective;
    plait_group *group;
    int rank;
    struct problem problem;
    int root;     /* -1 if the collective has none. */
    size_t count; /* Where a buffer has a part for each rank, the mean of a part. */
    size_t bytes; /* In the largest buffer of any rank. */
    void *send;
    void *receive;

    /* Of each rank's part, in elements. NULL unless the collective is uneven. */
    size_t *counts;
    size_t *offsets;
};

/* Then set the problem's type and operator, the root, the count and the buffers, in that order. */
plait_status trial_create(const struct collective *collective, plait_group *group, struct trial *out);
void trial_destroy(struct trial *trial);

void trial_set_count(struct trial *trial, size_t count);

/* What this rank's buffers must hold for a call out of place. */
size_t trial_input_bytes(const struct trial *trial);
size_t trial_output_bytes(const struct trial *trial);

/* Puts both input and output in one buffer of `trial->bytes`. */
void trial_set_in_place(struct trial *trial, void *buffer);

/* Writes this rank's input, and poisons the output wherever it is not also the input. */
void trial_prepare(const struct trial *trial);

/* The wrong elements in this rank's output. */
uint64_t trial_count_wrong(const struct trial *trial);

/* Where part `index` starts, when the sizes rise as 1, 3, 5 and so on, and have this mean. */
static inline size_t uneven_offset(size_t mean, int index, int parts)
{
    return mean * (size_t)index * (size_t)index / (size_t)parts;
}

#endif
