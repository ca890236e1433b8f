/* The two transports: RC, which is go-back-N over bursts between a requester and a responder, and UD. */
#ifndef PLAIT_LINK_SIM_TRANSPORT_H
#define PLAIT_LINK_SIM_TRANSPORT_H

#include "lib/link/sim/fabric.h"
#include "lib/link/sim/qp.h"

/* Numbers the bursts of a send that has just been posted. */
void sim_requester_add(struct sim_qp *qp, struct sim_send *send);
bool sim_requester_is_ready(const struct sim_qp *qp);

/* Sends one burst of a QP that is ready. */
void sim_requester_transmit(struct sim_qp *qp);
void sim_requester_hear(const struct sim_burst *answer);

enum ibv_wc_status sim_read_from_self(struct sim_qp *qp, const struct sim_send *send);

/* Takes the burst. */
void sim_responder_receive(struct sim_burst *burst);

enum {
    SIM_GRH_BYTES = 40
};

/* The same three steps for a UD QP. */
void sim_datagram_add(struct sim_qp *qp, struct sim_send *send);
void sim_datagram_transmit(struct sim_qp *qp);
void sim_datagram_receive(struct sim_burst *burst);

void sim_header_write(const struct sim_burst *burst, char out[SIM_GRH_BYTES]);

/* Keeps a copy of a burst whose bytes land within one hop's time, so before its sender can hear of it. */
void sim_late_writes_add(struct sim_qp *qp, const struct sim_burst *burst);
void sim_late_writes_land(struct sim_qp *qp);
void sim_late_writes_drop(struct sim_qp *qp);

/* Gives the QP turns on its device's link, if it has something to send. */
void sim_nic_offer(struct sim_qp *qp);

/* Returns how long the device waits for the QP's context. */
uint64_t sim_nic_fetch_context(struct sim_qp *qp);
void sim_nic_forget(struct sim_qp *qp);

/* The QP that a burst is for, if that QP is connected to its sender or both are UD. */
static inline struct sim_qp *sim_addressee(const struct sim_burst *burst)
{
    struct sim_qp *qp = sim_qp_find(burst->to.device->host, burst->to.qp_number);

    if (!qp || qp->device != burst->to.device || !sim_qp_is_connected(qp))
        return NULL;
    if (burst->is_datagram)
        return sim_qp_is_datagram(qp) ? qp : NULL;

    bool from_peer = qp->route.peer == burst->from.device && qp->peer_number == burst->from.qp_number;

    return from_peer && qp->route.protocol == burst->protocol ? qp : NULL;
}

#endif
