/* The control messages that open and close a connection. Any of them may be lost, repeated or late. */
#include "qp/connection.h"
#include "qp/fallback.h"
#include "qp/pairing.h"

#include <string.h>

_Static_assert(sizeof(struct handshake) <= sizeof((struct control_message *)0)->body, "it must fit");

static void transmit(struct engine *engine, const struct process_name *to, const struct handshake *handshake)
{
    control_send(&engine->environment.control, to, CONTROL_HANDSHAKE, handshake, sizeof *handshake);
}

static enum handshake_step step_for(const struct connection *connection)
{
    switch (connection->state) {
    case CONNECTION_REQUESTING:
        return HANDSHAKE_CONNECT;
    case CONNECTION_JOINING:
        return connection->passive ? HANDSHAKE_ACCEPT : HANDSHAKE_WAIT;
    case CONNECTION_UP:
        return HANDSHAKE_READY;
    case CONNECTION_DRAINING:
        return HANDSHAKE_DRAIN;
    case CONNECTION_CLOSED:
        return HANDSHAKE_CLOSED;
    default:
        return HANDSHAKE_WAIT;
    }
}

void handshake_send(struct connection *connection)
{
    const struct route *route = connection->route;
    struct handshake handshake = {
        .step = (uint8_t)step_for(connection),
        .flags = (uint8_t)((connection->has_count ? HANDSHAKE_HAS_COUNT : 0) |
                           (connection->quiet ? HANDSHAKE_QUIET : 0) |
                           (connection->signalled ? HANDSHAKE_SIGNALLED : 0) |
                           (connection->is_lossy ? HANDSHAKE_LOSSY : 0) |
                           (connection->is_cut ? HANDSHAKE_CUT : 0) |
                           (fallback_is_possible(connection->peer) ? HANDSHAKE_HAS_DATAGRAMS : 0) |
                           (connection->unreachable ? HANDSHAKE_UNREACHABLE : 0)),
        .link_kind = (uint8_t)connection->carrier->link->kind,
        .traffic_class = route ? route->traffic_class : 0,
        .loan = connection->lent,
        .from_generation = connection->generation,
        .to_generation = connection->remote_generation,
        .sent = connection->sent,
        .received = connection->received,
        .owner = route ? route->owner : 0,
        .sponsor = connection->sponsor_id,
        .ticket = connection->ticket.time,
        .lead = connection->is_extra && connection->lead ? connection->lead->remote_generation : 0,
        .path = connection->wish.path,
        .rail = connection->wish.rail,
        .attempt = connection->attempt,
        .address = connection->local,
    };

    memcpy(handshake.rail_address, connection->carrier->link->rails[connection->wish.rail].address,
           sizeof handshake.rail_address);
    if (connection->state == CONNECTION_DRAINING)
        connection->reported = connection->received;
    transmit(engine_of(connection), &connection->peer->name, &handshake);
}

void handshake_send_probe(const struct connection *connection, uint32_t sent)
{
    struct handshake handshake = {.step = HANDSHAKE_PROBE,
                                  .from_generation = connection->generation,
                                  .to_generation = connection->remote_generation,
                                  .sent = sent};

    transmit(engine_of(connection), &connection->peer->name, &handshake);
}

void handshake_send_knock(const struct peer *peer)
{
    /* No connection has generation 0, so the answer is GONE, and that matches none either. */
    transmit(peer->engine, &peer->name, &(struct handshake){.step = HANDSHAKE_READY});
}

static void reply(struct engine *engine, const struct process_name *to, const struct handshake *heard,
                  enum handshake_step step, uint8_t flags)
{
    struct handshake handshake = {.step = (uint8_t)step,
                                  .flags = flags,
                                  .from_generation = heard->to_generation,
                                  .to_generation = heard->from_generation};

    transmit(engine, to, &handshake);
}

static void adopt_remote(struct connection *connection, const struct handshake *heard)
{
    connection->remote_generation = heard->from_generation;
    connection->remote = heard->address;
    connection->borrowed = heard->loan;
    connection->remote_rail = heard->rail;
    connection->is_loopback = !memcmp(connection->carrier->link->rails[connection->wish.rail].address,
                                      heard->rail_address, sizeof heard->rail_address);
}

/* Of two crossing connects the one with the earlier ticket survives, and the other turns passive. */
static bool yields_to(const struct connection *connection, struct ticket ticket,
                      const struct handshake *heard)
{
    if (connection->state > CONNECTION_REQUESTING || connection->must_close)
        return false;
    if (connection->state == CONNECTION_RESTING)
        return true;
    if (connection->passive)
        return connection->remote_generation != heard->from_generation;
    return ticket_before(ticket, connection->ticket);
}

