#include "qp/fallback.h"
#include "qp/trace.h"

#define FIRST_ABSENCE (10 * SECOND)
#define LOSS_MEMORY (10 * SECOND)
#define ABSENCE_OF_DATAGRAMS (300 * SECOND)

enum {
    DOUBLINGS_MOST = 6
};

bool fallback_lacks_room(const struct route *route, const struct context *sponsor)
{
    /* A dedicated group has asked for QPs of its own, and takes turns for them. */
    return !route->owner && !budget_has_room(&route->peer->engine->carriers[LINK_VERBS], sponsor);
}

struct carrier *fallback_choose_carrier(const struct route *route, const struct context *sponsor)
{
    const struct peer *peer = route->peer;
    struct carrier *best = peer_choose_carrier(peer);

    if (best && best->link->kind == LINK_VERBS && fallback_is_possible(peer) &&
        (engine_now(peer->engine) < peer->fallback.rc_due || fallback_lacks_room(route, sponsor)))
        return &peer->engine->carriers[LINK_DATAGRAM];
    return best;
}

void fallback_shun_rc(struct peer *peer, bool is_lossy)
{
    struct fallback *fallback = &peer->fallback;
    uint64_t now = engine_now(peer->engine);

    fallback->is_lossy = is_lossy;
    if (now < fallback->rc_due)
        return;
    fallback->rc_due = now + (FIRST_ABSENCE << fallback->absences);
    fallback->absences += fallback->absences < DOUBLINGS_MOST;
}

void fallback_shun_datagrams(struct peer *peer)
{
    peer->fallback.datagrams_due = engine_now(peer->engine) + ABSENCE_OF_DATAGRAMS;
}

/* Any network loses a packet now and then, so one stall is not enough. */
void fallback_note_loss(struct connection *lead)
{
    struct fallback *fallback = &lead->peer->fallback;
    uint64_t now = engine_now(engine_of(lead));
    bool is_repeated = fallback->lost_at && now - fallback->lost_at < LOSS_MEMORY;

    fallback->lost_at = now;
    if (!is_repeated || !fallback_is_possible(lead->peer))
        return;

    fallback_shun_rc(lead->peer, true);
    lead->is_lossy = true;
    connection_close(lead, NULL);
}

/* On a small budget datagrams have only the first rails, which may not be the ones that reach the peer. */
void fallback_note_failures(const struct connection *lead)
{
    struct engine *engine = engine_of(lead);

    if (lead->carrier->link->kind == LINK_DATAGRAM && fallback_is_possible(lead->peer) &&
        engine->carriers[LINK_VERBS].link->rail_count > 1)
        fallback_shun_datagrams(lead->peer);
}

void fallback_announce(const struct connection *lead)
{
    struct engine *engine = engine_of(lead);
    struct fallback *fallback = &lead->peer->fallback;
    char title[96];

    if (lead->carrier->link->kind != LINK_DATAGRAM || !fallback_is_possible(lead->peer))
        return;

    trace_connection(lead, TRACE_FAILOVER, "datagrams take the place of RC");
    count(engine, context_find(engine, lead->sponsor_id), COUNTER_FALLBACKS, 1);
    log_write(engine->environment.logger, fallback->is_lossy && fallback->absences == 1 ? LOG_WARN : LOG_INFO,
              "Using datagrams for %s: %s. Nothing is lost.", peer_title(lead->peer, title),
              fallback->is_lossy ? "RC is losing packets on the way"
                                 : "one end's budget or quota has no free QP for it");
}

void fallback_sweep(struct connection *lead, uint64_t now)
{
    struct engine *engine = engine_of(lead);
    struct fallback *fallback = &lead->peer->fallback;

    /* One at a time, or all would go for the same free slot. */
    if (lead->carrier->link->kind != LINK_DATAGRAM || lead->spread.bulk < BULK_LEAST ||
        now < larger(fallback->rc_due, engine->promotion_due) || now < lead->entered_at + SECOND ||
        !fallback_is_possible(lead->peer) ||
        fallback_lacks_room(lead->route, context_find(engine, lead->sponsor_id)))
        return;

    engine->promotion_due = now + SWEEP_PERIOD;
    fallback->is_lossy = false;
    connection_drain(lead);
}
