#include "qp/slowness.h"

#define SLOW_CHUNK_TIME (100 * MILLISECOND)
#define FAST_CHUNK_TIME (10 * MILLISECOND)
#define LEAST_STAY (10 * SECOND)
#define UNTIMED_STAY (300 * SECOND)
#define SHORT_LIFE (30 * SECOND)

enum {
    /* One may have met a loss, or a host that was not running. */
    LATE_CHUNKS = 2
};

/* An algorithm that learns the links tries every pair, and its users expect slow ones. */
static bool explores(const struct peer *peer)
{
    return algorithm_learns((enum algorithm_name)peer->engine->environment.settings->algo);
}

bool slowness_is_expected(const struct peer *peer)
{
    return peer->is_slow || explores(peer);
}

void slowness_note_chunk(struct connection *connection)
{
    const struct pacing *pacing = &connection->pacing;
    char title[96];

    if (pacing->late_chunks < LATE_CHUNKS || pacing_time_for(pacing, CHUNK_LEAST) < SLOW_CHUNK_TIME ||
        connection->wish.is_slow || connection->is_extra || connection->carrier->link->kind != LINK_VERBS ||
        connection->state != CONNECTION_UP || connection->must_close)
        return;

    log_write(engine_of(connection)->environment.logger, LOG_INFO,
              "The link to %s is slow. Reconnecting with a longer timeout.",
              peer_title(connection->peer, title));
    connection->peer->is_slow = true;
    connection_close(connection, NULL);
}

/* One break may be an outage, so it takes another soon after. With other rails to turn to, a break must stay
 * quick. */
void slowness_note_timeout(const struct connection *connection)
{
    if (connection->state == CONNECTION_UP && !connection->is_extra && connection->proven &&
        connection->route->has_broken && connection->carrier->link->rail_count == 1 &&
        engine_now(engine_of(connection)) < connection->entered_at + SHORT_LIFE)
        connection->peer->is_slow = true;
}

void slowness_sweep(struct connection *lead, uint64_t now)
{
    double chunk_time = lead->pacing.byte_time * CHUNK_LEAST;

    if (!lead->wish.is_slow || explores(lead->peer) || chunk_time > FAST_CHUNK_TIME ||
        now < lead->entered_at + (chunk_time ? LEAST_STAY : UNTIMED_STAY) || lead->state != CONNECTION_UP ||
        lead->must_close)
        return;

    lead->peer->is_slow = false;
    connection_drain(lead);
}
