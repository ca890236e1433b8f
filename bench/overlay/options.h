/* The flags of `plait bench overlay`. */
#ifndef PLAIT_BENCH_OVERLAY_OPTIONS_H
#define PLAIT_BENCH_OVERLAY_OPTIONS_H

#include "bench/overlay/job.h"

enum {
    OVERLAY_DRAWS_MAX = 1000
};

extern const char *const fabric_names[FABRICS];

struct overlay_options {
    struct overlay_job job; /* All but its algorithm and fabric. It has the first draw. */
    unsigned algorithms;    /* These two have a bit for each. */
    unsigned fabrics;
    int draws;
    const char *json_path;
};

struct overlay_options overlay_options_parse(int argc, char **argv);

static inline const char *overlay_collective(const struct overlay_job *job)
{
    return job->kind == EXERCISE_BROADCAST ? "broadcast" : "allreduce";
}

#endif
