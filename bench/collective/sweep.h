/* Measures every type, operator, root and size that the options name. */
#ifndef PLAIT_BENCH_COLLECTIVE_SWEEP_H
#define PLAIT_BENCH_COLLECTIVE_SWEEP_H

#include "bench/collective/buffers.h"
#include "bench/collective/results.h"

struct sweep {
    const struct collective *collective;
    const struct options *options;
    plait_group *group;
    struct buffers buffers;
    bool prints_table;
    json_t *report; /* NULL if this rank writes none. */

    uint64_t rows_done;
    uint64_t rows; /* 0 if the sweep is endless. */
    uint64_t measurements;
    struct verdict verdict;
};

plait_status sweep_run(struct sweep *sweep);

#endif
