/* Opens, closes and draws again the extra paths of a lead. Only the end with the lower id opens them, so that
 * their connects never cross. */
#include "qp/connection.h"
#include "qp/pairing.h"
#include "qp/trace.h"

#define PROOF_LIMIT SECOND
#define FIRST_REDRAW (2 * SECOND)

enum {
    IDLE_SWEEPS = 100,
    DOUBLINGS_MOST = 7,
};

static bool is_opener(const struct connection *lead)
{
    return engine_of(lead)->environment.control.self.id < lead->peer->name.id;
}

/* Every lead may have the same share of the budget. */
static uint32_t width_allowed(const struct connection *lead)
{
    const struct carrier *carrier = lead->carrier;
    uint64_t share = carrier->limit / larger(carrier->held - carrier->extras, 1);

    return (uint32_t)smaller(share, (uint64_t)engine_of(lead)->environment.settings->paths);
}

/* The rail with the fewest paths among those that may have another, or a negative number. Each keeps to its
 * share, so that one which was down finds room when it returns. */
static int emptiest_rail(struct connection *lead, uint64_t now)
{
    const struct link *link = lead->carrier->link;
    uint64_t fewest = smaller(larger(link->paths_max, 1), divide_up(width_allowed(lead), link->rail_count));
    uint32_t paths[RAILS_MAX] = {0};
    int best = -1;

    for_each_path (path, lead)
        paths[path->wish.rail]++;
    for (uint32_t rail = 0; rail < link->rail_count; rail++) {
        if (paths[rail] < fewest && now >= lead->spread.rail_due[rail]) {
            fewest = paths[rail];
            best = (int)rail;
        }
    }
    return best;
}

static struct connection *create_extra(struct connection *lead, uint8_t rail, uint32_t path)
{
    struct connection *extra =
        budget_has_free_slot(lead) ? connection_create(lead->route, lead->carrier, lead) : NULL;

    if (!extra)
        return NULL;

    extra->wish.rail = rail;
    extra->wish.path = path;
    extra->sponsor_id = lead->sponsor_id;
    list_append(&lead->spread.extras, &extra->sibling);
    lead->spread.count++;
    return extra;
}

void spread_widen(struct connection *lead)
{
    struct spread *spread = &lead->spread;
    uint64_t now = engine_now(engine_of(lead));

    if (now < spread->widen_due)
        return;
    spread->widen_due = now + SWEEP_PERIOD;
    if (!is_opener(lead) || lead->is_loopback || engine_of(lead)->winding_down)
        return;

    for (int rail; 1 + spread->count < width_allowed(lead) && (rail = emptiest_rail(lead, now)) >= 0;) {
        struct connection *extra = create_extra(lead, (uint8_t)rail, spread->last_path + 1);

        if (!extra)
            return;
        spread->last_path++;
        extra->attempt = lead->peer->pairing.attempts[rail];
        budget_take_free_slot(extra);
    }
}

struct connection *spread_accept(struct connection *lead, const struct handshake *heard)
{
    if (lead->state != CONNECTION_UP || lead->must_close || 1 + lead->spread.count >= width_allowed(lead))
        return NULL;
    return create_extra(lead, pairing_answer(lead->carrier->link, heard), heard->path);
}

static bool is_working(const struct connection *path)
{
    return path->state == CONNECTION_UP && !path->must_close && path->proven;
}

/* A path that carries less than the others is slow, or shares its link with many of them. A new QP is a
 * new draw. Where every draw is as bad, the pauses grow long. */
static void redraw_worst(struct connection *lead, uint64_t now)
{
    struct spread *spread = &lead->spread;
    struct connection *worst = NULL;
    uint64_t total = 0;
    uint32_t paths = 0;

    for_each_path (path, lead) {
        if (!is_working(path) || now < path->entered_at + FIRST_REDRAW / 2)
            continue;
        total += path->carried;
        paths++;
        if (path->is_extra && (!worst || path->carried < worst->carried))
            worst = path;
    }
    if (!worst || worst->carried * paths >= total - total / 4)
        return;

    count(engine_of(lead), context_find(engine_of(lead), lead->sponsor_id), COUNTER_REDRAWS, 1);
    trace_connection(worst, TRACE_REDRAW, "");
    connection_drain(worst);
    spread->redraw_due =
        now + (FIRST_REDRAW << smaller(spread->redraws / (1 + spread->count), DOUBLINGS_MOST));
    spread->redraws += spread->redraws < UINT8_MAX;
}

void spread_sweep(struct connection *lead, uint64_t now)
{
    struct spread *spread = &lead->spread;

    if (spread->bulk >= BULK_LEAST && now >= spread->redraw_due && is_opener(lead))
        redraw_worst(lead, now);

    spread->bulk -= (spread->bulk + 7) / 8;
    for_each_path (path, lead) {
        path->carried -= (path->carried + 7) / 8;
        if (!path->is_extra || path->state != CONNECTION_UP || path->must_close)
            continue;

        if (!path->proven && now >= path->entered_at + PROOF_LIMIT)
            connection_close(path, "nothing came back on it");
        else if (path->idle_sweeps >= IDLE_SWEEPS)
            connection_drain(path);
    }
}

void spread_detach(struct connection *extra)
{
    struct spread *spread = &extra->lead->spread;
    uint8_t *setbacks = &spread->setbacks[extra->wish.rail];
    uint64_t *due = &spread->rail_due[extra->wish.rail];
    uint64_t now = engine_now(engine_of(extra));

    if (extra->proven)
        *setbacks = 0;
    /* The paths of one rail tend to fail together, and that is one setback. */
    if ((!extra->proven || *extra->failure) && now >= *due) {
        *due = now + (SWEEP_PERIOD << *setbacks);
        *setbacks += *setbacks < DOUBLINGS_MOST;
    }

    list_remove(&extra->sibling);
    spread->count--;
    connection_touch(extra->lead);
    extra->lead = NULL;
}

bool spread_is_unfenced(const struct connection *lead)
{
    list_for_each (node, &lead->spread.extras) {
        if (container_of(node, struct connection, sibling)->state != CONNECTION_CLOSED)
            return true;
    }
    return false;
}
