/* The benchmarks' verifier: it accepts a right result in any order of reduction, and nothing else. */
#include "bench/collective/pattern.h"
#include "lib/base/numbers.h"
#include "lib/reduce/reduce.h"
#include "tests/support/test.h"

enum {
    SHORT_COUNT = 48,
    LONG_COUNT = 3 * PATTERN_SLOTS + 5,
    NOBODY = -1
};

/* On both sides of the largest whole numbers of int8, bfloat16 and half. */
static const int rank_counts[] = {1, 2, 3, 7, 17, 127, 129, 257, 2051};

static uint64_t buffer[LONG_COUNT];

static struct problem problem_of(const char *type, const char *op, int ranks)
{
    return (struct problem){element_type_named(type), reduction_op_named(op), ranks, 1};
}

static void write_scaled_input(const struct problem *problem, int rank, uint64_t *out)
{
    struct pattern pattern;

    pattern_of_rank(problem, rank, SHORT_COUNT, &pattern);
    pattern_write(&pattern, out);
    if (problem->op->id == PLAIT_SCALED_SUM)
        reduce_kernels_named("scalar")->scale[problem->type->id](out, out, SHORT_COUNT, scale_of_rank(rank));
}

/* Reduces with the library's kernels, going round the ranks from `first`, and counts what is then wrong. */
static uint64_t wrong_after_reducing(const struct problem *problem, int first, int absent)
{
    const struct reduce_kernels *kernels = reduce_kernels_named("scalar");
    uint64_t input[SHORT_COUNT];
    struct pattern pattern;

    write_scaled_input(problem, first, buffer);
    for (int step = 1; step < problem->ranks; step++) {
        int rank = (first + step) % problem->ranks;

        write_scaled_input(problem, rank, input);
        if (rank != absent)
            kernels->combine[problem->type->id][problem->op->id](buffer, buffer, input, SHORT_COUNT);
    }
    if (problem->op->id == PLAIT_AVG)
        kernels->divide[problem->type->id](buffer, SHORT_COUNT, (uint32_t)problem->ranks);

    pattern_of_reduction(problem, SHORT_COUNT, &pattern);
    return pattern_count_wrong(&pattern, buffer);
}

START_TEST(results_are_exact_in_any_order)
{
    const struct element_type *type = &element_types[_i];

    for (const struct reduction_op *op = reduction_ops; op->name; op++) {
        for (size_t index = 0; index < LENGTH_OF(rank_counts) && op_takes_type(op, type); index++) {
            struct problem problem = {type, op, rank_counts[index], index};

            ck_assert_msg(!wrong_after_reducing(&problem, 0, NOBODY) &&
                              !wrong_after_reducing(&problem, problem.ranks / 2, NOBODY),
                          "%s of %s on %d ranks", op->name, type->name, problem.ranks);
        }
    }
}
END_TEST

START_TEST(a_missing_rank_shows)
{
    const struct element_type *type = &element_types[_i];

    for (const struct reduction_op *op = reduction_ops; op->name; op++) {
        struct problem problem = {type, op, 8, 1};

        for (int absent = 1; absent < problem.ranks && op_takes_type(op, type); absent++)
            ck_assert_msg(wrong_after_reducing(&problem, 0, absent), "%s of %s without rank %d", op->name,
                          type->name, absent);
    }
}
END_TEST

START_TEST(one_wrong_bit_is_one_wrong_element)
{
    static const size_t places[] = {0, PATTERN_SLOTS - 1, PATTERN_SLOTS, LONG_COUNT - 1};
    struct problem problem = problem_of(element_types[_i].name, "sum", 4);
    struct pattern pattern;

    pattern_of_reduction(&problem, LONG_COUNT, &pattern);
    pattern_write(&pattern, buffer);
    ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), 0);

    for (size_t index = 0; index < LENGTH_OF(places); index++) {
        ((unsigned char *)buffer)[places[index] * pattern.width + index % pattern.width] ^= 1;
        ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), index + 1);
    }

    pattern_poison(&pattern, buffer);
    ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), LONG_COUNT);
}
END_TEST

START_TEST(values_differ_by_rank_run_and_position)
{
    struct problem problem = problem_of("double", "sum", 4);
    struct pattern pattern;

    pattern_of_rank(&problem, 0, LONG_COUNT, &pattern);
    pattern_write(&pattern, buffer);
    memcpy(buffer + PATTERN_SLOTS, buffer, PATTERN_SLOTS * sizeof *buffer);
    ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), PATTERN_SLOTS);

    pattern_write(&pattern, buffer);
    pattern_of_rank(&problem, 1, LONG_COUNT, &pattern);
    ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), LONG_COUNT);

    problem.run++;
    pattern_of_rank(&problem, 0, LONG_COUNT, &pattern);
    ck_assert_uint_eq(pattern_count_wrong(&pattern, buffer), LONG_COUNT);
}
END_TEST

START_TEST(floats_have_their_standard_bits)
{
    static const struct {
        const char *type;
        double value;
        uint64_t bits;
    } known[] = {
        {"half", 0, 0},
        {"half", -2, 0xc000},
        {"half", 65504, 0x7bff},
        {"half", 0x1p-24, 1},
        {"half", 2049, 0x6800},
        {"half", 2047.5, 0x6800},
        {"bfloat16", 1.0 / 3, 0x3eab},
        {"float", 0.1, 0x3dcccccd},
        {"double", -0.1, 0xbfb999999999999a},
    };

    for (size_t index = 0; index < LENGTH_OF(known); index++)
        ck_assert_uint_eq(float_bits(element_type_named(known[index].type), known[index].value),
                          known[index].bits);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, results_are_exact_in_any_order, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, a_missing_rank_shows, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, one_wrong_bit_is_one_wrong_element, 0, TYPE_COUNT);
    tcase_add_test(tests, values_differ_by_rank_run_and_position);
    tcase_add_test(tests, floats_have_their_standard_bits);
}
