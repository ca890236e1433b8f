/* The algorithms that learn, on simulated uneven links. Times are virtual, so every run gives the same. */
#include "tests/qp/fixture.h"

#include "bench/sim/uneven.h"
#include "coll/overlay/coordinator.h"
#include "coll/overlay/wave.h"
#include "lib/base/random.h"

#include <math.h>
#include <stdio.h>

enum {
    RANKS = 8,
    COUNT = 64 * 1024,
    LEARNING_CALLS = 20
};

/* What an uplink needs for the message. */
static const double LIMIT = COUNT * sizeof(uint32_t) * 8.0 / UNEVEN_UPLINK;

static const enum algorithm_name learners[] = {ALGO_ADAPTIVE, ALGO_TSENGINE};

static void configure_uneven(enum algorithm_name algorithm)
{
    configure(0, RANKS);
    options.sim = uneven_network();
    options.time_limit = 200 * SECOND;
    settings.algo = algorithm;
}

static void start_on(enum unevenness fabric, uint64_t draw)
{
    start();
    uneven_shape(cluster, fabric, draw);
}

/* Returns the seconds that the last one took. */
static double time_calls(enum exercise_kind kind, int calls)
{
    uint64_t start_time = now();

    for (int call = 0; call < calls; call++) {
        start_time = now();
        run((struct exercise){kind, COUNT, .tag = (uint16_t)call}, NULL);
    }
    return to_seconds(now() - start_time);
}

static double learned_rate(int from, int to)
{
    double pace = speed_of(&cluster->ranks[0].world->team.overlay->coordinator->speeds, from, to)->pace;

    return pace > 0 ? 8 / pace : 0;
}

static void assert_knows_the_slow_pairs(uint64_t draw)
{
    for (int from = 0; from < RANKS; from++) {
        for (int to = 0; to < RANKS; to++) {
            double rate = learned_rate(from, to);

            if (from != to)
                ck_assert_msg(uneven_rate(FABRIC_B, draw, from, to) == UNEVEN_SLOW
                                  ? rate > UNEVEN_SLOW / 2.0 && rate < 2 * UNEVEN_SLOW
                                  : rate > 2 * UNEVEN_SLOW,
                              "%d to %d is thought to carry %g b/s", from, to, rate);
        }
    }
}

/* One piece on a slow pair would take 1.25 times the limit, and a stripe twice that. */
START_TEST(it_learns_the_slow_pairs_and_steers_around_them)
{
    enum exercise_kind kind = _i % 2 ? EXERCISE_ALLREDUCE : EXERCISE_BROADCAST;

    configure_uneven(ALGO_ADAPTIVE);
    start_on(FABRIC_B, (uint64_t)_i);

    double untaught = time_calls(kind, 1);
    double taught = time_calls(kind, LEARNING_CALLS);

    ck_assert_double_lt(taught, (kind == EXERCISE_BROADCAST ? 2.2 : 3.2) * LIMIT);
    ck_assert_double_lt(taught, untaught / 3);
    assert_knows_the_slow_pairs((uint64_t)_i);
    stop();
}
END_TEST

START_TEST(it_follows_rates_that_change_either_way)
{
    configure_uneven(ALGO_ADAPTIVE);
    start_on(FABRIC_B, 1);
    time_calls(EXERCISE_BROADCAST, LEARNING_CALLS);

    uneven_shape(cluster, FABRIC_B, 2);
    ck_assert_double_gt(time_calls(EXERCISE_BROADCAST, 1), 4 * LIMIT);
    ck_assert_double_lt(time_calls(EXERCISE_BROADCAST, 2 * LEARNING_CALLS), 2.2 * LIMIT);
    assert_knows_the_slow_pairs(2);
    stop();
}
END_TEST

START_TEST(a_measurement_is_forgotten_after_its_lifetime)
{
    struct memory_rules rules = {.lifetime = 3, .weight = 1};
    struct speeds speeds;

    ck_assert(speeds_init(&speeds, 2));
    ck_assert(speeds_record(&speeds, 1, (struct sample){0, 1024, 2, 2}, rules));
    for (int call = 0; call <= rules.lifetime; call++) {
        ck_assert_float_eq(speed_of(&speeds, 0, 1)->pace, 2.0F / 1024);
        speeds_age(&speeds, rules);
    }
    ck_assert_float_eq(speed_of(&speeds, 0, 1)->pace, 0);
    speeds_destroy(&speeds);
}
END_TEST

