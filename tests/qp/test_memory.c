/* What a job costs when it is idle, and what it does when an allocation fails. */
#include "tests/qp/fixture.h"

#include "qp/supply.h"
#include "runtime/calls.h"

START_TEST(buffers_start_under_512_kib)
{
    configure(_i, 64);
    start();
    ck_assert_uint_gt(heap.mapped, 0);
    ck_assert_uint_lt(heap.mapped / 64, 512 * KIB);
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_BUFFER_BYTES), heap.mapped / 64);
    ck_assert_uint_lt(cluster->ranks[0].statistics->pinned_bytes, 512 * KIB);
    stop();
}
END_TEST

START_TEST(buffers_keep_to_their_bound)
{
    configure(_i, 8);
    set("PLAIT_MAX_MEMORY", "2M");
    start();
    run_every_call(NULL, SEGMENTED_COUNT);
    ck_assert_uint_gt(cluster_most(cluster, COUNTER_BUFFER_BYTES), MIB);
    ck_assert_uint_le(cluster_most(cluster, COUNTER_BUFFER_BYTES), 2 * MIB);
    stop();
}
END_TEST

/* One rank's memory once it has talked to every peer, and the budget has taken their connections again. */
static size_t memory_when_idle(int profile, int ranks)
{
    configure(profile, ranks);
    set("PLAIT_MAX_QPS", "2");
    set("PLAIT_ALGO", "pairwise");
    start();
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = 16}, NULL);
    cluster_advance(cluster, 10 * SECOND);

    /* The cluster allocates the rosters, so the heap does not count them. */
    size_t bytes = heap.bytes / (size_t)ranks + (size_t)ranks * sizeof(struct process_name);

    stop();
    return bytes;
}

START_TEST(an_idle_group_gives_its_scratch_back)
{
    configure(0, 8);
    set("PLAIT_ALGO", "bruck");
    start();
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = GRANTED_COUNT}, NULL);

    size_t busy = heap.bytes;

    cluster_advance(cluster, 2 * SECOND);
    ck_assert_uint_le(heap.bytes + (size_t)8 * 8 * GRANTED_COUNT * sizeof(uint32_t), busy);
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = GRANTED_COUNT}, NULL);
    stop();
}
END_TEST

START_TEST(a_call_that_gets_no_memory_breaks_its_group)
{
    size_t counts[] = {0, 0};
    plait_request *request;

    configure(0, 2);
    start();
    for (int call = 0; call < 3; call++) {
        struct members group = create_group(NULL, 0, NULL, NULL);
        plait_group *own = group.of[0];

        heap.failing_call = heap.calls + 1;
        assert_fails(call == 0 ? plait_barrier(own, &request)
                     : call == 1
                         ? plait_allgatherv(own, NULL, NULL, counts, NULL, PLAIT_U8, &request)
                         : plait_allreduce_many(own, &(plait_buffer){0}, 1, PLAIT_U8, PLAIT_SUM, &request),
                     PLAIT_ERROR_RESOURCE, "memory");
        for (int rank = 0; rank < group.count; rank++) {
            assert_ok(plait_barrier(group.of[rank], &request));
            assert_fails(await(request), rank ? PLAIT_ERROR_PEER : PLAIT_ERROR_RESOURCE, "memory");
        }
        free_group(&group);
    }
    stop();
}
END_TEST

START_TEST(an_idle_peer_costs_at_most_256_bytes)
{
    /* 72 is just past a size at which the hash tables grow, where they cost most for each entry. */
    size_t few = memory_when_idle(_i, 8);
    size_t many = memory_when_idle(_i, 72);

    ck_assert_uint_ge((many - few) / 64, sizeof(struct process_name) + sizeof(struct member));
    ck_assert_uint_le((many - few) / 64, 256);
}
END_TEST

START_TEST(groups_come_and_go_and_leave_nothing)
{
    configure(_i, 5);
    set("PLAIT_MAX_QPS", "3");
    start();

    size_t mapped = heap.mapped;
    size_t bytes = heap.bytes;

    for (int round = 0; round < 60; round++) {
        int ranks[] = {round % 5, (round + 1 + round % 2) % 5, (round + 3) % 5};
        struct members group =
            create_group(ranks, 3, "PLAIT_GROUP_POLICY", round % 3 ? "shared" : "dedicated");

        run((struct exercise){.kind = (enum exercise_kind)(round % EXERCISE_KINDS), .count = GRANTED_COUNT},
            &group);
        free_group(&group);
    }
    assert_returns_to_baseline();

    ck_assert_uint_eq(heap.mapped, mapped);
    /* Each rank keeps two requests for its next calls. The allocator may round a new world up differently. */
    ck_assert_uint_le(heap.bytes, bytes + 5 * (2 * sizeof(struct plait_request) + 128));
    stop_abruptly();
}
END_TEST

