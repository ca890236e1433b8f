#include "qp/engine.h"

#include "lib/link/verbs/verbs.h"
#include "qp/fallback.h"
#include "qp/slowness.h"
#include "qp/stash.h"
#include "qp/supply.h"
#include "qp/transfer.h"

/* A job may queue the next, and a long chain of them must not keep the links from being polled. */
enum {
    JOBS_PER_TURN = 16
};

void engine_init(struct engine *engine, const struct engine_environment *environment)
{
    *engine = (struct engine){.environment = *environment, .next_due = NEVER};
    engine->copy = reduce_kernels_best()->copy;
    engine->credit = credit_pool_size(engine);
    list_init(&engine->finished);
    list_init(&engine->active);
    list_init(&engine->jobs);
    list_init(&engine->unsettled);
    list_init(&engine->polled);
    list_init(&engine->pollers);
    list_init(&engine->timed);
    list_init(&engine->dormant);
    list_init(&engine->dying);
    table_init(&engine->transfers);
    table_init(&engine->stash);
    table_init(&engine->peers);
    table_init(&engine->contexts);
    table_init(&engine->routes);
    table_init(&engine->connections);

    for (struct carrier *carrier = engine->carriers; carrier < engine->carriers + LINK_KINDS; carrier++) {
        carrier->engine = engine;
        carrier->admission_due = NEVER;
        carrier->supplies = carrier->own_supplies;
        list_init(&carrier->waiting);
        list_init(&carrier->holding);
    }
}

static void remove_link(struct carrier *carrier)
{
    if (!carrier->link)
        return;

    supplies_destroy(carrier);
    carrier->link->ops->destroy(carrier->link);
    carrier->link = NULL;
}

plait_status engine_add_link(struct engine *engine, struct link *link)
{
    struct carrier *carrier = &engine->carriers[link->kind];

    link->events = &connection_events;
    link->tally = &engine->tally;
    carrier->link = link;
    carrier->limit = link->channels_max;
    if (link->rail_count)
        engine->nearest_rail = (uint8_t)link->nearest_rail;

    plait_status status = supplies_start(carrier);

    if (status != PLAIT_OK)
        remove_link(carrier);
    return status;
}

static void empty_recyclers(struct engine *engine)
{
    recycler_empty(&engine->spare_packets);
    recycler_empty(&engine->spare_copies);
    recycler_empty(&engine->spare_landings);
    for (unsigned class = 0; class < STASH_CLASSES; class ++)
        recycler_empty(&engine->spare_stash[class]);
}

static void lose_peer(struct table_entry *entry, void *unused)
{
    (void)unused;
    peer_lose(container_of(entry, struct peer, by_id), "this process is finalizing");
}

static void drop_connection(struct table_entry *entry, void *unused)
{
    struct connection *connection = container_of(entry, struct connection, by_generation);

    (void)unused;
    outbox_drop_retained(connection);
    if (connection->route && !connection->is_extra) {
        connection->route->connection = NULL;
        route_activate(connection->route);
    }
    connection_free(connection);
}

/* The ordinary way, which takes each QP out of use before its buffers go. */
static void close_connections(struct engine *engine)
{
    const struct carrier *verbs = &engine->carriers[LINK_VERBS];

    table_visit(&engine->peers, lose_peer, NULL);
    while (engine_progress(engine))
        continue;

    /* A fence waits a while for the device's event, to save receive buffers that are about to go anyway. */
    for (uint64_t skipped = 0; verbs->held && skipped <= VERBS_FENCE_WAIT; skipped += VERBS_FENCE_WAIT) {
        verbs->link->ops->service(verbs->link, engine_now(engine) + skipped);
        while (engine_progress(engine))
            continue;
    }
}

void engine_destroy(struct engine *engine)
{
    close_connections(engine);
    table_visit(&engine->connections, drop_connection, NULL);
    routes_reap(engine);
    stash_destroy(engine);
    peers_destroy(engine);

    struct link *verbs = engine->carriers[LINK_VERBS].link;

    for (size_t index = 0; index < engine->allocations.count; index++)
        region_withdraw(verbs ? &verbs->registrar : NULL, &engine->allocations.regions[index]);
    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++)
        remove_link(&engine->carriers[kind]);

    empty_recyclers(engine);
    free(engine->allocations.regions);
    table_destroy(&engine->transfers);
    table_destroy(&engine->stash);
    table_destroy(&engine->peers);
    table_destroy(&engine->contexts);
    table_destroy(&engine->routes);
    table_destroy(&engine->connections);
}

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