static void turn_passive(struct connection *connection, struct ticket ticket, const struct handshake *heard)
{
    uint8_t rail = pairing_answer(connection->carrier->link, heard);

    /* A QP cannot move, so one on the wrong rail goes. The peer repeats its CONNECT. */
    if (connection->channel && connection->wish.rail != rail) {
        connection->peer->pairing.lead_rail = rail;
        connection_close(connection, NULL);
        return;
    }

    connection->wish.rail = rail;
    connection->passive = true;
    connection->ticket = ticket;
    adopt_remote(connection, heard);

    if (connection->state == CONNECTION_REQUESTING) {
        connection_join(connection);
        handshake_send(connection);
    } else if (connection->state != CONNECTION_PREPARING) {
        connection->sponsor_id = heard->sponsor;
        budget_enqueue(connection);
    }
}

/* Where crossing connects ask for RC and for datagrams, RC wins only if its end will not use datagrams. */
static bool must_give_up_datagrams(const struct connection *connection, const struct handshake *heard)
{
    return connection->carrier->link->kind == LINK_DATAGRAM && connection->state <= CONNECTION_REQUESTING &&
           heard->link_kind == LINK_VERBS && !(heard->flags & HANDSHAKE_HAS_DATAGRAMS);
}

static bool insists_on_rc(const struct connection *connection, const struct handshake *heard)
{
    return connection->carrier->link->kind == LINK_VERBS && heard->link_kind == LINK_DATAGRAM &&
           !fallback_is_possible(connection->peer);
}

static void hear_connect(struct peer *peer, const struct handshake *heard)
{
    struct engine *engine = peer->engine;
    struct ticket ticket = {heard->ticket, peer->name.id};

    if (heard->link_kind >= LINK_KINDS || !peer_may_use(peer, heard->link_kind)) {
        reply(engine, &peer->name, heard, HANDSHAKE_GONE, HANDSHAKE_UNREACHABLE);
        return;
    }

    struct carrier *carrier = &engine->carriers[heard->link_kind];
    struct route *route = route_get(peer, heard->owner, heard->traffic_class);
    struct connection *connection = route ? route->connection : NULL;

    engine->ticket_clock = larger(engine->ticket_clock, heard->ticket);
    if (route && !connection && heard->link_kind == LINK_VERBS && heard->flags & HANDSHAKE_HAS_DATAGRAMS &&
        fallback_is_possible(peer) && fallback_lacks_room(route, context_find(engine, heard->sponsor))) {
        reply(engine, &peer->name, heard, HANDSHAKE_GONE, HANDSHAKE_NO_ROOM);
        return;
    }
    if (route && !connection)
        connection = connection_create(route, carrier, NULL);

    if (connection && connection->carrier == carrier && yields_to(connection, ticket, heard)) {
        turn_passive(connection, ticket, heard);
    } else if (connection && must_give_up_datagrams(connection, heard)) {
        fallback_shun_datagrams(peer);
        connection_close(connection, NULL);
    } else if (connection && connection->carrier < carrier && connection->state <= CONNECTION_REQUESTING &&
               !insists_on_rc(connection, heard)) {
        /* The peer has found that the link we are trying does not work, or has its reasons for datagrams. */
        if (heard->link_kind == LINK_DATAGRAM && connection->carrier->link->kind == LINK_VERBS)
            fallback_shun_rc(peer, peer->fallback.is_lossy);
        else
            connection->unreachable = true;
        connection_close(connection, NULL);
    } else if (connection &&
               (connection->remote_generation == heard->from_generation ||
                connection->state == CONNECTION_REQUESTING || connection->state == CONNECTION_UP)) {
        /* A late ACCEPT may have brought up a connection that the peer has forgotten, which it now says. */
        handshake_send(connection);
    } else {
        reply(engine, &peer->name, heard, HANDSHAKE_WAIT, 0);
    }
}

static struct connection *connection_numbered(const struct peer *peer, uint32_t generation)
{
    struct table_entry *entry = table_find(&peer->engine->connections, generation);
    struct connection *connection = entry ? container_of(entry, struct connection, by_generation) : NULL;

    return connection && connection->peer == peer ? connection : NULL;
}

static struct connection *known_extra(struct connection *lead, const struct handshake *heard)
{
    for_each_path (path, lead) {
        if (path->is_extra && path->remote_generation == heard->from_generation)
            return path;
    }
    return NULL;
}

/* An extra never waits for a slot: it is accepted at once or refused. */
static void hear_extra_connect(struct peer *peer, const struct handshake *heard)
{
    struct connection *lead = connection_numbered(peer, heard->lead);
    bool is_lead = lead && !lead->is_extra && lead->carrier->link->kind == heard->link_kind;
    struct connection *extra = is_lead ? known_extra(lead, heard) : NULL;

    if (extra) {
        handshake_send(extra);
    } else if (is_lead && (extra = spread_accept(lead, heard))) {
        extra->passive = true;
        adopt_remote(extra, heard);
        budget_take_free_slot(extra);
    } else {
        reply(peer->engine, &peer->name, heard, HANDSHAKE_GONE, 0);
    }
}

