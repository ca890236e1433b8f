/* A connection's way up, and its timer. */
#include "qp/connection.h"

#include "lib/base/error.h"
#include "qp/credits.h"
#include "qp/fallback.h"
#include "qp/slowness.h"
#include "qp/trace.h"

#include <stdio.h>

#define FIRST_RETRY (10 * MILLISECOND)
#define SLOWEST_RETRY (320 * MILLISECOND)
#define JOIN_LIMIT (10 * SECOND)
#define JOIN_LIMIT_ON_A_GUESS (3 * SECOND) /* Where another pair of rails may be the right one. */
#define DRAIN_LIMIT (2 * SECOND)
#define FIRST_PATIENCE (500 * MILLISECOND)

static void share_out_credit(struct engine *engine)
{
    /* Early loans were made from larger shares, so the shares add up to only part of the pool. */
    uint64_t share = (uint64_t)credit_pool_size(engine) / 4 / larger(engine->borrowers, 1);

    engine->loan_share = (uint32_t)smaller(share, 64 * MIB);
}

struct connection *connection_create(struct route *route, struct carrier *carrier, struct connection *lead)
{
    struct engine *engine = carrier->engine;
    struct connection *connection = malloc(sizeof *connection);
    uint32_t first = engine->first_sequence;

    if (!connection)
        return NULL;

    do
        engine->last_generation++;
    while (!engine->last_generation || table_find(&engine->connections, engine->last_generation));

    *connection = (struct connection){
        .carrier = carrier,
        .route = route,
        .peer = route->peer,
        .lead = lead ? lead : connection,
        .outgoing = lead ? &connection->own_outgoing : &route->outgoing,
        .is_extra = lead,
        .wish = {.traffic_class = route->traffic_class, .is_slow = slowness_is_expected(route->peer)},
        .generation = engine->last_generation,
        .sent = first,
        .acknowledged = first,
        .completed = first,
        .retired = first,
        .received = first,
        .reported = first,
        .ack_asked_through = first,
        .peer_received = first,
        .borrowed = first,
        .spent = first,
        .lent = first,
        .stall = {.sent = first, .delivered = first},
    };
    pacing_init(&connection->pacing, lead);
    list_init(&connection->retained);
    list_init(&connection->spread.extras);
    list_init(&connection->sibling);
    list_init(&connection->own_outgoing.ready);
    list_init(&connection->in_pool);
    list_init(&connection->unsettled);
    list_init(&connection->timed);
    table_insert(&engine->connections, &connection->by_generation, connection->generation);
    engine_wake_by(engine, engine->next_sweep);
    route->peer->references++;
    if (lead)
        return connection;

    engine->borrowers++;
    share_out_credit(engine);
    route->connection = connection;
    list_remove(&route->attention);
    return connection;
}

void connection_free(struct connection *connection)
{
    struct engine *engine = engine_of(connection);

    list_remove(&connection->in_pool);
    list_remove(&connection->unsettled);
    list_remove(&connection->timed);
    table_remove(&engine->connections, &connection->by_generation);
    engine->borrowers -= !connection->is_extra;
    share_out_credit(engine);
    engine_wake_by(engine, engine->next_sweep);
    peer_release(connection->peer);
    free(connection);
}

void connection_set_timer(struct connection *connection, uint64_t due)
{
    connection->due = due;
    list_append_once(&engine_of(connection)->timed, &connection->timed);
    engine_wake_by(engine_of(connection), due);
}

static bool awaits_answer(enum connection_state state)
{
    return state == CONNECTION_REQUESTING || state == CONNECTION_JOINING || state == CONNECTION_DRAINING ||
           state == CONNECTION_CLOSED;
}

static bool awaits_slot(const struct connection *connection)
{
    return connection->state == CONNECTION_WAITING || connection->state == CONNECTION_REQUESTING ||
           connection->stands_aside;
}

