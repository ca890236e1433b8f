/* The QP manager of one process: a state machine that is handed its clock, its control messages and its
 * links. It never blocks and has no globals. The caller holds the engine's lock for every call in this
 * folder. */
#ifndef PLAIT_QP_ENGINE_H
#define PLAIT_QP_ENGINE_H

#include "cm/control.h"
#include "lib/base/clock.h"
#include "lib/base/list.h"
#include "lib/base/recycler.h"
#include "lib/base/settings.h"
#include "lib/base/table.h"
#include "lib/memory/allocations.h"
#include "lib/memory/pool.h"
#include "lib/reduce/reduce.h"
#include "qp/counters.h"
#include "qp/wire.h"

#define SWEEP_PERIOD (100 * MILLISECOND)

enum {
    UNUSED_SWEEPS = 10, /* After this many without a packet, a connection is no longer in use. */
    STASH_CLASSES = 11,
    CLOSED_CONTEXTS_KEPT = 32,
    BURST_CALLS = 32
};

/* Work too slow for the lock: `run` is called without it, then `finish` with it. */
struct job {
    struct list node;
    void (*run)(struct job *job);
    void (*finish)(struct job *job);
};

/* Memory that a layer above shares with other processes, and in which it waits for them. They wake this one
 * through the shared-memory link's doorbell. */
struct poller {
    struct list node;
    struct list polled;
    bool (*poll)(struct poller *poller); /* These two are as a link's. */
    void (*arm)(struct poller *poller);
};

enum buffer_use {
    BUFFERS_SMALL,
    BUFFERS_LARGE,
    BUFFERS_STAGING,
    BUFFERS_LANDING,
    BUFFER_USES
};

struct supply {
    struct buffer_pool pool;
    struct job growth;
    struct slab *grown;
    uint32_t growing; /* Buffers in the slab that is being made. */
    uint32_t idle_sweeps;
};

/* A link, with the pool of connections and the buffers that the engine keeps on it. */
struct carrier {
    struct link *link; /* NULL if the process has none of this kind. */
    struct engine *engine;
    uint32_t limit; /* The link's budget, or less once the device has refused a QP. */
    uint32_t held;
    uint32_t extras;     /* Of those held, how many are extra paths. */
    uint32_t leaving;    /* Of those held, how many are being closed. */
    uint32_t unfinished; /* Posts that the link has not reported sent. */
    uint64_t in_flight;  /* The bytes of chunks among them. */
    uint32_t flushes;    /* Those that the link has yet to finish. They need no connection. */
    uint64_t admission_due;
    uint64_t recovery_due; /* When a lowered limit is next raised; 0 if the device never refused a QP. */
    struct list waiting;   /* Connections without a slot, by ticket. */
    struct list holding;   /* Those with one, least recently used first. */
    /* Datagrams beside RC use its buffers, so that either can replay the other's packets. */
    struct supply *supplies;
    struct supply own_supplies[BUFFER_USES];
};

struct engine_environment {
    const struct settings *settings; /* These two must outlive the engine. */
    const struct logger *logger;
    struct clock clock;
    struct control control;
    /* Called around each job. NULL where there is only one thread. */
    void (*unlock)(void *user);
    void (*lock)(void *user);
    void *lock_user;
    /* Takes the control messages that are not the engine's own. */
    void (*deliver)(void *user, const struct control_message *message);
    void *user;
};

struct engine {
    struct list finished; /* Transfers whose `done` is owed. */
    struct list active;   /* Routes that have something to send and a connection to send it on. */
    struct list jobs;
    struct list unsettled; /* Connections whose state has to be looked at. */
    struct list polled;    /* The pollers that wait for something now. */
    struct list pollers;
    struct table transfers;
    struct table stash;
    copy_fn *copy;
    int64_t credit; /* What is neither lent nor stashed. Replays can overdraw it. */
    uint32_t loan_share;
    uint32_t borrowers; /* Connections that are not extras. */
    /* Non-blocking calls since a caller last polled or paused. The runtime keeps it. */
    uint32_t calls_in_a_row;
    bool has_waiters;
    bool needs_admission; /* Something has changed for connections that wait for a slot. */
    uint64_t counters[COUNTERS];
    struct link_tally tally;
    uint64_t shared_qps_max; /* The datagram link's part of the budget. */
    struct allocations allocations;
    struct carrier carriers[LINK_KINDS];

