#include "qp/peer.h"

#include "lib/base/error.h"
#include "lib/link/inet.h"
#include "qp/connection.h"
#include "qp/outbox.h"
#include "qp/transfer.h"

#include <stdarg.h>
#include <stdio.h>

#define LAST_PACKETS_WAIT (50 * MILLISECOND)

enum {
    INQUIRIES_PER_ROUND = 1,
    LAST_PACKETS_POLLS = 1024,
    INQUIRY_SWEEPS = 2 /* Inquiries come once a sweep, but on a timer of their own. */
};

struct peer *peer_find(const struct engine *engine, uint64_t id)
{
    struct table_entry *entry = table_find(&engine->peers, id);

    return entry ? container_of(entry, struct peer, by_id) : NULL;
}

struct peer *peer_hold(struct engine *engine, const struct process_name *name)
{
    struct peer *peer = peer_find(engine, name->id);

    if (!peer) {
        peer = malloc(sizeof *peer);
        if (!peer)
            return NULL;
        *peer = (struct peer){.name = *name, .engine = engine, .rank = -1};
        peer->pairing.lead_rail = engine->nearest_rail;
        list_init(&peer->routes);
        list_init(&peer->dying);
        table_insert(&engine->peers, &peer->by_id, name->id);
    }
    peer->references++;
    return peer;
}

static void free_peer(struct table_entry *entry, void *unused)
{
    struct peer *peer = container_of(entry, struct peer, by_id);

    (void)unused;
    table_remove(&peer->engine->peers, entry);
    list_remove(&peer->dying);
    free(peer->obituary);
    free(peer);
}

void peer_release(struct peer *peer)
{
    /* One that we gave up on may be alive, and must go on being ignored: it has missed packets. */
    if (!--peer->references && (!peer->lost || peer->exited_at))
        free_peer(&peer->by_id, NULL);
}

void peers_destroy(struct engine *engine)
{
    table_visit(&engine->peers, free_peer, NULL);
}

const char *peer_title(const struct peer *peer, char text[96])
{
    if (peer->rank < 0)
        snprintf(text, 96, "the process on %s", peer->name.host);
    else
        snprintf(text, 96, "rank %d on %s", peer->rank, peer->name.host);
    return text;
}

bool peer_may_use(const struct peer *peer, enum link_kind kind)
{
    const struct process_name *self = &peer->engine->environment.control.self;

    if (!peer->engine->carriers[kind].link || peer->unreachable >> kind & 1)
        return false;
    if (kind == LINK_SHM)
        return peer->name.host_id == self->host_id;
    return kind == LINK_TCP || peer->name.fabric == self->fabric;
}

struct carrier *peer_choose_carrier(const struct peer *peer)
{
    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
        if (peer_may_use(peer, kind))
            return &peer->engine->carriers[kind];
    }
    return NULL;
}

static void abandon_route(struct route *route)
{
    list_for_each (stream_node, &route->streams) {
        list_for_each (node, &container_of(stream_node, struct stream, on_route)->transfers)
            transfer_abandon(container_of(node, struct transfer, in_stream), OUTCOME_PEER_LOST);
    }

    outbox_drop_unposted(route);
    if (route->connection)
        connection_close(route->connection, NULL);
}

void peer_lose(struct peer *peer, const char *format, ...)
{
    va_list arguments;

    if (peer->lost)
        return;

    va_start(arguments, format);
    if (vasprintf(&peer->obituary, format, arguments) < 0)
        peer->obituary = NULL;
    va_end(arguments);

    peer->lost = true;
    list_remove(&peer->dying);
    list_for_each (node, &peer->routes)
        abandon_route(container_of(node, struct route, of_peer));
}

static void note_lost_messages(struct table_entry *entry, void *unused)
{
    (void)unused;
    container_of(entry, struct context, by_id)->has_lost_messages = true;
}

