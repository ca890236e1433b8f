/* Queue pairs and shared receive queues. */
#ifndef PLAIT_LINK_SIM_QP_H
#define PLAIT_LINK_SIM_QP_H

#include "lib/link/sim/addresses.h"
#include "lib/link/sim/async.h"
#include "lib/link/sim/work.h"

/* A QP may not have such a Q_Key, and in a send it stands for the QP's own. */
#define SIM_CONTROLLED_QKEY 0x80000000U

enum {
    SIM_24_BITS = 0xffffff, /* PSNs and QP numbers. */
    SIM_RETRIES_MAX = 7
};

struct sim_srq {
    struct sim_object object;
    struct ibv_srq verbs;
    struct sim_queue queue;
    uint32_t users;
};

/* A send or a WRITE. Its bursts have consecutive sequence numbers. */
struct sim_send {
    struct sim_work work;
    uint64_t first_burst;
    uint64_t bytes_before; /* In all earlier sends of the connection. */
    union {
        uint64_t remote_address;
        struct sim_destination *destination; /* A datagram's. */
    };
    uint32_t remote_key; /* Or the Q_Key. */
    uint32_t remote_qp;
    uint32_t bursts;
    uint32_t burst_bytes;
    bool signalled;
    bool is_inline; /* The bytes follow this struct. */
};

/* The sending half of a connection. The low 24 bits of a burst's sequence number are its PSN. */
struct sim_requester {
    uint64_t acknowledged; /* Each of these four counts the bursts before it. */
    uint64_t next;
    uint64_t highest;
    uint64_t posted;
    uint64_t posted_bytes;
    struct sim_send *current; /* It holds burst `next`. NULL when all have left. */

    uint64_t timeout; /* 0: none. */
    uint8_t retries;
    uint8_t retries_used;
    uint8_t rnr_retries;
    uint8_t rnr_retries_used;
    uint8_t max_reads;
    bool paused; /* By an RNR NAK. */
};

/* The receiving half. */
struct sim_responder {
    uint32_t expected_psn;
    struct sim_work *receive; /* The one that a message has begun to fill. */
    unsigned access;
    uint8_t rnr_timer;
    uint8_t max_reads;
    bool established;
    bool refused; /* A NAK has gone for `expected_psn`, so later bursts get no answer. */
};

struct sim_qp {
    struct sim_object object;
    struct ibv_qp verbs;     /* Its state is the last that the program set. */
    enum ibv_qp_state state; /* The device may have moved on to ERR. */
    struct sim_device *device;
    uint32_t max_inline;
    bool signals_all;
    bool is_spent; /* See `cannot_reuse_qps`. */

    struct sim_queue sends;
    struct sim_queue receives;
    struct list finished_sends; /* These two hold requests until they are polled. */
    struct list taken_receives;
    struct list late_writes;

    struct sim_route route;
    uint32_t peer_number;
    uint32_t qkey;
    uint32_t mtu;
    struct sim_requester requester;
    struct sim_responder responder;
    bool owes_last_wqe_event;

    struct sim_timer timer; /* For an acknowledgement, the end of a pause or of a datagram, or the flush. */
    struct list in_ready;
    struct list in_cache;
    struct sim_async_source async;
};

struct ibv_qp *sim_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attributes);
int sim_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attributes, int mask);
int sim_destroy_qp(struct ibv_qp *verbs);
int sim_post_send(struct ibv_qp *verbs, struct ibv_send_wr *request, struct ibv_send_wr **bad);
int sim_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);

struct ibv_srq *sim_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attributes);
int sim_destroy_srq(struct ibv_srq *verbs);
int sim_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);

/* Enters ERR at once, and flushes a little later. In ERR already, it flushes what has been posted since. */
void sim_qp_fail(struct sim_qp *qp);

/* Enters RESET, and forgets the connection and all work requests. */
void sim_qp_reset(struct sim_qp *qp);

/* Reads the program's memory, or the inline copy. Returns false if an MR has gone. */
bool sim_send_read(const struct sim_send *send, uint32_t offset, char *bytes, uint32_t length);

/* Finishes the oldest waiting send. */
void sim_qp_finish_send(struct sim_qp *qp, enum ibv_wc_status status);

/* Makes the next posted receive the responder's. Returns false if there is none. */
bool sim_qp_take_receive(struct sim_qp *qp);
void sim_qp_finish_receive(struct sim_qp *qp, enum ibv_wc_status status);

static inline struct sim_qp *sim_qp_of(struct ibv_qp *qp)
{
    return container_of(qp, struct sim_qp, verbs);
}

static inline struct sim_srq *sim_srq_of(struct ibv_srq *srq)
{
    return container_of(srq, struct sim_srq, verbs);
}

static inline struct sim_send *sim_send_of(struct list *node)
{
    return container_of(node, struct sim_send, work.node);
}

static inline struct sim_qp *sim_qp_find(const struct sim_host *host, uint32_t number)
{
    uint32_t slot = number - host->numbers.first;

    return slot < host->numbers.capacity ? host->numbers.slots[slot].qp : NULL;
}

static inline bool sim_qp_is_datagram(const struct sim_qp *qp)
{
    return qp->verbs.qp_type == IBV_QPT_UD;
}

static inline bool sim_qp_is_connected(const struct sim_qp *qp)
{
    return qp->state == IBV_QPS_RTR || qp->state == IBV_QPS_RTS;
}

static inline void sim_qp_raise(struct sim_qp *qp, enum ibv_event_type type)
{
    sim_async_raise(qp->verbs.context, &qp->async,
                    (struct ibv_async_event){.element.qp = &qp->verbs, .event_type = type});
}

#endif
