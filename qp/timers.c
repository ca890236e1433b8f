/* What the engine does as time passes: deadlines, and the sweep that finds idle and stalled connections. */
#include "qp/engine.h"
#include "qp/fallback.h"
#include "qp/slowness.h"
#include "qp/supply.h"
#include "qp/transfer.h"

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
        engine_empty_recyclers(engine);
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