/* Makes the allocation of this number fail: the library's own, or else a device's. */
static void refuse(bool on_heap, uint64_t number)
{
    if (on_heap)
        heap.failing_call = heap.calls + number;
    else
        sim_host_fail_allocation(cluster->ranks[1].host, number);
}

static uint64_t allocations(bool on_heap)
{
    return on_heap ? heap.calls : cluster->ranks[1].statistics->allocating_calls;
}

static void stop_refusing(void)
{
    heap.failing_call = 0;
    sim_host_fail_allocation(cluster->ranks[1].host, 0);
}

START_TEST(an_allocation_may_fail_at_any_step_of_the_start)
{
    bool on_heap = _i < SIM_PROFILES;
    bool was_reached = true;
    unsigned failures = 0;

    for (uint64_t number = 1; was_reached; number++) {
        configure(_i % SIM_PROFILES, 2);
        assert_ok(cluster_create(&options, &cluster));

        uint64_t before = allocations(on_heap);

        refuse(on_heap, number);
        failures += cluster_start(cluster) != PLAIT_OK;
        was_reached = allocations(on_heap) >= before + number;
        stop_refusing();

        assert_ok(cluster_start(cluster));
        run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT}, NULL);
        cluster_advance(cluster, SECOND);
        stop_abruptly();
    }
    ck_assert_uint_ge(failures, 5);
}
END_TEST

/* A call may fail for want of the library's own memory, but must not hang or be wrong. */
static bool attempt(struct exercise exercise)
{
    assert_ok(exercise_prepare(&exercise, cluster, NULL));

    plait_status started = exercise_start(&exercise);
    plait_status finished = exercise_finish(&exercise, cluster);
    bool succeeded = started == PLAIT_OK && finished == PLAIT_OK;

    for (int index = 0; index < 2 * exercise.size; index++)
        ck_assert_msg(!exercise.requests[index], "%s", plait_last_error());
    if (succeeded)
        ck_assert_uint_eq(exercise_count_wrong(&exercise), 0);
    else if (started == PLAIT_OK)
        assert_contains(plait_last_error(), "memory");
    exercise_free(&exercise);
    return succeeded;
}

START_TEST(an_allocation_may_fail_at_any_step_of_the_traffic)
{
    bool on_heap = _i < SIM_PROFILES;
    bool was_reached = true;

    for (uint64_t number = 1; was_reached; number++) {
        configure(_i % SIM_PROFILES, 4);
        set("PLAIT_MAX_QPS", "2");
        set("PLAIT_TIMEOUT", "40");
        start();

        uint64_t before = allocations(on_heap);

        refuse(on_heap, number);

        bool succeeded =
            attempt((struct exercise){.kind = EXERCISE_ALLTOALL, .count = 3000, .in_place = true}) &&
            attempt((struct exercise){.kind = EXERCISE_MESSAGES, .count = INLINE_COUNT});

        was_reached = allocations(on_heap) >= before + number;
        stop_refusing();
        /* What a device refuses only slows a job down. */
        ck_assert(succeeded || (on_heap && was_reached));

        cluster_advance(cluster, 40 * SECOND);
        stop();
    }
}
END_TEST

START_TEST(only_landing_buffers_stay_open_to_peers_and_only_over_rc)
{
    bool is_rc = _i;
    void *memory;

    configure(0, 2);
    set("PLAIT_TRANSPORT", is_rc ? "rc" : "ud");
    start();

    const struct rank *rank = cluster->ranks;

    run_every_call(NULL, EAGER_COUNT / 2);
    ck_assert_uint_eq(rank->statistics->exposed_bytes, 0);
    run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = SEGMENTED_COUNT}, NULL);
    ck_assert_uint_eq(rank->statistics->exposed_bytes > 0, is_rc);
    ck_assert_uint_eq(rank->statistics->exposed_bytes % LANDING_BYTES, 0);
    assert_returns_to_baseline();
    ck_assert_uint_eq(rank->statistics->exposed_bytes, 0);

    assert_ok(plait_alloc(rank->world, 1000, &memory));
    ck_assert_uint_eq(rank->statistics->exposed_bytes, 0);
    assert_ok(plait_free(rank->world, memory));
    stop_abruptly();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_idle_group_gives_its_scratch_back);
    tcase_add_test(tests, a_call_that_gets_no_memory_breaks_its_group);
    tcase_add_loop_test(tests, only_landing_buffers_stay_open_to_peers_and_only_over_rc, 0, 2);
    add_on_every_profile(tests, buffers_start_under_512_kib);
    add_on_every_profile(tests, buffers_keep_to_their_bound);
    add_on_every_profile(tests, an_idle_peer_costs_at_most_256_bytes);
    add_on_every_profile(tests, groups_come_and_go_and_leave_nothing);
    tcase_add_loop_test(tests, an_allocation_may_fail_at_any_step_of_the_start, 0, 2 * SIM_PROFILES);
    tcase_add_loop_test(tests, an_allocation_may_fail_at_any_step_of_the_traffic, 0, 2 * SIM_PROFILES);
}
