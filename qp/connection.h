/* One generation of a route's channel, from the wish for it to the agreed count of what it carried.
 * docs/protocol.md has the states, and why they cannot deadlock. */
#ifndef PLAIT_QP_CONNECTION_H
#define PLAIT_QP_CONNECTION_H

#include "qp/pacing.h"
#include "qp/peer.h"
#include "qp/spread.h"
#include "qp/stall.h"
#include "qp/transit.h"

enum connection_state {
    CONNECTION_RESTING,    /* Backing off after failures, or until a silent peer answers. */
    CONNECTION_WAITING,    /* For a slot in the budget. */
    CONNECTION_PREPARING,  /* Its QP is being made. */
    CONNECTION_REQUESTING, /* CONNECT is out. Only up to here can it be withdrawn, or turn passive. */
    CONNECTION_JOINING,    /* Both ends have a slot, and the link is connecting. */
    CONNECTION_UP,
    CONNECTION_DRAINING, /* It sends nothing more, and waits until both ends have received everything. */
    CONNECTION_FENCING,  /* The link is closing. */
    CONNECTION_CLOSED,   /* Until each end knows how much the other received. */
};

/* Connects are served in the order of their tickets, which every process ranks the same way. */
struct ticket {
    uint64_t time;
    uint64_t process;
};

struct connection {
    struct channel *channel;
    struct carrier *carrier;
    struct route *route; /* NULL once the route has gone on without it. */
    struct peer *peer;
    struct connection *lead;   /* Itself, unless it is an extra. NULL once an extra has settled. */
    struct outgoing *outgoing; /* The route's, or an extra's own. */
    enum connection_state state;
    bool is_extra;
    bool proven; /* It has carried something in both directions. */

    /* Counts of packets and WRITEs. They wrap. */
    uint32_t sent;
    uint32_t acknowledged;
    uint32_t completed; /* The link no longer needs their memory. */
    uint32_t retired;   /* The number of the first in `retained`. */
    uint32_t received;
    uint32_t reported; /* `received`, as last told to the peer. */
    uint32_t ack_asked_through;
    bool owes_ack;
    bool wants_ack;
    bool owes_credit;
    bool used; /* Since the last sweep. */

    /* Credit, in bytes. The totals wrap. */
    uint32_t borrowed;
    uint32_t spent;
    uint32_t lent;
    uint32_t loan; /* What the peer may still spend. */

    uint32_t pins;   /* Jobs that use the channel's memory. */
    uint32_t claims; /* Those of them that fill a packet. */
    struct list retained;
    struct pacing pacing;
    uint64_t carried; /* Chunk bytes in both directions, fading with each sweep. */
    struct spread spread;
    struct stall stall;
    struct transit transit;
    struct list sibling; /* In its lead's `extras`. */
    struct outgoing own_outgoing;
    uint64_t taken_slots;
    uint32_t asked_landings; /* Those whose sender is known to be ready, so that they will soon be free. */
    uint16_t landing_generation;
    struct landing *landings[GRANT_SLOTS];

    struct channel_wish wish;
    uint8_t attempt;
    uint8_t remote_rail;
    bool is_loopback; /* Both ends are on one port, so there is no other path. */
    bool passive;
    bool link_up;
    bool confirmed; /* The active end is known to be up. */
    bool was_up;
    bool waited;       /* The pool was full when it asked. */
    bool stands_aside; /* It rests until its peer answers. */
    bool has_slot;
    bool is_attempt; /* It counts in its peer's `attempts`. */
    bool leaving;
    bool must_close;
    bool link_closing;
    bool quiet;
    bool left_drain_unfinished;
    bool unreachable;
    bool is_lossy;
    bool is_cut;
    bool signalled; /* A signal has arrived here. */
    bool peer_signalled;
    bool peer_draining;
    bool has_count;
    bool peer_has_count;
    uint32_t peer_sent;
    uint32_t peer_received;
    uint32_t generation;
    uint32_t remote_generation;
    uint32_t idle_sweeps;
    struct ticket ticket;
    uint64_t sponsor_id;
    struct context *sponsor; /* The context that its QP is counted against, while it holds one. */
    uint64_t entered_at;     /* When it entered its state. */
    uint64_t joining_time;
    uint64_t due;
    uint64_t retry_period;
    char failure[200]; /* Why it broke, or "". */
    struct channel_address local;
    struct channel_address remote;
    struct job preparation;
    plait_status prepared;

