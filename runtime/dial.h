/* Streams between processes that share no job. A stream is a group of two, whose id its caller draws. So the
 * caller can send at once, while a control message tells the listener. */
#ifndef PLAIT_RUNTIME_DIAL_H
#define PLAIT_RUNTIME_DIAL_H

#include "runtime/runtime.h"

enum {
    RANK_OF_LISTENER,
    RANK_OF_CALLER
};

struct plait_stream {
    plait_group group; /* First, so that freeing the group frees the stream. */
    struct list node;  /* In the listener's backlog, until it is accepted. */
    struct list watched;
    uint64_t listener_id;
    bool is_ringing; /* Its call is out. */
    bool answered;   /* The listener has heard the call, or the stream has failed. */
    _Atomic bool peer_closed;
    uint32_t peer_sent; /* Messages, once it has closed. */
    unsigned checks_since_close;
    bool is_loopback;
    plait_stream *twin; /* A loopback's other end, until either hangs up. */
};

/* For a group whose team is anonymous. */
static inline plait_stream *stream_of_group(plait_group *group)
{
    return container_of(group, plait_stream, group);
}

struct plait_listener {
    struct list node;
    struct runtime *runtime;
    struct settings settings;
    uint64_t id;
    struct list backlog;
    unsigned backlog_length;
};

/* What a plait_address holds. */
struct listener_address {
    uint32_t magic;
    uint16_t version;
    uint16_t allows_gpu;
    uint64_t listener_id;
    struct process_name name;
};

_Static_assert(sizeof(struct listener_address) <= sizeof(plait_address), "it must fit");

/* streams.c: plait_connect. Without `may_use_gpu`, small sends need not wait for their receives. */
plait_status stream_connect(const plait_config *config, const plait_address *address, bool may_use_gpu,
                            plait_stream **out);

/* The caller holds the lock for all of these. */
plait_status dial_call(struct runtime *runtime, const struct settings *settings,
                       const struct listener_address *address, plait_stream **out);

/* Tells the other end. The stream's group is then the caller's to close. */
void dial_hang_up(plait_stream *stream);

/* Needs no lock. */
plait_status dial_report_closed(const plait_stream *stream) __attribute__((cold));

#endif
