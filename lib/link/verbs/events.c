/* Turns completions and the device's asynchronous events into link events. */
#include "lib/link/verbs/internal.h"

#include <endian.h>

enum {
    POLL_BATCH = 16
};

static void finish_sends(struct verbs_link *link, struct verbs_channel *channel, uint32_t through)
{
    uint32_t sends = 0;

    link->sends_unfinished -= through - channel->finished;
    for (; channel->finished != through; channel->finished++)
        sends += !(channel->signals >> channel->finished % LINK_DEPTH & 1);
    if (sends)
        link->base.events->sent(channel->base.owner, sends);
}

static void deliver(struct verbs_link *link, struct verbs_channel *channel, const struct ibv_wc *completion)
{
    const struct link_events *events = link->base.events;
    void *owner = channel->base.owner;

    link->writes += completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
    if (completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
        events->written(owner, be32toh(completion->imm_data), completion->byte_len);
    else if (completion->wc_flags & IBV_WC_WITH_IMM)
        events->signalled(owner, be32toh(completion->imm_data));
    else
        events->packet(owner, verbs_receive_buffer(link, channel, completion->wr_id)->data,
                       completion->byte_len);
}

static void complete(struct verbs_link *link, const struct ibv_wc *completion)
{
    if (completion->wr_id == WORK_FLUSH) {
        verbs_flush_complete(link, completion->status);
        return;
    }

    struct verbs_channel *channel = verbs_channel_find(link, completion->qp_num);
    bool is_send = completion->wr_id % WORK_KINDS == WORK_SEND;

    if (channel && completion->status != IBV_WC_SUCCESS) {
        if (completion->status == IBV_WC_RETRY_EXC_ERR)
            channel->failure_kind = CHANNEL_TIMED_OUT;
        verbs_fail(channel, "a %s failed with \"%s\"", is_send ? "send" : "receive",
                   ibv_wc_status_str(completion->status));
    } else if (channel && channel->state == VERBS_UP) {
        if (is_send)
            finish_sends(link, channel, (uint32_t)(completion->wr_id / WORK_KINDS));
        else
            deliver(link, channel, completion);
    }

    if (!is_send)
        verbs_receive_repost(link, channel, completion->wr_id);
}

/* Every QP needs the CQ and the SRQ, and what was under way gets no completion, not even an error. */
static __attribute__((cold)) void give_up(struct verbs_link *link, const char *reason)
{
    if (link->device.loss)
        return;

    log_write(link->logger, LOG_ERROR, "%s reported \"%s\". See the kernel's log.", link->base.name, reason);
    device_give_up(&link->device, reason);
    list_for_each (node, &link->open)
        verbs_fail(container_of(node, struct verbs_channel, node), "the device reported \"%s\"", reason);
    verbs_flusher_give_up(link);
}

bool verbs_poll(struct link *base)
{
    struct verbs_link *link = verbs_link_of(base);
    struct ibv_wc completions[POLL_BATCH];
    bool closing = !list_is_empty(&link->closing);
    bool busy = !list_is_empty(&link->pending);
    int count;

    if (busy)
        verbs_raise_pending(link);

    do {
        count = link->device.loss ? 0 : ibv_poll_cq(link->cq, POLL_BATCH, completions);
        for (int index = 0; index < count; index++)
            complete(link, &completions[index]);
        busy |= count != 0;
    } while (closing && count == POLL_BATCH);

    /* mlx5 has then consumed completions that it does not return. */
    if (count < 0)
        give_up(link, ibv_event_type_str(IBV_EVENT_CQ_ERR));
    if (closing)
        busy |= verbs_advance_closing(link);
    return busy;
}

void verbs_arm(struct link *base)
{
    struct verbs_link *link = verbs_link_of(base);

    device_arm(&link->device, link->api, link->cq);
}

static void handle_qp_event(struct verbs_link *link, const struct ibv_async_event *event)
{
    struct verbs_channel *channel = verbs_channel_find(link, event->element.qp->qp_num);

    /* Closing does not wait for Soft-RoCE's event, so it may concern a spare QP's last connection. */
    if (!channel ||
        (event->event_type == IBV_EVENT_QP_LAST_WQE_REACHED && link->port.fabric == FABRIC_SOFT_ROCE))
        return;

    /* Either kind of event means that the QP is in the error state. */
    verbs_fail(channel, "the device reported \"%s\"", ibv_event_type_str(event->event_type));
    if (event->event_type != IBV_EVENT_QP_LAST_WQE_REACHED)
        return;

    channel->took_last_receive = true;
    if (channel->state == VERBS_FENCING)
        channel->state = VERBS_DRAINING;
}

static void handle_device_event(struct verbs_link *link, const struct ibv_async_event *event)
{
    switch (event->event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED:
        handle_qp_event(link, event);
        break;
    case IBV_EVENT_DEVICE_FATAL:
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR:
        give_up(link, ibv_event_type_str(event->event_type));
        break;
    case IBV_EVENT_PORT_ERR:
        if (event->element.port_num == link->port.number)
            log_write(link->logger, LOG_WARN, "The port %s is down.", link->base.name);
        break;
    case IBV_EVENT_PORT_ACTIVE:
    case IBV_EVENT_GID_CHANGE:
    case IBV_EVENT_LID_CHANGE:
        port_refresh(&link->port, link->api, link->device.context, link->settings->gid_index);
        break;
    default:
        break;
    }
}

uint64_t verbs_service(struct link *base, uint64_t now)
{
    struct verbs_link *link = verbs_link_of(base);
    struct ibv_async_event event;

    while (link->api->get_async_event(link->device.context, &event) == 0) {
        handle_device_event(link, &event);
        link->api->ack_async_event(&event);
    }

    if (link->cm_events) {
        verbs_cm_handle_events(link);
        verbs_cm_check_silence(link, now);
    }

    uint64_t flush_due = verbs_flush_check_deadline(link, now);

    return smaller(flush_due, verbs_check_deadlines(link, now));
}
