/* One real process aborts, freezes or dies at a random moment of every collective. Each call must end with
 * the exact result or the right error, and nobody may use its buffers afterwards.
 *
 * A test's index is its seed. INTERRUPTION_FIRST and INTERRUPTION_SEEDS choose others. */
#include "tests/support/drawn_job.h"

#include <pthread.h>
#include <stdio.h>

enum fate {
    ABORTS,
    FREEZES, /* Until the others' calls have timed out. */
    DIES
};

/* A call, and a barrier that the victim enters only after its fate, each on a group of their own. */
struct attempt {
    plait_group *group;
    struct trial trial;
    plait_request *barrier;
};

static struct attempt attempts[COLLECTIVE_KINDS];
static size_t attempt_count;
static enum fate fate;
static int victim;
static uint64_t delay;
static atomic_int *survivors_done;

static void *bring_fate(void *unused)
{
    nanosleep((struct timespec[]){to_timespec(delay)}, NULL);
    if (fate == DIES)
        die();
    if (fate == FREEZES)
        freeze();
    else
        assert_ok(plait_abort(attempts[0].group));
    return unused;
}

static void assert_right_error(const struct trial *trial, plait_status status)
{
    plait_status expected = fate == FREEZES       ? PLAIT_ERROR_TIMEOUT
                            : this_rank == victim ? PLAIT_ERROR_ABORTED
                                                  : PLAIT_ERROR_PEER;
    static const char *const causes[] = {"plait_abort", "PLAIT_TIMEOUT", "exited"};
    bool names_victim = fate != FREEZES && this_rank != victim;
    char culprit[32];

    snprintf(culprit, sizeof culprit, "ank %d on ", victim);
    if (status != expected || !strstr(plait_last_error(), causes[fate]) ||
        (names_victim && !strstr(plait_last_error(), culprit)))
        trial_report(trial, "status %d after fate %d of rank %d: %s", status, fate, victim,
                     plait_last_error());
}

static void judge(const struct trial *trial, plait_status status)
{
    if (status != PLAIT_OK)
        assert_right_error(trial, status);
    trial_check(trial, status);
}

static void prepare(plait_group *world, struct attempt *attempt, enum trial_kind kind)
{
    struct drawn_group drawn;

    draw_group(rank_count, rank_count, &drawn);
    attempt->group = join_drawn_group(world, &drawn, fate == FREEZES ? "0.3" : NULL);

    /* A group's first call does more than the later ones. On a busy machine this one may time out too. */
    if (!one_in(4) && plait_barrier(attempt->group, NULL) != PLAIT_OK)
        ck_assert_msg(fate == FREEZES, "%s", plait_last_error());

    size_t most_bytes = scaled(attempt_count > 1 ? MIB : 4 * MIB, 128 * KIB);
    struct trial call = draw_call(&drawn, kind, most_bytes);

    if (one_in(2))
        call.count = below(most_bytes / plait_type_size(call.type) / (size_t)rank_count);
    attempt->trial = as_made_by(call, plait_rank(attempt->group));
    attempt->trial.non_blocking |= attempt_count > 1;
    assert_ok(trial_prepare(attempt->group, &attempt->trial));
}

static void make_calls(void)
{
    plait_status statuses[COLLECTIVE_KINDS] = {0};

    for (size_t index = 0; index < attempt_count; index++)
        statuses[index] = trial_call(&attempts[index].trial);
    for (size_t index = 0; index < attempt_count; index++) {
        struct trial *trial = &attempts[index].trial;

        judge(trial, statuses[index] == PLAIT_OK ? trial_wait(trial) : statuses[index]);
    }
}

static void enter_barriers(void)
{
    for (struct attempt *attempt = attempts; attempt < attempts + attempt_count; attempt++)
        assert_ok(plait_barrier(attempt->group, &attempt->barrier));
    for (struct attempt *attempt = attempts; attempt < attempts + attempt_count; attempt++)
        assert_right_error(&attempt->trial, plait_wait(attempt->barrier));
}

/* The victim goes on with its calls when the others have taken their buffers back. */
static void thaw_if_last(void)
{
    if (++*survivors_done == rank_count - 1) {
        await_frozen(victim);
        *survivors_done = 0;
        thaw_rank(victim);
    }
}

static void suffer(plait_group *world, enum fate next_fate, enum trial_kind first_kind, size_t count)
{
    pthread_t thread;

    fate = next_fate;
    attempt_count = count;
    victim = (int)below((uint64_t)rank_count);
    delay = of_any_magnitude(14, count > 1 ? 23 : 21);
    for (size_t index = 0; index < count; index++)
        prepare(world, &attempts[index], (enum trial_kind)((first_kind + index) % COLLECTIVE_KINDS));

    meet_other_ranks();
    if (this_rank == victim) {
        ck_assert_int_eq(pthread_create(&thread, NULL, bring_fate, NULL), 0);
        make_calls();
        pthread_join(thread, NULL);
    } else {
        make_calls();
        enter_barriers();
        if (fate == FREEZES)
            thaw_if_last();
    }

    if (fate != DIES)
        try_each_collective(world, 64);
    for (struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        trial_free(&attempt->trial);
        assert_ok(plait_group_free(attempt->group));
    }
}

static void suffer_every_fate(plait_group *world)
{
    for (enum trial_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        suffer(world, ABORTS, kind, 1);
    suffer(world, FREEZES, (enum trial_kind)below(COLLECTIVE_KINDS), COLLECTIVE_KINDS);
    suffer(world, DIES, (enum trial_kind)below(COLLECTIVE_KINDS), COLLECTIVE_KINDS);
}

START_TEST(seed)
{
    draw_from_seed((uint64_t)_i);
    survivors_done = shared_memory(sizeof *survivors_done);
    run_drawn_job(2 + (int)below(scaled(4, 2)), suffer_every_fate);
}
END_TEST

void add_tests(TCase *tests)
{
    add_seeded_test(tests, seed, "INTERRUPTION", (int)scaled(4, 1));
}
