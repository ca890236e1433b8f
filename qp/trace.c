#include "qp/trace.h"

#include <stdio.h>

struct trace_event *trace_add(struct engine *engine, enum trace_kind kind, uint64_t context)
{
    struct trace_event *event = &engine->trace->events[engine->trace->count++ % TRACE_EVENTS_MAX];

    event->kind = kind;
    event->start = event->end = engine_now(engine);
    event->context = context;
    event->text[0] = '\0';
    return event;
}

struct trace_event *trace_add_for_path(const struct connection *connection, enum trace_kind kind,
                                       uint64_t context, const char *text)
{
    struct trace_event *event = trace_add(engine_of(connection), kind, context);

    event->path = (struct trace_path){.link = connection->carrier->link->name,
                                      .peer_id = connection->peer->name.id,
                                      .rank = connection->peer->rank,
                                      .rail = connection->wish.rail,
                                      .number = (uint16_t)connection->wish.path};
    if (*text)
        snprintf(event->text, sizeof event->text, "%s", text);
    return event;
}
