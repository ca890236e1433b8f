/* Before a process leaves, its connections deliver what they hold and close. */
#include "qp/engine.h"
#include "qp/transfer.h"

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
