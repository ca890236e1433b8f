/* Inputs whose reduction is exact in any order, and that reduction, worked out without the library.
 *
 * A narrow type has no room for a term from each of a thousand ranks. So in each slot a limited run of ranks,
 * which starts at a random one, gives random values, and the others give values that are harmless. */
#ifndef PLAIT_BENCH_COLLECTIVE_VALUES_H
#define PLAIT_BENCH_COLLECTIVE_VALUES_H

#include "bench/collective/types.h"

struct problem {
    const struct element_type *type;
    const struct reduction_op *op; /* NULL if the values are only copied. */
    int ranks;
    uint64_t run; /* Each has values of its own, so that a stale result is a wrong one. */
};

/* Both return an element in the low bits; the rest are to be ignored. */
uint64_t value_of_rank(const struct problem *problem, int rank, size_t slot);
uint64_t value_of_reduction(const struct problem *problem, size_t slot);

/* For PLAIT_SCALED_SUM. It is plus or minus a power of two, so that scaling is exact. */
double scale_of_rank(int rank);

/* Random bits that depend on both arguments. */
uint64_t scramble(uint64_t first, uint64_t second);

#endif
