/* Streams, and the routes that they share. */
#include "lib/base/random.h"
#include "qp/connection.h"

static void rest(struct route *route)
{
    struct engine *engine = route->peer->engine;

    list_move_last(&engine->dormant, &route->attention);
    engine_wake_by(engine, engine->next_sweep);
}

struct route *route_get(struct peer *peer, uint64_t owner, uint8_t traffic_class)
{
    struct engine *engine = peer->engine;
    uint64_t key = hash_combine(hash_combine(peer->name.id, owner), traffic_class);
    struct route *route;

    for (struct table_entry *entry = table_find(&engine->routes, key); entry;
         entry = table_match(entry->next, key)) {
        route = container_of(entry, struct route, by_key);
        if (route->peer == peer && route->owner == owner && route->traffic_class == traffic_class)
            return route;
    }

    route = malloc(sizeof *route);
    if (!route)
        return NULL;

    *route = (struct route){.peer = peer, .owner = owner, .traffic_class = traffic_class};
    list_init(&route->attention);
    list_init(&route->urgent);
    list_init(&route->granting);
    list_init(&route->direct);
    list_init(&route->round);
    list_init(&route->outgoing.ready);
    list_init(&route->stale);
    list_init(&route->streams);
    list_append(&peer->routes, &route->of_peer);
    table_insert(&engine->routes, &route->by_key, key);
    peer->references++;
    rest(route);
    return route;
}

void route_activate(struct route *route)
{
    struct connection *connection = route->connection;

    if (connection) {
        if (connection->state == CONNECTION_UP)
            list_append_once(&route->peer->engine->active, &route->attention);
        return;
    }

    if (route_has_output(route) && !route->peer->lost)
        connection_request(route);
    if (!route->connection)
        rest(route);
}

bool route_has_transfers(const struct route *route)
{
    list_for_each (node, &route->streams) {
        if (!list_is_empty(&container_of(node, struct stream, on_route)->transfers))
            return true;
    }
    return false;
}

struct context *route_first_context(const struct route *route)
{
    const struct list *transfers = list_is_empty(&route->urgent) ? &route->granting : &route->urgent;

    if (list_is_empty(transfers))
        transfers = &route->direct;
    if (!list_is_empty(transfers))
        return container_of(transfers->next, struct transfer, queued)->stream->context;
    if (!list_is_empty(&route->round))
        return container_of(route->round.next, struct stream, turn)->context;
    if (!list_is_empty(&route->streams))
        return container_of(route->streams.next, struct stream, on_route)->context;
    return NULL;
}

void stream_free(struct stream *stream)
{
    *stream->home = NULL;
    stream->route->peer->gpu_streams -= stream->context->allows_gpu;
    list_remove(&stream->on_route);
    list_remove(&stream->in_context);
    free(stream);
}

static void reap(struct route *route)
{
    struct peer *peer = route->peer;

    /* Only a failed allocation leaves a route with output and no connection. */
    if (route_has_output(route))
        connection_request(route);
    if (route->connection || route_has_output(route) || route->filling)
        return;

    /* What failed was cancelled, and idle time must not count as failing. */
    route->failures = 0;
    list_for_each (node, &route->streams) {
        struct stream *stream = container_of(node, struct stream, on_route);

        if (stream->kept_sweeps)
            stream->kept_sweeps--;
        else if (list_is_empty(&stream->transfers))
            stream_free(stream);
    }
    if (!list_is_empty(&route->streams))
        return;

    table_remove(&peer->engine->routes, &route->by_key);
    list_remove(&route->attention);
    list_remove(&route->of_peer);
    free(route);
    peer_release(peer);
}

static void shrink_if_empty(struct table *table)
{
    if (table->count)
        return;
    table_destroy(table);
    table_init(table);
}

void routes_reap(struct engine *engine)
{
    list_for_each (node, &engine->dormant)
        reap(container_of(node, struct route, attention));

    shrink_if_empty(&engine->routes);
    shrink_if_empty(&engine->peers);
    shrink_if_empty(&engine->connections);
}

bool stream_open(struct context *context, const struct process_name *name, int rank, struct stream **home)
{
    struct peer *peer = peer_hold(context->engine, name);

    if (!peer)
        return false;

    struct route *route = route_get(peer, context->dedicated ? context->id : 0, context->traffic_class);
    struct stream *stream = route ? malloc(sizeof *stream) : NULL;

    if (rank >= 0)
        peer->rank = rank;
    peer_release(peer);
    if (!stream)
        return false;

    *stream = (struct stream){.route = route, .context = context, .home = home};
    list_init(&stream->transfers);
    list_init(&stream->bulk);
    list_init(&stream->turn);
    list_append(&route->streams, &stream->on_route);
    list_append(&context->streams, &stream->in_context);
    route->peer->gpu_streams += context->allows_gpu;
    *home = stream;
    return true;
}
