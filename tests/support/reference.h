/* Inputs and results of reductions, worked out with none of the library's kernels. */
#ifndef PLAIT_TESTS_REFERENCE_H
#define PLAIT_TESTS_REFERENCE_H

#include <plait/plait.h>
#include <stdbool.h>

enum {
    EVERY_RANK = -1,
    REFERENCE_RANKS_MOST = 64
};

struct reduction {
    plait_type type;
    plait_op op;
    int size;
    uint64_t salt; /* Varies the scales. */

    /* Floats are small whole numbers, zeros of either sign, infinities and NaNs, so that every order gives
     * the same result. With this they are any numbers, and the result is that of PLAIT_REPRODUCIBLE's order.
     */
    bool rounds;
};

/* What the rank gives to plait_group_set_scale. */
double reference_scale(const struct reduction *reduction, int rank);

/* The bits of one rank's element, or with EVERY_RANK of the result. `place` tells the elements apart. */
uint64_t reference_element(const struct reduction *reduction, uint64_t place, int rank);

#endif
