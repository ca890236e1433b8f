/* Who holds a link's limited slots. A full pool never just waits: for each connection that needs a slot it
 * evicts one that is up, or withdraws an attempt that has a later ticket or a silent peer. */
#include "qp/connection.h"
#include "qp/trace.h"

#define TURN_LEAST (20 * MILLISECOND)
#define TURN_MOST (2 * SECOND)

/* Other processes may give QPs back. Asking for more costs only one refused call. */
#define RECOVERY_PERIOD (10 * SECOND)

/* Hundreds of connects to one process at once would all time out, and then all try again. */
enum {
    ATTEMPTS_PER_PEER = 16
};

static struct connection *connection_in(const struct list *node)
{
    return container_of(node, struct connection, in_pool);
}

/* Quotas and the counters of QPs concern RDMA alone. */
static bool has_qps(const struct carrier *carrier)
{
    return carrier->link->kind == LINK_VERBS;
}

static bool is_at_quota(const struct context *sponsor)
{
    return sponsor && sponsor->quota && sponsor->counters[COUNTER_QPS] >= sponsor->quota;
}

static struct context *sponsor_of(const struct connection *connection)
{
    return has_qps(connection->carrier) ? context_find(engine_of(connection), connection->sponsor_id) : NULL;
}

void budget_enqueue(struct connection *connection)
{
    struct carrier *carrier = connection->carrier;
    struct list *later = &carrier->waiting;
    struct route *route = connection->route;

    if (route->has_given_way && !connection_is_unanswered(connection)) {
        route->has_given_way = false;
        route->silences++;
    }

    list_remove(&connection->in_pool);
    while (later->previous != &carrier->waiting &&
           ticket_before(connection->ticket, connection_in(later->previous)->ticket))
        later = later->previous;
    list_append(later, &connection->in_pool);

    connection_enter(connection, CONNECTION_WAITING);
    carrier->engine->needs_admission = true;
}

static void raise_peak(uint64_t *counters)
{
    counters[COUNTER_PEAK_QPS] = larger(counters[COUNTER_PEAK_QPS], counters[COUNTER_QPS]);
}

static void grant_slot(struct connection *connection, struct context *sponsor)
{
    struct carrier *carrier = connection->carrier;

    carrier->held++;
    carrier->extras += connection->is_extra;
    carrier->engine->counters[COUNTER_PATHS] += connection->is_extra;
    if (!connection->passive && !connection->is_extra) {
        connection->is_attempt = true;
        connection->peer->attempts++;
        connection->peer->latest_attempt = larger(connection->peer->latest_attempt, connection->ticket.time);
    }
    connection->has_slot = true;
    connection->sponsor = sponsor;
    list_move_last(&carrier->holding, &connection->in_pool);

    if (has_qps(carrier)) {
        count(carrier->engine, sponsor, COUNTER_QPS, 1);
        count(carrier->engine, sponsor, COUNTER_QP_WAITS, connection->waited);
        raise_peak(carrier->engine->counters);
        if (sponsor)
            raise_peak(sponsor->counters);
    }
    connection_start(connection);
}

bool budget_has_free_slot(const struct connection *connection)
{
    const struct carrier *carrier = connection->carrier;

    return carrier->held < carrier->limit && list_is_empty(&carrier->waiting) &&
           !is_at_quota(sponsor_of(connection));
}

void budget_take_free_slot(struct connection *connection)
{
    grant_slot(connection, sponsor_of(connection));
}

void budget_mark_leaving(struct connection *connection)
{
    if (!connection->has_slot) {
        list_remove(&connection->in_pool);
    } else if (!connection->leaving) {
        connection->leaving = true;
        connection->carrier->leaving++;
        if (connection->sponsor)
            connection->sponsor->leaving++;
    }
}

void budget_end_attempt(struct connection *connection)
{
    connection->peer->attempts -= connection->is_attempt;
    connection->is_attempt = false;
}

