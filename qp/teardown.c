/* A connection's way down. Eviction and failure share it: fence, agree on what arrived, replay the rest. */
#include "qp/connection.h"
#include "qp/credits.h"
#include "qp/fallback.h"
#include "qp/landing.h"
#include "qp/outbox.h"
#include "qp/pairing.h"
#include "qp/trace.h"

#include <stdio.h>
#include <string.h>

/* Packets up to this size fit in the least MTU of RDMA. */
enum {
    SURELY_FITS = 256
};

static void stop_sending(struct connection *connection, enum connection_state state)
{
    connection_enter(connection, state);
    budget_mark_leaving(connection);
    if (connection->is_extra)
        return;

    list_remove(&connection->route->attention);
    list_for_each (node, &connection->spread.extras) {
        struct connection *extra = container_of(node, struct connection, sibling);

        if (state == CONNECTION_FENCING || extra->state < CONNECTION_UP)
            connection_close(extra, NULL);
        else if (extra->state == CONNECTION_UP && !extra->must_close)
            connection_drain(extra);
    }
}

void connection_drain(struct connection *connection)
{
    stop_sending(connection, CONNECTION_DRAINING);
    connection_touch(connection);
    /* Facing a peer that began it, the next step may be to close at once. */
    if (!connection->peer_draining)
        handshake_send(connection);
}

/* The reason may be a sentence of its own, and will be quoted inside another. */
static void keep_reason(struct connection *connection, const char *reason)
{
    int length = (int)strlen(reason);

    snprintf(connection->failure, sizeof connection->failure, "%.*s",
             length - (length && reason[length - 1] == '.'), reason);
}

void connection_close(struct connection *connection, const char *reason)
{
    /* The peer's end of an agreed drain may go first, and that is no fault. */
    if (reason && !connection->must_close && connection->state != CONNECTION_DRAINING)
        keep_reason(connection, reason);

    connection->must_close = true;
    budget_mark_leaving(connection);
    connection_touch(connection);
}

static void advance_drain(struct connection *connection)
{
    if (!connection->peer_draining || connection->received != connection->peer_sent)
        return;

    if (connection->peer_received == connection->sent && !spread_is_unfenced(connection)) {
        connection->quiet = true;
        connection->must_close = true;
    } else if (connection->reported != connection->received) {
        handshake_send(connection);
    }
}

void connection_link_closed(void *owner)
{
    struct connection *connection = owner;

    connection->channel = NULL;
    /* This also frees what was acknowledged but never reported sent, which must not be replayed. */
    if (connection->carrier->link->ops->post)
        outbox_link_sent(connection, connection->sent - connection->completed);
    connection_touch(connection);
}

static void note_unreachable(struct connection *connection)
{
    struct engine *engine = engine_of(connection);
    struct peer *peer = connection->peer;
    char title[96];

    peer->unreachable |= (uint8_t)(1 << connection->carrier->link->kind);

    struct carrier *next = peer_choose_carrier(peer);

    if (!next && *connection->failure)
        peer_lose(peer, "it cannot be reached over %s: %s. Check firewalls and PLAIT_TRANSPORT",
                  connection->carrier->link->name, connection->failure);
    else if (next && !engine->warned_of_no_sharing)
        log_write(engine->environment.logger, LOG_WARN,
                  "Cannot reach %s over %s%s%s. Using %s for it, and for others like it.",
                  peer_title(peer, title), connection->carrier->link->name, *connection->failure ? ": " : "",
                  connection->failure, next->link->name);
    engine->warned_of_no_sharing = true;
}

static void note_failure(struct connection *connection, struct route *route, uint32_t stuck_bytes)
{
    struct engine *engine = engine_of(connection);
    uint64_t limit = (uint64_t)engine->environment.settings->peer_timeout;
    uint64_t now = engine_now(engine);
    const struct link *link = connection->carrier->link;
    bool is_news = !route->failures && (connection->proven || !route->has_broken);
    char title[96];

    route->has_broken = true;
    count(engine, context_find(engine, connection->sponsor_id), COUNTER_BREAKS, 1);
    log_write(engine->environment.logger, is_news ? LOG_WARN : LOG_DEBUG,
              "The connection to %s over %s broke: %s. Reconnecting; nothing is lost.",
              peer_title(connection->peer, title), link->name, connection->failure);

    if (!route_has_output(route))
        return;
    /* The first connection may have carried signals before a cut, and any later one may break too soon. */
    route->mtu_is_suspect = route->failures && (route->mtu_is_suspect ||
                                                (connection->peer_signalled && stuck_bytes > SURELY_FITS));
    if (route->failures++) {
        fallback_note_failures(connection);
    } else {
        route->failing_since = now;
        route->queued_time = 0;
    }
    /* A wait for a slot says nothing of the path, and a frozen third process can hold one for a whole
     * timeout. No more is excused, or many routes that take turns on a dead link would hardly ever give up.
     */
    if (now - route->failing_since < limit + smaller(route->queued_time, limit))
        return;

    peer_lose(
        connection->peer,
        "it is alive, but for %g s (PLAIT_PEER_TIMEOUT) no connection over %s has carried anything to it: "
        "%s. %s",
        to_seconds(limit), link->name, connection->failure,
        link->rail_count && route->mtu_is_suspect
            ? "Short packets arrive and full-size ones do not, so the likely cause is a hop whose MTU is "
              "smaller than the ports'"
            : "Check the link and the routes between the two hosts");
}