void connection_enter(struct connection *connection, enum connection_state state)
{
    uint64_t now = engine_now(engine_of(connection));

    if (awaits_slot(connection) && !connection->is_extra)
        connection->route->queued_time += now - connection->entered_at;

    connection->state = state;
    connection->stands_aside = false;
    connection->entered_at = now;
    connection->retry_period = FIRST_RETRY;
    list_remove(&connection->timed);
    if (awaits_answer(state))
        connection_set_timer(connection, connection->entered_at + FIRST_RETRY);
}

bool connection_is_unanswered(const struct connection *connection)
{
    /* The patience doubles, so that a peer that is only slow gets its connection in the end. */
    return connection->peer->liveness.silence >> connection->route->silences >= FIRST_PATIENCE;
}

void connection_stand_aside(struct connection *connection)
{
    list_remove(&connection->in_pool);
    connection_enter(connection, CONNECTION_RESTING);
    connection->stands_aside = true;
    connection_set_timer(connection, connection->entered_at + FIRST_RETRY);
}

void connection_request(struct route *route)
{
    struct engine *engine = route->peer->engine;
    struct context *sponsor = route_first_context(route);
    struct carrier *carrier = fallback_choose_carrier(route, sponsor);

    if (!carrier) {
        peer_lose(route->peer,
                  "no link that PLAIT_TRANSPORT=%s allows reaches it. Shared memory needs one host and one "
                  "network namespace; PLAIT_TRANSPORT=auto takes another link",
                  transport_name((enum transport)engine->environment.settings->transport));
        return;
    }

    struct connection *connection = connection_create(route, carrier, NULL);

    if (!connection)
        return;

    if (route->peer->pairing.lead_rail < carrier->link->rail_count)
        connection->wish.rail = route->peer->pairing.lead_rail;
    connection->attempt = route->peer->pairing.attempts[connection->wish.rail];
    if (!route->ticket)
        route->ticket = ++engine->ticket_clock;
    connection->ticket = (struct ticket){route->ticket, engine->environment.control.self.id};
    connection->sponsor_id = route->owner || !sponsor ? route->owner : sponsor->id;

    /* One failure is most likely a passing fault, so the first retry does not wait. */
    if (route->failures < 2) {
        budget_enqueue(connection);
    } else {
        uint64_t pause = MILLISECOND << smaller(route->failures, 9);

        connection_enter(connection, CONNECTION_RESTING);
        connection_set_timer(connection, connection->entered_at + pause);
    }
}

void connection_join(struct connection *connection)
{
    struct sockaddr_in6 host = {.sin6_family = AF_INET6, .sin6_addr = connection->peer->name.ip};

    connection_enter(connection, CONNECTION_JOINING);
    connection->carrier->link->ops->connect(connection->channel, &connection->remote, &host,
                                            !connection->passive);
}

static void run_preparation(struct job *job)
{
    struct connection *connection = container_of(job, struct connection, preparation);

    connection->prepared = connection->carrier->link->ops->prepare(connection->channel);
}

static void become_prepared(struct connection *connection)
{
    struct engine *engine = engine_of(connection);

    connection->pins--;
    if (connection->prepared != PLAIT_OK) {
        budget_lower(connection->carrier, plait_last_error());
        /* With other QPs to take turns on, a refusal is only a lower budget. */
        connection_close(connection, connection->carrier->held > 1 ? NULL : plait_last_error());
    }
    if (connection->must_close) {
        connection_touch(connection);
        return;
    }

    connection->carrier->link->ops->describe(connection->channel, &connection->local);
    engine->counters[COUNTER_PEAK_QPS] =
        larger(engine->counters[COUNTER_PEAK_QPS], engine_counter(engine, COUNTER_QPS));
    credit_lend(connection);
    if (connection->passive)
        connection_join(connection);
    else
        connection_enter(connection, CONNECTION_REQUESTING);
    handshake_send(connection);
}

