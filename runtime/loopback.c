#include "runtime/loopback.h"

#include "lib/memory/ordered.h"

#include <stdlib.h>

/* A message with GPU memory at either end, while the NIC copies it. */
struct copy {
    struct link_flush work;
    struct letter *send;
    struct letter *receive;
};

static void finish_both(struct letter *send, struct letter *receive, plait_status status)
{
    request_finish(&send->request, status);
    request_finish(&receive->request, status);
    if (status == PLAIT_OK)
        return;
    team_break_quietly(send->request.team, status);
    team_break_quietly(receive->request.team, status);
}

static void finish_copy(struct link_flush *work)
{
    struct copy *copy = container_of(work, struct copy, work);
    struct carrier *verbs = &copy->send->request.team->league->engine->carriers[LINK_VERBS];

    verbs->flushes--;
    finish_both(copy->send, copy->receive,
                work->has_failed
                    ? fail(PLAIT_ERROR_DEVICE,
                           "%s could not copy GPU memory within this process. Check that the port is up.",
                           verbs->link->name)
                    : PLAIT_OK);
    free(copy);
}

static const struct region *region_of(const struct engine *engine, const struct letter *letter, size_t bytes)
{
    return letter->gpu ? letter->gpu : allocations_find(&engine->allocations, letter->buffer, bytes);
}

static plait_status begin_copy(struct letter *send, struct letter *receive)
{
    struct engine *engine = send->request.team->league->engine;
    struct carrier *verbs = &engine->carriers[LINK_VERBS];
    const struct region *from = region_of(engine, send, send->count);
    const struct region *to = region_of(engine, receive, send->count);

    if (!from || !to)
        return fail(PLAIT_ERROR_RESOURCE,
                    "Within one process, GPU memory moves only to or from registered memory. The buffer at "
                    "%p needs plait_register.",
                    (void *)(from ? receive : send)->buffer);

    struct copy *copy = malloc(sizeof *copy);

    if (!copy)
        return fail_out_of_memory();

    /* As with a flush, neither a break nor a timeout can take them from the link. */
    list_remove(&send->request.node);
    list_remove(&receive->request.node);
    *copy = (struct copy){.work.done = finish_copy, .send = send, .receive = receive};
    verbs->flushes++;
    engine_wake_by(engine, engine->next_sweep);
    verbs->link->ops->copy(verbs->link, &copy->work, to, receive->buffer, from, send->buffer, send->count);
    return PLAIT_OK;
}

static bool is_pair(const struct letter *send, const struct letter *receive)
{
    return send->transfer.is_send && !receive->transfer.is_send &&
           (receive->tag == PLAIT_ANY_TAG || receive->tag == send->tag);
}

/* Takes the receive off its queue, and the send too if it fits. */
static void deliver(struct letter *send, struct letter *receive)
{
    receive->tag = send->tag;
    if (receive->envelope)
        *receive->envelope = (plait_envelope){receive->peer, send->tag, send->count};

    if (send->count > receive->count) {
        receive->transfer.signature = (struct signature){.count = send->count, .type = PLAIT_U8};
        request_finish(&receive->request, PLAIT_ERROR_ARGUMENT);
        return;
    }

    if (!send->count || (!send->gpu && !receive->gpu)) {
        copy_in_order(receive->buffer, send->buffer, send->count);
        finish_both(send, receive, PLAIT_OK);
        return;
    }

    plait_status status = begin_copy(send, receive);

    if (status != PLAIT_OK)
        finish_both(send, receive, status);
}

void loopback_post(plait_stream *stream, struct letter *letter, bool is_send)
{
    struct team *team = &stream->group.team;

    /* Sends wait among the receives, since they have no transfer either that a break could cancel. */
    request_begin(&letter->request, team, &team->receives);
    letter->transfer.is_send = is_send;
    if (team->status != PLAIT_OK) {
        request_finish(&letter->request, team->status);
        return;
    }

    list_for_each (node, &stream->twin->group.team.receives) {
        struct letter *other = container_of(node, struct letter, request.node);
        struct letter *send = is_send ? letter : other;
        struct letter *receive = is_send ? other : letter;

        if (is_pair(send, receive))
            deliver(send, receive);
        if (!list_is_linked(&letter->request.node))
            return;
    }
}

void loopback_hang_up(plait_stream *stream)
{
    plait_stream *twin = stream->twin;

    if (!twin)
        return;

    team_break_quietly(&twin->group.team, dial_report_closed(twin));
    twin->twin = NULL;
    stream->twin = NULL;
}