static void sweep_connection(struct connection *connection)
{
    struct route *route = connection->route;

    if (connection->state != CONNECTION_UP || connection->must_close)
        return;

    connection->idle_sweeps = connection->used ? 0 : connection->idle_sweeps + 1;
    if (connection->used)
        list_move_last(&connection->carrier->holding, &connection->in_pool);
    else
        outbox_seek_ack(connection);
    connection->used = false;

    stall_sweep(connection);
    if (connection->is_extra || connection->must_close)
        return;

    uint64_t now = engine_now(engine_of(connection));

    if (connection->acknowledged == connection->sent && !route_has_output(route))
        route->failures = 0;
    spread_sweep(connection, now);
    if (connection->idle_sweeps >= UNUSED_SWEEPS && list_is_empty(&route->streams) &&
        !route_has_output(route))
        connection_drain(connection);
    else
        fallback_sweep(connection, now);
    slowness_sweep(connection, now);
}

static void sweep_entry(struct table_entry *entry, void *unused)
{
    (void)unused;
    sweep_connection(container_of(entry, struct connection, by_generation));
}

/* Gives back what idle peers hold. */
static void sweep(struct engine *engine)
{
    table_visit(&engine->connections, sweep_entry, NULL);
    routes_reap(engine);

    for (struct carrier *carrier = engine->carriers; carrier < engine->carriers + LINK_KINDS; carrier++) {
        if (!carrier->link)
            continue;

        budget_recover(carrier, engine_now(engine));
        supplies_sweep(carrier);
        if (!carrier->held && list_is_empty(&carrier->waiting)) {
            supplies_trim(carrier);
            carrier->limit = carrier->link->channels_max;
        }
    }
    if (!engine->connections.count)
        empty_recyclers(engine);
}

void engine_tick(struct engine *engine)
{
    uint64_t now = engine_now(engine);

    engine->next_due = NEVER;
    if (now >= engine->next_sweep) {
        engine->next_sweep = now + SWEEP_PERIOD;
        sweep(engine);
    }
    if (engine->routes.count || engine->carriers[LINK_VERBS].flushes)
        engine_wake_by(engine, engine->next_sweep);

    for (struct carrier *carrier = engine->carriers; carrier < engine->carriers + LINK_KINDS; carrier++) {
        if (carrier->link)
            engine_wake_by(engine, carrier->link->ops->service(carrier->link, now));
        if (now >= carrier->admission_due)
            engine->needs_admission = true;
        else
            engine_wake_by(engine, carrier->admission_due);
    }

    list_for_each (node, &engine->timed) {
        struct connection *connection = container_of(node, struct connection, timed);

        if (now >= connection->due)
            connection_expire(connection, now);
        else
            engine_wake_by(engine, connection->due);
    }
    peers_bury_exited(engine, now);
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

static void activate_entry(struct table_entry *entry, void *unused)
{
    (void)unused;
    route_activate(container_of(entry, struct route, by_key));
}

void engine_wind_down(struct engine *engine)
{
    engine->winding_down = true;
    table_visit(&engine->routes, activate_entry, NULL);
}

static void note_unsettled(struct table_entry *entry, void *any)
{
    const struct route *route = container_of(entry, struct route, by_key);
    const struct connection *connection = route->connection;

    if (route_has_output(route) || (connection && connection->was_up))
        *(bool *)any = true;
}

static void note_unsettled_if_trusted(struct table_entry *entry, void *any)
{
    if (!container_of(entry, struct route, by_key)->peer->is_doubted)
        note_unsettled(entry, any);
}

bool engine_is_wound_down(struct engine *engine)
{
    bool any = false;

    table_visit(&engine->routes, note_unsettled, &any);
    return !any;
}

bool engine_is_wound_down_but_for_doubted(struct engine *engine)
{
    bool any = false;

    table_visit(&engine->routes, note_unsettled_if_trusted, &any);
    return !any;
}

uint64_t engine_counter(const struct engine *engine, enum counter counter)
{
    uint64_t bytes = 0;

    if (counter == COUNTER_QPS)
        return engine->counters[counter] + engine->tally.shared_qps;
    if (counter == COUNTER_DROPPED)
        return engine->counters[counter] + engine->tally.dropped;
    if (counter == COUNTER_RESENT)
        return engine->tally.resent;
    if (counter == COUNTER_QP_BUDGET)
        return engine->carriers[LINK_VERBS].limit + engine->shared_qps_max;
    if (counter != COUNTER_BUFFER_BYTES)
        return engine->counters[counter];

    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++)
        bytes += engine->carriers[kind].link ? engine->carriers[kind].link->registrar.used : 0;
    return bytes;
}

unsigned engine_inject_qp_errors(struct engine *engine)
{
    unsigned broken = 0;

    list_for_each (node, &engine->carriers[LINK_VERBS].holding) {
        struct connection *connection = container_of(node, struct connection, in_pool);

        if (connection->state == CONNECTION_UP) {
            verbs_channel_inject_error(connection->channel);
            broken++;
        }
    }
    return broken;
}
