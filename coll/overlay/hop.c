#include "coll/overlay/hop.h"

#include "coll/overlay/gauge.h"

void hop_free(struct hop *hop)
{
    free(hop->buffer);
    free(hop);
}

static void post(struct hop *hop, struct transfer *transfer, bool is_send, void *data, size_t length)
{
    struct team *team = hop->overlay->team;
    uint32_t tag = ((uint32_t)hop->way.wave * HOP_KINDS + hop->way.kind) * 2 + (transfer == &hop->body);

    transfer->stream = overlay_is_sound(hop->overlay) ? team_stream(team, hop->way.peer) : NULL;
    if (!transfer->stream)
        return;

    transfer->message = collective_message(team, hop->way.piece, tag);
    transfer->signature = hop->overlay->collective->signature;
    transfer->data = data;
    transfer->length = length;
    if (is_send) {
        hop->pending += !transfer_send(transfer);
    } else {
        hop->pending++;
        transfer_receive(transfer);
    }
}

static void receive_announced_body(struct hop *hop)
{
    if (hop->length > hop->length_max) {
        overlay_reject(hop->overlay, hop->way.peer, "a report or orders of an impossible length");
        return;
    }

    hop->buffer = overlay_allocate(hop->overlay, hop->length);
    post(hop, &hop->body, false, hop->buffer, hop->length);
}

static void finish_part(struct hop *hop)
{
    struct overlay *overlay = hop->overlay;

    if (--hop->pending)
        return;

    hop->then(hop);
    overlay_release(overlay);
}

static bool has_ended_well(struct hop *hop, const struct transfer *transfer)
{
    if (transfer->outcome != OUTCOME_DONE)
        team_break_for(hop->overlay->team, transfer, &hop->overlay->collective->signature);
    return overlay_is_sound(hop->overlay);
}

static void finish_head(struct transfer *transfer)
{
    struct hop *hop = container_of(transfer, struct hop, head);

    hop->head_time = overlay_now(hop->overlay);
    if (has_ended_well(hop, transfer) && hop->length_max)
        receive_announced_body(hop);
    finish_part(hop);
}

static void finish_body(struct transfer *transfer)
{
    struct hop *hop = container_of(transfer, struct hop, body);
    uint64_t now = overlay_now(hop->overlay);

    if (has_ended_well(hop, transfer) && !transfer->is_send && !hop->length_max && !hop->way.is_untimed)
        gauge_add(&hop->overlay->gauges[hop->way.peer], transfer->length, smaller(hop->head_time, now), now);
    finish_part(hop);
}

static struct hop *create(struct overlay *overlay, struct way way, hop_fn *then, void *owner)
{
    struct hop *hop = overlay_allocate(overlay, sizeof *hop);

    if (hop)
        *hop = (struct hop){.overlay = overlay,
                            .way = way,
                            .then = then,
                            .owner = owner,
                            .head_time = NEVER,
                            .head.done = finish_head,
                            .body.done = finish_body};
    return hop;
}

static bool keep_if_pending(struct hop *hop)
{
    if (!hop->pending) {
        hop_free(hop);
        return false;
    }

    hop->overlay->pending++;
    return true;
}

static bool post_both(struct hop *hop, bool is_send, char *data, size_t length)
{
    hop->length = (uint32_t)length;
    if (!hop->way.is_untimed)
        post(hop, &hop->head, is_send, &hop->length, sizeof hop->length);
    post(hop, &hop->body, is_send, data, length);
    return keep_if_pending(hop);
}

bool hop_send(struct overlay *overlay, struct way way, const char *data, size_t length, hop_fn *then,
              void *owner)
{
    struct hop *hop = create(overlay, way, then, owner);

    return hop && post_both(hop, true, (char *)data, length);
}

void hop_send_and_free(struct overlay *overlay, struct way way, void *data, size_t length)
{
    struct hop *hop = create(overlay, way, hop_free, NULL);

    if (!hop) {
        free(data);
        return;
    }

    hop->buffer = data;
    post_both(hop, true, data, length);
}

bool hop_receive(struct overlay *overlay, struct way way, char *data, size_t length, hop_fn *then,
                 void *owner)
{
    struct hop *hop = create(overlay, way, then, owner);

    if (hop && !data)
        data = hop->buffer = overlay_allocate(overlay, length);
    return hop && post_both(hop, false, data, length);
}

void hop_receive_up_to(struct overlay *overlay, struct way way, size_t length_max, hop_fn *then, void *owner)
{
    struct hop *hop = create(overlay, way, then, owner);

    if (!hop)
        return;

    hop->length_max = (uint32_t)length_max;
    post(hop, &hop->head, false, &hop->length, sizeof hop->length);
    keep_if_pending(hop);
}
