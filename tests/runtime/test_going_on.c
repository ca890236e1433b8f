/* Aborting a group, shrinking it and joining it, with real processes. */
#include "tests/support/trial.h"

#include <pthread.h>
#include <stdio.h>

enum {
    LARGE = 100000
};

static int32_t buffer[LARGE];
static _Atomic int victim;
static bool is_freezing;

static size_t large(void)
{
    return scaled(LARGE, 6000);
}

static plait_status reduce_until_failure(plait_group *group)
{
    plait_status status;

    do
        status = plait_allreduce(group, buffer, buffer, large(), PLAIT_I32, PLAIT_SUM, NULL);
    while (status == PLAIT_OK);
    return status;
}

/* `expected` has the digit of each member's process, by rank. */
static void assert_members(plait_group *group, const char *expected)
{
    char members[MOST_RANKS + 1] = "";

    members[plait_rank(group)] = (char)('0' + this_rank);
    assert_ok(plait_allreduce(group, members, members, MOST_RANKS, PLAIT_U8, PLAIT_MAX, NULL));
    ck_assert_str_eq(members, expected);
    ck_assert_int_eq(plait_size(group), strlen(expected));
    try_each_collective(group, large());
}

static plait_group *shrink_to(plait_group *broken, const char *expected)
{
    plait_group *survivors = NULL;

    assert_ok(plait_group_shrink(broken, &survivors));
    assert_members(survivors, expected);
    return survivors;
}

static void *abort_once_receiving(void *group)
{
    await_condition(group_counter(group, "bytes_received") > large());
    assert_ok(plait_abort(group));
    return NULL;
}

static void abort_in_mid_call(plait_group *world)
{
    plait_group *group = group_with_timeout(world, "60");
    pthread_t thread;

    if (this_rank == 1) {
        ck_assert_int_eq(pthread_create(&thread, NULL, abort_once_receiving, group), 0);
        assert_fails(reduce_until_failure(group), PLAIT_ERROR_ABORTED, "called plait_abort");
        pthread_join(thread, NULL);
    } else {
        assert_fails(reduce_until_failure(group), PLAIT_ERROR_PEER, "because rank 1 on ");
    }

    pattern_fill(buffer, sizeof buffer, 1);
    try_each_collective(world, large());
    assert_ok(plait_group_free(shrink_to(group, "012")));
    assert_ok(plait_group_free(group));
    assert_pattern(buffer, sizeof buffer, 1);
}

START_TEST(an_abort_from_another_thread_ends_the_call_on_every_rank_and_spares_other_groups)
{
    run_job(3, abort_in_mid_call);
}
END_TEST

static void *abort_until_told(void *group)
{
    await_condition(plait_abort(group) == PLAIT_OK && victim);
    return NULL;
}

static void abort_beside_a_frozen_rank(void)
{
    plait_group *world;
    plait_group *survivors;
    plait_request *request;
    pthread_t thread;

    assert_ok(plait_init(NULL, &world));
    try_each_collective(world, large());
    meet_other_ranks();
    if (this_rank == 1)
        freeze();

    await_frozen(1);
    assert_ok(plait_allreduce(world, buffer, buffer, large(), PLAIT_I32, PLAIT_SUM, &request));
    assert_ok(plait_abort(world));
    assert_fails(plait_wait(request), PLAIT_ERROR_ABORTED, "rank 0 on ");

    ck_assert_int_eq(pthread_create(&thread, NULL, abort_until_told, world), 0);
    assert_fails(plait_group_shrink(world, &survivors), PLAIT_ERROR_ABORTED, "plait_abort");
    victim = 1;
    pthread_join(thread, NULL);

    assert_fails(plait_group_shrink(world, &survivors), PLAIT_ERROR_ARGUMENT, "only be freed");
    assert_ok(plait_finalize(world));
    kill_rank(1);
}

START_TEST(an_abort_needs_no_other_rank_and_ends_a_shrink_too)
{
    set_variable("PLAIT_PEER_TIMEOUT", "1000");
    set_variable("PLAIT_TIMEOUT", "1000");
    run_processes(2, abort_beside_a_frozen_rank);
}
END_TEST

static void die_in_mid_call(plait_group *group)
{
    plait_request *request;

    meet_other_ranks();
    if (this_rank == victim) {
        assert_ok(plait_allreduce(group, buffer, buffer, large(), PLAIT_I32, PLAIT_SUM, &request));
        die();
    }
}

static void assert_loss(plait_group *group, int rank)
{
    char expected[32];

    snprintf(expected, sizeof expected, "Lost rank %d on ", rank);
    assert_fails(reduce_until_failure(group), PLAIT_ERROR_PEER, expected);
}

static void outlive_the_victim(plait_group *world)
{
    try_each_collective(world, large());
    die_in_mid_call(world);
    assert_loss(world, victim);
    assert_ok(plait_group_free(shrink_to(world, (const char *[]){"123", "023", "013", "012"}[victim])));
}

START_TEST(each_rank_in_turn_is_killed_and_named_and_the_rest_go_on)
{
    victim = _i;
    run_job(4, outlive_the_victim);
}
END_TEST