void budget_release(struct connection *connection)
{
    struct carrier *carrier = connection->carrier;

    if (!connection->has_slot)
        return;

    if (has_qps(carrier))
        count(carrier->engine, connection->sponsor, COUNTER_QPS, (uint64_t)-1);
    if (connection->sponsor)
        connection->sponsor->leaving--;
    budget_end_attempt(connection);
    carrier->leaving--;
    carrier->held--;
    carrier->extras -= connection->is_extra;
    carrier->engine->counters[COUNTER_PATHS] -= connection->is_extra;
    carrier->engine->needs_admission = true;
    connection->has_slot = false;
    connection->sponsor = NULL;
    list_remove(&connection->in_pool);
}

void budget_lower(struct carrier *carrier, const char *reason)
{
    uint32_t working = (uint32_t)larger(smaller(carrier->held, carrier->limit) - 1, 1);

    log_write(carrier->engine->environment.logger, carrier->recovery_due ? LOG_DEBUG : LOG_WARN,
              "%s Going on with a budget of %u.", reason, working);
    carrier->limit = working;
    carrier->recovery_due = engine_now(carrier->engine) + RECOVERY_PERIOD;
}

void budget_recover(struct carrier *carrier, uint64_t now)
{
    if (carrier->limit == carrier->link->channels_max || now < carrier->recovery_due)
        return;

    carrier->limit = (uint32_t)smaller(2 * (uint64_t)carrier->limit, carrier->link->channels_max);
    carrier->recovery_due = now + RECOVERY_PERIOD;
    carrier->engine->needs_admission = true;
}

void budget_forget_sponsor(struct context *context)
{
    struct carrier *carrier = &context->engine->carriers[LINK_VERBS];

    if (!context->counters[COUNTER_QPS])
        return;

    list_for_each (node, &carrier->holding) {
        if (connection_in(node)->sponsor == context)
            connection_in(node)->sponsor = NULL;
    }
    carrier->engine->needs_admission = true;
}

static bool is_idle(const struct connection *connection)
{
    /* One that has carried nothing yet was opened for a packet that is still to come. */
    uint32_t first = engine_of(connection)->first_sequence;

    return (connection->sent != first || connection->received != first) &&
           !route_has_output(connection->route) && !route_has_transfers(connection->route);
}

/* A busy connection is safe from eviction for a turn, so that it does some work for the cost of connecting.
 * On a crowded host a fixed turn could end before the peer had even run. */
static uint64_t end_of_turn(const struct connection *connection)
{
    return connection->entered_at + smaller(larger(4 * connection->joining_time, TURN_LEAST), TURN_MOST);
}

static bool is_dispensable(const struct connection *holder)
{
    return holder->is_extra || holder->leaving || (holder->idle_sweeps >= UNUSED_SWEEPS && is_idle(holder));
}

bool budget_has_room(const struct carrier *carrier, const struct context *sponsor)
{
    uint32_t quota = sponsor && sponsor->quota ? sponsor->quota : UINT32_MAX;
    uint32_t needed = 0;
    uint32_t sponsored = 0;

    list_for_each (node, &carrier->holding) {
        const struct connection *holder = connection_in(node);

        needed += !is_dispensable(holder);
        sponsored += !is_dispensable(holder) && holder->sponsor == sponsor;
    }
    list_for_each (node, &carrier->waiting) {
        needed++;
        sponsored += sponsor && connection_in(node)->sponsor_id == sponsor->id;
    }
    return needed < carrier->limit && sponsored < quota;
}

static struct connection *oldest_extra(const struct carrier *carrier, const struct context *sponsor)
{
    list_for_each (node, &carrier->holding) {
        struct connection *holder = connection_in(node);

        if (holder->is_extra && !holder->leaving && (!sponsor || holder->sponsor == sponsor))
            return holder;
    }
    return NULL;
}