static void finish_preparation(struct job *job)
{
    become_prepared(container_of(job, struct connection, preparation));
}

void connection_start(struct connection *connection)
{
    struct link *link = connection->carrier->link;

    connection_enter(connection, CONNECTION_PREPARING);
    connection->channel = link->ops->open(link, connection, connection->wish);
    if (!connection->channel) {
        connection_close(connection, "this process is out of memory");
        return;
    }

    connection->pins++;
    connection->preparation = (struct job){.run = run_preparation, .finish = finish_preparation};
    if (link->ops->prepare)
        engine_queue_job(engine_of(connection), &connection->preparation);
    else
        become_prepared(connection);
}

/* A signal ahead of the replay tells a path that drops long packets from one that drops all. */
static void probe_path(struct connection *connection)
{
    const struct link_ops *ops = connection->carrier->link->ops;

    if (ops->signal && ops->room(connection->channel))
        ops->signal(connection->channel, (uint16_t)connection->received);
}

void connection_become_up(struct connection *connection)
{
    struct engine *engine = engine_of(connection);
    char title[96];

    connection->joining_time = engine_now(engine) - connection->entered_at;
    connection_enter(connection, CONNECTION_UP);
    connection->was_up = true;
    connection->used = true;
    budget_end_attempt(connection);
    engine->needs_admission = true;
    trace_connection(connection, TRACE_CONNECT, "");
    count(engine, context_find(engine, connection->sponsor_id), COUNTER_CONNECTS, 1);
    log_write(engine->environment.logger, LOG_DEBUG, "Connected to %s over %s.",
              peer_title(connection->peer, title), connection->carrier->link->name);

    if (!connection->passive)
        handshake_send(connection);
    if (connection->is_extra) {
        /* It gets no chunk before the answer, since two rails may be connected and yet not reach each other.
         */
        connection->wants_ack = true;
    } else {
        connection->route->ticket = 0;
        connection->route->silences = 0;
        connection->route->has_given_way = false;
        fallback_announce(connection);
        if (connection->route->failures)
            probe_path(connection);
    }
    route_activate(connection->route);
}

void connection_advance(struct connection *connection)
{
    bool joined = connection->link_up && (!connection->passive || connection->confirmed);

    if (connection->state == CONNECTION_JOINING && joined && !connection->must_close)
        connection_become_up(connection);
    connection_advance_teardown(connection);
}

static void ask_again(struct connection *connection)
{
    struct engine *engine = engine_of(connection);

    if (connection->stands_aside)
        handshake_send_knock(connection->peer);
    else
        handshake_send(connection);
    peer_expect_answer(connection->peer);
    if (engine->has_waiters && connection->has_slot && connection_is_unanswered(connection))
        engine->needs_admission = true;
}

void connection_expire(struct connection *connection, uint64_t now)
{
    uint64_t waited = now - connection->entered_at;
    bool can_replay = connection->carrier->link->ops->post;
    uint64_t join_limit = connection->carrier->link->rail_count > 1 ? JOIN_LIMIT_ON_A_GUESS : JOIN_LIMIT;

    if (connection->state == CONNECTION_RESTING &&
        !(connection->stands_aside && connection_is_unanswered(connection))) {
        budget_enqueue(connection);
        return;
    }
    if (connection->state == CONNECTION_UP) {
        stall_judge(connection);
        return;
    }

    connection->retry_period = smaller(2 * connection->retry_period, SLOWEST_RETRY);
    connection_set_timer(connection, now + connection->retry_period);

    if (connection->peer->lost)
        connection_touch(connection);
    else if (connection->state == CONNECTION_JOINING && !connection->link_up && waited >= join_limit)
        connection_close(connection, "the link did not come up");
    else if (connection->state == CONNECTION_DRAINING && can_replay && waited >= DRAIN_LIMIT)
        connection_close(connection, NULL);

    if (!connection->peer->lost)
        ask_again(connection);
}