/* Rank 0, which would lead the shrink, dies once the others are in it or on their way. */
static void lose_all_but_one(plait_group *world)
{
    victim = 2;
    die_in_mid_call(world);
    assert_loss(world, 2);
    if (this_rank == 0)
        die();

    plait_group *pair = shrink_to(world, "13");

    if (this_rank == 1) {
        assert_ok(plait_recv(pair, NULL, 0, PLAIT_U8, 1, 0, NULL, NULL));
        die();
    }
    assert_ok(plait_send(pair, NULL, 0, PLAIT_U8, 0, 0, NULL));
    assert_loss(pair, 1);
    assert_ok(plait_finalize(shrink_to(pair, "3")));
    assert_ok(plait_group_free(pair));
}

START_TEST(a_minority_goes_on_when_the_others_have_exited)
{
    run_job(4, lose_all_but_one);
}
END_TEST

static void leave_a_frozen_rank_behind(plait_group *world)
{
    plait_group *survivors;

    meet_other_ranks();
    if (this_rank == 0) {
        freeze();
        ck_assert_int_eq(plait_group_shrink(world, &survivors), PLAIT_ERROR_PEER);
        /* It hears the verdict unless both of the others have lost it. */
        if (!strstr(plait_last_error(), "gone on without rank 0"))
            assert_contains(plait_last_error(), "going on elsewhere");
        meet_other_ranks();
        return;
    }

    await_frozen(0);
    assert_loss(world, 0);
    survivors = shrink_to(world, "12");
    if (this_rank == 1)
        thaw_rank(0);
    meet_other_ranks();
    assert_members(survivors, "12");
    assert_ok(plait_group_free(survivors));
}

START_TEST(a_frozen_rank_is_left_behind_and_cannot_go_on_when_it_wakes)
{
    set_variable("PLAIT_PEER_TIMEOUT", "%zu", scaled(2, 3));
    run_job(3, leave_a_frozen_rank_behind);
}
END_TEST

static plait_address *address;

static void join_as(const char *expected)
{
    plait_group *world;

    assert_ok(plait_join(NULL, address, &world));
    assert_members(world, expected);
    assert_ok(plait_finalize(world));
}

static plait_group *start_job_of(const char *size)
{
    plait_group *world;

    set_variable("PLAIT_SIZE", "%s", size);
    assert_ok(plait_init(NULL, &world));
    return world;
}

static void admit_newcomers(plait_group *group, int sponsor, plait_listener *listener, const char *expected)
{
    plait_group *next = NULL;

    await_condition(plait_group_admit(group, sponsor, listener, &next) != PLAIT_OK || next);
    ck_assert_msg(next, "%s", plait_last_error());
    assert_fails(plait_barrier(group, NULL), PLAIT_ERROR_ABORTED, "plait_group_admit");
    assert_ok(plait_finalize(group));
    assert_members(next, expected);
    assert_ok(plait_finalize(next));
}

static void replace_rank_zero(void)
{
    plait_listener *listener = NULL;
    plait_group *next = NULL;

    if (this_rank == 3) {
        meet_other_ranks();
        await_condition(address[1].bytes[0]);
        join_as("123");
        return;
    }

    plait_group *world = start_job_of("3");

    die_in_mid_call(world);
    assert_loss(world, 0);

    plait_group *survivors = shrink_to(world, "12");

    assert_ok(plait_finalize(world));
    if (this_rank == 2)
        assert_ok(plait_listen(NULL, address, &listener));
    assert_ok(plait_group_admit(survivors, 1, listener, &next));
    ck_assert_ptr_null(next);

    if (listener)
        __atomic_store_n(address[1].bytes, 1, __ATOMIC_SEQ_CST);
    admit_newcomers(survivors, 1, listener, "123");
    if (listener)
        assert_ok(plait_listener_close(listener));
}

START_TEST(a_newcomer_takes_the_place_of_a_killed_rank)
{
    address = shared_memory(2 * sizeof *address);
    run_processes(4, replace_rank_zero);
}
END_TEST

/* Before rank 4 come one that differs in a setting, one that dies waiting, and one that is no applicant. */
static void apply_in_vain_or_last(void)
{
    plait_group *world;
    plait_stream *stream;

    if (this_rank == 1) {
        await_exit(2);
        set_variable("PLAIT_ALGO", "ring");
        assert_fails(plait_join(NULL, address, &world), PLAIT_ERROR_MISMATCH, "The job has PLAIT_ALGO=auto");
    } else if (this_rank == 2) {
        set_variable("PLAIT_TIMEOUT", "0.3");
        assert_fails(plait_join(NULL, address, &world), PLAIT_ERROR_TIMEOUT, "must call plait_group_admit");
    } else if (this_rank == 3) {
        assert_ok(plait_connect(NULL, address, &stream));
        assert_ok(plait_stream_send(stream, "hello", 5, 0, NULL));
        assert_ok(plait_stream_close(stream));
    } else {
        await_exit(1);
        await_exit(3);
        join_as("04");
    }
}

