/* What ERR and RESET do to a QP's work requests. */
#include "lib/link/sim/completions.h"
#include "lib/link/sim/transport.h"

enum {
    FLUSH_TIME_SPREAD = 8 /* In message times. */
};

static void flush(void *user)
{
    struct sim_qp *qp = user;

    while (!list_is_empty(&qp->sends.waiting))
        sim_qp_finish_send(qp, IBV_WC_WR_FLUSH_ERR);

    /* An SRQ keeps its receives, but for one that a message had begun to fill. */
    while (qp->responder.receive || (!qp->verbs.srq && sim_qp_take_receive(qp)))
        sim_qp_finish_receive(qp, IBV_WC_WR_FLUSH_ERR);

    if (qp->owes_last_wqe_event)
        sim_qp_raise(qp, IBV_EVENT_QP_LAST_WQE_REACHED);
    qp->owes_last_wqe_event = false;
}

void sim_qp_fail(struct sim_qp *qp)
{
    struct sim *sim = qp->object.host->sim;
    const struct sim_profile *profile = &qp->device->profile;

    if (qp->state != IBV_QPS_ERR) {
        if (qp->verbs.srq && profile->crashes_with_srq)
            sim_violate(qp->object.host, "had a QP with an SRQ in ERR, which crashes %s", profile->name);

        qp->state = IBV_QPS_ERR;
        qp->owes_last_wqe_event = qp->verbs.srq && !profile->lacks_last_wqe_event;
        list_remove(&qp->in_ready);
        sim_late_writes_land(qp);
        sim_timer_cancel(sim, &qp->timer);
    }

    if (!sim_timer_is_set(&qp->timer)) {
        uint64_t delay = profile->message_time * (1 + sim_random_below(sim, FLUSH_TIME_SPREAD));

        sim_timer_set(sim, &qp->timer, sim->now + delay, flush, qp);
    }
}

static void forget(struct sim_qp *qp, struct list *requests, struct ibv_cq *cq)
{
    list_for_each (node, requests) {
        struct sim_work *work = sim_work_of(node);

        if (qp->device->profile.keeps_completions && list_is_linked(&work->completion)) {
            sim_work_detach(work);
            continue;
        }

        if (qp->verbs.srq && sim_work_is_receive(work))
            qp->object.host->statistics.lost_receives++;
        sim_cq_remove(sim_cq_of(cq), work);
        sim_work_free(work);
    }
}

void sim_qp_reset(struct sim_qp *qp)
{
    forget(qp, &qp->finished_sends, qp->verbs.send_cq);
    forget(qp, &qp->sends.waiting, qp->verbs.send_cq);
    forget(qp, &qp->taken_receives, qp->verbs.recv_cq);
    forget(qp, &qp->receives.waiting, qp->verbs.recv_cq);

    sim_late_writes_drop(qp);
    sim_nic_forget(qp);
    sim_timer_cancel(qp->object.host->sim, &qp->timer);

    qp->state = IBV_QPS_RESET;
    qp->route = (struct sim_route){0};
    qp->requester = (struct sim_requester){0};
    qp->responder = (struct sim_responder){0};
}
