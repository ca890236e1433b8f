/* One process's trace on disk. It is written in parts of half of PLAIT_TRACE_LIMIT, of which the last two are
 * kept. After each write a part is whole JSON that ends with the calls in progress, which the next replaces.
 */
#ifndef PLAIT_RUNTIME_TRACE_JOURNAL_H
#define PLAIT_RUNTIME_TRACE_JOURNAL_H

#include "runtime/trace/page.h"

enum {
    JOURNAL_PENDING_MAX = 128
};

struct journal;

/* Makes the folder, if its parent exists, and the first part. Time 0 is now. */
plait_status journal_open(const struct settings *settings, const struct process_name *self,
                          struct journal **out);

plait_status journal_write(struct journal *journal, const struct trace *trace,
                           const struct trace_event *pending, size_t pending_count);
void journal_close(struct journal *journal);

#endif
