/* The files in a PLAIT_TRACE folder, and what they say of themselves. Times are in nanoseconds. */
#ifndef PLAIT_TOOLS_TRACE_PARTS_H
#define PLAIT_TOOLS_TRACE_PARTS_H

#include <jansson.h>
#include <stdbool.h>

enum {
    TRACE_FORMAT = 1
};

typedef void event_fn(json_t *event, void *user);

/* Calls `take` for each event whose line has `wanted`. A line that a kill has cut short ends the file.
 * Returns how many lines there were, or -1 after a complaint. */
long part_read(const char *path, const char *wanted, event_fn *take, void *user);

/* An object with a member for each process. That has the arguments of "plait_process", and "pid", "files",
 * "events", "written" (by the wall clock) and "jobs": by id, the arguments of each "plait_job". Returns NULL
 * after a complaint. */
json_t *parts_survey(const char *folder);

static inline json_int_t integer_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

#endif
