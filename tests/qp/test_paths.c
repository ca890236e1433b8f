/* One message over several paths and rails. Times are virtual, so they are exact. */
#include "tests/qp/fixture.h"

#include "qp/connection.h"

enum {
    SPINES = 4,
    SLOW_LINK = 20000000,
    BULK_BYTES = 2 * MIB,
    WARM_UP_CALLS = 3
};

static void configure_ecmp(const char *profile, int ranks)
{
    configure(0, ranks);
    options.sim.profile = sim_profile_named(profile);
    options.sim.fabric = (struct sim_fabric){.hosts_per_leaf = 1,
                                             .spines = SPINES,
                                             .spine_bits_per_second = SLOW_LINK,
                                             .burst_bytes = 4096,
                                             .queues_answers = true,
                                             .hop_time = 250 * MICROSECOND};
    set("PLAIT_PATHS", "16");
}

static void configure_rails(int profile, uint32_t rails)
{
    configure(profile, 2);
    options.sim.fabric.rails = rails;
    options.sim.fabric.host_bits_per_second = SLOW_LINK;
    options.sim.fabric.burst_bytes = 4096;
    options.sim.fabric.queues_answers = true;
}

static struct exercise bulk_call(bool registered)
{
    return (struct exercise){.kind = EXERCISE_ALLREDUCE,
                             .count = BULK_BYTES / sizeof(uint32_t),
                             .in_place = true,
                             .registered = registered};
}

static void run_bulk_calls(int count)
{
    for (int call = 0; call < count; call++)
        run(bulk_call(call % 2), NULL);
}

/* In percent of `bits_per_second`, which two ranks can fill in each direction. */
static uint64_t efficiency(uint64_t bits_per_second)
{
    uint64_t start_time = now();

    run_bulk_calls(4);
    return 100 * SECOND * 4 * 8 * BULK_BYTES / bits_per_second / (now() - start_time);
}

static uint64_t spine_bytes(uint32_t spine)
{
    return sim_spine_traffic(cluster->ranks[0].host, 0, spine, SIM_OUTBOUND)->bytes;
}

static uint64_t device_bytes(uint32_t device)
{
    return sim_device_traffic(cluster->ranks[0].host, device, SIM_OUTBOUND)->bytes;
}

static const char *const roce_profiles[] = {"mlx5", "irdma", "soft_roce"};

START_TEST(one_message_fills_every_path)
{
    configure_ecmp(roce_profiles[_i], 2);
    start();
    run_bulk_calls(WARM_UP_CALLS);

    ck_assert_uint_ge(efficiency(SPINES * SLOW_LINK), 82);
    for (uint32_t spine = 0; spine < SPINES; spine++)
        ck_assert_uint_gt(spine_bytes(spine), BULK_BYTES);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_PEAK_QPS), 16);
    assert_nothing_came_twice();
    stop();
}
END_TEST

/* Moving the estimate is the same as moving the peer's clock, as a pause of its virtual machine would. */
START_TEST(a_jump_of_the_peers_clock_does_not_shrink_the_windows)
{
    configure_ecmp("mlx5", 2);
    options.sim.fabric.spine_bits_per_second = 50 * (uint64_t)SLOW_LINK;
    start();
    run_bulk_calls(8);

    uint64_t before = efficiency(options.sim.fabric.spine_bits_per_second);

    list_for_each (node, &cluster->ranks[0].runtime.engine.carriers[LINK_VERBS].holding)
        container_of(node, struct connection, in_pool)->transit.offset += _i ? 5000000 : -5000000;
    run_bulk_calls(12);
    ck_assert_uint_ge(efficiency(options.sim.fabric.spine_bits_per_second), before - before / 10);
    stop();
}
END_TEST

/* Each end's acknowledgements wait behind the other's data. */
START_TEST(two_way_traffic_fills_one_link)
{
    configure_rails(_i / 2, 1);
    options.sim.fabric.hop_time = MILLISECOND;
    set("PLAIT_PATHS", _i % 2 ? "8" : "1");
    start();
    run_bulk_calls(WARM_UP_CALLS);

    ck_assert_uint_ge(efficiency(SLOW_LINK), 88);
    stop();
}
END_TEST

