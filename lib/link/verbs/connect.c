/* Takes a QP to RTS. Without rdma_cm, the two addresses of the handshake are all that it needs. */
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/link/verbs/internal.h"

#include <string.h>

enum {
    HOP_LIMIT = 255,
    ACK_TIMEOUT_NANOSECONDS = 4096 /* With an exponent of 0. */
};

/* A dead link must still break a QP before its peer counts as lost. */
static uint8_t timeout_exponent(const struct verbs_link *link, bool is_slow)
{
    uint8_t exponent = is_slow ? SLOW_ACK_TIMEOUT_EXPONENT : ACK_TIMEOUT_EXPONENT;

    while (exponent > ACK_TIMEOUT_EXPONENT &&
           (int64_t)(RETRY_COUNT + 1) * ACK_TIMEOUT_NANOSECONDS << exponent > link->settings->peer_timeout)
        exponent--;
    return exponent;
}

static int start(struct verbs_link *link, struct ibv_qp *qp, const struct ibv_qp_attr *ready, uint64_t mtu,
                 bool is_slow)
{
    const struct verbs_api *api = link->api;
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_RTR,
        .ah_attr = ready->ah_attr,
        .path_mtu = (enum ibv_mtu)mtu,
        .dest_qp_num = ready->dest_qp_num,
        .rq_psn = ready->rq_psn,
        .sq_psn = ready->sq_psn,
        .max_dest_rd_atomic = 1,
        .max_rd_atomic = 1,
        .min_rnr_timer = RNR_TIMER_640_US,
        .timeout = timeout_exponent(link, is_slow),
        .retry_cnt = RETRY_COUNT,
        .rnr_retry = RNR_RETRY_FOR_EVER,
    };

    /* Each connection draws its own path. Soft-RoCE ignores the label, and hashes the QP's number. */
    if (link->base.paths_max > 1)
        attributes.ah_attr.grh.flow_label = 1 + (uint32_t)(random_next(&link->random) % FLOW_LABELS);

    int error = api->modify_qp(qp, &attributes,
                               IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

    if (!error) {
        attributes.qp_state = IBV_QPS_RTS;
        error = api->modify_qp(qp, &attributes,
                               IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
                                   IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT);
    }
    return error;
}

bool verbs_start_qp(struct verbs_channel *channel, const struct ibv_qp_attr *ready)
{
    uint64_t mtu = smaller(channel->local.mtu, channel->remote.mtu);

    /* On InfiniBand, rdma_cm's path also knows the switches between the two ports. */
    if (ready->path_mtu)
        mtu = smaller(mtu, ready->path_mtu);

    int error = start(verbs_link_of(channel->base.link), channel->qp, ready, mtu,
                      channel->local.is_slow || channel->remote.is_slow);

    if (error)
        verbs_fail(channel, "the queue pair could not be connected: %s", strerror(error));
    return !error;
}

static bool needs_global_route(const struct verbs_link *link, const struct verbs_address *local,
                               const struct verbs_address *remote)
{
    return link->port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET || local->needs_grh ||
           remote->needs_grh || local->gid.global.subnet_prefix != remote->gid.global.subnet_prefix;
}

static struct ibv_qp_attr direct_path(const struct verbs_link *link, const struct verbs_address *local,
                                      const struct verbs_address *remote, uint8_t traffic_class)
{
    /* Both ends have a part in it. After a late ACCEPT, an end may send to a QP number that has since been
     * connected to it again, as another generation. */
    uint32_t first_psn = (local->first_psn + remote->first_psn) & PSN_MASK;

    return (struct ibv_qp_attr){
        .dest_qp_num = remote->qp_number,
        .rq_psn = first_psn,
        .sq_psn = first_psn,
        .ah_attr = {.dlid = remote->lid,
                    .sl = (uint8_t)link->settings->service_level,
                    .port_num = link->port.number,
                    .is_global = needs_global_route(link, local, remote),
                    .grh = {.dgid = remote->gid,
                            .sgid_index = (uint8_t)link->port.gid.gid_index,
                            .hop_limit = HOP_LIMIT,
                            .traffic_class = traffic_class}},
    };
}

int verbs_loop_qp(struct verbs_link *link, struct ibv_qp *qp)
{
    struct verbs_address self;

    verbs_fill_address(link, qp, &self);

    struct ibv_qp_attr ready = direct_path(link, &self, &self, 0);

    return start(link, qp, &ready, self.mtu, false);
}

static void connect_directly(struct verbs_link *link, struct verbs_channel *channel)
{
    struct ibv_qp_attr ready = direct_path(link, &channel->local, &channel->remote, channel->traffic_class);

    if (verbs_start_qp(channel, &ready))
        verbs_came_up(channel);
}

void verbs_connect(struct channel *base, const struct channel_address *remote,
                   const struct sockaddr_in6 *host, bool active)
{
    struct verbs_link *link = verbs_link_of(base->link);
    struct verbs_channel *channel = verbs_channel_of(base);

    (void)host;
    memcpy(&channel->remote, remote, sizeof channel->remote);
    channel->state = VERBS_CONNECTING;

    if (link->device.loss)
        verbs_fail(channel, "the device reported \"%s\"", link->device.loss);
    else if (!channel->remote.qp_number)
        verbs_fail(channel, "the peer's device has failed");
    else if (!channel->local.cm_port || !channel->remote.cm_port)
        connect_directly(link, channel);
    else if (active)
        verbs_cm_connect(channel);
}
