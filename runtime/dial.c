#include "runtime/dial.h"

#include "lib/base/random.h"
#include "runtime/loopback.h"

#include <string.h>

enum {
    BACKLOG_MAX = 16384
};

enum dial_step {
    DIAL_CALL,
    DIAL_HEARD,
    DIAL_REFUSED,
    DIAL_CLOSED
};

/* The body of CONTROL_DIAL is one or more of these. */
struct dial {
    uint64_t listener_id;
    uint64_t context;
    uint32_t messages_sent;
    uint8_t step;
    uint8_t dedicated;
    uint8_t traffic_class;
    uint8_t allows_gpu;
};

enum {
    DIALS_MAX = CONTROL_BODY_MAX / sizeof(struct dial)
};

static int other_end(const plait_stream *stream)
{
    return !stream->group.team.rank;
}

static struct dial describe(const plait_stream *stream, enum dial_step step)
{
    const struct team *team = &stream->group.team;

    return (struct dial){.listener_id = stream->listener_id,
                         .context = team->context.id,
                         .messages_sent = team->members[other_end(stream)].messages_sent,
                         .step = (uint8_t)step,
                         .dedicated = team->context.dedicated,
                         .allows_gpu = team->context.allows_gpu,
                         .traffic_class = team->context.traffic_class};
}

static plait_status open_stream(struct runtime *runtime, const struct settings *settings, uint64_t id,
                                int rank, const struct process_name *other, plait_stream **out)
{
    struct team_options options = {.id = id, .rank = rank, .size = 2, .settings = settings};
    plait_stream *stream = calloc(1, sizeof *stream);
    struct process_name *names = malloc(2 * sizeof *names);

    if (!stream || !names) {
        free(stream);
        free(names);
        return fail_out_of_memory();
    }

    names[rank] = runtime->engine.environment.control.self;
    names[!rank] = *other;

    plait_status status = group_open_on_names(runtime, &stream->group, &options, names);

    if (status != PLAIT_OK) {
        free(stream);
        return status;
    }

    stream->group.team.is_anonymous = true;
    list_init(&stream->node);
    list_init(&stream->watched);
    *out = stream;
    return PLAIT_OK;
}

static void watch(plait_stream *stream)
{
    struct runtime *runtime = stream->group.runtime;

    list_append_once(&runtime->open_streams, &stream->watched);
    engine_wake_by(&runtime->engine, runtime->next_stream_check);
}

static plait_stream *watched_in(const struct list *node)
{
    return container_of(node, plait_stream, watched);
}

static bool is_calling(const plait_stream *stream, uint64_t process)
{
    return !stream->answered && team_name(&stream->group.team, RANK_OF_LISTENER)->id == process;
}

/* One datagram of calls is out to a process at a time. Those made meanwhile go together in the next. */
static void ring_process(struct runtime *runtime, uint64_t process)
{
    struct dial calls[DIALS_MAX];
    struct stream *line = NULL;
    size_t count = 0;

    list_for_each (node, &runtime->open_streams) {
        plait_stream *stream = watched_in(node);

        if (!is_calling(stream, process))
            continue;
        if (count == DIALS_MAX || (stream->is_ringing && !count))
            break;
        if (!line)
            line = team_stream(&stream->group.team, RANK_OF_LISTENER);
        if (line) {
            stream->is_ringing = true;
            calls[count++] = describe(stream, DIAL_CALL);
        }
    }
    if (count)
        stream_inquire(line, CONTROL_DIAL, calls, count * sizeof *calls);
}

static void ring(plait_stream *stream)
{
    struct team *team = &stream->group.team;
    const struct stream *line = team_stream(team, RANK_OF_LISTENER);

    ring_process(stream->group.runtime, team_name(team, RANK_OF_LISTENER)->id);
    if (line && stream_is_lost(line)) {
        stream_describe_loss(line);
        team_break_quietly(team, PLAIT_ERROR_PEER);
    }
}

static plait_listener *find_listener(const struct runtime *runtime, uint64_t id)
{
    list_for_each (node, &runtime->listeners) {
        if (container_of(node, plait_listener, node)->id == id)
            return container_of(node, plait_listener, node);
    }
    return NULL;
}

static void await_accept(plait_listener *listener, plait_stream *stream)
{
    stream->answered = true;
    list_append(&listener->backlog, &stream->node);
    listener->backlog_length++;
}

static plait_status refuse_call(const char *host)
{
    return fail(PLAIT_ERROR_PEER, "The listener on %s has closed, or has %d calls waiting to be accepted.",
                host, BACKLOG_MAX);
}

/* Each end has an id of its own, since one process can have only one group of an id. */
static void call_own_listener(struct runtime *runtime, plait_stream *caller, const struct process_name *self)
{
    plait_listener *listener = find_listener(runtime, caller->listener_id);
    plait_status status = !listener || listener->backlog_length == BACKLOG_MAX
                              ? refuse_call(self->host)
                              : open_stream(runtime, &listener->settings, random_next(&runtime->random),
                                            RANK_OF_LISTENER, self, &caller->twin);

    caller->is_loopback = true;
    caller->answered = true;
    if (status != PLAIT_OK) {
        team_break_quietly(&caller->group.team, status);
        return;
    }

    caller->twin->is_loopback = true;
    caller->twin->twin = caller;
    await_accept(listener, caller->twin);
}

