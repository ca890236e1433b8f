#include "lib/link/sim/transport.h"

#include <stdlib.h>

enum {
    GPU_LINE_BYTES = 128
};

static enum sim_answer fail_qp(struct sim_qp *qp, enum ibv_event_type event, enum sim_answer answer)
{
    sim_qp_fail(qp);
    sim_qp_raise(qp, event);
    return answer;
}

static enum sim_answer fail_receive(struct sim_qp *qp, enum ibv_wc_status status, enum sim_answer answer)
{
    sim_qp_fail(qp);
    sim_qp_finish_receive(qp, status);
    return answer;
}

static void complete_receive(struct sim_qp *qp, const struct sim_burst *burst)
{
    struct sim_work *work = qp->responder.receive;

    /* A completion proves that all earlier data is visible, even with relaxed ordering. */
    sim_late_writes_land(qp);

    work->opcode = burst->is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
    work->length = burst->message_length;
    work->has_immediate = burst->has_immediate;
    work->immediate = burst->immediate;
    work->solicited = burst->solicited;
    if (!burst->is_write)
        sim_buffers_watch(&work->buffers, burst->message_length);
    sim_qp_finish_receive(qp, IBV_WC_SUCCESS);
}

static enum sim_answer accept_send(struct sim_qp *qp, struct sim_burst *burst)
{
    if (!qp->responder.receive && !sim_qp_take_receive(qp))
        return SIM_NAK_RNR;

    const struct sim_work *work = qp->responder.receive;

    if (burst->message_length > work->length) {
        sim_violate(burst->from.device->host, "sent %u bytes to a receive of %u on host %u",
                    burst->message_length, (unsigned)work->length, qp->object.host->index);
        return fail_receive(qp, IBV_WC_LOC_LEN_ERR, SIM_NAK_INVALID_REQUEST);
    }

    if (work->status != IBV_WC_SUCCESS ||
        !sim_buffers_write(&work->buffers, burst->offset, burst->bytes, burst->length))
        return fail_receive(qp, IBV_WC_LOC_PROT_ERR, SIM_NAK_OPERATION);

    if (burst->is_last)
        complete_receive(qp, burst);
    return SIM_ACK;
}

static const char *write_problem(const struct sim_qp *qp, const struct sim_mr *mr,
                                 const struct sim_burst *burst)
{
    if (!(qp->responder.access & IBV_ACCESS_REMOTE_WRITE))
        return "through a QP without IBV_ACCESS_REMOTE_WRITE";
    if (burst->message_length == 0)
        return NULL;
    if (!mr)
        return "with a remote key that no MR of that PD has";
    if (!(mr->access & IBV_ACCESS_REMOTE_WRITE))
        return "into an MR without IBV_ACCESS_REMOTE_WRITE";
    if (!sim_mr_covers(mr, burst->remote_address, burst->message_length))
        return "outside the MR";
    return NULL;
}

static void place(struct sim_qp *qp, const struct sim_mr *mr, const struct sim_burst *burst)
{
    if (mr->gpu && burst->is_last && burst->remote_address % GPU_LINE_BYTES)
        qp->object.host->statistics.unaligned_gpu_writes++;

    if (mr->access & IBV_ACCESS_RELAXED_ORDERING) {
        sim_late_writes_add(qp, burst);
        return;
    }

    sim_late_writes_land(qp);
    sim_mr_write(mr, burst->remote_address + burst->offset, burst->bytes, burst->length);
}

static enum sim_answer accept_write(struct sim_qp *qp, const struct sim_burst *burst)
{
    const struct sim_mr *mr = sim_mr_find_remote(qp->verbs.pd, burst->remote_key);
    const char *problem = write_problem(qp, mr, burst);
    bool needs_receive = burst->is_last && burst->has_immediate;

    if (problem) {
        sim_violate(burst->from.device->host, "wrote to host %u %s", qp->object.host->index, problem);
        return fail_qp(qp, IBV_EVENT_QP_ACCESS_ERR, SIM_NAK_ACCESS);
    }

    if (needs_receive && !qp->responder.receive && !sim_qp_take_receive(qp))
        return SIM_NAK_RNR;

    if (burst->message_length > 0)
        place(qp, mr, burst);
    if (needs_receive)
        complete_receive(qp, burst);
    return SIM_ACK;
}

/* Hardware notices a disagreement only when a large message or many reads come. */
static void establish(struct sim_qp *qp, const struct sim_burst *burst)
{
    struct sim_host *sender = burst->from.device->host;

    if (burst->mtu != qp->mtu)
        sim_violate(sender, "has a path MTU of %u, but its peer has %u", burst->mtu, qp->mtu);
    if (burst->max_reads > qp->responder.max_reads)
        sim_violate(sender, "has a max_rd_atomic of %u, but its peer's max_dest_rd_atomic is %u",
                    burst->max_reads, qp->responder.max_reads);

    qp->responder.established = true;
    if (qp->state == IBV_QPS_RTR)
        sim_qp_raise(qp, IBV_EVENT_COMM_EST);
}

static enum sim_answer accept_next(struct sim_qp *qp, struct sim_burst *burst)
{
    if (!qp->responder.established)
        establish(qp, burst);
    if (burst->mtu != qp->mtu && burst->message_length > smaller(burst->mtu, qp->mtu))
        return fail_qp(qp, IBV_EVENT_QP_REQ_ERR, SIM_NAK_INVALID_REQUEST);

    enum sim_answer answer = burst->is_write ? accept_write(qp, burst) : accept_send(qp, burst);

    qp->responder.refused = answer != SIM_ACK;
    if (answer == SIM_ACK) {
        qp->responder.expected_psn = (burst->psn + 1) & SIM_24_BITS;
        qp->object.host->statistics.bytes_received += burst->length;
    }
    return answer;
}

static void reply(const struct sim_qp *qp, struct sim_burst *burst, enum sim_answer answer)
{
    struct sim_endpoint sender = burst->from;

    burst->from = burst->to;
    burst->to = sender;
    burst->psn = qp->responder.expected_psn;
    burst->answer = answer;
    burst->rnr_timer = qp->responder.rnr_timer;
    sim_fabric_answer(burst, qp->route.flow_label);
}

void sim_responder_receive(struct sim_burst *burst)
{
    struct sim_qp *qp = sim_addressee(burst);

    if (!qp) {
        free(burst);
        return;
    }

    uint32_t ahead = (burst->psn - qp->responder.expected_psn) & SIM_24_BITS;
    bool is_duplicate = ahead > SIM_24_BITS / 2;

    if (ahead == 0) {
        reply(qp, burst, accept_next(qp, burst));
    } else if (is_duplicate) {
        reply(qp, burst, SIM_ACK);
    } else if (!qp->responder.refused) {
        qp->responder.refused = true;
        reply(qp, burst, SIM_NAK_SEQUENCE);
    } else {
        free(burst);
    }
}
