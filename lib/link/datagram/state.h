/* What the files of the datagram link share. */
#ifndef PLAIT_LINK_DATAGRAM_STATE_H
#define PLAIT_LINK_DATAGRAM_STATE_H

#include "lib/base/list.h"
#include "lib/base/numbers.h"
#include "lib/base/recycler.h"
#include "lib/base/table.h"
#include "lib/link/datagram/congestion.h"
#include "lib/link/datagram/datagram.h"
#include "lib/link/datagram/wire.h"
#include "lib/link/verbs/device.h"
#include "lib/memory/pool.h"

#include <pthread.h>

enum {
    DATAGRAM_QPS_MAX = 128,
    DATAGRAM_SEND_DEPTH = 128,
    /* A channel's acknowledgements wait behind its segments in the device's queue, so it keeps few there. */
    DATAGRAM_POSTINGS_MAX = 8,
    DATAGRAM_NOTE_BYTES = sizeof(struct datagram_header) + sizeof(struct datagram_map),
};

/* How long an acknowledgement may wait for a segment to ride on, unless it was asked for. */
#define DATAGRAM_ACK_DELAY (500 * MICROSECOND)

/* A piece of the stream, from when it is cut until it is acknowledged and the device has done with it. */
struct segment {
    struct list node; /* In the sender's `flight` or `lost`; in neither once it is not wanted. */
    struct buffer *buffer;
    uint64_t sent_at;
    uint32_t number;
    uint32_t serial;
    uint16_t length;
    bool is_posted;
};

/* A datagram on a send queue: a segment, or a note, which is an acknowledgement or a probe. */
struct posting {
    struct datagram_channel *channel;
    struct segment *segment;
    struct buffer *buffer;
};

struct datagram_qp {
    struct ibv_qp *qp;
    uint32_t index;
    uint32_t inline_max;
    uint32_t posted; /* These two run freely. */
    uint32_t finished;
    struct posting postings[DATAGRAM_SEND_DEPTH];
};

/* The caller's packets and signals that are not yet wholly in segments. */
struct record_queue {
    struct queued_record {
        struct datagram_record record;
        const char *data;
    } records[LINK_DEPTH];
    uint32_t head; /* These two run freely. */
    uint32_t tail;
    uint32_t head_copied;
    uint32_t bytes;      /* What is left of them all, in the stream. */
    uint32_t unreported; /* Packets that are copied, but not yet raised as `sent`. */
};

struct datagram_sender {
    struct list flight; /* By serial. */
    struct list lost;
    uint32_t in_flight;
    uint32_t next_segment;
    uint32_t acknowledged; /* The other end's `expected`. */
    uint32_t serial;       /* The last that was used. */
    uint32_t judged;       /* A segment that is in flight with a serial up to this has been overtaken. */
    uint32_t round_serial; /* The round ends when a later one is echoed. */
    uint32_t unasked;      /* Segments in flight since the last that asked for an answer. */

    uint64_t smooth_trip; /* 0 until one is measured. */
    uint64_t trip_variation;
    uint64_t latest_trip;
    uint32_t patience; /* What reordering may add to a round trip, in eighths of one. */
    uint32_t losses_since_needless;

    uint64_t paused_until;
    uint64_t quiet_since; /* The last segment, probe or progress. */
    uint64_t progress_at;
    uint32_t setbacks; /* Probes and losses since then. */
    uint32_t probes;
    uint32_t unanswered_probes;
    uint32_t probe_serial;
    uint64_t probed_at; /* 0 once it is answered. */
    uint64_t answered_at;
    bool owes_probe;
    struct congestion congestion;
};

struct datagram_receiver {
    uint32_t expected;
    uint32_t newest_serial;
    uint64_t recent_serials; /* Bit N: `newest_serial` - N has come. */
    uint32_t echo;
    uint64_t echo_arrived_at;
    uint64_t ack_due; /* NEVER while none is owed. */
    bool saw_needless;
    struct list early; /* Copies of the segments beyond `expected`, in order. */
    struct datagram_map map;

