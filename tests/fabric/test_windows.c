/* A real device refuses a WRITE with the key of a finished receive, or one byte outside its grant. */
#include "runtime/calls.h"
#include "tests/qp/mistake.h"
#include "tests/support/trial.h"

enum {
    MARGIN = 5000,
    LENGTH = 200001, /* One grant, in place or in a landing buffer. */
    SPACE = MARGIN + LENGTH + MARGIN
};

static bool is_strict;

static void move(plait_group *world, char *space, uint64_t salt)
{
    static const char zeros[MARGIN];
    char *message = space + MARGIN;

    if (this_rank == 0) {
        pattern_fill(message, LENGTH, salt);
        assert_ok(plait_send(world, message, LENGTH, PLAIT_U8, 1, 0, NULL));
    } else {
        assert_ok(plait_recv(world, message, LENGTH, PLAIT_U8, 0, 0, NULL, NULL));
    }
    assert_ok(plait_barrier(world, NULL));
    assert_pattern(message, LENGTH, salt);
    ck_assert(!memcmp(space, zeros, MARGIN) && !memcmp(message + LENGTH, zeros, MARGIN));
}

static void write_amiss(plait_group *world)
{
    static char ordinary[SPACE];
    struct runtime *runtime = world->runtime;
    char *space = ordinary;

    if (!is_strict)
        assert_ok(plait_alloc(world, SPACE, (void **)&space));
    runtime_enter(runtime);
    watch_writes(&runtime->engine);
    runtime_leave(runtime);

    for (enum mistake mistake = 0; mistake < NO_MISTAKE; mistake++) {
        move(world, space, mistake);

        uint64_t breaks = process_counter("breaks");

        runtime_enter(runtime);
        spoil_next_write(mistake, LENGTH);
        runtime_leave(runtime);

        /* The refusal breaks the QP, and the replay then delivers the message. */
        move(world, space, NO_MISTAKE + mistake);
        if (this_rank == 0)
            ck_assert_uint_gt(process_counter("breaks"), breaks);
    }
    if (!is_strict)
        assert_ok(plait_free(world, space));
}

START_TEST(a_write_with_an_old_key_or_outside_the_grant_is_refused)
{
    is_strict = _i;
    set_variable("PLAIT_TRANSPORT", "rc");
    set_variable("PLAIT_PATHS", "1");
    set_variable("PLAIT_REMOTE_WRITE", "%s", is_strict ? "strict" : "");
    run_job(2, write_amiss);
    assert_contains(rank_log(0), "remote access error");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_write_with_an_old_key_or_outside_the_grant_is_refused, 0, 2);
}
