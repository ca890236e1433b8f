#include "coll/tracing.h"

#include "coll/collective.h"
#include "coll/mailbox.h"

#include <stdio.h>

struct pending_events {
    struct trace_event *events;
    size_t count;
    size_t capacity;
    uint64_t now;
};

void tracing_begin(struct request *request, enum trace_kind kind)
{
    request->is_traced = true;
    request->trace_kind = (uint8_t)kind;
    request->began_at = engine_now(request->team->league->engine);
}

static struct trace_call describe_team(const struct team *team)
{
    return (struct trace_call){.size = team->size,
                               .is_world = team->context.id == team->roster->id,
                               .is_stream = team->is_anonymous};
}

static void describe_request(const struct request *request, struct trace_event *event)
{
    const struct team *team = request->team;

    event->start = request->began_at;
    event->call = describe_team(team);
    if (event->kind == TRACE_COLLECTIVE || event->kind == TRACE_SETUP) {
        event->call.signature = container_of(request, struct collective, request)->signature;
        return;
    }

    const struct letter *letter = container_of(request, struct letter, request);

    event->call.signature =
        (struct signature){.call = CALL_MESSAGE, .count = letter->count, .type = letter->type};
    event->call.peer = letter->peer == PLAIT_ANY_SOURCE ? NOBODY : team_job_rank(team, letter->peer);
    event->call.tag = letter->tag;
}

void tracing_end(const struct request *request)
{
    const struct team *team = request->team;
    struct trace_event *event = trace_add(team->league->engine, request->trace_kind, team->context.id);

    describe_request(request, event);
    event->call.has_failed = request->status != PLAIT_OK;
}

void tracing_note_failure(const struct team *team)
{
    struct trace_event *event = trace_add(team->league->engine, TRACE_FAILURE, team->context.id);

    event->call = describe_team(team);
    snprintf(event->text, sizeof event->text, "%s", team->error ? team->error : "");
}

static void list_queue(const struct list *queue, struct pending_events *pending)
{
    list_for_each (node, queue) {
        const struct request *request = container_of(node, struct request, node);

        if (!request->is_traced || pending->count == pending->capacity)
            return;

        struct trace_event *event = &pending->events[pending->count++];

        *event = (struct trace_event){
            .kind = request->trace_kind, .end = pending->now, .context = request->team->context.id};
        describe_request(request, event);
        event->call.is_unfinished = true;
    }
}

size_t tracing_list_pending(const struct league *league, struct trace_event *events, size_t capacity)
{
    struct pending_events pending = {events, 0, capacity, engine_now(league->engine)};

    list_for_each (node, &league->watched)
        list_queue(&container_of(node, struct team, watched)->collectives, &pending);

    list_for_each (node, &league->watched) {
        const struct team *team = container_of(node, struct team, watched);

        list_queue(&team->receives, &pending);
        list_queue(&team->matched, &pending);
        list_queue(&team->sends, &pending);
    }
    return pending.count;
}