void peer_lose_for_memory(struct peer *peer)
{
    table_visit(&peer->engine->contexts, note_lost_messages, NULL);
    peer_lose(peer, "this process ran out of memory for its messages");
}

void peer_reject_packet(struct peer *peer, const char *what)
{
    peer_lose(peer, "it sent %s. That is a fault in Plait or corruption on the link: please report it", what);
}

void peer_expect_answer(struct peer *peer)
{
    uint64_t limit = (uint64_t)peer->engine->environment.settings->peer_timeout;
    char address[INET6_ADDRSTRLEN];

    if (liveness_ask(&peer->liveness, engine_now(peer->engine)) >= limit)
        peer_lose(
            peer,
            "it has not answered for %g s (PLAIT_PEER_TIMEOUT). It is frozen, its host is down, or UDP to "
            "%s port %u is blocked",
            to_seconds(limit), inet_text(&peer->name.ip, address), ntohs(peer->name.port));
}

void engine_peer_exited(struct engine *engine, uint64_t process_id)
{
    struct peer *peer = peer_find(engine, process_id);

    if (!peer || peer->lost || peer->exited_at)
        return;

    peer->exited_at = engine_now(engine);
    list_append(&engine->dying, &peer->dying);
    engine_wake_by(engine, peer->exited_at + LAST_PACKETS_WAIT);
}

static struct peer *first_due(struct engine *engine, uint64_t now)
{
    if (list_is_empty(&engine->dying))
        return NULL;

    struct peer *peer = container_of(engine->dying.next, struct peer, dying);

    engine_wake_by(engine, larger(peer->exited_at + LAST_PACKETS_WAIT, now));
    return now >= peer->exited_at + LAST_PACKETS_WAIT ? peer : NULL;
}

void peers_bury_exited(struct engine *engine, uint64_t now)
{
    if (!first_due(engine, now))
        return;

    /* A process may exit right after its last send, and that is no error. */
    for (int polls = 0; polls < LAST_PACKETS_POLLS && engine_progress(engine); polls++)
        continue;

    for (struct peer *peer; (peer = first_due(engine, now));)
        peer_lose(peer, "it has exited or finalized. See its output for the cause");
}

void stream_inquire(struct stream *stream, enum control_kind kind, const void *body, size_t length)
{
    struct peer *peer = stream->route->peer;

    stream->kept_sweeps = INQUIRY_SWEEPS;
    if (peer->lost)
        return;
    control_send(&peer->engine->environment.control, &peer->name, kind, body, length);
    peer_expect_answer(peer);
}

bool stream_takes_turn(struct stream *stream, uint64_t round)
{
    struct inquiries *inquiries = &stream->route->peer->inquiries;

    if (stream->wished_round == round)
        return false;
    if (inquiries->round != round)
        *inquiries = (struct inquiries){.round = round, .earlier_wishes = inquiries->wishes};

    uint64_t wait = inquiries->earlier_wishes / INQUIRIES_PER_ROUND * SWEEP_PERIOD;

    stream->wished_round = round;
    stream->kept_sweeps = INQUIRY_SWEEPS;
    /* The first always may, so that the peer's silence goes on being timed. */
    if (inquiries->wishes++ && (inquiries->made > INQUIRIES_PER_ROUND ||
                                (stream->inquired_round && round - stream->inquired_round < wait)))
        return false;

    inquiries->made++;
    stream->inquired_round = round;
    return true;
}

void stream_doubt(struct stream *stream)
{
    stream->route->peer->is_doubted = true;
}

bool stream_is_lost(const struct stream *stream)
{
    return stream->route->peer->lost;
}

bool stream_is_silent(const struct stream *stream)
{
    return stream->route->peer->liveness.asked_at;
}

void stream_describe_loss(const struct stream *stream)
{
    const struct peer *peer = stream->route->peer;
    char title[96];

    error_format("Lost %s: %s.", peer_title(peer, title),
                 peer->obituary ? peer->obituary : "no reason is known");
}
