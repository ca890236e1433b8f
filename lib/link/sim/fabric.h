/* The leaf-spine network, and the bursts that cross it. */
#ifndef PLAIT_LINK_SIM_FABRIC_H
#define PLAIT_LINK_SIM_FABRIC_H

#include "lib/link/sim/addresses.h"

enum sim_answer {
    SIM_ACK,
    SIM_NAK_SEQUENCE,
    SIM_NAK_RNR,
    SIM_NAK_INVALID_REQUEST,
    SIM_NAK_ACCESS,
    SIM_NAK_OPERATION
};

struct sim_endpoint {
    struct sim_device *device;
    uint32_t qp_number;
};

/* Some packets of one message. It carries its own bytes, so it can land after its sender has gone. */
struct sim_burst {
    struct list node;
    struct sim_endpoint from;
    struct sim_endpoint to;
    enum sim_protocol protocol;
    uint32_t flow_label;
    uint32_t spine;
    uint64_t tail_time; /* When its last byte reaches the next hop. */
    uint32_t psn;       /* In an answer, the one that is expected next. */

    enum sim_answer answer;
    uint8_t rnr_timer;

    uint8_t max_reads; /* These two are the sender's settings, for checking against the receiver's. */
    uint32_t mtu;

    bool is_datagram; /* Its `remote_key` is a Q_Key. */
    bool has_grh;
    bool is_write;
    bool is_last;
    bool has_immediate;
    bool solicited;
    uint32_t immediate;
    uint32_t remote_key;
    uint64_t remote_address;
    uint32_t message_length;
    uint32_t offset;
    uint32_t length;
    struct sim_timer landing;
    char bytes[];
};

/* Frees the bursts that are on their way. */
void sim_fabric_destroy(struct sim *sim);

/* Whether single packets can go astray, which a burst of several would blur. */
static inline bool sim_fabric_is_lossy(const struct sim_fabric *fabric)
{
    return fabric->queue_bytes || fabric->noise.loss > 0 || fabric->noise.reordering > 0;
}

/* Takes the burst, and occupies its device's link after `delay`. */
void sim_fabric_send(struct sim_burst *burst, uint32_t flow_label, uint64_t delay);

/* Takes an answer. Answers have a path's delay, but wait in no queue. */
void sim_fabric_answer(struct sim_burst *answer, uint32_t flow_label);

#endif
