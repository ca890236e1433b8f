/* Which of a folder's processes belong in one trace. A folder may hold many runs. */
#ifndef PLAIT_TOOLS_TRACE_CAST_H
#define PLAIT_TOOLS_TRACE_CAST_H

#include <jansson.h>

#define NO_JOB "streams"

/* The id of the job that starts with `prefix` and began last; NO_JOB for processes that were in none; or
 * NULL.
 */
const char *cast_choose_job(json_t *processes, const char *prefix);

/* An array of the job's processes. It says on stderr which are left out or missing. */
json_t *cast_gather(json_t *processes, const char *job);

/* The process's "plait_job" events for the job, or NULL. */
json_t *cast_events(const json_t *process, const char *job);

#endif
