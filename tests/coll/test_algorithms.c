/* Every algorithm of every collective, on real processes, at the sizes where such code goes wrong. */
#include "lib/reduce/formats.h"
#include "tests/support/drawn_job.h"

#define WITH(name) (1U << ALGO_##name)
#define ALLREDUCES                                                                                           \
    (WITH(DOUBLING) | WITH(HALVING) | WITH(RING) | WITH(BINARY) | WITH(HIERARCHICAL) | WITH(DIRECT) |        \
     WITH(SLICED) | WITH(SERIAL))
#define OVERLAYS (WITH(ADAPTIVE) | WITH(TSENGINE))
#define STRAIGHT (WITH(PAIRWISE) | WITH(DIRECT))

static const unsigned algorithms_of[COLLECTIVE_KINDS] = {
    [ALLREDUCE] = ALLREDUCES | OVERLAYS,
    [ALLREDUCE_MANY] = ALLREDUCES | OVERLAYS,
    [BARRIER] = ALLREDUCES,
    [REDUCE] = ALLREDUCES | OVERLAYS | WITH(TREE) | WITH(CHAIN),
    [REDUCE_SCATTER] = ALLREDUCES,
    [REDUCE_SCATTERV] = ALLREDUCES,
    [BROADCAST] = STRAIGHT | OVERLAYS | WITH(RELAY) | WITH(TREE) | WITH(BINARY) | WITH(CHAIN),
    [ALLGATHER] = STRAIGHT | WITH(RING) | WITH(BRUCK) | WITH(HIERARCHICAL),
    [ALLGATHERV] = STRAIGHT | WITH(RING) | WITH(BRUCK) | WITH(HIERARCHICAL),
    [GATHER] = STRAIGHT | WITH(TREE),
    [SCATTER] = STRAIGHT | WITH(TREE),
    [ALLTOALL] = STRAIGHT | WITH(BRUCK) | WITH(HIERARCHICAL),
    [GATHERV] = WITH(PAIRWISE),
    [SCATTERV] = WITH(PAIRWISE),
    [ALLTOALLV] = WITH(PAIRWISE),
};

static const int sizes[] = {3, 4, 1, 2, 5, 6, 7, 8};

/* With `auto`, the ranks take turns on two hosts. */
static void move_to_host(void)
{
    if (transport_is("auto"))
        set_variable("PLAIT_HOST", "host%d", this_rank % 2);
}

static bool suits_the_job(enum algorithm_name algorithm)
{
    if (algorithm == ALGO_DIRECT || algorithm == ALGO_SLICED || algorithm == ALGO_SERIAL)
        return transport_is("shm");
    if (algorithm == ALGO_HIERARCHICAL)
        return transport_is("auto") && rank_count > 2 && rank_count % 2 == 0;
    return rank_count > 1;
}

static plait_group *group_of_all(plait_group *world, enum algorithm_name algorithm, bool is_reproducible,
                                 struct drawn_group *drawn)
{
    *drawn = (struct drawn_group){{0, 1, 2, 3, 4, 5, 6, 7}, rank_count, algorithm, is_reproducible};
    return join_drawn_group(world, drawn, NULL);
}

/* No elements, fewer than there are ranks, less than a cache line for each, and several pieces. */
static void try_awkward_counts(plait_group *group, const struct drawn_group *drawn, enum trial_kind kind)
{
    size_t ranks = (size_t)rank_count;
    const size_t counts[] = {0, larger(ranks - 1, 1), 7 * ranks + 1, 0};

    for (size_t index = in_guest(); index < LENGTH_OF(counts); index += 1 + in_guest()) {
        struct trial call = draw_call(drawn, kind, KIB);
        size_t long_count = scaled(300 * KIB, 20 * KIB) / plait_type_size(call.type) + 1;
        const size_t long_buffers[] = {3, long_count, 0};

        call.count = index + 1 < LENGTH_OF(counts) ? counts[index] : long_count;
        /* Drawn buffers may all be too short for an overlay. */
        if (kind == ALLREDUCE_MANY && call.count == long_count && algorithm_learns(drawn->algorithm)) {
            call.counts = long_buffers;
            call.buffer_count = LENGTH_OF(long_buffers);
        }
        trial_run(group, as_made_by(call, this_rank));
    }
}

