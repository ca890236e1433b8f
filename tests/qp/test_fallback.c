/* PLAIT_TRANSPORT=auto: RC first, and datagrams past the budget or under loss. */
#include "tests/qp/fixture.h"

enum {
    BULK_COUNT = 1 << 19
};

static void configure_auto(int profile, int ranks)
{
    configure(profile, ranks);
    set("PLAIT_TRANSPORT", "auto");
}

static uint32_t leads_on(int rank, enum link_kind kind)
{
    const struct carrier *carrier = &cluster->ranks[rank].runtime.engine.carriers[kind];

    return carrier->held - carrier->extras;
}

static void run_bulk(const struct members *group, int calls)
{
    for (int call = 0; call < calls; call++)
        run(
            (struct exercise){
                .kind = EXERCISE_ALLREDUCE, .count = BULK_COUNT, .in_place = true, .registered = call % 2},
            group);
}

static void assert_every_byte_came_once(void)
{
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_BYTES_RECEIVED),
                      cluster_total(cluster, COUNTER_BYTES_SENT));
}

START_TEST(a_job_that_fits_uses_rc_alone)
{
    configure_auto(_i, 4);
    start();
    run_every_call(NULL, SEGMENTED_COUNT);
    cluster_advance(cluster, 2 * SECOND);

    ck_assert_uint_eq(cluster_total(cluster, COUNTER_FALLBACKS), 0);
    ck_assert_uint_eq(cluster->ranks[0].statistics->datagrams_sent, 0);
    stop();
}
END_TEST

START_TEST(peers_past_the_budget_get_datagrams)
{
    static const char *const budgets[] = {"2", "4"};

    configure_auto(_i / 2, 8);
    set("PLAIT_MAX_QPS", budgets[_i % 2]);
    set("PLAIT_LOG", "info");
    options.control =
        (struct control_network){.jitter = MILLISECOND, .loss_percent = 10, .duplicate_percent = 10};
    start();
    run_every_call(NULL, GRANTED_COUNT);

    ck_assert_uint_gt(cluster_total(cluster, COUNTER_FALLBACKS), 0);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_EVICTIONS), 0);
    ck_assert_uint_eq(leads_on(0, LINK_VERBS) + leads_on(0, LINK_DATAGRAM), 7);
    ck_assert_uint_eq(cluster_peak_qps(cluster), settings.max_qps);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_QP_BUDGET), settings.max_qps);
    assert_contains(logged(), "has no free QP for it");
    assert_every_byte_came_once();
    stop();
}
END_TEST

static void give_rank_0_one_connection(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)host;
    if (rank == 0)
        own->max_qps = 2;
}

START_TEST(bulk_traffic_takes_the_place_of_an_idle_peer)
{
    configure_auto(_i, 3);
    options.customize = give_rank_0_one_connection;
    options.sim.fabric.host_bits_per_second = 100000000;
    start();

    struct members first = create_group((int[]){0, 1}, 2, NULL, NULL);
    struct members second = create_group((int[]){2, 0}, 2, NULL, NULL);

    run_bulk(&first, 1);
    run((struct exercise){.kind = EXERCISE_BROADCAST, .count = INLINE_COUNT}, &second);
    ck_assert_uint_eq(leads_on(2, LINK_DATAGRAM), 1);

    cluster_advance(cluster, 10 * SECOND);
    run_bulk(&second, 4);
    ck_assert_uint_eq(leads_on(2, LINK_DATAGRAM), 0);
    ck_assert_uint_eq(leads_on(2, LINK_VERBS), 1);
    assert_every_byte_came_once();
    free_group(&first);
    free_group(&second);
    stop();
}
END_TEST

START_TEST(a_lossy_path_gets_datagrams_until_it_mends)
{
    configure_auto(_i / 2, 2);
    set("PLAIT_PATHS", _i % 2 ? "8" : "1");
    options.sim.fabric.host_bits_per_second = 40000000;
    start();
    run_bulk(NULL, 1);

    sim_set_noise(cluster->sim, (struct sim_noise){.loss = 0.03});
    /* Only a loss that nothing follows makes a stall, so when the second comes is a matter of chance. */
    for (int call = 0; call < 8 && !leads_on(0, LINK_DATAGRAM); call++)
        run_bulk(NULL, 1);
    ck_assert_uint_eq(leads_on(0, LINK_DATAGRAM), 1);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_FALLBACKS), 2);
    assert_contains(logged(), "RC is losing packets");

    sim_set_noise(cluster->sim, (struct sim_noise){0});
    cluster_advance(cluster, 10 * SECOND);
    run_bulk(NULL, 2);
    ck_assert_uint_eq(leads_on(0, LINK_DATAGRAM), 0);
    assert_every_byte_came_once();
    stop();
}
END_TEST

START_TEST(small_calls_notice_loss_too)
{
    configure_auto(_i, 2);
    options.sim.fabric.noise.loss = 0.03;
    start();
    for (int call = 0; call < 5000; call++)
        run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = INLINE_COUNT}, NULL);

    ck_assert_uint_eq(leads_on(0, LINK_DATAGRAM), 1);
    stop();
}
END_TEST

START_TEST(a_slow_link_is_not_taken_for_a_lossy_one)
{
    configure_auto(_i, 2);
    options.sim.fabric.host_bits_per_second = 5000000;
    options.sim.fabric.queues_answers = true;
    start();
    run_bulk(NULL, 2);

    ck_assert_uint_eq(cluster_total(cluster, COUNTER_FALLBACKS), 0);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_BREAKS), 0);
    stop();
}
END_TEST

START_TEST(a_hop_with_a_small_mtu_is_named)
{
    struct exercise exercise = {.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT};

    configure_auto(_i, 2);
    set("PLAIT_PEER_TIMEOUT", "20");
    start();
    sim_host_limit_packets(cluster->ranks[1].host, 512);
    begin(&exercise, NULL);

    ck_assert_int_ne(exercise_finish(&exercise, cluster), PLAIT_OK);
    assert_contains(plait_last_error(), "MTU");
    exercise_free(&exercise);
    stop_abruptly();
}
END_TEST

static void cable_odd_hosts_in_reverse(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)own;
    host->first_rail = (uint32_t)rank % 2;
}

/* Datagrams get one QP, and so only each host's first device. */
START_TEST(peers_that_datagrams_cannot_reach_take_turns_on_rc)
{
    configure_auto(_i, 6);
    set("PLAIT_MAX_QPS", "3");
    set("PLAIT_ALGO", "pairwise");
    options.sim.fabric.rails = 2;
    options.customize = cable_odd_hosts_in_reverse;
    start();
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = EAGER_COUNT}, NULL);
    assert_contains(logged(), "(UD) broke");
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, peers_that_datagrams_cannot_reach_take_turns_on_rc);
    add_on_every_profile(tests, a_job_that_fits_uses_rc_alone);
    tcase_add_loop_test(tests, peers_past_the_budget_get_datagrams, 0, 2 * SIM_PROFILES);
    add_on_every_profile(tests, bulk_traffic_takes_the_place_of_an_idle_peer);
    tcase_add_loop_test(tests, a_lossy_path_gets_datagrams_until_it_mends, 0, 2 * SIM_PROFILES);
    add_on_every_profile(tests, small_calls_notice_loss_too);
    add_on_every_profile(tests, a_slow_link_is_not_taken_for_a_lossy_one);
    add_on_every_profile(tests, a_hop_with_a_small_mtu_is_named);
}
