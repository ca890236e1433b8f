#include "lib/base/random.h"
#include "tests/support/trial.h"

#include <math.h>

static const char *const algorithms[] = {"doubling", "ring"};

/* The in-place and blocking choices are each rank's own. */
static void reduce_in_some_way(plait_group *world, size_t count, plait_type type, plait_op op)
{
    uint64_t shape = hash_combine(hash_combine(count, (uint64_t)type * 8 + op), (uint64_t)this_rank);

    trial_run(world,
              (struct trial){ALLREDUCE, count, type, op, .in_place = shape & 1, .non_blocking = shape & 2,
                             .misalignment = shape & 4 ? shape >> 8 & 63 : 0});
}

static void reduce_every_type(plait_group *world)
{
    for (plait_type type = PLAIT_I8; type <= PLAIT_F64; type++) {
        for (plait_op op = PLAIT_SUM; op <= (type < PLAIT_F16 ? PLAIT_BXOR : PLAIT_AVG); op++) {
            reduce_in_some_way(world, 67, type, op);
            if (op == PLAIT_AVG || !in_guest())
                reduce_in_some_way(world, scaled(70001, 9001), type, op);
        }
    }
}

START_TEST(every_type_and_operator_is_exact)
{
    set_variable("PLAIT_ALGO", "%s", algorithms[_i]);
    run_job(3, reduce_every_type);
    if (!in_guest())
        run_job(4, reduce_every_type);
    assert_no_rank_logged();
}
END_TEST

static void reduce_around(plait_group *world, size_t bytes)
{
    for (size_t count = bytes / sizeof(int32_t) - 1; count <= bytes / sizeof(int32_t) + 1; count++)
        reduce_in_some_way(world, count, PLAIT_I32, PLAIT_SUM);
}

/* Packets, pieces and grants are powers of two, a ring's segment is a piece a rank, and four run at once. */
static void reduce_every_length(plait_group *world)
{
    size_t size = (size_t)rank_count;

    assert_ok(plait_allreduce(world, NULL, NULL, 0, PLAIT_F32, PLAIT_SUM, NULL));
    for (size_t count = 0; count <= scaled(300, 20); count++)
        reduce_in_some_way(world, count, PLAIT_U8, PLAIT_AVG);

    for (size_t bytes = 64; bytes <= scaled(MIB, 256 * KIB); bytes *= scaled(2, 4)) {
        reduce_around(world, bytes);
        if (bytes * size <= scaled(2 * MIB, 256 * KIB))
            reduce_around(world, bytes * size);
    }
    reduce_in_some_way(world, scaled(5 * size, 2) * 256 * KIB / sizeof(double) + 1, PLAIT_F64, PLAIT_AVG);
}

START_TEST(every_length_is_exact_on_any_number_of_ranks)
{
    set_variable("PLAIT_ALGO", "%s", algorithms[_i]);
    /* The count of ranks matters to the algorithm and not to the link, so only the fastest link has them all.
     */
    for (int size = 1; size <= 8; size++) {
        if (transport_is("shm") || size == 1 || size == (int)scaled(5, 3))
            run_job(size, reduce_every_length);
    }
    assert_no_rank_logged();
}
END_TEST

enum {
    INEXACT_COUNT = 40000,
    INEXACT_RANKS = 5
};

static float (*results)[INEXACT_COUNT];

static bool holds_nan(size_t index, int rank)
{
    return index % 7 == 0 && index / 7 >> rank & 1;
}

static float inexact_value(size_t index, int rank)
{
    uint32_t noise = (uint32_t)hash_combine(index, (uint64_t)rank);
    uint32_t nan_bits = noise | 0x7fc00000;
    float value = index % 7 == 1 ? copysignf(0, (float)(int32_t)noise) : (float)(int32_t)noise / 3e8F;

    if (holds_nan(index, rank))
        memcpy(&value, &nan_bits, sizeof value);
    return value;
}

static void check_inexact(plait_op op, size_t index)
{
    float result = results[this_rank][index];
    bool any_nan = false;
    double sum = 0;

    for (int rank = 0; rank < rank_count; rank++) {
        any_nan |= holds_nan(index, rank);
        sum += inexact_value(index, rank);
    }
    if (any_nan != !!isnan(result) || (op == PLAIT_SUM && fabs(result - sum) > 1e-4))
        ck_abort_msg("operator %d gave %g at %zu", op, result, index);
}

static void reduce_inexactly(plait_group *world)
{
    float *ours = results[this_rank];

    for (plait_op op = PLAIT_SUM; op <= PLAIT_AVG; op++) {
        size_t count = op % 2 ? scaled(INEXACT_COUNT, 5000) : 229;

        for (size_t index = 0; index < count; index++)
            ours[index] = inexact_value(index, this_rank);
        assert_ok(plait_allreduce(world, ours, ours, count, PLAIT_F32, op, NULL));
        for (size_t index = 0; index < count; index++)
            check_inexact(op, index);

        meet_other_ranks();
        ck_assert_msg(!memcmp((char *)ours, (char *)results[0], count * sizeof *ours),
                      "operator %d gave rank %d other bits than rank 0", op, this_rank);
        meet_other_ranks();
    }
}

START_TEST(all_ranks_get_the_same_bits_from_rounding_zeros_and_nans)
{
    results = shared_memory(INEXACT_RANKS * sizeof *results);
    set_variable("PLAIT_ALGO", "%s", algorithms[_i]);
    run_job((int)scaled(INEXACT_RANKS, 3), reduce_inexactly);
}
END_TEST

static void queue_many_calls(plait_group *world)
{
    struct trial trials[24];

    for (size_t index = 0; index < LENGTH_OF(trials); index++) {
        trials[index] =
            (struct trial){(enum trial_kind)(index % 3),    (size_t)3 << index % 17, PLAIT_U8,
                           .root = (int)index % rank_count, .salt = index,           .non_blocking = true};
        trial_start(world, &trials[index]);
    }
    try_each_collective(world, 100);
    for (size_t index = LENGTH_OF(trials); index--;)
        trial_finish(&trials[index]);
}

START_TEST(queued_calls_run_in_order_and_may_be_awaited_in_any)
{
    run_job(4, queue_many_calls);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_type_and_operator_is_exact, 0, LENGTH_OF(algorithms));
    tcase_add_loop_test(tests, every_length_is_exact_on_any_number_of_ranks, 0, LENGTH_OF(algorithms));
    tcase_add_loop_test(tests, all_ranks_get_the_same_bits_from_rounding_zeros_and_nans, 0,
                        LENGTH_OF(algorithms));
    tcase_add_test(tests, queued_calls_run_in_order_and_may_be_awaited_in_any);
}
