#include "lib/link/sim/transport.h"

#include <stdlib.h>

static struct sim *sim_of(const struct sim_qp *qp)
{
    return qp->object.host->sim;
}

static struct sim_send *send_at(const struct sim_qp *qp, struct list *node)
{
    return node == &qp->sends.waiting ? NULL : sim_send_of(node);
}

static struct sim_send *oldest_send(const struct sim_qp *qp)
{
    return send_at(qp, qp->sends.waiting.next);
}

static uint64_t end_of(const struct sim_send *send)
{
    return send->first_burst + send->bursts;
}

static uint64_t bytes_before(const struct sim_send *send, uint64_t burst)
{
    return send->bytes_before + (burst - send->first_burst) * send->burst_bytes;
}

static uint32_t burst_bytes_of(const struct sim_qp *qp, const struct sim_work *work)
{
    const struct sim_fabric *fabric = &sim_of(qp)->fabric;

    if (sim_fabric_is_lossy(fabric))
        return smaller(work->length, qp->mtu);

    /* Even a short WRITE comes in two halves, so that it can be seen, or be cut off, half done. */
    uint64_t most = work->opcode == IBV_WC_RDMA_WRITE ? divide_up(work->length, 2) : work->length;

    return smaller(most, fabric->burst_bytes);
}

void sim_requester_add(struct sim_qp *qp, struct sim_send *send)
{
    struct sim_requester *requester = &qp->requester;
    uint64_t length = send->work.length;

    send->burst_bytes = burst_bytes_of(qp, &send->work);
    send->bursts = length ? divide_up(length, send->burst_bytes) : 1;
    send->first_burst = requester->posted;
    send->bytes_before = requester->posted_bytes;
    requester->posted += send->bursts;
    requester->posted_bytes += length;

    if (!requester->current)
        requester->current = send;
    sim_nic_offer(qp);
}

bool sim_requester_is_ready(const struct sim_qp *qp)
{
    const struct sim_requester *requester = &qp->requester;

    if (qp->state != IBV_QPS_RTS || requester->paused || !requester->current)
        return false;

    const struct sim_send *oldest = sim_send_of(qp->sends.waiting.next);

    /* Completions keep their order, so a faulty send, or a READ, waits for those before it to finish. */
    if (requester->current->work.status != IBV_WC_SUCCESS ||
        requester->current->work.opcode == IBV_WC_RDMA_READ)
        return requester->current == oldest;

    uint64_t in_flight =
        bytes_before(requester->current, requester->next) - bytes_before(oldest, requester->acknowledged);

    return in_flight < sim_of(qp)->fabric.window_bytes;
}

static void give_up(struct sim_qp *qp, enum ibv_wc_status status)
{
    sim_qp_fail(qp);
    sim_qp_finish_send(qp, status);
}

static void go_back(void *user)
{
    struct sim_qp *qp = user;

    qp->requester.next = qp->requester.acknowledged;
    qp->requester.current = oldest_send(qp);
    qp->requester.paused = false;
    sim_timer_cancel(sim_of(qp), &qp->timer);
    sim_nic_offer(qp);
}

static void retry(struct sim_qp *qp)
{
    struct sim_requester *requester = &qp->requester;
    bool endless = requester->retries == SIM_RETRIES_MAX && qp->device->profile.endless_retry;

    if (!endless && requester->retries_used++ == requester->retries)
        give_up(qp, IBV_WC_RETRY_EXC_ERR);
    else
        go_back(qp);
}

static void time_out(void *user)
{
    struct sim_qp *qp = user;

    qp->object.host->statistics.timeouts++;
    retry(qp);
}

static void restart_timer(struct sim_qp *qp)
{
    struct sim *sim = sim_of(qp);

    if (qp->requester.timeout && qp->requester.next > qp->requester.acknowledged)
        sim_timer_set(sim, &qp->timer, sim->now + qp->requester.timeout, time_out, qp);
    else
        sim_timer_cancel(sim, &qp->timer);
}

/* Reads the program's memory now, and again for each repeat. Returns NULL if it cannot. */
static struct sim_burst *make_burst(const struct sim_qp *qp, const struct sim_send *send)
{
    const struct sim_work *work = &send->work;
    uint32_t index = (uint32_t)(qp->requester.next - send->first_burst);
    bool is_write = work->opcode == IBV_WC_RDMA_WRITE;

    /* A WRITE goes back to front, so its last byte says nothing about the others. */
    uint32_t offset = (is_write ? send->bursts - 1 - index : index) * send->burst_bytes;
    uint32_t length = smaller(send->burst_bytes, work->length - offset);
    struct sim_burst *burst = malloc(sizeof(*burst) + length);

    if (!burst) {
        sim_out_of_memory(sim_of(qp));
        return NULL;
    }

