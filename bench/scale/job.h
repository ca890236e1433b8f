/* One simulated job: a collective's first call, which connects, and any later ones. */
#ifndef PLAIT_BENCH_SCALE_JOB_H
#define PLAIT_BENCH_SCALE_JOB_H

#include "bench/collective/collective.h"
#include "lib/base/error.h"
#include "lib/base/settings.h"
#include "lib/link/sim/sim.h"

enum {
    UNCAPPED = 0,
    BUDGET_MAX = 1 << 20
};

struct scale_job {
    const struct collective *collective;
    enum algorithm_name algorithm;
    size_t bytes;
    int ranks;
    int budget;
    int calls;
    const struct sim_profile *profile;
    int seed;
};

struct scale_result {
    uint64_t first_time; /* Virtual nanoseconds until the last rank's first call was over. */
    uint64_t later_time; /* The mean of the other calls. */
    uint64_t budget;     /* The one in force, which the device may have lowered. */
    uint64_t peak_qps;
    uint64_t connects; /* Each counted once, though it has two ends. */
    uint64_t evictions;
    uint64_t wrong;
    uint64_t peak_memory;
    double wall_seconds;
    char algorithm[32];
    char error[ERROR_TEXT_MAX]; /* "" if the job passed. */
};

/* It runs in a process of its own, so that its peak memory is no other job's. */
void scale_job_run(const struct scale_job *job, struct scale_result *out);

#endif