static void hear_drain(struct connection *connection, const struct handshake *heard)
{
    bool repeated = connection->peer_draining && heard->received == connection->peer_received;

    connection->confirmed = true;
    connection->peer_draining = true;
    connection->peer_sent = heard->sent;
    if (!connection->has_count && (int32_t)(heard->received - connection->peer_received) > 0)
        connection->peer_received = heard->received;

    /* A repeat only needs to see that we live: our own timer resends our state. */
    if (repeated)
        reply(engine_of(connection), &connection->peer->name, heard, HANDSHAKE_WAIT, 0);
}

static void hear_closed(struct connection *connection, const struct handshake *heard)
{
    bool was_settled = connection->state == CONNECTION_CLOSED;

    connection->peer_received = heard->received;
    connection->has_count = true;
    connection->peer_has_count |= !!(heard->flags & HANDSHAKE_HAS_COUNT);
    connection->peer_signalled |= !!(heard->flags & HANDSHAKE_SIGNALLED);
    connection->quiet |= !!(heard->flags & HANDSHAKE_QUIET);
    connection->unreachable |= !!(heard->flags & HANDSHAKE_UNREACHABLE);
    if (heard->flags & HANDSHAKE_LOSSY && !was_settled)
        fallback_shun_rc(connection->peer, true);
    if (heard->flags & HANDSHAKE_CUT)
        connection_close(connection, "packets have stopped arriving at the other end");
    connection_close(connection, connection->was_up ? NULL : "the other end could not connect");

    if (connection->peer_has_count)
        reply(engine_of(connection), &connection->peer->name, heard, HANDSHAKE_GONE, 0);
    else if (was_settled)
        handshake_send(connection);
}

/* A process forgets a connection only when it carried nothing, or when we have said that we know its count.
 */
static void hear_gone(struct connection *connection, const struct handshake *heard)
{
    if (!connection->has_count)
        connection->peer_received = connection->acknowledged;
    connection->has_count = true;
    connection->peer_has_count = true;
    connection->unreachable |= !!(heard->flags & HANDSHAKE_UNREACHABLE);
    if (heard->flags & HANDSHAKE_NO_ROOM)
        fallback_shun_rc(connection->peer, false);
    connection_close(connection, NULL);
}

static struct connection *find_connection(struct peer *peer, const struct handshake *heard)
{
    struct connection *connection = connection_numbered(peer, heard->to_generation);

    if (!connection)
        return NULL;
    if (connection->state == CONNECTION_REQUESTING && heard->step == HANDSHAKE_ACCEPT)
        return connection->must_close ? NULL : connection;
    return connection->remote_generation == heard->from_generation ? connection : NULL;
}

static void hear_step(struct peer *peer, const struct handshake *heard)
{
    struct connection *connection = find_connection(peer, heard);

    if (!connection) {
        /* A WAIT from no generation answers a CONNECT, and one from a generation may still become an ACCEPT.
         */
        if (heard->step != HANDSHAKE_GONE && heard->step != HANDSHAKE_WAIT && heard->step != HANDSHAKE_PROBE)
            reply(peer->engine, &peer->name, heard, HANDSHAKE_GONE, 0);
        return;
    }

    if (heard->step == HANDSHAKE_ACCEPT && connection->state == CONNECTION_REQUESTING) {
        adopt_remote(connection, heard);
        connection_join(connection);
    } else if (heard->step == HANDSHAKE_ACCEPT && connection->passive) {
        /* Only a damaged ticket leads here. The two ends would answer each other for ever. */
        connection_close(connection, "both ends accepted it");
    } else if (heard->step == HANDSHAKE_ACCEPT) {
        handshake_send(connection);
    } else if (heard->step == HANDSHAKE_READY) {
        connection->confirmed = true;
    } else if (heard->step == HANDSHAKE_DRAIN) {
        hear_drain(connection, heard);
    } else if (heard->step == HANDSHAKE_CLOSED) {
        hear_closed(connection, heard);
    } else if (heard->step == HANDSHAKE_PROBE) {
        stall_hear_probe(connection, heard->sent);
    } else if (heard->step == HANDSHAKE_GONE) {
        hear_gone(connection, heard);
    }
    connection_touch(connection);
}

void handshake_receive(struct engine *engine, const struct control_message *message)
{
    struct handshake heard;

    memcpy(&heard, message->body, sizeof heard);
    if (message->header.length != sizeof heard || heard.rail >= RAILS_MAX) {
        engine->counters[COUNTER_DROPPED]++;
        return;
    }

    struct peer *peer = peer_hold(engine, &message->header.from);

    if (!peer)
        return;

    if (heard.step == HANDSHAKE_CONNECT && heard.lead)
        hear_extra_connect(peer, &heard);
    else if (heard.step == HANDSHAKE_CONNECT)
        hear_connect(peer, &heard);
    else
        hear_step(peer, &heard);
    peer_release(peer);
}
