/* What a warmed-up all-reduce between two simulated hosts asks of the device and of memory. */
#ifndef PLAIT_BENCH_COUNTING_COSTS_H
#define PLAIT_BENCH_COUNTING_COSTS_H

#include <plait/plait.h>
#include <stdbool.h>

enum {
    COSTS_RANKS = 2,
    /* Only some requests are signalled, so a single call would not be typical. */
    COSTS_CALLS = 16
};

struct costs_case {
    size_t bytes;
    bool registered; /* The buffers come from plait_alloc. */
    int paths;       /* 0 leaves PLAIT_PATHS unset. */
};

/* Totals of all the ranks and calls. */
struct costs {
    uint64_t work_requests;
    uint64_t doorbells;
    uint64_t completions;
    uint64_t bytes_copied;
};

/* Fails if a result is wrong, or a rule of verbs is broken. */
plait_status costs_count(const struct costs_case *subject, struct costs *out);

#endif