    struct table_entry by_generation;
    struct list in_pool; /* In the carrier's `waiting` or `holding`. */
    struct list unsettled;
    struct list timed;
};

static inline bool ticket_before(struct ticket left, struct ticket right)
{
    return left.time != right.time ? left.time < right.time : left.process < right.process;
}

static inline struct engine *engine_of(const struct connection *connection)
{
    return connection->carrier->engine;
}

/* Has engine_progress look at the connection's state. Link events only record facts and call this. */
static inline void connection_touch(struct connection *connection)
{
    list_append_once(&engine_of(connection)->unsettled, &connection->unsettled);
}

static inline void connection_unpin(struct connection *connection)
{
    if (!--connection->pins && connection->must_close)
        connection_touch(connection);
}

static inline struct connection *path_after(const struct connection *lead, const struct connection *path)
{
    const struct list *next = path == lead ? lead->spread.extras.next : path->sibling.next;

    return next == &lead->spread.extras ? NULL : container_of(next, struct connection, sibling);
}

/* The lead, and then its extras. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `path` is declared here. */
#define for_each_path(path, lead) for (struct connection *path = (lead); path; path = path_after(lead, path))

static inline uint64_t connection_delay_target(const struct connection *connection)
{
    const struct list *streams = &connection->route->streams;

    return pacing_target(&connection->lead->pacing, streams->next != streams->previous);
}

static inline void connection_count_chunk(struct connection *connection, uint32_t length)
{
    connection->carried += length;
    connection->lead->spread.bulk += length;
}

/* inbox.c */
extern const struct link_events connection_events;

/* pump.c: sends what the route can. Returns whether it sent anything. */
bool route_pump(struct route *route);

/* connection.c */
/* Makes the route's connection, or an extra if `lead` is set. */
struct connection *connection_create(struct route *route, struct carrier *carrier, struct connection *lead);
void connection_request(struct route *route);
/* Whether the peer has left us unanswered for so long that the connection should not keep others waiting. */
bool connection_is_unanswered(const struct connection *connection);
/* Takes a waiter out of the queue until its peer answers. */
void connection_stand_aside(struct connection *connection);
void connection_enter(struct connection *connection, enum connection_state state);
void connection_set_timer(struct connection *connection, uint64_t due);
void connection_start(struct connection *connection);
void connection_join(struct connection *connection);
void connection_become_up(struct connection *connection);
void connection_advance(struct connection *connection);
void connection_expire(struct connection *connection, uint64_t now);
void connection_free(struct connection *connection);

/* teardown.c */
void connection_drain(struct connection *connection);
/* Fences without a drain. `reason` is NULL if nothing is wrong with the link. */
void connection_close(struct connection *connection, const char *reason);
void connection_advance_teardown(struct connection *connection);
void connection_link_closed(void *owner);

/* handshake.c */
void handshake_send(struct connection *connection);
void handshake_send_probe(const struct connection *connection, uint32_t sent);
/* Draws an answer from a peer that lives, and changes nothing there. */
void handshake_send_knock(const struct peer *peer);
void handshake_receive(struct engine *engine, const struct control_message *message);

/* budget.c */
void budget_enqueue(struct connection *connection);
void budget_admit(struct carrier *carrier);
/* Whether another connection on the same account could start now, with nobody made to wait or leave. */
bool budget_has_free_slot(const struct connection *connection);
/* Whether a new connection would need only slots that are free, extras' or long unused. */
bool budget_has_room(const struct carrier *carrier, const struct context *sponsor);
void budget_take_free_slot(struct connection *connection);
void budget_mark_leaving(struct connection *connection);
void budget_end_attempt(struct connection *connection);
void budget_release(struct connection *connection);
void budget_lower(struct carrier *carrier, const char *reason);
/* Call it at each sweep. Now and then it tries more of what the device has refused. */
void budget_recover(struct carrier *carrier, uint64_t now);
void budget_forget_sponsor(struct context *context);

#endif
