/* Puts one process's times on rank 0's clock, from the offsets that it measured as it ran. */
#ifndef PLAIT_TOOLS_TRACE_TIMELINE_H
#define PLAIT_TOOLS_TRACE_TIMELINE_H

#include <jansson.h>

/* Of the arguments of a process's "plait_job" events, those that no better measurement lies near. */
json_t *timeline_choose(const json_t *measurements);

/* The offset at `at`, on a straight line between the nearest two. `chosen` is not empty. */
json_int_t timeline_offset(const json_t *chosen, json_int_t at);

#endif
