/* RDMA READ, on a QP that is connected to itself. It never leaves the NIC, so no cut or noise touches it. */
#include "lib/link/sim/gpu.h"
#include "lib/link/sim/transport.h"

static const char *read_problem(const struct sim_qp *qp, const struct sim_mr *mr, const struct sim_send *send)
{
    if (!(qp->responder.access & IBV_ACCESS_REMOTE_READ))
        return "through a QP without IBV_ACCESS_REMOTE_READ";
    if (!qp->requester.max_reads || !qp->responder.max_reads)
        return "through a QP that allows no outstanding READ";
    if (!mr)
        return "with a remote key that no MR of that PD has";
    if (!(mr->access & IBV_ACCESS_REMOTE_READ))
        return "from an MR without IBV_ACCESS_REMOTE_READ";
    if (!sim_mr_covers(mr, send->remote_address, send->work.length))
        return "outside the MR";
    return NULL;
}

enum ibv_wc_status sim_read_from_self(struct sim_qp *qp, const struct sim_send *send)
{
    const struct sim_mr *mr = sim_mr_find_remote(qp->verbs.pd, send->remote_key);
    const char *problem = read_problem(qp, mr, send);

    if (problem)
        return sim_refuse(qp->object.host, IBV_WC_REM_ACCESS_ERR, "read %s", problem);
    if (!sim_buffers_write(&send->work.buffers, 0, sim_mr_bytes(mr, send->remote_address),
                           (uint32_t)send->work.length))
        return IBV_WC_LOC_PROT_ERR;

    /* A READ of nothing never reaches the bus. */
    if (mr->gpu && send->work.length) {
        sim_gpu_note_read(mr->gpu, qp->device);
        qp->object.host->statistics.flush_reads++;
    }
    return IBV_WC_SUCCESS;
}