    *burst = (struct sim_burst){
        .from = {qp->device, qp->verbs.qp_num},
        .to = {qp->route.peer, qp->peer_number},
        .protocol = qp->route.protocol,
        .psn = qp->requester.next & SIM_24_BITS,
        .max_reads = qp->requester.max_reads,
        .mtu = qp->mtu,
        .is_write = is_write,
        .is_last = index == send->bursts - 1,
        .has_immediate = work->has_immediate,
        .solicited = work->solicited,
        .immediate = work->immediate,
        .remote_key = send->remote_key,
        .remote_address = send->remote_address,
        .message_length = (uint32_t)work->length,
        .offset = offset,
        .length = length,
    };

    if (!sim_send_read(send, offset, burst->bytes, length)) {
        free(burst);
        return NULL;
    }
    return burst;
}

static void read_from_self(struct sim_qp *qp, struct sim_send *send)
{
    struct sim_requester *requester = &qp->requester;

    send->work.status = sim_read_from_self(qp, send);
    if (send->work.status != IBV_WC_SUCCESS)
        return;

    requester->acknowledged = requester->next = requester->highest = end_of(send);
    requester->current = send_at(qp, send->work.node.next);
    qp->responder.expected_psn = requester->next & SIM_24_BITS;
    sim_qp_finish_send(qp, IBV_WC_SUCCESS);
}

void sim_requester_transmit(struct sim_qp *qp)
{
    struct sim_requester *requester = &qp->requester;
    struct sim_send *send = requester->current;

    if (send->work.status != IBV_WC_SUCCESS) {
        give_up(qp, send->work.status);
        return;
    }

    if (send->work.opcode == IBV_WC_RDMA_READ) {
        read_from_self(qp, send);
        return;
    }

    struct sim_burst *burst = make_burst(qp, send);

    if (!burst) {
        send->work.status = IBV_WC_LOC_PROT_ERR;
        return;
    }

    qp->object.host->statistics.bytes_sent += burst->length;
    sim_fabric_send(burst, qp->route.flow_label, sim_nic_fetch_context(qp));

    requester->next++;
    requester->highest = larger(requester->highest, requester->next);
    if (requester->next == end_of(send))
        requester->current = send_at(qp, send->work.node.next);
    if (!sim_timer_is_set(&qp->timer))
        restart_timer(qp);
}

static void advance(struct sim_qp *qp, uint64_t bursts)
{
    struct sim_requester *requester = &qp->requester;

    requester->acknowledged += bursts;
    requester->retries_used = 0;
    requester->rnr_retries_used = 0;

    while (oldest_send(qp) && end_of(oldest_send(qp)) <= requester->acknowledged)
        sim_qp_finish_send(qp, IBV_WC_SUCCESS);

    if (requester->paused || requester->next < requester->acknowledged) {
        go_back(qp);
    } else {
        restart_timer(qp);
        sim_nic_offer(qp);
    }
}

/* 10, 20, 30, 40, 60, 80, 120, ... microseconds: it doubles every two codes, and 0 stands for 32. */
static uint64_t rnr_delay(uint8_t timer)
{
    unsigned code = timer ? timer : 32;

    if (code == 1)
        return 10 * MICROSECOND;
    return ((code % 2 ? 15 : 10) * MICROSECOND) << code / 2;
}

static void pause_for_receiver(struct sim_qp *qp, uint8_t timer)
{
    struct sim_requester *requester = &qp->requester;
    struct sim *sim = sim_of(qp);

    qp->object.host->statistics.rnr_waits++;
    if (requester->rnr_retries != SIM_RETRIES_MAX &&
        requester->rnr_retries_used++ == requester->rnr_retries) {
        give_up(qp, IBV_WC_RNR_RETRY_EXC_ERR);
        return;
    }

    requester->paused = true;
    requester->retries_used = 0;
    sim_timer_set(sim, &qp->timer, sim->now + rnr_delay(timer), go_back, qp);
}

static void hear_refusal(struct sim_qp *qp, const struct sim_burst *answer)
{
    switch (answer->answer) {
    case SIM_NAK_SEQUENCE:
        qp->object.host->statistics.sequence_naks++;
        if (!qp->requester.paused)
            retry(qp);
        break;
    case SIM_NAK_RNR:
        if (!qp->requester.paused)
            pause_for_receiver(qp, answer->rnr_timer);
        break;
    case SIM_NAK_INVALID_REQUEST:
        give_up(qp, IBV_WC_REM_INV_REQ_ERR);
        break;
    case SIM_NAK_ACCESS:
        give_up(qp, IBV_WC_REM_ACCESS_ERR);
        break;
    default:
        give_up(qp, IBV_WC_REM_OP_ERR);
    }
}

void sim_requester_hear(const struct sim_burst *answer)
{
    struct sim_qp *qp = sim_addressee(answer);

    if (!qp || qp->state != IBV_QPS_RTS)
        return;

    uint64_t outstanding = qp->requester.highest - qp->requester.acknowledged;
    uint64_t arrived = (answer->psn - qp->requester.acknowledged) & SIM_24_BITS;

    /* It is an old answer, or one to an earlier connection. */
    if (arrived > outstanding)
        return;

    if (arrived > 0)
        advance(qp, arrived);
    if (answer->answer != SIM_ACK && arrived < outstanding)
        hear_refusal(qp, answer);
}
