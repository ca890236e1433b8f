/* Random calls in random simulated jobs, each checked against the reference.
 *
 * A test's index is its seed. PROPERTY_FIRST and PROPERTY_SEEDS choose others than the usual few, and
 * DISPUTE_FIRST and DISPUTE_SEEDS do so for the calls about which the ranks disagree. */
#include "tests/qp/joint.h"
#include "tests/support/dispute.h"

#include <stdio.h>

enum {
    USUAL_SEEDS = 120,
    GROUPS = 3,
    ROUNDS = 3,
    IN_FLIGHT_MOST = 3
};

static int hosts[RANKS_MOST];

static void move_to_host(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)host;
    snprintf(own->host, sizeof own->host, "%d", hosts[rank]);
}

static void start_drawn_job(int seed, int least_size, int most_size)
{
    static const enum transport transports[] = {TRANSPORT_RC, TRANSPORT_UD, TRANSPORT_AUTO};

    draw_from_seed((uint64_t)seed);
    configure(seed % SIM_PROFILES, (int)larger(least_size, draw_size(most_size)));
    draw_hosts(options.ranks, hosts);
    options.sim.seed = (uint64_t)seed;
    options.customize = move_to_host;
    settings.transport = transports[below(LENGTH_OF(transports))];
    if (one_in(2))
        settings.max_qps = (settings.transport == TRANSPORT_UD ? 1 : 2) + (int64_t)of_any_magnitude(0, 3);
    if (one_in(4))
        settings.max_memory = 2 * MIB;
    start();
}

static void make_calls(const struct members *group, const struct drawn_group *drawn)
{
    static struct joint calls[IN_FLIGHT_MOST];
    size_t count = 1 + below(IN_FLIGHT_MOST);
    size_t most_bytes = (one_in(4) ? 16 * MIB : MIB) / larger((uint64_t)drawn->size, 4);

    for (size_t index = 0; index < count; index++) {
        enum trial_kind kind = (enum trial_kind)below(COLLECTIVE_KINDS);

        joint_prepare(&calls[index], group, draw_call(drawn, kind, most_bytes));
    }

    /* A rank makes all of its calls before the next makes any, so some run ahead. */
    for (int rank = 0; rank < drawn->size; rank++) {
        for (size_t index = 0; index < count; index++)
            joint_start_rank(&calls[index], rank);
        if (one_in(4))
            cluster_advance(cluster, of_any_magnitude(10, 25));
    }
    for (size_t index = 0; index < count; index++)
        joint_finish(&calls[index]);
}

START_TEST(seed)
{
    start_drawn_job(_i, 1, RANKS_MOST);
    for (int index = 0; index < GROUPS; index++) {
        struct drawn_group drawn;

        draw_group(cluster->size, 1, &drawn);

        struct members group = create_drawn_group(&drawn, settings);

        for (int round = 0; round < ROUNDS; round++)
            make_calls(&group, &drawn);
        free_group(&group);
    }
    stop();
}
END_TEST

static void settle(const struct members *group, const struct dispute *dispute)
{
    static struct trial trials[DISPUTE_RANKS_MOST];
    plait_request *barriers[DISPUTE_RANKS_MOST] = {0};
    uint64_t start_time = now();

    for (int rank = 0; rank < group->count; rank++) {
        trials[rank] = dispute_call_of(dispute, rank);
        trials[rank].non_blocking = true;
        assert_ok(trial_prepare(group->of[rank], &trials[rank]));
        assert_ok(trial_call(&trials[rank]));
        if (one_in(4))
            cluster_advance(cluster, of_any_magnitude(10, 25));
    }
    for (int rank = 0; rank < group->count; rank++) {
        if (cluster_finish(cluster, &trials[rank].request, 1) != PLAIT_OK)
            trial_report(&trials[rank], "it hangs, with rank %d dissenting", dispute->dissenter);
        dispute_judge_call(dispute, &trials[rank], trial_wait(&trials[rank]));
    }

    for (int rank = 0; rank < group->count; rank++)
        assert_ok(plait_barrier(group->of[rank], &barriers[rank]));
    for (int rank = 0; rank < group->count; rank++)
        dispute_judge_barrier(dispute, &trials[rank], await(barriers[rank]));
    ck_assert_uint_lt(now() - start_time, 5 * SECOND);
}

START_TEST(disputed_seed)
{
    start_drawn_job(_i, 2, DISPUTE_RANKS_MOST);
    for (enum trial_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        struct drawn_group drawn;
        struct dispute dispute;

        draw_group(cluster->size, 2, &drawn);

        struct members group = create_drawn_group(&drawn, settings);

        if (one_in(2))
            joint_run(&group, draw_call(&drawn, (enum trial_kind)below(COLLECTIVE_KINDS), KIB));
        draw_dispute(&drawn, kind, 256 * KIB, &dispute);
        settle(&group, &dispute);
        free_group(&group);
    }
    stop();
}
END_TEST

/* Each pair is tried both ways round. The large count gets another algorithm than the small ones. */
static const size_t disputed_counts[][PARTIES] = {{0, 1}, {0, 300000}, {1, 300000}};

START_TEST(an_allreduce_of_two_counts_fails_everywhere_within_five_seconds)
{
    start_drawn_job(_i, 2, DISPUTE_RANKS_MOST);
    for (size_t index = 0; index < PARTIES * LENGTH_OF(disputed_counts); index++) {
        const size_t *counts = disputed_counts[index / PARTIES];
        struct members group = create_group(NULL, 0, NULL, NULL);
        struct dispute dispute = {{{ALLREDUCE, counts[index % PARTIES], .type = PLAIT_F32},
                                   {ALLREDUCE, counts[1 - index % PARTIES], .type = PLAIT_F32}},
                                  .dissenter = (int)below((uint64_t)group.count)};

        settle(&group, &dispute);
        free_group(&group);
    }
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_seeded_test(tests, seed, "PROPERTY", USUAL_SEEDS);
    add_seeded_test(tests, disputed_seed, "DISPUTE", USUAL_SEEDS / 2);
    tcase_add_loop_test(tests, an_allreduce_of_two_counts_fails_everywhere_within_five_seconds, 0, 8);
}
