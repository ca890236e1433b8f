/* An engine's beginning and end, and its totals. */
#include "qp/engine.h"

#include "lib/link/verbs/verbs.h"
#include "qp/stash.h"
#include "qp/supply.h"
#include "qp/transfer.h"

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

void engine_empty_recyclers(struct engine *engine)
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

    engine_empty_recyclers(engine);
    free(engine->allocations.regions);
    table_destroy(&engine->transfers);
    table_destroy(&engine->stash);
    table_destroy(&engine->peers);
    table_destroy(&engine->contexts);
    table_destroy(&engine->routes);
    table_destroy(&engine->connections);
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
