/* The send queue. */
#include "lib/link/sim/completions.h"
#include "lib/link/sim/handles.h"
#include "lib/link/sim/transport.h"

#include <errno.h>
#include <string.h>

static bool is_write(enum ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static enum ibv_wc_opcode completion_opcode(enum ibv_wr_opcode opcode)
{
    if (opcode == IBV_WR_RDMA_READ)
        return IBV_WC_RDMA_READ;
    return is_write(opcode) ? IBV_WC_RDMA_WRITE : IBV_WC_SEND;
}

static int check_state(const struct sim_qp *qp)
{
    struct sim_host *host = qp->object.host;

    /* The program's own view decides, because it cannot help racing with an error that the device finds. */
    if (qp->verbs.state == IBV_QPS_ERR)
        sim_violate(host, "posted a send to QP %u after moving it to ERR, which bnxt_re refuses",
                    qp->verbs.qp_num);
    else if (qp->verbs.state != IBV_QPS_RTS)
        return sim_refuse(host, EINVAL, "posted a send to QP %u, which is not in RTS", qp->verbs.qp_num);

    return qp->state == IBV_QPS_ERR && qp->device->profile.refuses_sends_in_error ? EINVAL : 0;
}

static int check_datagram(const struct sim_qp *qp, const struct ibv_send_wr *request)
{
    struct sim_host *host = qp->object.host;

    if (is_write(request->opcode))
        return sim_refuse(host, EINVAL, "posted a WRITE to a UD QP");
    if (!request->wr.ud.ah || request->wr.ud.ah->pd != qp->verbs.pd)
        return sim_refuse(host, EINVAL, "posted a datagram without an address handle of its QP's PD");
    if (request->wr.ud.remote_qpn > SIM_24_BITS)
        return sim_refuse(host, EINVAL, "posted a datagram to a QP number of more than 24 bits");
    return 0;
}

static int check_read(const struct sim_qp *qp, const struct ibv_send_wr *request)
{
    if (qp->route.peer != qp->device || qp->peer_number != qp->verbs.qp_num)
        return sim_refuse(qp->object.host, EINVAL, "posted a READ from another QP, which is not simulated");
    if (request->send_flags & IBV_SEND_INLINE)
        return sim_refuse(qp->object.host, EINVAL, "posted an inline READ");
    return 0;
}

static int check_request(const struct sim_qp *qp, const struct ibv_send_wr *request)
{
    struct sim_host *host = qp->object.host;
    int error = check_state(qp);

    if (!error)
        error = sim_queue_check(&qp->sends, request->num_sge, "send queue");
    if (!error && sim_qp_is_datagram(qp))
        error = check_datagram(qp, request);
    if (error)
        return error;

    if (request->opcode == IBV_WR_RDMA_READ)
        return check_read(qp, request);
    if (!is_write(request->opcode) && request->opcode != IBV_WR_SEND &&
        request->opcode != IBV_WR_SEND_WITH_IMM)
        return sim_refuse(host, EINVAL, "posted opcode %d, which is not simulated", request->opcode);
    if (request->send_flags & IBV_SEND_INLINE &&
        sim_total_length(request->sg_list, request->num_sge) > qp->max_inline)
        return sim_refuse(host, qp->device->profile.inline_error,
                          "posted more inline data than the %u bytes of its QP", qp->max_inline);
    return 0;
}

static void copy_inline(struct sim_host *host, char *bytes, const struct ibv_send_wr *request)
{
    for (int index = 0; index < request->num_sge; index++) {
        const struct ibv_sge *entry = &request->sg_list[index];

        if (entry->length == 0)
            sim_violate(host, "posted an SGE of length 0, which some NICs read as 2 GiB");
        else
            memcpy(bytes, (const void *)(uintptr_t)entry->addr, entry->length);
        bytes += entry->length;
    }
}

static enum ibv_wc_status attach_data(struct sim_qp *qp, struct sim_send *send,
                                      const struct ibv_send_wr *request)
{
    struct sim_work *work = &send->work;
    uint32_t limit = qp->device->profile.max_message;
    uint32_t mtu = sim_mtu_bytes(qp->device->profile.mtu);

    if (work->is_datagram && work->length > mtu)
        return sim_refuse(qp->object.host, IBV_WC_LOC_LEN_ERR, "posted a datagram above the MTU, %u", mtu);
    if (work->length > limit)
        return sim_refuse(qp->object.host, IBV_WC_LOC_LEN_ERR, "posted a message above max_msg_sz, %u",
                          limit);

    if (send->is_inline) {
        copy_inline(qp->object.host, (char *)(send + 1), request);
        return IBV_WC_SUCCESS;
    }

    bool is_read = work->opcode == IBV_WC_RDMA_READ;

    if (!sim_buffers_hold(&work->buffers, request->sg_list, request->num_sge,
                          is_read ? IBV_ACCESS_LOCAL_WRITE : 0))
        return IBV_WC_LOC_PROT_ERR;

    if (!is_read)
        sim_buffers_watch(&work->buffers, (uint32_t)work->length);
    return IBV_WC_SUCCESS;
}

static void attach_address(struct sim_send *send, const struct ibv_send_wr *request)
{
    if (send->work.is_datagram) {
        send->destination = sim_destination_hold(request->wr.ud.ah);
        send->remote_qp = request->wr.ud.remote_qpn;
        send->remote_key = request->wr.ud.remote_qkey;
    } else {
        send->remote_address = request->wr.rdma.remote_addr;
        send->remote_key = request->wr.rdma.rkey;
    }
}

static int post_one(struct sim_qp *qp, const struct ibv_send_wr *request)
{
    int error = check_request(qp, request);

    if (error)
        return error;
    if (qp->object.host->sends_until_refusal && !--qp->object.host->sends_until_refusal)
        return ENOMEM;

    bool is_inline = request->send_flags & IBV_SEND_INLINE;
    uint64_t length = sim_total_length(request->sg_list, request->num_sge);
    size_t extra = is_inline ? length : request->num_sge * sizeof(struct ibv_sge);
    struct sim_work *work = sim_queue_add(&qp->sends, sizeof(struct sim_send), extra);

    if (!work)
        return ENOMEM;

    struct sim_send *send = sim_send_of(&work->node);

    work->qp = qp;
    work->qp_number = qp->verbs.qp_num;
    work->id = request->wr_id;
    work->length = length;
    work->opcode = completion_opcode(request->opcode);
    work->has_immediate =
        request->opcode == IBV_WR_SEND_WITH_IMM || request->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    work->immediate = request->imm_data;
    work->solicited = request->send_flags & IBV_SEND_SOLICITED;
    work->is_datagram = sim_qp_is_datagram(qp);
    attach_address(send, request);
    send->signalled = qp->signals_all || request->send_flags & IBV_SEND_SIGNALED;
    send->is_inline = is_inline;
    work->status = attach_data(qp, send, request);

    qp->object.host->statistics.work_requests++;
    if (qp->state == IBV_QPS_ERR)
        sim_qp_fail(qp);
    else if (work->is_datagram)
        sim_datagram_add(qp, send);
    else
        sim_requester_add(qp, send);
    return 0;
}

int sim_post_send(struct ibv_qp *verbs, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
    struct sim_qp *qp = sim_qp_of(verbs);

    sim_check_process(qp->object.host);
    for (struct ibv_send_wr *next = request; next; next = next->next) {
        int error = post_one(qp, next);

        if (error) {
            *bad = next;
            return error;
        }
        if (next == request)
            qp->object.host->statistics.doorbells++;
    }
    return 0;
}

bool sim_send_read(const struct sim_send *send, uint32_t offset, char *bytes, uint32_t length)
{
    if (!send->is_inline)
        return sim_buffers_read(&send->work.buffers, offset, bytes, length);

    memcpy(bytes, (const char *)(send + 1) + offset, length);
    return true;
}

void sim_qp_finish_send(struct sim_qp *qp, enum ibv_wc_status status)
{
    struct sim_send *send = sim_send_of(list_pop(&qp->sends.waiting));

    send->work.status = status;
    list_append(&qp->finished_sends, &send->work.node);
    if (send->signalled || status != IBV_WC_SUCCESS)
        sim_cq_add(sim_cq_of(qp->verbs.send_cq), &send->work);
}
