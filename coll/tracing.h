/* A team's calls and failures in the trace. Only for an engine that has one. */
#ifndef PLAIT_COLL_TRACING_H
#define PLAIT_COLL_TRACING_H

#include "coll/team.h"
#include "qp/trace.h"

/* The request's end then adds an event. */
void tracing_begin(struct request *request, enum trace_kind kind) __attribute__((cold));

void tracing_note_failure(const struct team *team) __attribute__((cold));

/* Describes the calls that have begun and not ended, collectives first. Returns how many it has put in. */
size_t tracing_list_pending(const struct league *league, struct trace_event *events, size_t capacity);

#endif