/* Once the link has been told to connect, giving up may take a replay. */
static bool is_stuck_attempt(const struct connection *holder)
{
    enum connection_state last =
        holder->carrier->link->ops->post ? CONNECTION_JOINING : CONNECTION_REQUESTING;

    return holder->state <= last && connection_is_unanswered(holder);
}

/* The best connection to give up for `waiter`, among those of `sponsor` if that is set. */
static struct connection *choose_victim(const struct connection *waiter, const struct context *sponsor)
{
    struct carrier *carrier = waiter->carrier;
    uint64_t now = engine_now(carrier->engine);
    struct connection *busy = NULL;
    struct connection *attempt = NULL;
    bool any_up = false;

    list_for_each (node, &carrier->holding) {
        struct connection *holder = connection_in(node);

        if (holder->leaving || (sponsor && holder->sponsor != sponsor))
            continue;
        if (is_stuck_attempt(holder))
            return holder;

        if (holder->state == CONNECTION_UP) {
            any_up = true;
            if (is_idle(holder))
                return holder;
            if (now < end_of_turn(holder))
                carrier->admission_due = smaller(carrier->admission_due, end_of_turn(holder));
            else if (!busy || holder->entered_at < busy->entered_at)
                busy = holder;
        } else if (holder->state <= CONNECTION_REQUESTING && !holder->passive &&
                   ticket_before(attempt ? attempt->ticket : waiter->ticket, holder->ticket)) {
            attempt = holder;
        }
    }

    /* Attempts are cheaper to give up than busy connections, but not than one that is about to fall idle. */
    if (busy || !any_up)
        return attempt ? attempt : busy;
    return NULL;
}

static bool make_room(const struct connection *waiter, const struct context *sponsor)
{
    struct connection *victim = waiter->carrier->extras ? oldest_extra(waiter->carrier, sponsor) : NULL;

    if (!victim)
        victim = choose_victim(waiter, sponsor);
    if (victim && victim->state == CONNECTION_UP) {
        trace_connection(victim, TRACE_EVICTION, "");
        count(engine_of(victim), victim->sponsor, COUNTER_EVICTIONS, 1);
        connection_drain(victim);
    } else if (victim) {
        victim->route->has_given_way |= !victim->is_extra && is_stuck_attempt(victim);
        connection_close(victim, NULL);
    }
    return victim;
}

/* Only behind earlier tickets, so that the earliest of all is never held up. */
static bool must_let_others_finish(const struct connection *waiter)
{
    const struct peer *peer = waiter->peer;

    return !waiter->passive && peer->attempts >= ATTEMPTS_PER_PEER &&
           waiter->ticket.time > peer->latest_attempt;
}

/* For a silent peer a waiter takes only a slot that nobody else wants. */
static bool must_stand_aside(const struct connection *waiter)
{
    const struct carrier *carrier = waiter->carrier;

    return connection_is_unanswered(waiter) &&
           (carrier->held >= carrier->limit || carrier->waiting.next != carrier->waiting.previous ||
            is_at_quota(sponsor_of(waiter)));
}

void budget_admit(struct carrier *carrier)
{
    uint32_t promised = 0; /* Slots on their way out that earlier waiters will take. */

    carrier->admission_due = NEVER;

    list_for_each (node, &carrier->waiting) {
        struct connection *waiter = connection_in(node);

        if (must_stand_aside(waiter)) {
            waiter->route->has_given_way = true;
            connection_stand_aside(waiter);
            continue;
        }
        if (must_let_others_finish(waiter))
            continue;

        struct context *sponsor = sponsor_of(waiter);

        if (is_at_quota(sponsor)) {
            waiter->waited = true;
            if (!sponsor->leaving)
                make_room(waiter, sponsor);
        } else if (carrier->held < carrier->limit) {
            grant_slot(waiter, sponsor);
        } else {
            waiter->waited = true;
            if (carrier->held + promised++ >= carrier->limit + carrier->leaving && !make_room(waiter, NULL))
                break;
        }
    }
    engine_wake_by(carrier->engine, carrier->admission_due);
}
