/* Polling, and the promise that a sleeper on data_fd misses nothing. */
#include "lib/link/pending.h"
#include "lib/link/tcp/state.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

enum {
    EVENTS_PER_POLL = 64,
    /* Up to this many, trying the sockets is cheaper than asking epoll first. */
    DIRECT_CHANNELS_MAX = 2
};

static void wake_sleeper(struct tcp_link *link)
{
    if (!link->armed || link->polling || list_is_empty(&link->pending))
        return;

    link->armed = false;
    link->rung = true;
    eventfd_write(link->data_bell, 1);
}

void tcp_schedule(struct tcp_channel *channel)
{
    struct tcp_link *link = tcp_link_of(channel->base.link);

    list_append_once(&link->pending, &channel->pending);
    wake_sleeper(link);
}

void tcp_arm(struct link *base)
{
    struct tcp_link *link = tcp_link_of(base);
    eventfd_t ignored;

    if (link->rung)
        eventfd_read(link->data_bell, &ignored);
    link->rung = false;
    link->armed = true;

    list_for_each (node, &link->channels)
        tcp_channel_watch(container_of(node, struct tcp_channel, member));
}

static bool move_data(struct tcp_channel *channel, uint32_t events)
{
    bool progressed = events & ~(uint32_t)EPOLLIN && tcp_flush(channel);

    return (events & ~(uint32_t)EPOLLOUT && tcp_receive(channel)) || progressed;
}

static bool can_poll_directly(struct tcp_link *link)
{
    if (link->channel_count > DIRECT_CHANNELS_MAX)
        return false;

    list_for_each (node, &link->channels) {
        if (container_of(node, struct tcp_channel, member)->phase == TCP_PHASE_DIALLING)
            return false;
    }
    return true;
}

static bool poll_directly(struct tcp_link *link)
{
    bool progressed = false;

    list_for_each (node, &link->channels)
        progressed |= move_data(container_of(node, struct tcp_channel, member), EPOLLIN | EPOLLOUT);
    return progressed;
}

static bool poll_ready(struct tcp_link *link)
{
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(link->base.data_fd, events, EVENTS_PER_POLL, 0);
    bool progressed = false;

    for (int index = 0; index < count; index++) {
        struct tcp_channel *channel = events[index].data.ptr;

        /* The bell has no channel. */
        if (channel && channel->phase == TCP_PHASE_DIALLING) {
            tcp_finish_dialling(channel);
            progressed = true;
        } else if (channel) {
            progressed |= move_data(channel, events[index].events);
        }
    }
    return progressed;
}

static void attend(struct list *node)
{
    struct tcp_channel *channel = container_of(node, struct tcp_channel, pending);
    const struct link_events *events = channel->base.link->events;
    void *owner = channel->base.owner;

    if (channel->phase == TCP_PHASE_CLOSING) {
        tcp_channel_free(channel);
        events->closed(owner);
    } else if (channel->phase == TCP_PHASE_FAILING) {
        channel->phase = TCP_PHASE_FAILED;
        events->failed(owner, channel->failure, channel->reason);
    } else if (channel->phase == TCP_PHASE_UP) {
        pending_report_sent(&channel->base, &channel->sender.unreported);
        tcp_deliver(channel);

        /* After a failed write, the socket may never become readable to say so. */
        if (channel->sender.error && tcp_receive(channel))
            tcp_schedule(channel);
    }
}

bool tcp_poll(struct link *base)
{
    struct tcp_link *link = tcp_link_of(base);

    link->polling = true;

    bool progressed = can_poll_directly(link) ? poll_directly(link) : poll_ready(link);

    progressed |= pending_attend(&link->pending, attend);
    link->polling = false;
    wake_sleeper(link);
    return progressed;
}
