/* PLAIT_TRACE: the engine and the layers above note events in a ring, which a thread of the runtime empties.
 * `engine->trace` is NULL without the setting. */
#ifndef PLAIT_QP_TRACE_H
#define PLAIT_QP_TRACE_H

#include "qp/connection.h"

enum {
    TRACE_EVENTS_MAX = 1 << 15,
    TRACE_TEXT_MAX = 112
};

enum trace_kind {
    TRACE_COLLECTIVE,
    TRACE_SETUP, /* A collective of Plait's own. */
    TRACE_SEND,
    TRACE_RECEIVE,
    TRACE_FAILURE,
    TRACE_CHUNK_SENT,
    TRACE_CHUNK_RECEIVED,
    TRACE_CONNECT,
    TRACE_EVICTION,
    TRACE_FAILOVER,
    TRACE_REDRAW,
    TRACE_JOB
};

struct trace_call {
    struct signature signature;
    int32_t peer;
    int32_t tag;
    int32_t size;
    bool is_world;
    bool is_stream;
    bool has_failed;
    bool is_unfinished;
};

struct trace_path {
    const char *link; /* It lasts as long as the engine. */
    uint64_t peer_id;
    uint64_t bytes;
    int32_t rank; /* Negative if it has none. */
    uint16_t rail;
    uint16_t number;
};

struct trace_job {
    int32_t rank;
    int32_t size;
    int64_t offset; /* What makes this process's time rank 0's. */
    uint64_t error; /* The most that it can be wrong by, or NEVER if it has not been measured. */
};

struct trace_event {
    enum trace_kind kind;
    uint64_t start;
    uint64_t end;
    uint64_t context;
    union {
        struct trace_call call;
        struct trace_path path;
        struct trace_job job;
    };
    char text[TRACE_TEXT_MAX];
};

/* When it is full the oldest events go, since the latest explain a job that is stuck. */
struct trace {
    struct trace_event *events;
    uint64_t count;
    /* A copy of the latest TRACE_JOB, without which the rest could not be placed. Its `end` is 0 if none. */
    struct trace_event job;
};

/* Adds an event that starts and ends now. The caller fills in its part of the union. */
struct trace_event *trace_add(struct engine *engine, enum trace_kind kind, uint64_t context);

struct trace_event *trace_add_for_path(const struct connection *connection, enum trace_kind kind,
                                       uint64_t context, const char *text) __attribute__((cold));

static inline void trace_connection(const struct connection *connection, enum trace_kind kind,
                                    const char *text)
{
    if (engine_of(connection)->trace)
        trace_add_for_path(connection, kind, connection->sponsor_id, text);
}

static inline void trace_chunk(const struct connection *connection, const struct transfer *transfer,
                               uint32_t bytes)
{
    if (engine_of(connection)->trace)
        trace_add_for_path(connection, transfer->is_send ? TRACE_CHUNK_SENT : TRACE_CHUNK_RECEIVED,
                           transfer->stream->context->id, "")
            ->path.bytes = bytes;
}

#endif
