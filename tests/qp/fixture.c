#include "tests/qp/fixture.h"

#include "qp/credits.h"

#include <inttypes.h>
#include <stdio.h>

/* Long enough to give up on a silent peer, and to close its connections. */
#define SETTLING_TIME (100 * SECOND)

struct cluster_options options;
struct settings settings;
struct cluster *cluster;

static char log_text[16 * KIB];
static struct sim_statistics *baselines;

static void keep_line(int rank, enum log_level level, const char *text)
{
    size_t used = strlen(log_text);

    (void)level;
    snprintf(log_text + used, sizeof log_text - used, "%d: %s\n", rank, text);
}

const char *logged(void)
{
    return log_text;
}

void configure(int profile, int ranks)
{
    settings_init(&settings);
    /* `auto` may take datagrams where these tests want to see QPs evicted and replaced. */
    settings.transport = TRANSPORT_RC;
    options = (struct cluster_options){
        .ranks = ranks,
        .sim = {.seed = 1, .profile = sim_profile_at((size_t)profile)},
        .settings = &settings,
        .log = keep_line,
    };
    log_text[0] = '\0';
}

void set(const char *name, const char *value)
{
    assert_ok(settings_set(&settings, name, value, SOURCE_CONFIG));
}

void start(void)
{
    assert_ok(cluster_create(&options, &cluster));
    assert_ok(cluster_start(cluster));

    baselines = calloc((size_t)cluster->size, sizeof *baselines);
    ck_assert_ptr_nonnull(baselines);
    for (int rank = 0; rank < cluster->size; rank++)
        baselines[rank] = *cluster->ranks[rank].statistics;
}

static void assert_rank_at_baseline(const struct rank *rank)
{
    const struct engine *engine = &rank->runtime.engine;

    ck_assert_uint_eq(engine->connections.count, 0);
    ck_assert_uint_eq(engine->routes.count, 0);
    ck_assert_uint_eq(engine->transfers.count, 0);
    ck_assert_uint_eq(engine->stash.count, 0);
    ck_assert_int_eq(engine->credit, credit_pool_size(engine));
    ck_assert_uint_eq(engine->carriers[LINK_VERBS].unfinished, 0);
    ck_assert_uint_eq(engine_counter(engine, COUNTER_QPS), 0);

    ck_assert_uint_eq(rank->statistics->qps, 0);
    ck_assert_uint_eq(rank->statistics->objects, baselines[rank->number].objects);
    ck_assert_uint_eq(rank->statistics->pinned_bytes, baselines[rank->number].pinned_bytes);
}

void assert_nothing_came_twice(void)
{
    for (int rank = 0; rank < cluster->size; rank++)
        ck_assert_uint_eq(cluster->ranks[rank].runtime.engine.stash.count, 0);
    /* Copies of datagrams are dropped below the engine, and counted apart. */
    for (int rank = 0; rank < cluster->size; rank++)
        ck_assert_uint_eq(cluster->ranks[rank].runtime.engine.counters[COUNTER_DROPPED], 0);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_BYTES_RECEIVED),
                      cluster_total(cluster, COUNTER_BYTES_SENT));
}

void assert_returns_to_baseline(void)
{
    /* A group keeps its connections as long as it lives. New worlds have none. */
    assert_ok(cluster_start(cluster));
    cluster_advance(cluster, SETTLING_TIME);
    ck_assert_msg(!sim_violations(cluster->sim), "%s", sim_first_violation(cluster->sim));
    ck_assert_ptr_null(cluster->spinner);

    for (int rank = 0; rank < cluster->size; rank++) {
        assert_rank_at_baseline(&cluster->ranks[rank]);
    }
    ck_assert_msg(sim_next_time(cluster->sim) == NEVER, "an idle job still has a timer or traffic");
}

void stop_abruptly(void)
{
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        /* Without that event a half-filled receive can vanish with its QP, and the link posts it again. */
        if (!options.sim.profile->lacks_last_wqe_event)
            ck_assert_uint_eq(rank->statistics->lost_receives, rank->receives_lost_in_stops);
        cluster_stop_rank(rank);
        ck_assert_uint_eq(rank->statistics->objects, 0);
        if (rank->settings.max_qps != SETTING_UNSET)
            ck_assert_uint_le(rank->statistics->peak_qps, rank->settings.max_qps);
    }
    ck_assert_msg(!sim_violations(cluster->sim), "%s", sim_first_violation(cluster->sim));

    cluster_destroy(cluster);
    free(baselines);
    baselines = NULL;
    ck_assert_uint_eq(heap.bytes, 0);
    ck_assert_uint_eq(heap.mapped, 0);
}

void stop(void)
{
    assert_returns_to_baseline();
    stop_abruptly();
}