START_TEST(a_late_rank_costs_one_transfer)
{
    configure_uneven(learners[_i]);
    start_on(FABRIC_EVEN, 0);
    time_calls(EXERCISE_ALLREDUCE, 3);

    static uint32_t values[RANKS][COUNT];
    plait_request *requests[RANKS];

    for (int rank = 0; rank < RANKS; rank++) {
        if (rank == RANKS - 1)
            cluster_advance(cluster, 5 * SECOND);
        values[rank][COUNT - 1] = 1U << rank;
        assert_ok(plait_reduce(cluster->ranks[rank].world, values[rank], values[rank], COUNT, PLAIT_U32,
                               PLAIT_SUM, 2, &requests[rank]));
    }

    uint64_t arrival = now();

    for (int rank = 0; rank < RANKS; rank++)
        assert_ok(await(requests[rank]));
    ck_assert_double_lt(to_seconds(now() - arrival), 1.3 * LIMIT);
    ck_assert_uint_eq(values[2][COUNT - 1], (1U << RANKS) - 1);
    stop();
}
END_TEST

START_TEST(two_early_ranks_do_not_start_over_a_slow_pair)
{
    struct exercise call = {EXERCISE_BROADCAST, COUNT, .tag = LEARNING_CALLS};
    uint64_t draw = 0;

    while (uneven_rate(FABRIC_B, draw, 0, 1) != UNEVEN_SLOW)
        draw++;
    configure_uneven(ALGO_ADAPTIVE);
    start_on(FABRIC_B, draw);
    time_calls(EXERCISE_BROADCAST, LEARNING_CALLS);

    assert_ok(exercise_prepare(&call, cluster, NULL));
    for (int rank = 0; rank < RANKS; rank++) {
        if (rank == 2)
            cluster_advance(cluster, SECOND);
        assert_ok(exercise_start_rank(&call, rank));
    }

    uint64_t arrival = now();

    end(&call);
    ck_assert_double_lt(to_seconds(now() - arrival), LIMIT * UNEVEN_UPLINK / UNEVEN_SLOW / 4);
    stop();
}
END_TEST

START_TEST(sums_that_round_have_the_same_bits_everywhere)
{
    static float values[RANKS][COUNT];
    plait_request *requests[RANKS];
    uint64_t random = 1;
    double first_sum = 0;

    configure_uneven(learners[_i]);
    start_on(FABRIC_A, 1);
    for (int rank = 0; rank < RANKS; rank++) {
        for (int index = 0; index < COUNT; index++)
            values[rank][index] = (float)exp(10 * random_fraction(&random));
        first_sum += values[rank][0];
        assert_ok(plait_allreduce(cluster->ranks[rank].world, values[rank], values[rank], COUNT, PLAIT_F32,
                                  PLAIT_SUM, &requests[rank]));
        cluster_advance(cluster, 400 * MILLISECOND);
    }
    for (int rank = 0; rank < RANKS; rank++) {
        assert_ok(await(requests[rank]));
        ck_assert_mem_eq(values[rank], values[0], sizeof values[0]);
    }
    ck_assert_double_eq_tol(values[0][0], first_sum, first_sum * 1e-6);
    stop();
}
END_TEST

/* `stop` compares each device's peak with the budget. */
START_TEST(it_keeps_to_a_budget_of_three)
{
    configure_uneven(learners[_i]);
    set("PLAIT_MAX_QPS", "3");
    start_on(FABRIC_A, 1);
    time_calls(EXERCISE_BROADCAST, 4);
    time_calls(EXERCISE_ALLREDUCE, 4);
    ck_assert_str_eq(plait_last_algorithm(cluster->ranks[0].world), algorithm_name(learners[_i]));
    ck_assert_uint_eq(cluster_peak_qps(cluster), 3);
    stop();
}
END_TEST

START_TEST(broken_and_cut_links_change_no_result)
{
    struct exercise call = {EXERCISE_ALLREDUCE, COUNT, .in_place = true};

    configure_uneven(learners[_i]);
    start_on(FABRIC_A, 1);
    time_calls(EXERCISE_ALLREDUCE, 2);
    begin(&call, NULL);
    for (int rank = 0; rank < RANKS; rank++) {
        advance_until_received(64 * KIB);
        ck_assert(sim_host_break_random_qp(cluster->ranks[rank].host));
    }
    sim_host_cut(cluster->ranks[COORDINATOR].host, SIM_BOTH_WAYS);
    cluster_advance(cluster, 10 * SECOND);
    sim_host_restore(cluster->ranks[COORDINATOR].host, SIM_BOTH_WAYS);
    end(&call);
    stop();
}
END_TEST

START_TEST(every_survivor_names_a_rank_that_dies)
{
    struct exercise call = {EXERCISE_ALLREDUCE, COUNT, .tag = 1};
    int victim = _i / 2;
    char culprit[48];

    configure_uneven(learners[_i % 2]);
    start_on(FABRIC_A, 1);
    begin(&call, NULL);
    advance_until_received(64 * KIB);
    cluster->ranks[victim].is_running = false;
    sim_host_cut(cluster->ranks[victim].host, SIM_BOTH_WAYS);

    snprintf(culprit, sizeof culprit, "rank %d on host%d", victim, victim);
    for (size_t rank = 0; rank < RANKS; rank++) {
        if (rank != (size_t)victim)
            assert_fails(await(call.requests[2 * rank]), PLAIT_ERROR_PEER, culprit);
    }

    assert_ok(plait_abort(cluster->ranks[victim].world));
    sim_host_restore(cluster->ranks[victim].host, SIM_BOTH_WAYS);
    cluster->ranks[victim].is_running = true;
    ck_assert_int_ne(await(call.requests[2 * (size_t)victim]), PLAIT_OK);
    exercise_free(&call);
    stop_abruptly();
}
END_TEST

