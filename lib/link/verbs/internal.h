/* What the files of the verbs link share. */
#ifndef PLAIT_LINK_VERBS_INTERNAL_H
#define PLAIT_LINK_VERBS_INTERNAL_H

#include "lib/base/list.h"
#include "lib/base/table.h"
#include "lib/link/verbs/device.h"
#include "lib/link/verbs/verbs.h"
#include "lib/memory/pool.h"

enum {
    VERBS_PAYLOAD_MAX = 8192,
    RECEIVE_BYTES = VERBS_PAYLOAD_MAX + LINK_HEADER_MAX,
    SHARED_RECEIVES_MAX = 512,
    SHARED_RECEIVES_PER_QP = 16,
    OWN_RECEIVES_MAX = 8, /* On a device with no shared receive queue. */
    BUDGET_LEAST = 2,

    /* A broken QP costs only a reconnect, so it may give up early: after 7 tries of 4.096 us x 2^16, or about
     * 2 s. A retry count of 7 would never end on Soft-RoCE. */
    ACK_TIMEOUT_EXPONENT = 16,
    SLOW_ACK_TIMEOUT_EXPONENT = 20, /* At most. */
    RETRY_COUNT = 6,
    RNR_RETRY_FOR_EVER = 7, /* Safe, because a receiver always drains. */
    RNR_TIMER_640_US = 12,
};

enum verbs_state {
    VERBS_OPEN, /* Its QP, if it has one yet, has never been connected. */
    VERBS_CONNECTING,
    VERBS_UP,
    VERBS_FAILED,
    VERBS_FENCING,  /* In the error state, until the device says that it has taken its last receive. */
    VERBS_DRAINING, /* Until the CQ has been seen empty: resetting or destroying a QP may erase completions.
                     */
    VERBS_RETIRED,  /* Reset or destroyed, until the CQ has been seen empty again: Soft-RoCE erases none. */
    VERBS_SPARE,
};

enum {
    PSN_MASK = 0xffffff
};

/* The verbs link's channel_address. */
struct verbs_address {
    union ibv_gid gid;
    struct in6_addr cm_ip;
    uint64_t cookie;    /* Names the channel in an rdma_cm request. */
    uint32_t qp_number; /* 0 if this end's device is lost. */
    uint32_t first_psn;
    uint16_t lid;
    uint16_t cm_port; /* 0 if this end does not offer rdma_cm. */
    uint8_t mtu;
    uint8_t needs_grh;
    uint8_t has_failed; /* As in its link. */
    uint8_t is_slow;
};

_Static_assert(sizeof(struct verbs_address) <= sizeof(struct channel_address), "it must fit in a handshake");

struct verbs_channel {
    struct channel base;
    struct ibv_qp *qp;
    enum verbs_state state;
    uint32_t posted; /* Work requests, signals included. */
    uint32_t finished;
    uint32_t last_signalled;
    uint64_t signals; /* A bit per unfinished request, by its number modulo LINK_DEPTH. */

    struct table_entry by_number;
    struct list node;    /* In the link's `open`, `closing` or `spare`. */
    struct list pending; /* In the link's `pending` while `up` or `failed` is owed. */
    bool listed_by_number;
    bool took_last_receive;
    bool reusable;
    bool is_slow;
    enum channel_failure failure_kind;
    uint8_t traffic_class;
    uint64_t deadline; /* Of a fence, or of a spare QP. 0 until `service` has seen it. */
    char failure[160];

    struct verbs_address local;
    struct verbs_address remote;
    struct rdma_cm_id *cm_id;
    uint64_t cm_since; /* When `service` first found it waiting for rdma_cm. */

    struct slab *own_receives;
    uint32_t wanted_receives; /* Shared ones, for `prepare` to make. */
    struct slab *new_receives;
    uint64_t receive_floor; /* It holds no shared receive that was posted before this one. */
};

struct shared_receive {
    struct buffer *buffer;
    uint64_t order; /* Of its latest posting. */
};

struct flusher {
    struct ibv_qp *qp; /* Connected to itself. */
    bool is_broken;
    struct region sink;
    struct list queue;       /* The first is under way, unless the rail is being waited out. */
    unsigned failures;       /* Of the first. */
    uint64_t settled_writes; /* So many of the link's need no flush. */
    uint64_t settling_writes;
    uint64_t settled_at; /* 0 until `service` has seen the failure. */
};

struct verbs_link {
    struct link base;
    struct ibv_cq *cq;
    struct ibv_srq *srq;
    uint64_t qps_max;
    uint32_t send_depth;
    uint32_t sends_unfinished; /* Each may yet need a CQ entry, signalled or not. */
    uint32_t sends_max;
    struct table channels_by_number;
    struct list pending;
    struct list closing;
    struct list open;
    struct list spare;
    uint32_t channel_count;
    uint64_t writes; /* Those that have arrived. */
    struct flusher flusher;

    struct buffer_pool receive_pool;
    uint32_t own_receive_count;
    struct slab *reserve[BUDGET_LEAST]; /* Own receives that no QP has now. */
    uint32_t reserve_count;
    uint64_t shrink_due;
    bool receives_growing;
    uint32_t receive_count;
    uint64_t receives_posted;
    uint64_t newest_receive;
    struct shared_receive receives[SHARED_RECEIVES_MAX];

    const struct verbs_api *api;
    const struct settings *settings;
    const struct logger *logger;
    struct port port;
    struct device device;
    bool reuses_qps;
    uint64_t random;