    char *assembly; /* Of a packet that spans segments. */
    uint32_t packet_length;
    uint32_t assembled;
    uint32_t missing;
};

enum datagram_phase {
    DATAGRAM_NEW,
    DATAGRAM_RISING, /* `up` is still to be raised. */
    DATAGRAM_UP,
    DATAGRAM_FAILING, /* `failed` is. */
    DATAGRAM_FAILED,
    DATAGRAM_CLOSING, /* `closed` is. */
    DATAGRAM_CLOSED,  /* Only its postings keep it, for they use its address handle. */
};

struct datagram_channel {
    struct channel base;
    struct table_entry by_key;
    struct list member;  /* In the link's `channels`. */
    struct list pending; /* In the link's `pending`. */
    struct list blocked; /* In the link's `blocked`. */
    struct list timed;   /* In the link's `timed`. */
    uint64_t due;
    enum datagram_phase phase;
    struct channel_wish wish;
    struct datagram_qp *qp; /* The one that it sends from. */
    uint32_t own_qp_number; /* The one that it receives on. */
    struct ibv_ah *address_handle;
    uint64_t remote_key;
    uint32_t remote_qp_number;
    uint32_t segment_max;
    uint32_t postings;
    bool awaits_device; /* It has more to send once some of its postings finish. */
    char failure[160];  /* It may be set before `connect`, which then fails. */
    struct datagram_sender sender;
    struct datagram_receiver receiver;
    struct record_queue queue;
};

/* The device's objects, which exist only while channels need them. */
struct datagram_queues {
    pthread_mutex_t making; /* `prepare` runs outside the engine's lock, and in several threads at once. */
    _Atomic bool exist;
    _Atomic uint32_t qp_count;
    struct ibv_cq *cq;
    struct datagram_qp *qps[DATAGRAM_QPS_MAX]; /* The first alone receives. */
    struct registrar registrar;
    struct buffer_pool segments;
    struct buffer_pool notes;
    struct buffer_pool receives;
    struct buffer **posted_receives;
    uint32_t receive_count;
    uint32_t burst; /* Receives since the CQ was last seen empty. */
    uint32_t sends_unfinished;
    uint32_t sends_max;
    uint32_t send_depth;
    uint32_t qps_max;
    const char *fault; /* Why they must be made anew, or NULL. */
};

struct datagram_link {
    struct link base;
    struct datagram_queues queues;
    struct table channels_by_key;
    struct list channels;
    struct list pending; /* Channels with an event to raise or something to send. */
    struct list blocked; /* Those that wait their turn for a buffer, or for room on a QP. */
    struct list timed;
    uint64_t next_due; /* No timer is earlier. */
    uint64_t idle_due;
    uint64_t lossy_until;   /* Some channel has lost a segment lately. */
    uint32_t busy_channels; /* Those with segments in flight. */
    bool is_polling;
    bool has_freed; /* Something that a blocked channel may want. */

    size_t reassembly_bytes;
    size_t reassembly_max;
    char *spare_assembly;
    struct recycler spare_segments;
    uint32_t reported_qps;

    const struct verbs_api *api;
    const struct settings *settings;
    const struct logger *logger;
    struct clock clock;
    struct port port;
    struct device device;
    uint64_t random;
    uint32_t first_flow_label;
};

/* Segments of one channel, and a note, that go to the device in one call. */
struct datagram_batch {
    struct datagram_channel *channel;
    uint32_t count;
    struct ibv_send_wr requests[DATAGRAM_POSTINGS_MAX + 1];
    struct ibv_sge parts[DATAGRAM_POSTINGS_MAX + 1];
};

static inline struct datagram_link *datagram_link_of(const struct link *link)
{
    return container_of(link, struct datagram_link, base);
}

static inline struct datagram_channel *datagram_channel_of(const struct channel *channel)
{
    return container_of(channel, struct datagram_channel, base);
}

static inline struct datagram_link *datagram_home(const struct datagram_channel *channel)
{
    return datagram_link_of(channel->base.link);
}