plait_status dial_call(struct runtime *runtime, const struct settings *settings,
                       const struct listener_address *address, plait_stream **out)
{
    uint64_t id = random_next(&runtime->random);
    plait_status status = open_stream(runtime, settings, id, RANK_OF_CALLER, &address->name, out);

    if (status != PLAIT_OK)
        return status;

    (*out)->listener_id = address->listener_id;
    (*out)->group.team.context.allows_gpu = address->allows_gpu;
    if (address->name.id == runtime->engine.environment.control.self.id) {
        call_own_listener(runtime, *out, &address->name);
    } else {
        watch(*out);
        ring(*out);
    }
    return PLAIT_OK;
}

void dial_hang_up(plait_stream *stream)
{
    struct dial closed = describe(stream, DIAL_CLOSED);

    if (stream->is_loopback)
        loopback_hang_up(stream);
    else
        control_send(&stream->group.runtime->engine.environment.control,
                     team_name(&stream->group.team, other_end(stream)), CONTROL_DIAL, &closed, sizeof closed);
    list_remove(&stream->watched);
    list_remove(&stream->node);
}

/* A stream takes its caller's terms, so that both ends put it on the same QP. */
static enum dial_step take_call(struct runtime *runtime, const struct dial *call,
                                const struct process_name *caller)
{
    plait_listener *listener = find_listener(runtime, call->listener_id);
    plait_stream *stream;

    if (context_find(&runtime->engine, call->context) || context_has_closed(&runtime->engine, call->context))
        return DIAL_HEARD;
    if (!listener || listener->backlog_length == BACKLOG_MAX)
        return DIAL_REFUSED;

    struct settings settings = listener->settings;

    settings.policy = call->dedicated ? POLICY_DEDICATED : POLICY_SHARED;
    settings.traffic_class = call->traffic_class;
    if (open_stream(runtime, &settings, call->context, RANK_OF_LISTENER, caller, &stream) != PLAIT_OK)
        return DIAL_REFUSED;

    stream->group.team.context.allows_gpu = call->allows_gpu;
    await_accept(listener, stream);
    return DIAL_HEARD;
}

static plait_stream *find_stream(const struct runtime *runtime, uint64_t id, uint64_t other_process)
{
    struct team *team = league_find_team(&runtime->league, id);

    if (!team || !team->is_anonymous || team_name(team, !team->rank)->id != other_process)
        return NULL;
    return container_of(team, plait_stream, group.team);
}

static void hear_reply(struct runtime *runtime, struct dial dial, const struct process_name *from)
{
    plait_stream *stream = find_stream(runtime, dial.context, from->id);

    if (!stream)
        return;

    if (dial.step == DIAL_REFUSED && !stream->answered)
        team_break_quietly(&stream->group.team, refuse_call(from->host));
    if (dial.step == DIAL_CLOSED) {
        stream->peer_closed = true;
        stream->peer_sent = dial.messages_sent;
        watch(stream);
    }
    stream->answered = true;
    if (!stream->peer_closed)
        list_remove(&stream->watched);
}

void dial_hear(struct runtime *runtime, const struct control_message *message)
{
    const struct process_name *from = &message->header.from;
    size_t count = message->header.length / sizeof(struct dial);
    struct dial dials[DIALS_MAX];

    if (!count || message->header.length % sizeof *dials)
        return;
    memcpy(dials, message->body, message->header.length);

    if (dials->step == DIAL_CALL) {
        for (struct dial *call = dials; call < dials + count; call++)
            call->step = (uint8_t)take_call(runtime, call, from);
        control_send(&runtime->engine.environment.control, from, CONTROL_DIAL, dials, message->header.length);
        return;
    }

    for (size_t index = 0; index < count; index++)
        hear_reply(runtime, dials[index], from);
    if (dials->step != DIAL_CLOSED)
        ring_process(runtime, from->id);
}

plait_status dial_report_closed(const plait_stream *stream)
{
    return fail(PLAIT_ERROR_PEER, "The process on %s has closed the stream.",
                team_name(&stream->group.team, other_end(stream))->host);
}

/* The word that the other end has closed can overtake its last packets, which are waited for. */
static void check_closed(plait_stream *stream)
{
    struct team *team = &stream->group.team;
    bool has_heard_all = team->members[other_end(stream)].messages_heard == stream->peer_sent;
    bool waits_in_vain = !list_is_empty(&team->sends) || (has_heard_all && !list_is_empty(&team->receives));

    if (stream->checks_since_close++ && waits_in_vain && list_is_empty(&team->matched))
        team_break_quietly(team, dial_report_closed(stream));
}

static void check(plait_stream *stream)
{
    if (stream->peer_closed)
        check_closed(stream);
    else if (!stream->answered)
        ring(stream);

    stream->answered |= stream->group.team.status != PLAIT_OK;
    if (stream->group.team.status != PLAIT_OK || (stream->answered && !stream->peer_closed))
        list_remove(&stream->watched);
}

void dial_tick(struct runtime *runtime)
{
    uint64_t now = engine_now(&runtime->engine);

    if (now >= runtime->next_stream_check) {
        runtime->next_stream_check = now + SWEEP_PERIOD;
        list_for_each (node, &runtime->open_streams)
            watched_in(node)->is_ringing = false;
        list_for_each (node, &runtime->open_streams)
            check(watched_in(node));
    }
    if (!list_is_empty(&runtime->open_streams))
        engine_wake_by(&runtime->engine, runtime->next_stream_check);
}
