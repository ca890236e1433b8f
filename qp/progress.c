/* One turn of the engine: it polls the links and works off its queues. Control messages come in here too. */
#include "qp/engine.h"
#include "qp/transfer.h"

/* A job may queue the next, and a long chain of them must not keep the links from being polled. */
enum {
    JOBS_PER_TURN = 16
};

static inline bool run_completions(struct engine *engine)
{
    bool any = !list_is_empty(&engine->finished);

    while (!list_is_empty(&engine->finished)) {
        struct transfer *transfer = container_of(list_pop(&engine->finished), struct transfer, queued);

        list_remove(&transfer->in_stream);
        transfer->done(transfer);
    }
    return any;
}

static bool run_jobs(struct engine *engine)
{
    const struct engine_environment *environment = &engine->environment;

    for (int jobs = 0; jobs < JOBS_PER_TURN && !list_is_empty(&engine->jobs); jobs++) {
        struct job *job = container_of(list_pop(&engine->jobs), struct job, node);

        if (environment->unlock)
            environment->unlock(environment->lock_user);
        job->run(job);
        if (environment->lock)
            environment->lock(environment->lock_user);
        job->finish(job);
    }
    return true;
}

static bool settle_connections(struct engine *engine)
{
    while (!list_is_empty(&engine->unsettled))
        connection_advance(container_of(list_pop(&engine->unsettled), struct connection, unsettled));
    return true;
}

/* A route that is held up stays on the list and is simply tried again, so no wake-up can be missed. */
static bool pump_routes(struct engine *engine)
{
    const struct list *last = engine->active.previous;
    bool moved = false;

    list_for_each (node, &engine->active)
        moved |= route_pump(container_of(node, struct route, attention));
    /* One route may have added another, to fetch the acknowledgements that free its buffers. */
    return moved || last != engine->active.previous;
}

static bool admit_waiters(struct engine *engine)
{
    engine->needs_admission = false;
    engine->has_waiters = false;
    for (struct carrier *carrier = engine->carriers; carrier < engine->carriers + LINK_KINDS; carrier++) {
        budget_admit(carrier);
        engine->has_waiters |= !list_is_empty(&carrier->waiting);
    }
    return true;
}

static inline bool run_queues(struct engine *engine)
{
    bool busy = false;

    if (!list_is_empty(&engine->unsettled))
        busy = settle_connections(engine);
    busy |= run_completions(engine);
    if (!list_is_empty(&engine->active))
        busy |= pump_routes(engine);
    return busy;
}

bool engine_progress(struct engine *engine)
{
    bool busy = false;

    for (struct carrier *carrier = engine->carriers; carrier < engine->carriers + LINK_KINDS; carrier++) {
        if (carrier_is_polled(carrier))
            busy |= carrier->link->ops->poll(carrier->link);
    }
    busy |= run_queues(engine);
    list_for_each (node, &engine->polled) {
        struct poller *poller = container_of(node, struct poller, polled);

        busy |= poller->poll(poller);
    }

    /* Any activity may have left a connection idle, and so ready to be evicted. */
    if (engine->needs_admission || (busy && engine->has_waiters))
        busy = admit_waiters(engine);

    if (!list_is_empty(&engine->jobs)) {
        busy = run_jobs(engine);
        run_queues(engine);
    }
    return busy;
}

uint64_t engine_poll_due(const struct engine *engine)
{
    uint64_t due = NEVER;

    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
        const struct carrier *carrier = &engine->carriers[kind];

        if (carrier_is_polled(carrier) && carrier->link->ops->poll_due)
            due = smaller(due, carrier->link->ops->poll_due(carrier->link));
    }
    return due;
}

void engine_receive_control(struct engine *engine, struct control_message *message, size_t bytes)
{
    const struct engine_environment *environment = &engine->environment;

    if (!control_admit(&environment->control, message, bytes)) {
        engine->counters[COUNTER_DROPPED]++;
        return;
    }

    struct peer *peer = peer_find(engine, message->header.from.id);

    if (peer && peer->lost)
        return;
    if (peer)
        liveness_hear(&peer->liveness);

    if (message->header.kind == CONTROL_HANDSHAKE)
        handshake_receive(engine, message);
    else
        environment->deliver(environment->user, message);

    /* Now, so that the next message finds the state that this one leads to. */
    settle_connections(engine);
}
