/* Kills each rank in turn, and prints how long the survivors waited for their error. Only scripts/outages
 * runs more than the first round. */
#include "tests/support/trial.h"

#include <stdio.h>

enum {
    RANKS = 4,
    ROUNDS = 3
};

/* Short calls and long ones wait for different ranks. */
static const size_t counts[ROUNDS] = {6000, 1, 100000};

static struct {
    _Atomic uint64_t killed_at;
    uint64_t waited[RANKS];
} * times;

static int victim;
static size_t count;

static void outlive_the_victim(plait_group *world)
{
    int32_t *buffer = calloc(count, sizeof *buffer);
    plait_group *survivors;
    plait_request *request;
    plait_status status;
    char culprit[32];

    try_each_collective(world, count);
    meet_other_ranks();
    if (this_rank == victim) {
        assert_ok(plait_allreduce(world, buffer, buffer, count, PLAIT_I32, PLAIT_SUM, &request));
        times->killed_at = monotonic_now();
        die();
    }

    do
        status = plait_allreduce(world, buffer, buffer, count, PLAIT_I32, PLAIT_SUM, NULL);
    while (status == PLAIT_OK);
    times->waited[this_rank] = monotonic_now() - times->killed_at;

    snprintf(culprit, sizeof culprit, "Lost rank %d on ", victim);
    assert_fails(status, PLAIT_ERROR_PEER, culprit);
    assert_ok(plait_group_shrink(world, &survivors));
    ck_assert_int_eq(plait_size(survivors), RANKS - 1);
    trial_run(survivors, (struct trial){ALLREDUCE, count, PLAIT_I32, .in_place = true});
    assert_ok(plait_group_free(survivors));
    free(buffer);
}

START_TEST(the_survivors_of_each_rank_name_it_and_go_on)
{
    uint64_t longest = 0;

    times = shared_memory(sizeof *times);
    victim = _i % RANKS;
    count = counts[_i / RANKS];
    run_job(RANKS, outlive_the_victim);

    for (int rank = 0; rank < RANKS; rank++)
        longest = larger(longest, times->waited[rank]);
    printf("%s: rank %d killed in an all-reduce of %zu elements; the last survivor knew after %.2f s\n",
           getenv("PLAIT_TRANSPORT"), victim, count, to_seconds(longest));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_survivors_of_each_rank_name_it_and_go_on, 0,
                        (getenv("OUTAGES") ? ROUNDS : 1) * RANKS);
}
