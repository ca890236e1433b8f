/* Real processes that disagree about a call. DISPUTE_FIRST and DISPUTE_SEEDS choose other seeds. */
#include "tests/support/dispute.h"
#include "tests/support/drawn_job.h"

enum {
    LARGE = 300000
};

static void settle(plait_group *group, const struct dispute *dispute)
{
    struct trial trial = dispute_call_of(dispute, plait_rank(group));

    assert_ok(trial_prepare(group, &trial));
    dispute_judge_call(dispute, &trial, trial_complete(&trial));
    dispute_judge_barrier(dispute, &trial, plait_barrier(group, NULL));
}

/* What most ranks call, and what the last one does. */
static const struct trial known_disputes[][PARTIES] = {
    {{ALLREDUCE, .count = 4}, {ALLREDUCE, .count = 5}},
    {{ALLREDUCE, .count = 0}, {ALLREDUCE, .count = 1}},
    {{ALLREDUCE, 1, .type = PLAIT_F32}, {ALLREDUCE, LARGE, .type = PLAIT_F32}},
    {{ALLREDUCE, .count = LARGE}, {ALLREDUCE, .count = LARGE + 1}},
    {{ALLREDUCE, 4, .type = PLAIT_I32}, {ALLREDUCE, 4, .type = PLAIT_F32}},
    {{ALLREDUCE, LARGE, .op = PLAIT_MIN}, {ALLREDUCE, LARGE, .op = PLAIT_MAX}},
    {{ALLREDUCE, .count = 0}, {BARRIER, .count = 0}},
    {{ALLREDUCE, .count = 4}, {BROADCAST, .count = 4}},
    {{ALLTOALL, .count = 4}, {ALLTOALL, .count = LARGE}},
    {{BROADCAST, .count = 4}, {BROADCAST, .count = LARGE}},
    {{BROADCAST, 4, .root = 0}, {BROADCAST, 4, .root = 1}},
    {{BROADCAST, LARGE, .root = 0}, {BROADCAST, LARGE, .root = 2}},
    /* In these every rank only sends, or only waits. */
    {{BROADCAST, 4, .root = 0}, {BROADCAST, 4, .root = 2}},
    {{GATHER, 4, .root = 2}, {SCATTER, 4, .root = 2}},
    {{BROADCAST, 4, .root = 2}, {REDUCE, 4, .root = 2}},
    {{REDUCE, 4, .root = 2}, {REDUCE, 4, .root = 0}},
};

static void disagree_in_known_ways(plait_group *world)
{
    for (size_t index = 0; index < LENGTH_OF(known_disputes); index++) {
        const struct trial *calls = known_disputes[index];
        struct dispute dispute = {{calls[MAJORITY], calls[DISSENTER]}, .dissenter = rank_count - 1};
        plait_group *group;

        assert_ok(plait_group_split(world, 0, 0, &group));
        settle(group, &dispute);
        assert_contains(plait_last_error(), "rank 2 on ");
        assert_ok(plait_group_free(group));
        try_each_collective(world, 64);
    }
}

START_TEST(different_calls_are_an_error_that_shows_both_and_spares_other_groups)
{
    run_job(3, disagree_in_known_ways);
}
END_TEST

static void disagree_about_every_collective(plait_group *world)
{
    for (enum trial_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        struct drawn_group drawn;
        struct dispute dispute;

        draw_group(rank_count, 2, &drawn);
        draw_dispute(&drawn, kind, scaled(MIB, 64 * KIB), &dispute);

        bool is_first_call = one_in(3);
        plait_group *group = join_drawn_group(world, &drawn, NULL);

        if (group && !is_first_call)
            try_each_collective(group, 64);
        /* The failure would otherwise reach a slow rank in its earlier calls. */
        meet_other_ranks();
        if (group) {
            settle(group, &dispute);
            assert_ok(plait_group_free(group));
        }
    }
}

START_TEST(seed)
{
    draw_from_seed((uint64_t)_i);
    run_drawn_job(2 + (int)below(scaled(5, 2)), disagree_about_every_collective);
}
END_TEST

static void disagree_about_reproducing(plait_group *world)
{
    struct drawn_group drawn = {{0, 1, 2}, 3, ALGO_DOUBLING, .is_reproducible = this_rank == 1};
    plait_group *group = join_drawn_group(world, &drawn, NULL);
    uint16_t value = 0;

    assert_fails(plait_allreduce(group, &value, &value, 1, PLAIT_BF16, PLAIT_SUM, NULL), PLAIT_ERROR_MISMATCH,
                 "reproducibly");
    assert_ok(plait_group_free(group));
}

START_TEST(a_sum_that_only_one_rank_wants_reproducible_is_an_error)
{
    run_job(3, disagree_about_reproducing);
}
END_TEST

/* The last rank makes the group only when the others have failed in it, and have freed it or gone. */
static void come_late_to_a_failure(plait_group *world)
{
    float buffer[5] = {0};

    if (this_rank == 2) {
        await_exit(0);
        await_exit(1);
    }

    plait_group *group = group_with_timeout(world, "30");

    assert_fails(plait_allreduce(group, buffer, buffer, this_rank ? 5 : 4, PLAIT_F32, PLAIT_SUM, NULL),
                 PLAIT_ERROR_MISMATCH, "allreduce(count 5,");
    assert_ok(plait_group_free(group));
}

START_TEST(a_rank_that_makes_the_group_late_gets_the_same_error)
{
    run_job(3, come_late_to_a_failure);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, different_calls_are_an_error_that_shows_both_and_spares_other_groups);
    add_seeded_test(tests, seed, "DISPUTE", (int)scaled(4, 1));
    tcase_add_test(tests, a_sum_that_only_one_rank_wants_reproducible_is_an_error);
    tcase_add_test(tests, a_rank_that_makes_the_group_late_gets_the_same_error);
}
