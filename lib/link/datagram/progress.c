/* Polling, timers and the device's events. */
#include "lib/link/datagram/state.h"
#include "lib/link/pending.h"

/* How long the QPs and buffers outlast the last channel. */
#define IDLE_TIME SECOND

void datagram_set_timer(struct datagram_channel *channel, uint64_t due)
{
    struct datagram_link *link = datagram_home(channel);

    channel->due = due;
    link->next_due = smaller(link->next_due, due);
    if (due == NEVER)
        list_remove(&channel->timed);
    else
        list_append_once(&link->timed, &channel->timed);
}

static void expire_timers(struct datagram_link *link)
{
    uint64_t now = clock_now(&link->clock);

    if (now < link->next_due)
        return;

    link->next_due = NEVER;
    list_for_each (node, &link->timed) {
        struct datagram_channel *channel = container_of(node, struct datagram_channel, timed);

        if (now >= channel->due)
            datagram_schedule(channel);
        else
            link->next_due = smaller(link->next_due, channel->due);
    }
}

void datagram_raise_up(struct datagram_channel *channel)
{
    if (channel->phase != DATAGRAM_RISING)
        return;

    channel->phase = DATAGRAM_UP;
    channel->base.link->events->up(channel->base.owner);
}

static void attend(struct list *node)
{
    struct datagram_channel *channel = container_of(node, struct datagram_channel, pending);
    struct datagram_link *link = datagram_home(channel);
    void *owner = channel->base.owner;

    datagram_raise_up(channel);
    if (channel->phase == DATAGRAM_UP && datagram_awaits_ack(&channel->sender))
        datagram_check_flight(channel, clock_now(&link->clock));

    if (channel->phase == DATAGRAM_UP) {
        datagram_transmit_due(channel, true);
        pending_report_sent(&channel->base, &channel->queue.unreported);
    } else if (channel->phase == DATAGRAM_FAILING) {
        channel->phase = DATAGRAM_FAILED;
        link->base.events->failed(owner, CHANNEL_BROKEN, channel->failure);
    } else if (channel->phase == DATAGRAM_CLOSING) {
        datagram_retire(channel);
        link->base.events->closed(owner);
    }
}

/* They come before the pending, or a busy channel would take back each buffer that it frees. */
static void unblock(struct datagram_link *link)
{
    const struct list *last = link->blocked.previous;

    list_for_each (node, &link->blocked) {
        struct datagram_channel *channel = container_of(node, struct datagram_channel, blocked);

        if (datagram_transmit_due(channel, true))
            datagram_schedule(channel);
        if (node == last)
            break;
    }
}

/* The QPs' numbers die with them, so every channel fails. The next to be prepared makes new ones. */
static void start_over(struct datagram_link *link)
{
    list_for_each (node, &link->channels)
        datagram_fail(container_of(node, struct datagram_channel, member), "the queue pair failed: %s",
                      link->queues.fault);
    datagram_queues_stop(link);
}

bool datagram_poll(struct link *base)
{
    struct datagram_link *link = datagram_link_of(base);
    bool busy = false;

    link->is_polling = true;
    if (link->queues.exist) {
        busy = datagram_queues_poll(link);
        if (link->queues.fault)
            start_over(link);
        if (link->has_freed)
            unblock(link);
        link->has_freed = false;
    }

    if (list_is_empty(&link->timed))
        link->next_due = NEVER;
    else
        expire_timers(link);

    busy |= pending_attend(&link->pending, attend);
    link->is_polling = false;
    return busy;
}

uint64_t datagram_poll_due(const struct link *base)
{
    const struct datagram_link *link = datagram_link_of(base);

    if (!list_is_empty(&link->pending) || link->queues.fault)
        return 0;
    return list_is_empty(&link->timed) ? NEVER : link->next_due;
}

void datagram_arm(struct link *base)
{
    struct datagram_link *link = datagram_link_of(base);

    if (link->queues.exist)
        device_arm(&link->device, link->api, link->queues.cq);
}

static void look_up_addresses(struct datagram_link *link)
{
    struct port *port = &link->port;
    enum ibv_mtu first_mtu = port->attributes.active_mtu;

    port_refresh(port, link->api, link->device.context, link->settings->gid_index);
    /* The buffers were sized by the first MTU. */
    port->attributes.active_mtu = (enum ibv_mtu)smaller(port->attributes.active_mtu, first_mtu);
}

static void handle_device_event(struct datagram_link *link, enum ibv_event_type type)
{
    switch (type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_CQ_ERR:
        if (link->queues.exist)
            link->queues.fault = ibv_event_type_str(type);
        break;
    case IBV_EVENT_DEVICE_FATAL:
        link->queues.fault = ibv_event_type_str(type);
        device_give_up(&link->device, link->queues.fault);
        break;
    case IBV_EVENT_PORT_ACTIVE:
    case IBV_EVENT_GID_CHANGE:
    case IBV_EVENT_LID_CHANGE:
        look_up_addresses(link);
        break;
    default:
        break;
    }
}

uint64_t datagram_service(struct link *base, uint64_t now)
{
    struct datagram_link *link = datagram_link_of(base);
    struct ibv_async_event event;

    while (link->api->get_async_event(link->device.context, &event) == 0) {
        handle_device_event(link, event.event_type);
        link->api->ack_async_event(&event);
    }
    if (link->queues.fault)
        start_over(link);

    if (!link->queues.exist || !list_is_empty(&link->channels))
        return NEVER;
    if (!link->idle_due)
        link->idle_due = now + IDLE_TIME;
    if (now < link->idle_due)
        return link->idle_due;

    datagram_queues_stop(link);
    return NEVER;
}