START_TEST(a_slow_path_gets_less)
{
    configure_ecmp(roce_profiles[_i], 2);
    options.sim.fabric.slow_spines = 1;
    start();
    run_bulk_calls(WARM_UP_CALLS);

    ck_assert_uint_ge(efficiency(3 * SLOW_LINK + SLOW_LINK / 4), 75);
    ck_assert_uint_lt(spine_bytes(0), spine_bytes(1) / 2);
    stop();
}
END_TEST

/* Four paths seldom fall on four links at the first draw. */
START_TEST(paths_that_collide_are_drawn_again)
{
    uint64_t first = 0;
    uint64_t later = 0;
    uint64_t redraws = 0;

    for (uint64_t seed = 1; seed <= 6; seed++) {
        configure_ecmp("mlx5", 2);
        options.sim.seed = seed;
        set("PLAIT_PATHS", "4");
        start();
        run_bulk_calls(1);
        first += efficiency(SPINES * SLOW_LINK);
        run_bulk_calls(40);
        later += efficiency(SPINES * SLOW_LINK);
        redraws += cluster_total(cluster, COUNTER_REDRAWS);
        stop();
    }
    ck_assert_uint_gt(redraws, 0);
    ck_assert_uint_gt(later, first + first / 10);
}
END_TEST

START_TEST(only_bulk_traffic_has_extra_paths)
{
    configure_ecmp("mlx5", 2);
    start();
    for (int call = 0; call < 500; call++)
        run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT}, NULL);
    ck_assert_uint_eq(cluster_peak_qps(cluster), 1);

    run_bulk_calls(1);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_PATHS), 15);
    cluster_advance(cluster, 15 * SECOND);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_PATHS), 0);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_QPS), 1);
    stop();
}
END_TEST

START_TEST(extra_paths_give_way_to_other_peers)
{
    configure_ecmp(roce_profiles[_i], 5);
    set("PLAIT_MAX_QPS", "4");
    start();

    struct members pair = create_group((int[]){0, 1}, 2, NULL, NULL);
    struct exercise bulk = bulk_call(false);

    begin(&bulk, &pair);
    advance_until_received(BULK_BYTES);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_PATHS), 3);
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = EAGER_COUNT}, NULL);
    end(&bulk);

    ck_assert_uint_eq(cluster_most(cluster, COUNTER_PATHS), 0);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_REPLAYS), 0);
    free_group(&pair);
    stop();
}
END_TEST

START_TEST(any_path_may_break)
{
    configure_ecmp(roce_profiles[_i / 2], 2);
    start();
    run_bulk_calls(1);

    for (int call = 0; call < 8; call++) {
        struct exercise exercise = bulk_call(_i % 2);

        exercise.kind = call % 2 ? EXERCISE_BROADCAST : EXERCISE_ALLREDUCE;
        begin(&exercise, NULL);
        for (int fault = 0; fault < 4; fault++) {
            advance_until_received(BULK_BYTES / 8);
            sim_host_break_random_qp(cluster->ranks[fault % 2].host);
        }
        end(&exercise);
    }
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    assert_nothing_came_twice();
    stop();
}
END_TEST

static void shift_second_host(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)own;
    host->first_rail = (uint32_t)rank;
}

START_TEST(rails_pair_whatever_their_order)
{
    configure_rails(_i, 3);
    options.customize = shift_second_host;
    start();
    run_bulk_calls(WARM_UP_CALLS);

    ck_assert_uint_ge(efficiency(3 * SLOW_LINK), 85);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_BREAKS), 0);
    run((struct exercise){.kind = EXERCISE_BROADCAST, .count = SEGMENTED_COUNT, .registered = true}, NULL);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_ZERO_COPY_BYTES), 0);
    stop();
}
END_TEST

