/* The order in which a route's streams use its connection: small packets first, then a little bulk data. Each
 * kind has a limit per round, so that none can starve another. */
#include "qp/bundle.h"
#include "qp/direct.h"
#include "qp/landing.h"
#include "qp/transfer.h"

enum {
    PACKETS_PER_ROUND = 16,
    CHUNKS_PER_ROUND = 2
};

static bool serve_queue(struct connection *connection, const struct list *queue)
{
    int served = 0;

    for (; served < PACKETS_PER_ROUND && !list_is_empty(queue); served++) {
        struct transfer *transfer = container_of(queue->next, struct transfer, queued);

        if (!(transfer->is_send ? bundle_send(connection) || send_announce(connection, transfer)
                                : landing_grant(connection, transfer)))
            break;
    }
    return served;
}

static bool serve_bulk(struct connection *connection)
{
    struct route *route = connection->route;
    int served = 0;

    while (served < PACKETS_PER_ROUND && !list_is_empty(&route->stale) && outbox_resend_stale(connection))
        served++;
    while (served < CHUNKS_PER_ROUND && !list_is_empty(&route->round) && send_next_chunk(connection))
        served++;
    return served;
}

static bool send_credit(struct connection *connection)
{
    struct packet_header header = {.kind = PACKET_CREDIT};
    struct draft draft;

    if (!connection->owes_credit || connection->outgoing->unposted ||
        !outbox_begin(connection, &header, 0, &draft))
        return false;

    outbox_commit(connection, &draft);
    return true;
}

static bool has_work(const struct connection *connection)
{
    return connection->owes_ack || connection->wants_ack || connection->owes_credit ||
           !list_is_empty(&connection->outgoing->ready);
}

/* Returns whether any has work left. */
static bool flush_extras(struct connection *lead, bool *moved)
{
    bool any = false;

    list_for_each (node, &lead->spread.extras) {
        struct connection *extra = container_of(node, struct connection, sibling);

        if (extra->state == CONNECTION_UP && !extra->must_close && has_work(extra)) {
            *moved |= outbox_flush(extra);
            any |= has_work(extra);
        }
    }
    return any;
}

bool route_pump(struct route *route)
{
    struct connection *connection = route->connection;
    struct carrier *carrier = connection->carrier;
    bool moved = false;

    if (connection->must_close) {
        list_remove(&route->attention);
        return false;
    }

    if (!list_is_empty(&route->direct)) {
        if (!direct_claim_link(connection))
            return true;
        moved |= direct_grant(connection);
    }
    moved |= serve_queue(connection, &route->granting);
    moved |= serve_queue(connection, &route->urgent);
    moved |= transit_report(connection);
    moved |= serve_bulk(connection);
    moved |= send_credit(connection);
    moved |= outbox_flush(connection);

    bool extras_have_work = connection->spread.count && flush_extras(connection, &moved);

    if (connection->spread.bulk >= BULK_LEAST && carrier->link->rail_count)
        spread_widen(connection);
    if (moved)
        list_move_last(&carrier->holding, &connection->in_pool);
    if (route_has_output(route) || has_work(connection) || extras_have_work)
        return moved;

    list_remove(&route->attention);
    if (carrier->engine->winding_down && !route->filling)
        connection_drain(connection);
    return moved;
}
