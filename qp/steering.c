/* Gives each chunk to the path that should deliver it first, among those whose window has room. Paths that
 * collide on a link see each other's queue, so together they take one link's worth. */
#include "qp/connection.h"

/* Thousands of connections, each within its window, could queue for longer than a QP retries. */
#define RAIL_IN_FLIGHT_MOST (2 * WINDOW_MOST)
/* A chunk that takes no longer than this is not worth cutting. */
#define BRIEF_TIME MILLISECOND

enum {
    SPREAD_CHUNK_MOST = 32 * CHUNK_UNIT,
    /* With less to go, a chunk on a slow path could be the last to arrive. */
    TRIAL_BACKLOG = 16 * CHUNK_LEAST,
    SLOW_FACTOR = 3,
};

static bool is_usable(const struct connection *path)
{
    return path->state == CONNECTION_UP && !path->must_close && (path->proven || !path->is_extra);
}

/* What the stream has still to send of the messages that have a grant. */
static uint64_t backlog_of(const struct stream *stream)
{
    uint64_t bytes = 0;

    list_for_each (node, &stream->bulk) {
        const struct transfer *transfer = container_of(node, struct transfer, queued);

        bytes += transfer->length - transfer->moved;
        if (bytes >= WINDOW_MOST)
            break;
    }
    return bytes;
}

/* A path that looked slow could never look better without a chunk. One that is slower than the target even
 * with a single chunk rests between them. */
static bool is_due_a_trial(const struct pacing *pacing, uint64_t backlog, uint64_t now, uint64_t target)
{
    if (pacing->in_flight || !pacing->recent_bytes)
        return !pacing->in_flight;

    uint64_t time = pacing_time_for(pacing, CHUNK_LEAST);

    return backlog >= TRIAL_BACKLOG && (time <= target || now - pacing->updated_at >= 2 * (time - target));
}

/* When a chunk posted now would be done. A path that has stalled looks worse the longer it lasts. */
static uint64_t delay_of(const struct connection *path, uint64_t now)
{
    const struct pacing *pacing = &path->pacing;
    /* Datagrams count as sent once they have left, so their speed leaves out the queues further on. */
    uint64_t beyond = path->carrier->link->kind == LINK_DATAGRAM && pacing->forward_delay != NEVER
                          ? pacing->forward_delay
                          : 0;
    uint64_t stalled = pacing->in_flight ? now - pacing->updated_at : 0;

    return larger(pacing_time_for(pacing, pacing->in_flight), stalled) +
           pacing_time_for(pacing, CHUNK_LEAST) + beyond;
}

static struct connection *best_path(struct connection *lead, uint64_t backlog)
{
    uint64_t now = engine_now(engine_of(lead));
    uint64_t target = connection_delay_target(lead);
    struct connection *best = NULL;
    uint64_t best_delay = NEVER;
    uint64_t least_delay = NEVER; /* Full paths included. */

    for_each_path (path, lead) {
        if (!is_usable(path))
            continue;
        if (is_due_a_trial(&path->pacing, backlog, now, target))
            return path;

        uint64_t delay = path->pacing.recent_bytes ? delay_of(path, now) : NEVER;

        least_delay = smaller(least_delay, delay);
        if (delay < best_delay && pacing_allowance(&path->pacing) &&
            !pacing_is_ahead(&path->pacing, now, target)) {
            best_delay = delay;
            best = path;
        }
    }

    /* It is better to wait for a full path than to wake a slow one. After a host's pause all look slow. */
    bool is_slow = best_delay > target && best_delay / SLOW_FACTOR > least_delay;

    return best && (!is_slow || best->pacing.in_flight) ? best : NULL;
}

/* Large chunks cost less CPU time, but the last must be short enough for all paths to end together. */
static uint32_t chunk_for(const struct pacing *pacing, uint64_t share)
{
    uint64_t brief = pacing->recent_bytes * BRIEF_TIME / larger(pacing->recent_time, 1);
    uint64_t bytes = smaller(larger(share, brief), SPREAD_CHUNK_MOST);

    return (uint32_t)smaller(pacing_allowance(pacing), larger(round_down(bytes, CHUNK_UNIT), CHUNK_LEAST));
}

static struct connection *spread_chunk(struct connection *lead, const struct stream *stream,
                                       uint32_t *allowance)
{
    uint64_t backlog = backlog_of(stream);
    uint64_t in_flight = 0;

    for_each_path (path, lead)
        in_flight += is_usable(path) ? path->pacing.in_flight : 0;

    struct connection *path = in_flight < WINDOW_MOST ? best_path(lead, backlog) : NULL;

    *allowance = path ? chunk_for(&path->pacing, backlog / (1 + lead->spread.count)) : 0;
    return path;
}

struct connection *steer_chunk(struct connection *lead, const struct stream *stream, uint32_t *allowance)
{
    const struct carrier *carrier = lead->carrier;
    struct connection *path = lead;

    if (lead->spread.count)
        path = spread_chunk(lead, stream, allowance);
    else
        *allowance = pacing_allowance(&lead->pacing);
    if (!*allowance)
        return NULL;
    if (carrier->in_flight < RAIL_IN_FLIGHT_MOST * larger(carrier->link->rail_count, 1))
        return path;

    /* Each may still have one short chunk out, so a frozen peer cannot stop the rest. */
    *allowance = CHUNK_UNIT;
    return path->pacing.in_flight ? NULL : path;
}
