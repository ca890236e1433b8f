/* Other processes, and the routes to them. Both exist only while something needs them. */
#ifndef PLAIT_QP_PEER_H
#define PLAIT_QP_PEER_H

#include "cm/liveness.h"
#include "qp/stream.h"

struct pairing {
    uint8_t attempts[RAILS_MAX]; /* For each of our rails, which of the peer's to ask for. */
    uint8_t confirmed;           /* A bit per rail whose attempt is known to be right. */
    uint8_t lead_rail;
};

struct inquiries {
    uint64_t round;
    uint32_t wishes; /* Streams that wanted to inquire in this round, and in the one before. */
    uint32_t earlier_wishes;
    uint32_t made;
};

struct fallback {
    uint64_t rc_due;        /* Until then it gets datagrams. */
    uint64_t datagrams_due; /* Until then it gets none. */
    uint64_t lost_at;       /* When RC last stalled. */
    uint8_t absences;
    bool is_lossy;
};

/* Packets that a connection is about to post. */
struct outgoing {
    struct list ready;
    uint32_t unposted; /* Those that are ready or being filled. */
};

struct peer {
    struct table_entry by_id;
    struct process_name name;
    struct engine *engine;
    struct list routes;
    struct list dying;
    struct liveness liveness;
    uint64_t exited_at;
    char *obituary;          /* Why it is lost. */
    int rank;                /* For messages; negative until a stream names it. */
    uint64_t latest_attempt; /* The highest ticket among the connects that we have begun. */
    uint32_t attempts;       /* Those that are not yet up. */
    uint32_t references;
    uint32_t stashed;     /* Credit that its unreceived messages use up. */
    uint32_t gpu_streams; /* Those of contexts that allow GPU memory. */
    struct inquiries inquiries;
    struct fallback fallback;
    struct pairing pairing;
    uint8_t unreachable; /* A bit per kind of link. */
    bool lost;
    bool is_slow;    /* See slowness.h. */
    bool is_doubted; /* A group with it has failed, and it has acknowledged nothing since. */
};

/* An entry of the pool: the streams that share a connection to one peer, and all that they have waiting. It
 * outlives any number of connections. */
struct route {
    struct peer *peer;
    struct connection *connection;
    struct list attention;    /* In the engine's `active` or `dormant`, or in neither. */
    struct list urgent;       /* Transfers that need one small packet. */
    struct list granting;     /* Receives that need a place to land. */
    struct list direct;       /* The same, for those that only WRITEs may fill. */
    struct list round;        /* Streams with bulk data, in turn. */
    struct list stale;        /* WRITEs whose address died with its connection. */
    struct outgoing outgoing; /* For its connection, or the next. */

    struct table_entry by_key;
    struct list streams;
    struct list of_peer;
    uint64_t owner; /* The context that it is dedicated to, or 0. */
    uint8_t traffic_class;
    bool has_broken;
    bool mtu_is_suspect; /* Between failures a signal arrived and a long packet did not. */
    bool has_given_way;  /* For the peer's silence, which has not yet been seen to end. */
    uint8_t silences;    /* Those that it gave way for and that ended, since it was last up. */
    uint32_t failures;   /* Connections in a row that carried nothing. */
    uint32_t filling;    /* Jobs that refer to it. */
    uint64_t failing_since;
    uint64_t queued_time; /* What it has spent since then waiting for a slot at either end. */
    uint64_t ticket;      /* Its place in the order of connects, kept until one succeeds. */
};

/* Returns the peer with a reference, or NULL when out of memory. */
struct peer *peer_hold(struct engine *engine, const struct process_name *name);
struct peer *peer_find(const struct engine *engine, uint64_t id);
void peer_release(struct peer *peer);

/* "Rank 3 on HOST" */
const char *peer_title(const struct peer *peer, char text[96]);

/* The best link that may join us to the peer, or NULL. */
struct carrier *peer_choose_carrier(const struct peer *peer);
bool peer_may_use(const struct peer *peer, enum link_kind kind);

/* Notes that an answer is awaited. The peer is lost if it has been silent too long. */
void peer_expect_answer(struct peer *peer);

/* Fails the peer's transfers and closes its connections. The text follows its title in a sentence. */
void peer_lose(struct peer *peer, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
void peer_lose_for_memory(struct peer *peer) __attribute__((cold));
void peer_reject_packet(struct peer *peer, const char *what) __attribute__((cold));

/* Loses the peers that exited long enough ago for their last packets to have come. */
void peers_bury_exited(struct engine *engine, uint64_t now);
void peers_destroy(struct engine *engine);

/* Finds or makes a route. Returns NULL when out of memory. */
struct route *route_get(struct peer *peer, uint64_t owner, uint8_t traffic_class);

/* Has the route served, or connected first. */
void route_activate(struct route *route);
bool route_has_transfers(const struct route *route);

/* The context that the route's next send is for. */
struct context *route_first_context(const struct route *route);

/* Frees the routes with no connection and no work, their idle streams, and so the peers that nothing holds.
 */
void routes_reap(struct engine *engine);
void stream_free(struct stream *stream);

static inline bool route_has_output(const struct route *route)
{
    return !list_is_empty(&route->urgent) || !list_is_empty(&route->granting) ||
           !list_is_empty(&route->round) || !list_is_empty(&route->outgoing.ready) ||
           !list_is_empty(&route->stale) || !list_is_empty(&route->direct);
}

#endif