void begin(struct exercise *exercise, const struct members *group)
{
    assert_ok(exercise_prepare(exercise, cluster, group ? group->of : NULL));
    assert_ok(exercise_start(exercise));
}

static void print_route(struct table_entry *entry, void *rank)
{
    const struct route *route = container_of(entry, struct route, by_key);
    const struct connection *connection = route->connection;

    fprintf(stderr, "Rank %d to %s: output %d, transfers %d", ((const struct rank *)rank)->number,
            route->peer->name.host, route_has_output(route), route_has_transfers(route));
    if (connection)
        fprintf(stderr,
                ", generation %u to %u, state %d for %g s, passive %d, sent %u, acknowledged %u, received %u",
                connection->generation, connection->remote_generation, connection->state,
                to_seconds(now() - connection->entered_at), connection->passive, connection->sent,
                connection->acknowledged, connection->received);
    fputc('\n', stderr);
}

void print_routes(void)
{
    for (int rank = 0; rank < cluster->size; rank++)
        table_visit(&cluster->ranks[rank].runtime.engine.routes, print_route, &cluster->ranks[rank]);
}

void assert_exact(struct exercise *exercise)
{
    plait_status status = exercise_finish(exercise, cluster);
    uint64_t wrong = exercise_count_wrong(exercise);

    if (status == PLAIT_ERROR_TIMEOUT)
        print_routes();
    ck_assert_msg(status == PLAIT_OK && !wrong,
                  "seed %" PRIu64 " on %s, call of kind %d and count %zu: %" PRIu64 " wrong. %s %s",
                  options.sim.seed, options.sim.profile->name, exercise->kind, exercise->count, wrong,
                  status == PLAIT_OK ? "" : plait_last_error(), sim_first_violation(cluster->sim));
}

void end(struct exercise *exercise)
{
    assert_exact(exercise);
    exercise_free(exercise);
}

void run(struct exercise exercise, const struct members *group)
{
    begin(&exercise, group);
    end(&exercise);
}

void run_every_call(const struct members *group, size_t most_count)
{
    static const size_t counts[] = {0, INLINE_COUNT, EAGER_COUNT, GRANTED_COUNT, SEGMENTED_COUNT};
    int size = group ? group->count : cluster->size;
    uint16_t tag = 0;

    for (size_t index = 0; index < LENGTH_OF(counts) && counts[index] <= most_count; index++) {
        for (int variant = 0; variant < 2 * EXERCISE_KINDS; variant++) {
            struct exercise exercise = {.kind = variant / 2, .in_place = variant % 2, .tag = ++tag};
            bool is_huge = exercise.kind == EXERCISE_ALLTOALL && counts[index] == SEGMENTED_COUNT;

            exercise.count = is_huge ? counts[index] / 4 : counts[index];
            exercise.root = tag % size;
            run(exercise, group);
        }
    }
}

struct members create_group_with(const int *ranks, int count, const struct settings *own)
{
    struct members group = {.count = ranks ? count : cluster->size};
    plait_config config = {.settings = *own};
    int list[RANKS_MOST] = {0};

    ck_assert_int_le(group.count, RANKS_MOST);
    for (int index = 0; index < group.count; index++)
        list[index] = ranks ? ranks[index] : index;
    for (int index = 0; index < group.count; index++)
        assert_ok(plait_group_create(cluster->ranks[list[index]].world, list, group.count, &config,
                                     &group.of[index]));
    return group;
}

struct members create_group(const int *ranks, int count, const char *name, const char *value)
{
    struct settings own = settings;

    if (name)
        assert_ok(settings_set(&own, name, value, SOURCE_CONFIG));
    return create_group_with(ranks, count, &own);
}

void free_group(struct members *group)
{
    for (int index = 0; index < group->count; index++)
        assert_ok(plait_group_free(group->of[index]));
}

plait_status await(plait_request *request)
{
    assert_ok(cluster_finish(cluster, &request, 1));
    return plait_wait(request);
}

bool is_pending(plait_request *request)
{
    int done = 0;

    assert_ok(plait_test(request, &done));
    return !done;
}

void advance_until_received(uint64_t bytes)
{
    uint64_t goal = cluster_total(cluster, COUNTER_BYTES_RECEIVED) + bytes;
    uint64_t deadline = now() + 10 * SECOND;

    cluster_advance(cluster, 0);
    while (cluster_total(cluster, COUNTER_BYTES_RECEIVED) < goal) {
        if (now() > deadline || !sim_step(cluster->sim))
            ck_abort_msg("%" PRIu64 " bytes never arrived", bytes);
    }
}

uint64_t now(void)
{
    return sim_now(cluster->sim);
}

uint64_t group_counter(plait_group *group, const char *name)
{
    uint64_t value = 0;

    assert_ok(plait_group_counter(group, name, &value));
    return value;
}
