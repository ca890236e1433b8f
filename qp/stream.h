/* What the layers above send over: contexts, their streams to peers, and the transfers on a stream. */
#ifndef PLAIT_QP_STREAM_H
#define PLAIT_QP_STREAM_H

#include "lib/reduce/reduce.h"
#include "qp/engine.h"
#include "qp/ranges.h"

struct stashed;

/* A group's own space of messages, and its terms with the pool. Its id is the same in all its processes. */
struct context {
    struct engine *engine;
    uint64_t id;
    uint8_t traffic_class;
    bool dedicated;
    bool copies_in_order; /* Its receive buffers are read while they fill. */
    bool allows_gpu;      /* Either end may use GPU memory, so its peers get RC and never datagrams. */
    uint32_t quota;       /* The most QPs that may be open on its account; 0 for no limit. */
    /* Hears of each MESSAGE_ANNOUNCED message that has no receive yet. It may post one. */
    void (*announce)(struct context *context, struct stashed *message);

    struct table_entry by_id;
    struct list streams;
    bool has_lost_messages; /* For want of memory, from a peer that no receive may name. */
    uint32_t leaving;       /* Of its QPs, how many are being closed. */
    uint64_t counters[COUNTERS];
};

/* One context's traffic with one peer. It exists only while it is in use, or its connection is. */
struct stream {
    struct route *route;
    struct context *context;
    struct stream **home; /* Set to NULL when the stream goes. */
    struct list transfers;
    struct list bulk; /* Sends that have a grant, in the order they got it. */
    struct list turn; /* In the route's round of streams with such sends. */
    struct list on_route;
    struct list in_context;
    uint64_t wished_round; /* When it last wanted to inquire, and when it last did. */
    uint64_t inquired_round;
    uint8_t kept_sweeps; /* After an inquiry it stays this long, and with it the peer's silence or loss. */
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_CANCELLED,
    OUTCOME_PEER_LOST, /* stream_describe_loss says why. */
    OUTCOME_MISMATCH,  /* `signature` is now the peer's. */
};

/* One message, sent or received. Sender and receiver give it the same number, which is unique on the stream.
 */
struct transfer {
    struct stream *stream;
    uint64_t message;
    struct signature signature;
    char *data; /* A send only reads it. */
    size_t length;
    /* If a receive has this, `data` becomes combine(operand, incoming). */
    reduce_fn *combine;
    const char *operand;
    uint8_t element_shift; /* The logarithm of an element's size. */
    /* Only for a MESSAGE_ANNOUNCED message that is not empty, in a context that allows it. */
    const struct region *gpu; /* What `data` lies in, or NULL for the host's memory. */
    bool must_ask;            /* The receive may be in GPU memory, where no packet can be copied to. */
    /* Called from engine_progress, once nothing touches `data` any more. */
    void (*done)(struct transfer *transfer);
    enum outcome outcome;

    /* The rest is the engine's. */
    bool is_send;
    bool open;      /* It can be found by its number. */
    bool asked;     /* Its sender has said that it is ready. */
    bool is_direct; /* One end is GPU memory. See direct.h. */
    uint32_t holds; /* Jobs, grants and packets that may touch `data`. */
    uint32_t landings;
    uint64_t moved;
    uint64_t granted;
    uint64_t returned; /* Bytes that were counted as sent, and have to go again. */
    struct ranges arrived;
    struct table_entry by_key;
    struct list queued; /* For its route's attention, or for `done`. */
    struct list in_stream;
    struct list grants; /* A send's unused ones, or the ranges that a receive has had returned. */
};

/* Fill in the fields above `by_id` first. It may call `announce` for messages that came early. */
void context_open(struct context *context);

/* No transfer may be pending. What was sent still goes out; what was never received is dropped. */
void context_close(struct context *context);

/* Whether it is one of the last few that were closed. */
bool context_has_closed(const struct engine *engine, uint64_t id);

/* How many connections the context can have at once, on shared memory or else between hosts. */
uint32_t context_connections(const struct context *context, bool is_local);

uint64_t context_counter(const struct context *context, enum counter counter);

/* Sets `*home` to a stream to the process, which messages call `rank`. Returns false when out of memory. */
bool stream_open(struct context *context, const struct process_name *name, int rank, struct stream **home);

/* Sends the peer a control message that it must answer. Repeat it at least once a second while waiting: a
 * peer that answers none for PLAIT_PEER_TIMEOUT is lost. */
void stream_inquire(struct stream *stream, enum control_kind kind, const void *body, size_t length);

/* Its group has failed, so what it left unsent is no reason to wait long for the peer. */
void stream_doubt(struct stream *stream);

/* Whether the stream may inquire in this round. Each may once, but where many wait for one peer they take
 * turns, or their inquiries would be all that the two processes do. `round` is a time, a sweep after the
 * last. */
bool stream_takes_turn(struct stream *stream, uint64_t round);

bool stream_is_lost(const struct stream *stream);

/* Whether the peer has been asked something, and has not been heard since. */
bool stream_is_silent(const struct stream *stream);

/* Leaves the cause in plait_last_error. */
void stream_describe_loss(const struct stream *stream);

/* A send is over once `data` may be changed. Returns true if it is over already, and then `done` is not
 * called. */
bool transfer_send(struct transfer *transfer);
void transfer_receive(struct transfer *transfer);

/* Ends a pending transfer. `done` follows once every QP that could reach `data` is fenced. */
void transfer_cancel(struct transfer *transfer);

static inline void count(struct engine *engine, struct context *context, enum counter counter,
                         uint64_t amount)
{
    engine->counters[counter] += amount;
    if (context)
        context->counters[counter] += amount;
}

static inline struct context *context_find(const struct engine *engine, uint64_t id)
{
    struct table_entry *entry = table_find(&engine->contexts, id);

    return entry ? container_of(entry, struct context, by_id) : NULL;
}

#endif