    struct table peers;
    struct table contexts;
    struct table routes;
    struct table connections; /* By generation. */
    struct list timed;        /* Connections with a timer. */
    struct list dormant;      /* Routes with no connection. */
    struct list dying;        /* Peers that have exited, while their last packets come in. */
    uint64_t next_due;
    uint64_t next_sweep;
    uint64_t promotion_due;     /* When another peer may go from datagrams back to RC. */
    uint64_t landings_retry_at; /* When a direct receive may ask again for a buffer that was refused. */
    uint64_t ticket_clock;
    uint32_t last_generation;
    uint32_t first_sequence; /* Where each connection's counts start. Tests put it just below a wrap. */
    uint8_t nearest_rail;
    bool winding_down;
    bool warned_of_no_sharing;
    uint64_t closed_contexts[CLOSED_CONTEXTS_KEPT];
    unsigned closed_context_count;

    struct recycler spare_packets;
    struct recycler spare_copies;
    struct recycler spare_landings;
    struct recycler spare_stash[STASH_CLASSES];
    struct trace *trace; /* NULL unless PLAIT_TRACE is set. */
    struct engine_environment environment;
};

void engine_init(struct engine *engine, const struct engine_environment *environment);

/* The engine owns the link from here on, even on failure. */
plait_status engine_add_link(struct engine *engine, struct link *link);

/* Every context must be closed, and no other thread in the engine. */
void engine_destroy(struct engine *engine);

/* Frees the small records that are kept for reuse. */
void engine_empty_recyclers(struct engine *engine);

/* Polls the links, sends what can be sent, and runs jobs and completions. Returns whether anything happened.
 * It lets go of the lock while a job runs. */
bool engine_progress(struct engine *engine);

/* Serves the links' events and the timers. Call it by `next_due`, and when a `service_fd` is readable. */
void engine_tick(struct engine *engine);

void engine_receive_control(struct engine *engine, struct control_message *message, size_t bytes);

/* The process's host says that its control port is closed. */
void engine_peer_exited(struct engine *engine, uint64_t process_id);

/* From now on each connection is drained and closed as soon as it has nothing to send. */
void engine_wind_down(struct engine *engine);

/* Whether, after engine_wind_down, all that was sent has arrived or never will. */
bool engine_is_wound_down(struct engine *engine);

/* The same, leaving out the peers that have acknowledged nothing since a group with them failed. */
bool engine_is_wound_down_but_for_doubted(struct engine *engine);

uint64_t engine_counter(const struct engine *engine, enum counter counter);

/* Moves every connected QP to the error state, as a fault in the NIC would. Returns how many there were. */
unsigned engine_inject_qp_errors(struct engine *engine);

static inline uint64_t engine_now(const struct engine *engine)
{
    return clock_now(&engine->environment.clock);
}

/* When engine_progress has work even if nothing arrives, or NEVER. No sleep on the links may last beyond it.
 */
uint64_t engine_poll_due(const struct engine *engine);

static inline bool carrier_is_polled(const struct carrier *carrier)
{
    return carrier->held | carrier->flushes;
}

/* NULL if the process does without RDMA. */
static inline const struct link *engine_rdma_link(const struct engine *engine)
{
    return engine->carriers[engine->carriers[LINK_VERBS].link ? LINK_VERBS : LINK_DATAGRAM].link;
}

/* Whether something would stall if nobody called engine_progress until the next packet came. */
static inline bool engine_has_backlog(const struct engine *engine)
{
    /* A NIC sends by itself, but the TCP and datagram links write only when they are polled. */
    return !list_is_empty(&engine->active) || !list_is_empty(&engine->jobs) ||
           !list_is_empty(&engine->finished) || !list_is_empty(&engine->unsettled) ||
           engine->needs_admission || engine->carriers[LINK_TCP].unfinished ||
           engine->carriers[LINK_DATAGRAM].unfinished;
}

/* Whether the caller is starting call after call. Their messages then queue until the next poll, and so share
 * packets and doorbells. */
static inline bool engine_is_in_burst(const struct engine *engine)
{
    return engine->calls_in_a_row >= BURST_CALLS;
}

/* Whether a connection is waiting for a control message. */
static inline bool engine_is_connecting(const struct engine *engine)
{
    return !list_is_empty(&engine->timed);
}

/* Copies a message's bytes, to or from the caller's memory. */
static inline void engine_copy(const struct engine *engine, void *out, const void *in, size_t bytes)
{
    if (bytes)
        engine->copy(out, in, bytes);
}

static inline void engine_wake_by(struct engine *engine, uint64_t time)
{
    if (time < engine->next_due)
        engine->next_due = time;
}

static inline void engine_queue_job(struct engine *engine, struct job *job)
{
    list_append(&engine->jobs, &job->node);
}

#endif
