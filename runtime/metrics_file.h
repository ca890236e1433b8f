/* PLAIT_COUNTERS: a file that always holds one whole reading of the process's counters. */
#ifndef PLAIT_RUNTIME_METRICS_FILE_H
#define PLAIT_RUNTIME_METRICS_FILE_H

#include "runtime/metrics.h"

struct metrics_file;

/* Fails unless the file can be written. */
plait_status metrics_file_open(const struct settings *settings, const struct process_name *self,
                               struct metrics_file **out);
plait_status metrics_file_write(const struct metrics_file *file, const struct metrics *metrics);
void metrics_file_close(struct metrics_file *file);

#endif