static inline struct segment *segment_in(const struct list *node)
{
    return container_of(node, struct segment, node);
}

static inline bool datagram_awaits_ack(const struct datagram_sender *sender)
{
    return !list_is_empty(&sender->flight) || !list_is_empty(&sender->lost);
}

static inline void datagram_schedule(struct datagram_channel *channel)
{
    list_append_once(&datagram_home(channel)->pending, &channel->pending);
}

/* channel.c */
struct channel *datagram_open(struct link *base, void *owner, struct channel_wish wish);
plait_status datagram_prepare(struct channel *base);
void datagram_describe(struct channel *base, struct channel_address *out);
void datagram_connect(struct channel *base, const struct channel_address *remote,
                      const struct sockaddr_in6 *host, bool active);
void datagram_close(struct channel *base, bool quiet);
void datagram_fail(struct datagram_channel *channel, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));
/* Takes a closing channel off the link. */
void datagram_retire(struct datagram_channel *channel);
void datagram_free_if_unused(struct datagram_channel *channel);

/* queues.c */
void datagram_queues_init(struct datagram_link *link, const struct ibv_device_attr *device,
                          const struct datagram_link_options *options);
/* Gives the channel its QPs, making what is missing. It needs no lock. */
plait_status datagram_queues_provide(struct datagram_channel *channel);
/* No channel may be up. */
void datagram_queues_stop(struct datagram_link *link);
void datagram_queues_report(struct datagram_link *link);
/* `is_first`: the channel has no other. Returns NULL while there is none for it. */
struct segment *datagram_segment_take(struct datagram_link *link, bool is_first);
void datagram_segment_drop(struct datagram_link *link, struct segment *segment);
bool datagram_can_post(const struct datagram_channel *channel);
void datagram_batch_add(struct datagram_batch *batch, struct posting posting, uint32_t length);
void datagram_batch_post(struct datagram_batch *batch);
/* Returns whether there was a completion. */
bool datagram_queues_poll(struct datagram_link *link);

/* records.c */
uint32_t datagram_room(const struct channel *base);
void datagram_post(struct channel *base, const struct link_send *sends, uint32_t count);
void datagram_signal(struct channel *base, uint32_t value);
/* Moves the next bytes of the stream to `place`, and returns how many. */
uint32_t datagram_pack(struct record_queue *queue, char *place, uint32_t room);
/* Raises the events that the next bytes of the stream complete. The receiver must have its `assembly`. */
void datagram_unpack(struct datagram_channel *channel, const char *bytes, uint32_t length);

/* transmit.c */
/* Sends what the windows allow. Unless `flush`, the short end of a long packet waits for the next poll, since
 * more is likely to follow. Returns whether it sent anything. */
bool datagram_transmit_due(struct datagram_channel *channel, bool flush);

/* receive.c */
void datagram_receiver_init(struct datagram_receiver *receiver);
void datagram_receiver_clear(struct datagram_channel *channel);
void datagram_receive(struct datagram_link *link, const char *bytes, uint32_t length, uint64_t now);

/* recovery.c */
void datagram_sender_init(struct datagram_sender *sender);
void datagram_sender_clear(struct datagram_channel *channel);
/* `map` is NULL unless the datagram has one. */
void datagram_hear_ack(struct datagram_channel *channel, const struct datagram_header *header,
                       const struct datagram_map *map, uint64_t now);
/* Acts on what has been unacknowledged for too long. */
void datagram_check_flight(struct datagram_channel *channel, uint64_t now);
uint64_t datagram_flight_due(const struct datagram_channel *channel);

/* progress.c */
void datagram_set_timer(struct datagram_channel *channel, uint64_t due);
void datagram_raise_up(struct datagram_channel *channel);
bool datagram_poll(struct link *base);
uint64_t datagram_poll_due(const struct link *base);
void datagram_arm(struct link *base);
uint64_t datagram_service(struct link *base, uint64_t now);

#endif