static void sift_applicants(void)
{
    plait_group *world = this_rank ? NULL : start_job_of("1");
    plait_listener *listener = NULL;

    if (world)
        assert_ok(plait_listen(NULL, address, &listener));
    meet_other_ranks();
    if (!world) {
        apply_in_vain_or_last();
        return;
    }

    await_exit(2);
    admit_newcomers(world, 0, listener, "04");
    assert_ok(plait_listener_close(listener));
}

START_TEST(applicants_that_are_unfit_or_gone_do_the_job_no_harm)
{
    address = shared_memory(sizeof *address);
    run_processes(5, sift_applicants);
    assert_contains(rank_log(0), "was not admitted. The job has PLAIT_ALGO=auto");
}
END_TEST

/* Rank 2 misses the call in which the newcomer would have been admitted. */
static void fail_while_admitting(void)
{
    plait_group *world = this_rank == 3 ? NULL : start_job_of("3");
    plait_listener *listener = NULL;
    plait_group *next = NULL;

    if (this_rank == 0)
        assert_ok(plait_listen(NULL, address, &listener));
    meet_other_ranks();
    if (!world) {
        assert_fails(plait_join(NULL, address, &world), PLAIT_ERROR_PEER, "could not join the job");
        return;
    }

    if (this_rank != 2)
        await_condition(plait_group_admit(world, 0, listener, &next) != PLAIT_OK || next);
    if (!next)
        assert_ok(plait_group_shrink(world, &next));
    assert_members(next, "012");

    if (listener)
        assert_ok(plait_listener_close(listener));
    assert_ok(plait_finalize(next));
    assert_ok(plait_finalize(world));
}

START_TEST(ranks_that_admit_and_ranks_that_shrink_arrive_at_one_group)
{
    address = shared_memory(sizeof *address);
    run_processes(4, fail_while_admitting);
}
END_TEST

static void rehearse_loss(plait_group *world)
{
    if (this_rank == 1) {
        expect_to_be_killed();
        reduce_until_failure(world);
    }
    ck_assert_int_eq(reduce_until_failure(world), PLAIT_ERROR_PEER);
    assert_contains(plait_last_error(), "Lost rank 1 on ");
    assert_contains(plait_last_error(), is_freezing ? "has not answered" : "has exited");
    assert_ok(plait_group_free(shrink_to(world, "02")));
    if (is_freezing && this_rank == 0)
        kill_rank(1);
}

START_TEST(a_setting_kills_or_freezes_a_rank)
{
    is_freezing = _i;
    set_variable("PLAIT_FAULT", is_freezing ? "freeze" : "kill");
    set_variable("PLAIT_FAULT_RANK", "1");
    set_variable("PLAIT_FAULT_AFTER", "0.2");
    set_variable("PLAIT_PEER_TIMEOUT", in_guest() ? "3" : "1.5");
    run_job(3, rehearse_loss);
    assert_contains(rank_log(1), "will strike this rank in 0.2 s");
}
END_TEST

static void rehearse_breaks(plait_group *world)
{
    for (uint64_t breaks = 0; breaks < 5;) {
        try_each_collective(world, large());
        breaks = process_counter("breaks");
        assert_ok(plait_allreduce(world, &breaks, &breaks, 1, PLAIT_U64, PLAIT_MIN, NULL));
    }
}

START_TEST(a_setting_breaks_connections_and_results_stay_exact)
{
    set_variable("PLAIT_FAULT", "break");
    set_variable("PLAIT_FAULT_AFTER", in_guest() ? "0.2" : "0.002");
    run_job(3, rehearse_breaks);

    /* A rank whose peers always strike first sees only their side of it. */
    bool is_announced = false;

    for (int rank = 0; rank < 3; rank++) {
        is_announced |= strstr(rank_log(rank), "broke: PLAIT_FAULT is break") != NULL;
        ck_assert_ptr_null(strstr(rank_log(rank), ".. "));
    }
    ck_assert(is_announced);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_setting_kills_or_freezes_a_rank, 0, 2);
    if (!transport_is("shm"))
        tcase_add_test(tests, a_setting_breaks_connections_and_results_stay_exact);
    tcase_add_test(tests, an_abort_from_another_thread_ends_the_call_on_every_rank_and_spares_other_groups);
    tcase_add_test(tests, an_abort_needs_no_other_rank_and_ends_a_shrink_too);
    tcase_add_loop_test(tests, each_rank_in_turn_is_killed_and_named_and_the_rest_go_on, 0, 4);
    tcase_add_test(tests, a_minority_goes_on_when_the_others_have_exited);
    tcase_add_test(tests, a_frozen_rank_is_left_behind_and_cannot_go_on_when_it_wakes);
    tcase_add_test(tests, a_newcomer_takes_the_place_of_a_killed_rank);
    tcase_add_test(tests, applicants_that_are_unfit_or_gone_do_the_job_no_harm);
    tcase_add_test(tests, ranks_that_admit_and_ranks_that_shrink_arrive_at_one_group);
}
