/* One algorithm on one draw of a fabric: it learns, is timed, meets a late rank, and then another draw. */
#ifndef PLAIT_BENCH_OVERLAY_JOB_H
#define PLAIT_BENCH_OVERLAY_JOB_H

#include "bench/sim/exercise.h"
#include "bench/sim/uneven.h"
#include "lib/base/settings.h"

enum {
    OVERLAY_CALLS_MAX = 1000
};

struct overlay_job {
    enum exercise_kind kind;
    enum algorithm_name algorithm;
    enum unevenness fabric;
    uint64_t draw;
    int ranks;
    int budget; /* 0 leaves PLAIT_MAX_QPS unset. */
    size_t bytes;
    int learning_calls;
    int timed_calls;
    bool redraws;
};

/* Times are virtual seconds, until the last rank's call is over. */
enum overlay_figure {
    FIGURE_CALL,     /* The median of the timed calls. */
    FIGURE_LEARNING, /* All the calls before them. */
    FIGURE_LATE,     /* From the arrival of a rank that is late by three calls' time. */
    FIGURE_RECOVERY, /* The calls after a redraw until one is near the time that they settle at. */
    FIGURE_QPS,
    OVERLAY_FIGURES
};

plait_status overlay_job_run(const struct overlay_job *job, double figures[OVERLAY_FIGURES]);

#endif
