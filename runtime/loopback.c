#include "runtime/loopback.h"

#include "lib/memory/ordered.h"

static bool is_pair(const struct letter *send, const struct letter *receive)
{
    return send->transfer.is_send && !receive->transfer.is_send &&
           (receive->tag == PLAIT_ANY_TAG || receive->tag == send->tag);
}

/* Ends the receive, and the send too if it fits. */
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

    copy_in_order(receive->buffer, send->buffer, send->count);
    request_finish(&send->request, PLAIT_OK);
    request_finish(&receive->request, PLAIT_OK);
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
        if (letter->request.done)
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