static void try_every_algorithm(plait_group *world)
{
    for (enum algorithm_name algorithm = ALGO_AUTO; algorithm < ALGORITHMS; algorithm++) {
        struct drawn_group drawn;
        plait_group *group = group_of_all(world, algorithm, false, &drawn);

        for (enum trial_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
            bool is_forced =
                algorithms_of[kind] >> algorithm & 1 && rank_count > 1 && suits_the_job(algorithm);

            if (is_forced || algorithm == ALGO_AUTO)
                try_awkward_counts(group, &drawn, kind);
            if (is_forced && strcmp(plait_last_algorithm(group), algorithm_name(algorithm)) != 0)
                ck_abort_msg("%s ran by %s and not by %s", kind_traits[kind].name,
                             plait_last_algorithm(group), algorithm_name(algorithm));
        }
        assert_ok(plait_group_free(group));
    }
}

START_TEST(every_algorithm_runs_when_forced_and_is_exact)
{
    draw_from_seed((uint64_t)_i);
    run_prepared_job(sizes[_i], move_to_host, try_every_algorithm);
}
END_TEST

static void outgrow_the_caches(plait_group *world)
{
    struct drawn_group drawn;
    plait_group *group = group_of_all(world, ALGO_AUTO, false, &drawn);

    for (enum trial_kind kind = 0; kind < BARRIER; kind++) {
        struct trial call = draw_call(&drawn, kind, KIB);
        size_t parts =
            kind_traits[kind].sends_parts || kind_traits[kind].receives_parts ? (size_t)rank_count : 1;

        call.count = (17 * MIB / (size_t)rank_count / parts + below(KIB)) / plait_type_size(call.type);
        call = as_made_by(call, this_rank);
        call.in_place = false;
        trial_run(group, call);
    }
    assert_ok(plait_group_free(group));
}

START_TEST(results_that_are_written_past_the_caches_are_exact)
{
    draw_from_seed((uint64_t)_i);
    run_job(2 + _i, outgrow_the_caches);
}
END_TEST

/* Beside the large value a one is half a unit in the last place, so each would be lost if it came alone. */
static void add_ones_to_a_large_value(plait_group *group)
{
    for (int holder = 0; holder < rank_count; holder++) {
        uint16_t half = f16_encode(this_rank == holder ? 2048 : 1);
        uint16_t brain = bf16_encode(this_rank == holder ? 256 : 1);

        assert_ok(plait_allreduce(group, &half, &half, 1, PLAIT_F16, PLAIT_SUM, NULL));
        assert_ok(plait_allreduce(group, &brain, &brain, 1, PLAIT_BF16, PLAIT_SUM, NULL));
        ck_assert_float_eq(f16_decode(half), (float)(2048 + rank_count - 1));
        ck_assert_float_eq(bf16_decode(brain), (float)(256 + rank_count - 1));
    }
}

/* The reference knows only the values and the order of the ranks. */
static void reproduce_by_every_algorithm(plait_group *world)
{
    static const enum trial_kind kinds[] = {ALLREDUCE, ALLREDUCE_MANY, REDUCE, REDUCE_SCATTER,
                                            REDUCE_SCATTERV};
    static const plait_op operators[] = {PLAIT_SUM, PLAIT_PROD, PLAIT_AVG, PLAIT_SCALED_SUM};

    for (enum algorithm_name algorithm = ALGO_AUTO; algorithm < ALGORITHMS; algorithm++) {
        if (algorithm_learns(algorithm))
            continue;

        struct drawn_group drawn;
        plait_group *group = group_of_all(world, algorithm, true, &drawn);

        if (rank_count % 2)
            add_ones_to_a_large_value(group);
        for (size_t index = 0; index < scaled(4, 1) * LENGTH_OF(kinds); index++) {
            struct trial call =
                draw_call(&drawn, kinds[index % LENGTH_OF(kinds)], scaled(128 * KIB, 8 * KIB));

            call.type = (plait_type)(PLAIT_F16 + index % 4);
            call.op = operators[below(LENGTH_OF(operators))];
            trial_run(group, as_made_by(call, this_rank));
        }
        assert_ok(plait_group_free(group));
    }
}

START_TEST(reproducible_bits_depend_on_nothing_but_values_and_ranks)
{
    draw_from_seed((uint64_t)_i);
    run_prepared_job(sizes[_i], move_to_host, reproduce_by_every_algorithm);
}
END_TEST

void add_tests(TCase *tests)
{
    /* The count of ranks matters to the algorithm and not to the link, so only the fastest has them all. */
    int size_count = transport_is("shm") ? (int)LENGTH_OF(sizes) : (int)scaled(2, 1);

    tcase_add_loop_test(tests, every_algorithm_runs_when_forced_and_is_exact, 0, size_count);
    tcase_add_loop_test(tests, reproducible_bits_depend_on_nothing_but_values_and_ranks, 0, size_count);
    if (transport_is("shm"))
        tcase_add_loop_test(tests, results_that_are_written_past_the_caches_are_exact, 0, 2);
}
