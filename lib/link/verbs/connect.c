/* Takes a QP to RTS. Without rdma_cm, the two addresses of the handshake are all that it needs. */
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/link/verbs/internal.h"

#include <string.h>

enum {
    HOP_LIMIT = 255
};

bool verbs_start_qp(struct verbs_channel *channel, const struct ibv_qp_attr *ready)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);
    const struct verbs_api *api = link->api;
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_RTR,
        .ah_attr = ready->ah_attr,
        .path_mtu = (enum ibv_mtu)smaller(channel->local.mtu, channel->remote.mtu),
        .dest_qp_num = ready->dest_qp_num,
        .rq_psn = ready->rq_psn,
        .sq_psn = ready->sq_psn,
        .max_dest_rd_atomic = 1,
        .max_rd_atomic = 1,
        .min_rnr_timer = RNR_TIMER_640_US,
        .timeout = ACK_TIMEOUT_EXPONENT,
        .retry_cnt = RETRY_COUNT,
        .rnr_retry = RNR_RETRY_FOR_EVER,
    };

    /* Each connection draws its own path. Soft-RoCE ignores the label, and hashes the QP's number. */
    if (link->base.paths_max > 1)
        attributes.ah_attr.grh.flow_label = 1 + (uint32_t)(random_next(&link->random) % FLOW_LABELS);

    int error = api->modify_qp(channel->qp, &attributes,
                               IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

    if (!error) {
        attributes.qp_state = IBV_QPS_RTS;
        error = api->modify_qp(channel->qp, &attributes,
                               IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
                                   IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT);
    }
    if (error)
        verbs_fail(channel, "the queue pair could not be connected: %s", strerror(error));
    return !error;
}

static bool needs_global_route(const struct verbs_link *link, const struct verbs_channel *channel)
{
    const struct verbs_address *local = &channel->local;
    const struct verbs_address *remote = &channel->remote;

    return link->port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET || local->needs_grh ||
           remote->needs_grh || local->gid.global.subnet_prefix != remote->gid.global.subnet_prefix;
}

static void connect_directly(struct verbs_link *link, struct verbs_channel *channel)
{
    /* Both ends have a part in it. After a late ACCEPT, an end may send to a QP number that has since been
     * connected to it again, as another generation. */
    uint32_t first_psn = (channel->local.first_psn + channel->remote.first_psn) & PSN_MASK;
    struct ibv_qp_attr ready = {
        .dest_qp_num = channel->remote.qp_number,
        .rq_psn = first_psn,
        .sq_psn = first_psn,
        .ah_attr = {.dlid = channel->remote.lid,
                    .sl = (uint8_t)link->settings->service_level,
                    .port_num = link->port.number,
                    .is_global = needs_global_route(link, channel),
                    .grh = {.dgid = channel->remote.gid,
                            .sgid_index = (uint8_t)link->port.gid.gid_index,
                            .hop_limit = HOP_LIMIT,
                            .traffic_class = channel->traffic_class}},
    };

    if (verbs_start_qp(channel, &ready))
        verbs_came_up(channel);
}

void verbs_connect(struct channel *base, const struct channel_address *remote,
                   const struct sockaddr_in6 *host, bool active)
{
    struct verbs_channel *channel = verbs_channel_of(base);

    (void)host;
    memcpy(&channel->remote, remote, sizeof channel->remote);
    channel->state = VERBS_CONNECTING;

    if (!channel->local.cm_port || !channel->remote.cm_port)
        connect_directly(verbs_link_of(base->link), channel);
    else if (active)
        verbs_cm_connect(channel);
}
