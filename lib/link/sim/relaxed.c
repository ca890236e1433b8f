/* WRITEs into an MR with relaxed ordering. Each lands after a random delay, so later ones overtake it. */
#include "lib/link/sim/transport.h"

#include <stdlib.h>
#include <string.h>

static void drop(struct sim_burst *burst)
{
    sim_timer_cancel(burst->to.device->host->sim, &burst->landing);
    list_remove(&burst->node);
    free(burst);
}

static void land(void *user)
{
    struct sim_burst *burst = user;
    const struct sim_qp *qp = sim_qp_find(burst->to.device->host, burst->to.qp_number);
    const struct sim_mr *mr = qp ? sim_mr_find_remote(qp->verbs.pd, burst->remote_key) : NULL;

    if (mr)
        sim_mr_write(mr, burst->remote_address + burst->offset, burst->bytes, burst->length);
    drop(burst);
}

void sim_late_writes_add(struct sim_qp *qp, const struct sim_burst *burst)
{
    struct sim *sim = qp->object.host->sim;
    struct sim_burst *copy = malloc(sizeof(*burst) + burst->length);

    if (!copy) {
        sim_out_of_memory(sim);
        return;
    }

    memcpy(copy, burst, sizeof(*burst) + burst->length);
    list_append(&qp->late_writes, &copy->node);
    sim_timer_set(sim, &copy->landing, sim->now + sim_random_below(sim, sim->fabric.hop_time), land, copy);
}

void sim_late_writes_land(struct sim_qp *qp)
{
    list_for_each (node, &qp->late_writes)
        land(container_of(node, struct sim_burst, node));
}

void sim_late_writes_drop(struct sim_qp *qp)
{
    list_for_each (node, &qp->late_writes)
        drop(container_of(node, struct sim_burst, node));
}
