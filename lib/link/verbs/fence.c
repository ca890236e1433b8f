/* Ends a connection so that nothing more can land, then keeps its QP as a spare or destroys it. */
#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/internal.h"

#define SPARE_LIFE SECOND

void verbs_close(struct channel *base, bool quiet)
{
    struct verbs_link *link = verbs_link_of(base->link);
    struct verbs_channel *channel = verbs_channel_of(base);
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_ERR};
    bool was_connected = channel->state != VERBS_OPEN;

    /* After a failure the peer's QP may still be sending to this number. */
    channel->reusable = link->reuses_qps && !link->device.loss && channel->listed_by_number &&
                        (!was_connected || (quiet && channel->state == VERBS_UP));
    channel->state = VERBS_DRAINING;
    channel->deadline = 0;
    list_remove(&channel->pending);
    list_move_last(&link->closing, &channel->node);
    verbs_cm_forget(channel);

    /* A device that was given up reports nothing more, so destroying the QP is the whole fence. */
    if (!was_connected || link->device.loss)
        return;

    if (link->api->modify_qp(channel->qp, &attributes, IBV_QP_STATE) != 0)
        channel->reusable = false;
    /* Some kernels' Soft-RoCE never sends the event. It erases no completion, so nothing is lost by going on.
     */
    else if (link->srq && !channel->took_last_receive && link->port.fabric != FABRIC_SOFT_ROCE)
        channel->state = VERBS_FENCING;
}

static void retire(struct verbs_link *link, struct verbs_channel *channel)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RESET};

    channel->state = VERBS_RETIRED;
    if (channel->reusable && link->api->modify_qp(channel->qp, &attributes, IBV_QP_STATE) == 0)
        return;

    if (channel->listed_by_number)
        table_remove(&link->channels_by_number, &channel->by_number);
    if (channel->qp)
        link->api->destroy_qp(channel->qp);
    channel->listed_by_number = false;
    channel->qp = NULL;
}

static void finish(struct verbs_link *link, struct verbs_channel *channel)
{
    void *owner = channel->base.owner;

    link->sends_unfinished -= channel->posted - channel->finished;
    channel->finished = channel->posted;
    channel->last_signalled = channel->posted;

    if (channel->qp) {
        channel->state = VERBS_SPARE;
        channel->deadline = 0;
        list_move_last(&link->spare, &channel->node);
    } else {
        verbs_free_channel(channel);
        verbs_receives_recover(link);
    }
    link->base.events->closed(owner);
}

bool verbs_advance_closing(struct verbs_link *link)
{
    bool moved = false;

    list_for_each (node, &link->closing) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state == VERBS_RETIRED) {
            finish(link, channel);
            moved = true;
        }
    }

    list_for_each (node, &link->closing) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state == VERBS_DRAINING) {
            retire(link, channel);
            moved = true;
        }
    }
    return moved;
}

void verbs_shed(struct link *base)
{
    list_for_each (node, &verbs_link_of(base)->spare)
        verbs_free_channel(container_of(node, struct verbs_channel, node));
}

/* Starts the timer if it is 0. Lowers `*next` to the deadline if that is still ahead. */
static bool has_expired(uint64_t *deadline, uint64_t now, uint64_t wait, uint64_t *next)
{
    if (!*deadline)
        *deadline = now + wait;
    if (now < *deadline)
        *next = smaller(*next, *deadline);
    return now >= *deadline;
}

uint64_t verbs_check_deadlines(struct verbs_link *link, uint64_t now)
{
    uint64_t next = NEVER;

    list_for_each (node, &link->closing) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state == VERBS_FENCING &&
            has_expired(&channel->deadline, now, VERBS_FENCE_WAIT, &next)) {
            channel->state = VERBS_DRAINING;
            channel->reusable = false;
        }
    }

    list_for_each (node, &link->spare) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (has_expired(&channel->deadline, now, SPARE_LIFE, &next))
            verbs_free_channel(channel);
    }

    /* Not at once: after a break the next channel is only a moment away. */
    if (link->channel_count || link->device.loss || !verbs_receives_have_grown(link))
        link->shrink_due = 0;
    else if (has_expired(&link->shrink_due, now, SPARE_LIFE, &next))
        next = verbs_receives_shrink(link) ? next : now + SPARE_LIFE;
    return next;
}