    struct rdma_event_channel *cm_events;
    struct rdma_cm_id *cm_listener;
    struct sockaddr_in6 cm_address;
    bool cm_offered;
    bool has_failed; /* Some channel has. */
    uint64_t next_cm_check;
};

static inline struct verbs_link *verbs_link_of(struct link *link)
{
    return container_of(link, struct verbs_link, base);
}

static inline struct verbs_channel *verbs_channel_of(struct channel *channel)
{
    return container_of(channel, struct verbs_channel, base);
}

static inline struct verbs_channel *verbs_channel_find(struct verbs_link *link, uint32_t qp_number)
{
    struct table_entry *entry = table_find(&link->channels_by_number, qp_number);

    return entry ? container_of(entry, struct verbs_channel, by_number) : NULL;
}

/* After an error a completion's opcode means nothing, so the low bits of its id say what it was for. */
enum work_kind {
    WORK_SEND,
    WORK_SHARED_RECEIVE,
    WORK_OWN_RECEIVE,
    WORK_FLUSH,
    WORK_KINDS
};

static inline uint64_t work_id(enum work_kind kind, uint32_t number)
{
    return (uint64_t)number * WORK_KINDS + kind;
}

/* queue_pair.c */
struct ibv_qp_init_attr verbs_qp_attributes(const struct verbs_link *link);
/* Returns 0 or an errno. */
int verbs_init_qp(const struct verbs_link *link, struct ibv_qp *qp, unsigned access);
struct channel *verbs_open(struct link *base, void *owner, struct channel_wish wish);
plait_status verbs_prepare(struct channel *base);
void verbs_fill_address(struct verbs_link *link, const struct ibv_qp *qp, struct verbs_address *local);
void verbs_describe(struct channel *base, struct channel_address *out);
void verbs_came_up(struct verbs_channel *channel);
void verbs_fail(struct verbs_channel *channel, const char *format, ...) __attribute__((format(printf, 2, 3)));
void verbs_raise_pending(struct verbs_link *link);
void verbs_free_channel(struct verbs_channel *channel);

/* connect.c */
void verbs_connect(struct channel *base, const struct channel_address *remote,
                   const struct sockaddr_in6 *host, bool active);
/* Takes the QP to RTS over the path in `ready`, which has the address, the peer's QP number and both PSNs. */
bool verbs_start_qp(struct verbs_channel *channel, const struct ibv_qp_attr *ready);

/* Takes a QP from INIT to RTS, with itself for a peer. Returns 0 or an errno. */
int verbs_loop_qp(struct verbs_link *link, struct ibv_qp *qp);

/* flush.c */
plait_status verbs_flusher_start(struct verbs_link *link);
void verbs_flusher_stop(struct verbs_link *link);
/* Call it when the device is lost: what is under way will never complete. */
void verbs_flusher_give_up(struct verbs_link *link);
bool verbs_flush(struct link *base, struct link_flush *flush, const struct region *region,
                 const void *address);
void verbs_copy(struct link *base, struct link_flush *copy, const struct region *to_region, void *to,
                const struct region *from_region, const void *from, size_t length);
void verbs_flush_complete(struct verbs_link *link, enum ibv_wc_status status);
uint64_t verbs_flush_check_deadline(struct verbs_link *link, uint64_t now);

/* rdma_cm.c */
plait_status verbs_cm_listen(struct verbs_link *link);
void verbs_cm_connect(struct verbs_channel *channel);
void verbs_cm_handle_events(struct verbs_link *link);
void verbs_cm_check_silence(struct verbs_link *link, uint64_t now);
void verbs_cm_forget(struct verbs_channel *channel);
void verbs_cm_stop(struct verbs_link *link);

/* fence.c */
void verbs_close(struct channel *base, bool quiet);
/* Call it when the CQ has just been seen empty. Returns whether a channel moved on. */
bool verbs_advance_closing(struct verbs_link *link);
void verbs_shed(struct link *base);
uint64_t verbs_check_deadlines(struct verbs_link *link, uint64_t now);

/* receives.c */
struct ibv_srq *verbs_create_srq(struct verbs_link *link);
plait_status verbs_receives_start(struct verbs_link *link);
bool verbs_receives_have_grown(const struct verbs_link *link);
/* Call it when they have, and the link has no channel. Returns false if the device refused. */
bool verbs_receives_shrink(struct verbs_link *link);
void verbs_receives_stop(struct verbs_link *link);
void verbs_receives_plan(struct verbs_channel *channel);
plait_status verbs_receives_prepare(struct verbs_channel *channel);
void verbs_receives_adopt(struct verbs_channel *channel);
void verbs_receives_release(struct verbs_channel *channel);
struct buffer *verbs_receive_buffer(struct verbs_link *link, struct verbs_channel *channel, uint64_t id);
void verbs_receive_repost(struct verbs_link *link, struct verbs_channel *channel, uint64_t id);
void verbs_receives_recover(struct verbs_link *link);

/* post.c */
uint32_t verbs_room(const struct channel *base);
void verbs_post(struct channel *base, const struct link_send *sends, uint32_t count);
void verbs_signal(struct channel *base, uint32_t value);

/* events.c */
bool verbs_poll(struct link *base);
void verbs_arm(struct link *base);
uint64_t verbs_service(struct link *base, uint64_t now);

#endif
