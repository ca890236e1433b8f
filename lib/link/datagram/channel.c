/* The life of a channel. It costs a key and an address handle, and joins without a datagram. */
#include "lib/base/random.h"
#include "lib/link/datagram/state.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    HOP_LIMIT = 255,
    QP_NUMBER_MAX = 0xffffff
};

struct channel *datagram_open(struct link *base, void *owner, struct channel_wish wish)
{
    struct datagram_link *link = datagram_link_of(base);
    struct datagram_channel *channel = calloc(1, sizeof *channel);

    if (!channel)
        return NULL;

    channel->base = (struct channel){.link = base, .owner = owner};
    channel->wish = wish;
    datagram_sender_init(&channel->sender);
    datagram_receiver_init(&channel->receiver);
    list_init(&channel->pending);
    list_init(&channel->blocked);
    list_init(&channel->timed);
    list_append(&link->channels, &channel->member);
    /* The generator never repeats, so neither does a key. */
    table_insert(&link->channels_by_key, &channel->by_key, random_next(&link->random));
    link->idle_due = 0;
    return &channel->base;
}

plait_status datagram_prepare(struct channel *base)
{
    struct datagram_channel *channel = datagram_channel_of(base);

    return datagram_home(channel)->device.loss ? PLAIT_OK : datagram_queues_provide(channel);
}

static bool needs_grh(const struct port *port)
{
    return port->attributes.link_layer == IBV_LINK_LAYER_ETHERNET ||
           port->attributes.flags & IBV_QPF_GRH_REQUIRED;
}

void datagram_describe(struct channel *base, struct channel_address *out)
{
    struct datagram_link *link = datagram_link_of(base->link);
    struct datagram_channel *channel = datagram_channel_of(base);
    struct datagram_address address = {
        .gid = link->port.gid.gid,
        .key = channel->by_key.key,
        .qp_number = channel->own_qp_number,
        .lid = link->port.attributes.lid,
        .mtu = (uint8_t)link->port.attributes.active_mtu,
        .needs_grh = needs_grh(&link->port),
    };

    datagram_queues_report(link);
    memset(out, 0, sizeof *out);
    memcpy(out, &address, sizeof address);
}

static struct ibv_ah *create_address_handle(const struct datagram_channel *channel,
                                            const struct datagram_address *remote)
{
    const struct datagram_link *link = datagram_home(channel);
    const struct port *port = &link->port;
    struct ibv_ah_attr attributes = {
        .dlid = remote->lid,
        .sl = (uint8_t)link->settings->service_level,
        .port_num = port->number,
        .is_global = needs_grh(port) || remote->needs_grh ||
                     port->gid.gid.global.subnet_prefix != remote->gid.global.subnet_prefix,
        .grh = {.dgid = remote->gid,
                .flow_label = 1 + (link->first_flow_label + channel->wish.path) % FLOW_LABELS,
                .sgid_index = (uint8_t)port->gid.gid_index,
                .hop_limit = HOP_LIMIT,
                .traffic_class = channel->wish.traffic_class},
    };

    return link->api->create_ah(link->device.pd, &attributes);
}

void datagram_connect(struct channel *base, const struct channel_address *remote,
                      const struct sockaddr_in6 *host, bool active)
{
    struct datagram_channel *channel = datagram_channel_of(base);
    const char *loss = datagram_home(channel)->device.loss;
    struct datagram_address address;

    (void)host;
    (void)active;
    memcpy(&address, remote, sizeof address);
    if (loss)
        datagram_fail(channel, "the device reported \"%s\"", loss);
    channel->phase = *channel->failure ? DATAGRAM_FAILING : DATAGRAM_RISING;
    datagram_schedule(channel);
    if (channel->phase == DATAGRAM_FAILING)
        return;

    if (address.mtu < IBV_MTU_256 || address.mtu > IBV_MTU_4096 || address.qp_number > QP_NUMBER_MAX) {
        datagram_fail(channel, "the peer's address is malformed");
        return;
    }

    uint32_t mtu = (uint32_t)smaller(address.mtu, datagram_home(channel)->port.attributes.active_mtu);

    channel->segment_max = datagram_mtu_bytes(mtu) - (uint32_t)sizeof(struct datagram_header);
    channel->remote_key = address.key;
    channel->remote_qp_number = address.qp_number;
    channel->address_handle = create_address_handle(channel, &address);
    if (!channel->address_handle)
        datagram_fail(channel, "there is no address handle for the peer: %s", strerror(errno));
}

static void stop(struct datagram_channel *channel, enum datagram_phase phase)
{
    channel->phase = phase;
    datagram_sender_clear(channel);
    datagram_receiver_clear(channel);
    list_remove(&channel->blocked);
    list_remove(&channel->timed);
    datagram_schedule(channel);
}

void datagram_fail(struct datagram_channel *channel, const char *format, ...)
{
    va_list arguments;

    if (channel->phase > DATAGRAM_UP)
        return;

    va_start(arguments, format);
    vsnprintf(channel->failure, sizeof channel->failure, format, arguments);
    va_end(arguments);

    if (channel->phase != DATAGRAM_NEW)
        stop(channel, DATAGRAM_FAILING);
}

void datagram_close(struct channel *base, bool quiet)
{
    /* The device touches only the link's own buffers, so forgetting the key is a whole fence either way. */
    (void)quiet;
    stop(datagram_channel_of(base), DATAGRAM_CLOSING);
}

void datagram_retire(struct datagram_channel *channel)
{
    table_remove(&datagram_home(channel)->channels_by_key, &channel->by_key);
    list_remove(&channel->member);
    list_remove(&channel->pending);
    channel->phase = DATAGRAM_CLOSED;
    datagram_free_if_unused(channel);
}

void datagram_free_if_unused(struct datagram_channel *channel)
{
    if (channel->phase != DATAGRAM_CLOSED || channel->postings)
        return;

    if (channel->address_handle)
        datagram_home(channel)->api->destroy_ah(channel->address_handle);
    free(channel);
}
