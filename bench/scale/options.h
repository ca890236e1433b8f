/* The flags of `plait bench scale`. */
#ifndef PLAIT_BENCH_SCALE_OPTIONS_H
#define PLAIT_BENCH_SCALE_OPTIONS_H

#include "bench/scale/job.h"

enum {
    SCALE_LIST_MAX = 32
};

struct scale_list {
    int values[SCALE_LIST_MAX];
    int count;
};

struct scale_options {
    struct scale_job job; /* All but its ranks and budget. */
    struct scale_list ranks;
    struct scale_list budgets;
    const char *json_path;
};

struct scale_options scale_options_parse(int argc, char **argv);

#endif
