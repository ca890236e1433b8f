/* modify_qp. Each step takes exactly the attributes that its man page requires. */
#include "lib/link/sim/transport.h"

#include <errno.h>

enum {
    TIMER_CODE_MAX = 31,
    TIMEOUT_UNIT = 4096,

    INIT_MASK = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
    RTR_MASK = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
    RTS_MASK = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
               IBV_QP_TIMEOUT,

    UD_INIT_MASK = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
    UD_RTR_MASK = IBV_QP_STATE,
    UD_RTS_MASK = IBV_QP_STATE | IBV_QP_SQ_PSN
};

static const char *state_name(enum ibv_qp_state state)
{
    static const char *const names[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};

    return (size_t)state < LENGTH_OF(names) ? names[state] : "an unknown state";
}

/* 0 if there is no such step. */
static int mask_of_step(const struct sim_qp *qp, enum ibv_qp_state to)
{
    enum ibv_qp_state from = qp->verbs.state;
    bool is_ud = sim_qp_is_datagram(qp);

    switch (to) {
    case IBV_QPS_RESET:
        return IBV_QP_STATE;
    case IBV_QPS_INIT:
        return from == IBV_QPS_RESET ? (is_ud ? UD_INIT_MASK : INIT_MASK) : 0;
    case IBV_QPS_RTR:
        return from == IBV_QPS_INIT ? (is_ud ? UD_RTR_MASK : RTR_MASK) : 0;
    case IBV_QPS_RTS:
        return from == IBV_QPS_RTR ? (is_ud ? UD_RTS_MASK : RTS_MASK) : 0;
    case IBV_QPS_ERR:
        return from != IBV_QPS_RESET ? IBV_QP_STATE : 0;
    default:
        return 0;
    }
}

static bool exceeds(const struct sim_qp *qp, const char *name, uint32_t value, uint32_t limit)
{
    if (value > limit)
        sim_violate(qp->object.host, "set %s to %u, above its limit of %u", name, value, limit);
    return value > limit;
}

static int enter_init(struct sim_qp *qp, const struct ibv_qp_attr *attributes)
{
    if (qp->is_spent)
        return sim_refuse(qp->object.host, EINVAL, "used a QP again after RESET, which %s cannot do",
                          qp->device->profile.name);
    if (attributes->port_num != SIM_PORT)
        return sim_refuse(qp->object.host, EINVAL, "put a QP on port %u, not 1", attributes->port_num);
    if (exceeds(qp, "pkey_index", attributes->pkey_index, SIM_PKEYS - 1))
        return EINVAL;

    if (sim_qp_is_datagram(qp) && attributes->qkey & SIM_CONTROLLED_QKEY)
        return sim_refuse(qp->object.host, EPERM, "set a Q_Key with the top bit, which needs privilege");

    qp->qkey = attributes->qkey;
    qp->responder.access = attributes->qp_access_flags;
    return 0;
}

static int enter_rtr(struct sim_qp *qp, const struct ibv_qp_attr *attributes)
{
    const struct sim_profile *profile = &qp->device->profile;

    if (attributes->path_mtu < IBV_MTU_256 || attributes->path_mtu > profile->mtu)
        return sim_refuse(qp->object.host, EINVAL, "set a path MTU that its port, at %u bytes, does not have",
                          sim_mtu_bytes(profile->mtu));
    if (exceeds(qp, "dest_qp_num", attributes->dest_qp_num, SIM_24_BITS) ||
        exceeds(qp, "rq_psn", attributes->rq_psn, SIM_24_BITS) ||
        exceeds(qp, "max_dest_rd_atomic", attributes->max_dest_rd_atomic, profile->max_reads) ||
        exceeds(qp, "min_rnr_timer", attributes->min_rnr_timer, TIMER_CODE_MAX))
        return EINVAL;

    int error = sim_route_resolve(qp->device, &attributes->ah_attr, &qp->route);

    if (error)
        return error;

    qp->peer_number = attributes->dest_qp_num;
    qp->mtu = sim_mtu_bytes(attributes->path_mtu);
    qp->responder.expected_psn = attributes->rq_psn;
    qp->responder.max_reads = attributes->max_dest_rd_atomic;
    qp->responder.rnr_timer = attributes->min_rnr_timer;
    return 0;
}

static int enter_rts(struct sim_qp *qp, const struct ibv_qp_attr *attributes)
{
    if (exceeds(qp, "sq_psn", attributes->sq_psn, SIM_24_BITS) ||
        exceeds(qp, "max_rd_atomic", attributes->max_rd_atomic, qp->device->profile.max_reads) ||
        exceeds(qp, "retry_cnt", attributes->retry_cnt, SIM_RETRIES_MAX) ||
        exceeds(qp, "rnr_retry", attributes->rnr_retry, SIM_RETRIES_MAX) ||
        exceeds(qp, "timeout", attributes->timeout, TIMER_CODE_MAX))
        return EINVAL;

    /* The device got there first, which the program could not have known. */
    if (qp->state == IBV_QPS_ERR)
        return EINVAL;

    qp->requester = (struct sim_requester){
        .acknowledged = attributes->sq_psn,
        .next = attributes->sq_psn,
        .highest = attributes->sq_psn,
        .posted = attributes->sq_psn,
        .timeout = attributes->timeout ? (uint64_t)TIMEOUT_UNIT << attributes->timeout : 0,
        .retries = attributes->retry_cnt,
        .rnr_retries = attributes->rnr_retry,
        .max_reads = attributes->max_rd_atomic,
    };
    return 0;
}

static int enter_datagram_rts(const struct sim_qp *qp, const struct ibv_qp_attr *attributes)
{
    return exceeds(qp, "sq_psn", attributes->sq_psn, SIM_24_BITS) || qp->state == IBV_QPS_ERR ? EINVAL : 0;
}

static int enter(struct sim_qp *qp, const struct ibv_qp_attr *attributes)
{
    switch (attributes->qp_state) {
    case IBV_QPS_INIT:
        return enter_init(qp, attributes);
    case IBV_QPS_RTR:
        return sim_qp_is_datagram(qp) ? 0 : enter_rtr(qp, attributes);
    case IBV_QPS_RTS:
        return sim_qp_is_datagram(qp) ? enter_datagram_rts(qp, attributes) : enter_rts(qp, attributes);
    case IBV_QPS_ERR:
        sim_qp_fail(qp);
        return 0;
    default:
        sim_late_writes_land(qp);
        sim_qp_reset(qp);
        qp->is_spent = qp->device->profile.cannot_reuse_qps;
        return 0;
    }
}

int sim_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attributes, int mask)
{
    struct sim_qp *qp = sim_qp_of(verbs);
    struct sim_host *host = qp->object.host;

    if (qp->device->is_dead)
        return EIO;
    if (!(mask & IBV_QP_STATE))
        return sim_refuse(host, EINVAL, "modified a QP with an attribute mask that lacks IBV_QP_STATE");

    enum ibv_qp_state state = attributes->qp_state;
    int required = mask_of_step(qp, state);

    if (!required)
        return sim_refuse(host, EINVAL, "moved a QP from %s to %s", state_name(verbs->state),
                          state_name(state));
    if (mask != required)
        return sim_refuse(host, EINVAL, "moved a QP to %s with attribute mask %#x, not %#x",
                          state_name(state), (unsigned)mask, (unsigned)required);

    host->statistics.cpu_time += qp->device->profile.modify_qp_time;

    int error = enter(qp, attributes);

    if (error)
        return error;

    qp->state = state;
    verbs->state = state;
    return 0;
}
