/* Calls that cannot finish: a rank is absent, frozen or dead. */
#include "tests/support/trial.h"

#include <stdio.h>
#include <unistd.h>

enum {
    LARGE = 300000
};

static float buffer[LARGE];

static void wait_for_absent_rank(plait_group *world)
{
    plait_group *group = group_with_timeout(world, "0.3");

    if (this_rank == 0) {
        assert_fails(plait_allreduce(group, buffer, buffer, LARGE, PLAIT_F32, PLAIT_SUM, NULL),
                     PLAIT_ERROR_TIMEOUT, "0.3 s (PLAIT_TIMEOUT). It was waiting for rank 1 on ");
        pattern_fill(buffer, sizeof buffer, 1);
    }
    meet_other_ranks();
    if (this_rank == 1)
        assert_fails(plait_allreduce(group, buffer, buffer, LARGE, PLAIT_F32, PLAIT_SUM, NULL),
                     PLAIT_ERROR_TIMEOUT, "Reported by rank 0");

    try_each_collective(world, LARGE);
    if (this_rank == 0)
        assert_pattern(buffer, sizeof buffer, 1);
    assert_ok(plait_group_free(group));
}

START_TEST(a_timeout_names_the_absent_rank_and_frees_the_buffer)
{
    run_job(2, wait_for_absent_rank);
}
END_TEST

/* One group has made a call before, and the other has not. */
static void miss_two_ranks(plait_group *world)
{
    const char *timeout = in_guest() ? "3" : "1.5";
    plait_group *groups[] = {group_with_timeout(world, timeout), group_with_timeout(world, timeout)};
    plait_request *requests[LENGTH_OF(groups)] = {0};

    assert_ok(plait_barrier(world, NULL));
    assert_ok(plait_barrier(groups[0], NULL));
    meet_other_ranks();
    for (size_t index = 0; index < LENGTH_OF(groups) && this_rank != 3 && this_rank != 5; index++)
        assert_ok(plait_barrier(groups[index], &requests[index]));
    for (size_t index = 0; index < LENGTH_OF(groups) && requests[index]; index++) {
        assert_fails(plait_wait(requests[index]), PLAIT_ERROR_TIMEOUT, "waiting for rank 3 on ");
        assert_contains(plait_last_error(), "barrier()");
        assert_contains(plait_last_error(), ", rank 5 on ");
        assert_contains(plait_last_error(), ", which had not entered it.");
        ck_assert_ptr_null(strstr(plait_last_error(), ", rank 4"));
    }
    meet_other_ranks();
    for (size_t index = 0; index < LENGTH_OF(groups); index++)
        assert_ok(plait_group_free(groups[index]));
}

START_TEST(a_timeout_lists_the_ranks_that_have_not_entered_the_call)
{
    run_job(6, miss_two_ranks);
}
END_TEST

static int victim;

static void assert_victim_is_named(plait_group *world, const char *cause)
{
    char expected[32];
    plait_status status;

    do
        status = plait_allreduce(world, buffer, buffer, LARGE, PLAIT_F32, PLAIT_SUM, NULL);
    while (status == PLAIT_OK);

    snprintf(expected, sizeof expected, "Lost rank %d on ", victim);
    assert_fails(status, PLAIT_ERROR_PEER, expected);
    assert_contains(plait_last_error(), cause);
}

static void lose_a_rank(plait_group *world)
{
    plait_request *request;

    try_each_collective(world, 64);
    meet_other_ranks();
    if (this_rank == victim) {
        assert_ok(plait_allreduce(world, buffer, buffer, LARGE, PLAIT_F32, PLAIT_SUM, &request));
        die();
    }
    assert_victim_is_named(world, "exited");
}

START_TEST(every_survivor_names_a_killed_rank)
{
    victim = 2 * _i;
    run_job(4, lose_a_rank);
}
END_TEST

/* Rank 0 waits for ranks that are busy, and never for the victim. */
static void lose_a_rank_behind_a_busy_one(plait_group *world)
{
    meet_other_ranks();
    if (this_rank == victim)
        die();
    if (this_rank)
        await_exit(0);
    assert_fails(plait_barrier(world, NULL), PLAIT_ERROR_PEER, "Lost rank 3 on ");
}

START_TEST(a_killed_rank_is_named_while_the_awaited_one_computes)
{
    victim = 3;
    run_job(4, lose_a_rank_behind_a_busy_one);
}
END_TEST

static void freeze_a_rank(plait_group *world)
{
    try_each_collective(world, 64);
    meet_other_ranks();
    if (this_rank == victim)
        freeze();

    assert_victim_is_named(world, "PLAIT_PEER_TIMEOUT");
    if (this_rank == 0) {
        await_exit(2);
        kill_rank(victim);
    }
}

START_TEST(every_survivor_names_a_frozen_rank)
{
    victim = 1;
    set_variable("PLAIT_PEER_TIMEOUT", "%zu", scaled(2, 4));
    run_job(3, freeze_a_rank);
}
END_TEST

static void leave_a_frozen_rank(void)
{
    plait_group *world;

    assert_ok(plait_init(NULL, &world));
    try_each_collective(world, 64);
    meet_other_ranks();
    if (this_rank == 1)
        freeze();

    await_frozen(1);

    plait_group *group = group_with_timeout(world, "0.3");

    assert_fails(plait_allreduce(group, buffer, buffer, 4, PLAIT_F32, PLAIT_SUM, NULL), PLAIT_ERROR_TIMEOUT,
                 "rank 1 on ");
    assert_ok(plait_group_free(group));
    assert_ok(plait_finalize(world));
    kill_rank(1);
}

START_TEST(finalizing_after_a_timeout_does_not_wait_out_the_peer_timeout)
{
    set_variable("PLAIT_PEER_TIMEOUT", "1000");
    run_processes(2, leave_a_frozen_rank);
    ck_assert_ptr_null(strstr(rank_log(0), "Leaving after"));
}
END_TEST

static void compute_for_long(plait_group *world)
{
    try_each_collective(world, 64);
    if (this_rank == 1)
        sleep((unsigned)scaled(2, 4));
    try_each_collective(world, LARGE);
}

START_TEST(a_slow_rank_is_not_lost)
{
    set_variable("PLAIT_PEER_TIMEOUT", "%zu", scaled(1, 3));
    run_job(2, compute_for_long);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_timeout_lists_the_ranks_that_have_not_entered_the_call);
    tcase_add_test(tests, a_killed_rank_is_named_while_the_awaited_one_computes);
    tcase_add_test(tests, a_timeout_names_the_absent_rank_and_frees_the_buffer);
    tcase_add_loop_test(tests, every_survivor_names_a_killed_rank, 0, 2);
    tcase_add_test(tests, every_survivor_names_a_frozen_rank);
    tcase_add_test(tests, finalizing_after_a_timeout_does_not_wait_out_the_peer_timeout);
    tcase_add_test(tests, a_slow_rank_is_not_lost);
}
