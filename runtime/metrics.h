/* Counters as JSON, and in Prometheus's text format. */
#ifndef PLAIT_RUNTIME_METRICS_H
#define PLAIT_RUNTIME_METRICS_H

#include "runtime/status/wire.h"

#include <stdio.h>

/* The counters of one process. */
struct metrics {
    uint64_t job_id;
    int rank; /* Negative in a process that is in no job. */
    uint32_t pid;
    char host[HOST_TEXT_MAX];
    uint64_t values[COUNTERS];
};

struct runtime;

/* The caller holds the lock. A process in several jobs goes by the first. */
void metrics_read(const struct runtime *runtime, struct metrics *out);

plait_status metrics_check_format(plait_format format, const char *call);
plait_status metrics_format(const struct metrics *metrics, plait_format format, char **out);

/* The parts, for reports of several processes. */
void metrics_print_object(FILE *out, const uint64_t values[COUNTERS]);
void metrics_print_heading(FILE *out, const char *name, const char *type, const char *meaning);
/* All of a sample but its value. */
void metrics_print_series(FILE *out, const char *name, const struct metrics *process);
void metrics_print_counters(FILE *out, const struct metrics *processes, size_t count);

#endif