START_TEST(reproducible_reductions_are_refused_and_the_group_goes_on)
{
    float value = 1;

    configure_uneven(learners[_i]);
    set("PLAIT_REPRODUCIBLE", "1");
    start();

    plait_group *world = cluster->ranks[0].world;

    assert_fails(plait_allreduce(world, &value, &value, 1, PLAIT_F32, PLAIT_SUM, NULL), PLAIT_ERROR_ARGUMENT,
                 "in the order that they arrive");
    assert_fails(plait_reduce(world, &value, &value, 1, PLAIT_F32, PLAIT_SUM, 0, NULL), PLAIT_ERROR_ARGUMENT,
                 "Unset PLAIT_REPRODUCIBLE");
    time_calls(EXERCISE_BROADCAST, 1);
    ck_assert_str_eq(plait_last_algorithm(world), algorithm_name(learners[_i]));
    stop();
}
END_TEST

static bool can_obey(const struct orders *head, struct duty first, struct duty second)
{
    static const struct team team = {.rank = 1, .size = 3};
    struct orders *orders = malloc(orders_bytes(2));

    ck_assert_ptr_nonnull(orders);
    *orders = *head;
    orders->duties[0] = first;
    orders->duties[1] = second;

    bool can = wave_can_obey(&team, orders, orders_bytes(2));

    ck_assert(!wave_can_obey(&team, orders, orders_bytes(2) - 1));
    free(orders);
    return can;
}

START_TEST(impossible_orders_and_reports_are_refused)
{
    const struct orders *head = &(struct orders){.stripes = 1};
    struct duty take = {0, ROLE_TAKE_INPUT, 0};
    struct duty give = {0, ROLE_GATHER_TO, 2};
    struct memory_rules rules = {1, 1};
    struct speeds speeds;

    ck_assert(can_obey(head, take, give));
    ck_assert(!can_obey(head, give, take));
    ck_assert(!can_obey(head, take, take));
    ck_assert(!can_obey(head, give, (struct duty){0, ROLE_KEEP, 0}));
    ck_assert(!can_obey(head, take, (struct duty){0, ROLE_GATHER_TO, 1}));
    ck_assert(!can_obey(head, take, (struct duty){0, ROLE_GATHER_TO, 3}));
    ck_assert(!can_obey(head, take, (struct duty){0, ROLES, 0}));
    ck_assert(!can_obey(head, take, (struct duty){1, ROLE_TAKE_INPUT, 0}));
    ck_assert(!can_obey(&(struct orders){.stripes = STRIPES_MAX + 1}, take, give));
    ck_assert(!can_obey(&(struct orders){.stripes = 1, .probe_to = {3, 1}}, take, give));
    ck_assert(!can_obey(&(struct orders){.stripes = 1, .probe_from = {0, PROBE_KIB_MAX + 1}}, take, give));

    ck_assert(speeds_init(&speeds, 2));
    ck_assert(speeds_record(&speeds, 1, (struct sample){0, 1, 1, 1}, rules));
    ck_assert(!speeds_record(&speeds, 1, (struct sample){1, 1, 1, 1}, rules));
    ck_assert(!speeds_record(&speeds, 1, (struct sample){2, 1, 1, 1}, rules));
    ck_assert(!speeds_record(&speeds, 1, (struct sample){0, 0, 1, 1}, rules));
    ck_assert(!speeds_record(&speeds, 1, (struct sample){0, 1, NAN, 1}, rules));
    ck_assert(!speeds_record(&speeds, 1, (struct sample){0, 1, 1, -1}, rules));
    speeds_destroy(&speeds);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_learns_the_slow_pairs_and_steers_around_them, 0, 4);
    tcase_add_test(tests, it_follows_rates_that_change_either_way);
    tcase_add_test(tests, a_measurement_is_forgotten_after_its_lifetime);
    tcase_add_loop_test(tests, a_late_rank_costs_one_transfer, 0, 2);
    tcase_add_test(tests, two_early_ranks_do_not_start_over_a_slow_pair);
    tcase_add_loop_test(tests, sums_that_round_have_the_same_bits_everywhere, 0, 2);
    tcase_add_loop_test(tests, it_keeps_to_a_budget_of_three, 0, 2);
    tcase_add_loop_test(tests, broken_and_cut_links_change_no_result, 0, 2);
    tcase_add_loop_test(tests, every_survivor_names_a_rank_that_dies, 0, 2 * RANKS);
    tcase_add_loop_test(tests, reproducible_reductions_are_refused_and_the_group_goes_on, 0, 2);
    tcase_add_test(tests, impossible_orders_and_reports_are_refused);
}
