/* The flags of nccl-tests. */
#ifndef PLAIT_BENCH_COLLECTIVE_OPTIONS_H
#define PLAIT_BENCH_COLLECTIVE_OPTIONS_H

#include "bench/collective/trial.h"

enum {
    EVERY_ROOT = -1
};

/* The values of -a and -z. */
enum average {
    AVERAGE_RANK_ZERO,
    AVERAGE_MEAN,
    AVERAGE_LEAST,
    AVERAGE_MOST
};
enum blocking {
    BLOCKING_NEVER,
    BLOCKING_CALL_AND_BARRIER,
    BLOCKING_CALL,
    BLOCKING_ITERATION
};

struct options {
    size_t least_bytes;
    size_t most_bytes;
    size_t step_bytes;
    int step_factor;
    int iterations;
    int warmups;
    int calls_per_iteration;
    int cycles; /* 0 is endless. */
    int checks;
    const struct element_type *type; /* NULL is all of them. */
    const struct reduction_op *op;   /* Likewise. */
    int root;
    enum average average;
    enum blocking blocking;
    bool shows_speeds;
    double timeout;         /* 0 leaves PLAIT_TIMEOUT as it is. */
    const char *json_path;  /* NULL is none, and "-" is stdout. */
    double least_bandwidth; /* From NCCL_TESTS_MIN_BW; 0 is none. */
};

struct options options_parse(const struct collective *collective, int argc, char **argv);

/* Moves `*bytes` on to the sweep's next size, or returns false after the last. */
bool options_next_size(const struct options *options, size_t *bytes);

#endif