/* As on InfiniBand fabrics that all have the default prefix. */
START_TEST(rails_pair_by_trial_where_addresses_say_nothing)
{
    configure_rails(_i, 3);
    options.customize = shift_second_host;
    start();
    for (int rank = 0; rank < 2; rank++) {
        for (int rail = 0; rail < 3; rail++)
            cluster->ranks[rank].runtime.engine.carriers[LINK_VERBS].link->rails[rail].network_bytes = 0;
    }
    run_bulk_calls(20);

    ck_assert_uint_ge(efficiency(3 * SLOW_LINK), 85);
    stop();
}
END_TEST

START_TEST(rails_are_loaded_by_their_speed)
{
    configure_rails(_i, 2);
    options.host.devices[0].bits_per_second = SLOW_LINK / 3;
    start();
    run_bulk_calls(WARM_UP_CALLS);

    ck_assert_uint_ge(efficiency(SLOW_LINK + SLOW_LINK / 3), 85);
    stop();
}
END_TEST

START_TEST(traffic_leaves_a_cut_rail_and_returns)
{
    uint32_t device = (uint32_t)_i / SIM_PROFILES;
    struct exercise exercise = bulk_call(false);

    configure_rails(_i % SIM_PROFILES, 2);
    start();
    run_bulk_calls(1);

    uint64_t start_time = now();

    begin(&exercise, NULL);
    advance_until_received(BULK_BYTES / 2);
    sim_device_cut(cluster->ranks[0].host, device, SIM_BOTH_WAYS);
    end(&exercise);
    ck_assert_uint_lt(now() - start_time, 2500 * MILLISECOND);
    run_bulk_calls(2);

    uint64_t bytes_before = device_bytes(device);

    sim_device_restore(cluster->ranks[0].host, device, SIM_BOTH_WAYS);
    run_bulk_calls(8);
    ck_assert_uint_gt(device_bytes(device) - bytes_before, BULK_BYTES);
    ck_assert_uint_ge(efficiency(2 * SLOW_LINK), 85);
    assert_nothing_came_twice();
    stop();
}
END_TEST

/* A QP that one rail keeps as a spare must not add to those that another makes. */
START_TEST(the_budget_covers_all_rails)
{
    configure(_i, 6);
    options.sim.fabric.rails = 4;
    options.host.shuffles_devices = true;
    set("PLAIT_MAX_QPS", "3");
    start();
    run_every_call(NULL, SEGMENTED_COUNT);
    ck_assert_uint_eq(cluster_peak_qps(cluster), 3);
    stop();
}
END_TEST

START_TEST(rails_share_the_lockable_memory)
{
    configure(_i, 2);
    options.sim.fabric.rails = 8;
    options.host.lockable_memory = 8 * MIB;
    start();
    for (int call = 0; call < 4; call++)
        run(bulk_call(false), NULL);
    ck_assert_uint_gt(device_bytes(1), 0);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, one_message_fills_every_path, 0, LENGTH_OF(roce_profiles));
    tcase_add_loop_test(tests, a_slow_path_gets_less, 0, LENGTH_OF(roce_profiles));
    tcase_add_loop_test(tests, two_way_traffic_fills_one_link, 0, 2 * SIM_PROFILES);
    tcase_add_loop_test(tests, a_jump_of_the_peers_clock_does_not_shrink_the_windows, 0, 2);
    tcase_add_test(tests, paths_that_collide_are_drawn_again);
    tcase_add_test(tests, only_bulk_traffic_has_extra_paths);
    tcase_add_loop_test(tests, extra_paths_give_way_to_other_peers, 0, LENGTH_OF(roce_profiles));
    tcase_add_loop_test(tests, any_path_may_break, 0, 2 * LENGTH_OF(roce_profiles));
    add_on_every_profile(tests, rails_pair_whatever_their_order);
    add_on_every_profile(tests, rails_pair_by_trial_where_addresses_say_nothing);
    add_on_every_profile(tests, rails_are_loaded_by_their_speed);
    tcase_add_loop_test(tests, traffic_leaves_a_cut_rail_and_returns, 0, 2 * SIM_PROFILES);
    add_on_every_profile(tests, the_budget_covers_all_rails);
    add_on_every_profile(tests, rails_share_the_lockable_memory);
}
