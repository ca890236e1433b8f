/* Gives a channel a QP, a spare one if there is any, and tells its owner how it fares. */
#include "lib/base/error.h"
#include "lib/base/random.h"
#include "lib/link/verbs/internal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ibv_qp_init_attr verbs_qp_attributes(const struct verbs_link *link)
{
    return (struct ibv_qp_init_attr){
        .send_cq = link->cq,
        .recv_cq = link->cq,
        .srq = link->srq,
        .qp_type = IBV_QPT_RC,
        .cap = {.max_send_wr = link->send_depth,
                .max_send_sge = 1,
                .max_recv_wr = link->own_receive_count,
                .max_recv_sge = link->srq ? 0 : 1,
                .max_inline_data = link->base.inline_max},
    };
}

struct channel *verbs_open(struct link *base, void *owner, struct channel_wish wish)
{
    struct verbs_link *link = verbs_link_of(base);
    struct verbs_channel *channel;

    /* Spares go first, so that they count in the budget. The oldest has rested longest. */
    if (!list_is_empty(&link->spare)) {
        channel = container_of(list_pop(&link->spare), struct verbs_channel, node);
    } else {
        channel = calloc(1, sizeof *channel);
        if (!channel)
            return NULL;
        list_init(&channel->pending);
        link->channel_count++;
    }

    channel->base = (struct channel){.link = base, .owner = owner};
    channel->state = VERBS_OPEN;
    channel->traffic_class = wish.traffic_class;
    channel->is_slow = wish.is_slow;
    channel->failure_kind = CHANNEL_BROKEN;
    channel->took_last_receive = false;
    channel->receive_floor = link->newest_receive;
    list_append(&link->open, &channel->node);
    verbs_receives_plan(channel);
    return &channel->base;
}

int verbs_init_qp(const struct verbs_link *link, struct ibv_qp *qp, unsigned access)
{
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_INIT,
        .pkey_index = (uint16_t)link->settings->pkey_index,
        .port_num = link->port.number,
        .qp_access_flags = access,
    };

    return link->api->modify_qp(qp, &attributes,
                                IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

plait_status verbs_prepare(struct channel *base)
{
    struct verbs_link *link = verbs_link_of(base->link);
    struct verbs_channel *channel = verbs_channel_of(base);
    struct ibv_qp_init_attr attributes = verbs_qp_attributes(link);

    if (link->device.loss)
        return PLAIT_OK;

    if (!channel->qp)
        channel->qp = link->api->create_qp(link->device.pd, &attributes);
    if (!channel->qp)
        return fail(PLAIT_ERROR_RESOURCE, "%s refused a queue pair: %s.", link->base.name, strerror(errno));

    int error = verbs_init_qp(link, channel->qp, IBV_ACCESS_REMOTE_WRITE);

    if (error)
        return fail(PLAIT_ERROR_DEVICE, "Cannot initialise a queue pair on %s: %s.", link->base.name,
                    strerror(error));
    return verbs_receives_prepare(channel);
}

void verbs_fill_address(struct verbs_link *link, const struct ibv_qp *qp, struct verbs_address *local)
{
    memset(local, 0, sizeof *local);
    local->gid = link->port.gid.gid;
    local->cm_ip = link->cm_address.sin6_addr;
    local->cookie = random_next(&link->random);
    local->qp_number = qp->qp_num;
    /* A fresh one each time, so that the last connection's stray packets mean nothing to this one. */
    local->first_psn = random_next(&link->random) & PSN_MASK;
    local->lid = link->port.attributes.lid;
    local->cm_port = link->cm_offered ? link->cm_address.sin6_port : 0;
    local->mtu = (uint8_t)link->port.attributes.active_mtu;
    local->needs_grh = !!(link->port.attributes.flags & IBV_QPF_GRH_REQUIRED);
    local->has_failed = link->has_failed;
}

void verbs_describe(struct channel *base, struct channel_address *out)
{
    struct verbs_link *link = verbs_link_of(base->link);
    struct verbs_channel *channel = verbs_channel_of(base);
    struct verbs_address *local = &channel->local;

    memset(out, 0, sizeof *out);
    if (link->device.loss)
        return;

    if (!channel->listed_by_number)
        table_insert(&link->channels_by_number, &channel->by_number, channel->qp->qp_num);
    channel->listed_by_number = true;
    verbs_receives_adopt(channel);

    verbs_fill_address(link, channel->qp, local);
    local->is_slow = channel->is_slow;
    memcpy(out, local, sizeof *local);
}

void verbs_came_up(struct verbs_channel *channel)
{
    channel->state = VERBS_UP;
    list_append_once(&verbs_link_of(channel->base.link)->pending, &channel->pending);
}

void verbs_fail(struct verbs_channel *channel, const char *format, ...)
{
    va_list arguments;

    if (channel->state != VERBS_CONNECTING && channel->state != VERBS_UP)
        return;

    va_start(arguments, format);
    vsnprintf(channel->failure, sizeof channel->failure, format, arguments);
    va_end(arguments);

    channel->state = VERBS_FAILED;
    verbs_link_of(channel->base.link)->has_failed = true;
    list_append_once(&verbs_link_of(channel->base.link)->pending, &channel->pending);
}

void verbs_raise_pending(struct verbs_link *link)
{
    while (!list_is_empty(&link->pending)) {
        struct verbs_channel *channel = container_of(list_pop(&link->pending), struct verbs_channel, pending);

        if (channel->state == VERBS_UP)
            link->base.events->up(channel->base.owner);
        else
            link->base.events->failed(channel->base.owner, channel->failure_kind, channel->failure);
    }
}

void verbs_free_channel(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    if (channel->listed_by_number)
        table_remove(&link->channels_by_number, &channel->by_number);
    if (channel->qp)
        link->api->destroy_qp(channel->qp);
    verbs_cm_forget(channel);
    verbs_receives_release(channel);

    link->channel_count--;
    list_remove(&channel->node);
    list_remove(&channel->pending);
    free(channel);
}

void verbs_channel_inject_error(struct channel *channel)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_ERR};

    verbs_link_of(channel->link)->api->modify_qp(verbs_channel_of(channel)->qp, &attributes, IBV_QP_STATE);
}