static void note_broken_extra(struct connection *extra)
{
    struct engine *engine = engine_of(extra);
    char title[96];

    count(engine, context_find(engine, extra->sponsor_id), COUNTER_BREAKS, extra->proven);
    log_write(engine->environment.logger, extra->proven ? LOG_INFO : LOG_DEBUG,
              "An extra path to %s over %s broke: %s. The others take its traffic.",
              peer_title(extra->peer, title), extra->carrier->link->name, extra->failure);
}

/* The route takes back what did not arrive, and goes on without this connection. */
static void settle(struct connection *connection)
{
    struct route *route = connection->route;
    struct peer *peer = connection->peer;
    bool can_replay = connection->carrier->link->ops->post;
    uint32_t stuck_bytes = 0;

    if (!peer->lost && !can_replay && connection->peer_received != connection->sent)
        peer_lose(peer, "it could not map the memory that we share. It may be out of memory or descriptors");
    else if (!peer->lost && can_replay)
        stuck_bytes = outbox_take_back(connection);
    outbox_drop_retained(connection);

    /* Or two routes that take turns on a dead path would each be evicted before it had time to fail. */
    if (connection->left_drain_unfinished && stuck_bytes && !connection->proven && !*connection->failure)
        snprintf(connection->failure, sizeof connection->failure, "nothing arrived before its turn was over");
    if (*connection->failure && !peer->lost)
        trace_connection(connection, TRACE_FAILOVER, connection->failure);
    if (*connection->failure)
        pairing_move_on(connection);
    if (connection->is_extra && *connection->failure)
        note_broken_extra(connection);
    else if (connection->unreachable && !connection->is_extra)
        note_unreachable(connection);
    else if (*connection->failure && !peer->lost)
        note_failure(connection, route, stuck_bytes);

    connection->route = NULL;
    if (connection->is_extra)
        spread_detach(connection);
    else
        route->connection = NULL;
    route_activate(route);
}

static void finish_fence(struct connection *connection)
{
    landings_revoke(connection);
    credit_revoke(connection);
    budget_release(connection);
    connection_enter(connection, CONNECTION_CLOSED);
    outbox_forget_abandoned(connection->route);
    if (connection->is_extra)
        connection_touch(connection->lead);

    if (!connection->peer->lost && !(connection->has_count && connection->peer_has_count))
        handshake_send(connection);
}

static void begin_fence(struct connection *connection)
{
    /* Until its link was told to connect, nothing can have passed, and the peer need not be asked. */
    if (connection->state < CONNECTION_JOINING)
        connection->has_count = connection->peer_has_count = true;
    connection->left_drain_unfinished = connection->state == CONNECTION_DRAINING && !connection->quiet;
    stop_sending(connection, CONNECTION_FENCING);
}

void connection_advance_teardown(struct connection *connection)
{
    if (connection->state == CONNECTION_UP && connection->peer_draining && !connection->must_close) {
        connection_drain(connection);
        advance_drain(connection);
        if (!connection->must_close)
            handshake_send(connection);
    } else if (connection->state == CONNECTION_DRAINING) {
        advance_drain(connection);
    }

    if (connection->must_close && connection->state < CONNECTION_FENCING)
        begin_fence(connection);

    if (connection->state == CONNECTION_FENCING && !connection->pins) {
        if (!connection->channel && !spread_is_unfenced(connection)) {
            finish_fence(connection);
        } else if (connection->channel && !connection->link_closing) {
            connection->link_closing = true;
            /* On Soft-RoCE a QP's number picks its path, so a redraw must not get the same QP. */
            connection->carrier->link->ops->close(connection->channel,
                                                  connection->quiet && !connection->is_extra);
        }
    }

    if (connection->state != CONNECTION_CLOSED)
        return;
    if (connection->route && !connection->spread.count && (connection->has_count || connection->peer->lost))
        settle(connection);
    if (!connection->route && (connection->peer_has_count || connection->peer->lost))
        connection_free(connection);
}
