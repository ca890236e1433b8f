/* Runs each probe in a process of its own. Plait's transport and devices are fixed for a process, and the
 * rank itself needs TCP. A probe that crashes or hangs in a driver then costs only its own result. */
#ifndef PLAIT_TOOLS_CHECK_PROBER_H
#define PLAIT_TOOLS_CHECK_PROBER_H

#include "tools/check/probe.h"

#include <sys/types.h>

/* What the two ends of a probe swap in order to meet. */
struct card {
    size_t bytes; /* 0 from an end that has none. */
    char contents[512];
};

struct prober {
    pid_t nursery;
    int socket; /* Negative once the nursery has been given up. */
    bool is_busy;
    double deadline;
    struct probe_result result;
};

/* Call it before plait_init, whose forked children cannot use Plait. Returns false with errno set. */
bool prober_start(struct prober *prober, plait_config *config);
void prober_stop(struct prober *prober);

/* In this order. They return within probe_time_limit of the probe's start, and a little more. */
void prober_begin(struct prober *prober, const struct probe_order *order, struct card *own);
void prober_answer(const struct prober *prober, const struct card *others);
void prober_finish(struct prober *prober, struct probe_result *out);

#endif
