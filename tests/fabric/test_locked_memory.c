/* The kernel's limit on locked memory, as an ordinary user meets it. */
#include "tests/support/trial.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ORDINARY_USER = 65534,
    USUAL_LIMIT = 8 * MIB,
    TINY_LIMIT = 64 * KIB
};

static void become_ordinary_user(rlim_t lockable)
{
    ck_assert_int_eq(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){lockable, lockable}), 0);
    ck_assert_int_eq(setuid(ORDINARY_USER), 0);

    /* A change of user forbids tracing, which LeakSanitizer needs. */
    prctl(PR_SET_DUMPABLE, 1);
}

static void take_usual_limit(void)
{
    become_ordinary_user(USUAL_LIMIT);
}

static void reduce_far_more_than_the_limit(plait_group *world)
{
    void *memory;

    assert_fails(plait_alloc(world, USUAL_LIMIT, &memory), PLAIT_ERROR_RESOURCE, "ulimit -l");
    trial_run(world, (struct trial){ALLREDUCE, 3 * USUAL_LIMIT / sizeof(float), PLAIT_F32, .in_place = true});
    ck_assert_uint_gt(process_status("VmPin"), 0);
    ck_assert_uint_eq(process_counter("breaks"), 0);
}

START_TEST(eight_mib_carry_a_far_larger_buffer)
{
    set_variable("PLAIT_TRANSPORT", "rc");
    run_prepared_job(2, take_usual_limit, reduce_far_more_than_the_limit);
    assert_no_rank_logged();
}
END_TEST

static int poor_rank;

static void take_tiny_limit_on_one_rank(void)
{
    become_ordinary_user(this_rank == poor_rank ? TINY_LIMIT : USUAL_LIMIT);
}

static void fail_to_start(void)
{
    plait_group *world;

    take_tiny_limit_on_one_rank();
    if (transport_is("auto"))
        set_variable("PLAIT_HOST", "host%d", this_rank);

    /* A rank that has failed waits only briefly for the others. */
    meet_other_ranks();
    if (this_rank == poor_rank)
        assert_fails(plait_init(NULL, &world), PLAIT_ERROR_RESOURCE, "on rxe");
    else
        assert_fails(plait_init(NULL, &world), PLAIT_ERROR_PEER, poor_rank ? "rank 2 on " : "rank 0 on ");

    assert_contains(plait_last_error(), "limit is 64 KiB");
    assert_contains(plait_last_error(), "needs at least 2048 KiB");
    assert_contains(plait_last_error(), "ulimit -l");
}

START_TEST(every_rank_learns_whose_limit_is_too_low_and_the_fix)
{
    poor_rank = _i == 1 ? 0 : 2;
    set_variable("PLAIT_TRANSPORT", _i == 2 ? "auto" : "rc");
    run_processes(3, fail_to_start);
}
END_TEST

static void work_without_qps(plait_group *world)
{
    try_each_collective(world, 100000);
    ck_assert_uint_eq(process_counter("peak_qps"), 0);
}

START_TEST(a_job_on_one_host_needs_no_locked_memory)
{
    set_variable("PLAIT_TRANSPORT", "auto");
    run_prepared_job(2, take_tiny_limit_on_one_rank, work_without_qps);
    assert_no_rank_logged();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, eight_mib_carry_a_far_larger_buffer);
    tcase_add_loop_test(tests, every_rank_learns_whose_limit_is_too_low_and_the_fix, 0, 3);
    tcase_add_test(tests, a_job_on_one_host_needs_no_locked_memory);
}
