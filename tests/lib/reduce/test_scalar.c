/* The scalar set against values that owe nothing to it, and what surrounds the kernels. */
#include "lib/base/numbers.h"
#include "lib/reduce/formats.h"
#include "tests/lib/reduce/known_results.h"
#include "tests/support/test.h"

START_TEST(known_results_hold)
{
    const struct reduce_kernels *scalar = reduce_kernels_named("scalar");
    const struct known_result *row = &known_results[_i];

    ck_assert_uint_eq(known_result_compute(scalar, row, false), row->result);
    ck_assert_uint_eq(known_result_compute(scalar, row, true), row->result);
}
END_TEST

struct format {
    int fraction_bits;
    int bias;
    unsigned infinity;
    unsigned nan;
    float (*decode)(uint16_t bits);
    uint16_t (*encode)(float value);
};

static const struct format formats[] = {
    {10, 15, 0x7c00, 0x7e00, f16_decode, f16_encode},
    {7, 127, 0x7f80, 0x7fc0, bf16_decode, bf16_encode},
};

/* By the definition of the format. Infinity reads as the next power of two, as it does in rounding. */
static double value_of(const struct format *format, unsigned bits)
{
    int exponent = (int)bits >> format->fraction_bits;
    double fraction = ldexp(bits % (1U << format->fraction_bits), -format->fraction_bits);

    return exponent == 0 ? ldexp(fraction, 1 - format->bias) : ldexp(1 + fraction, exponent - format->bias);
}

static bool encodes_as(const struct format *format, float value, unsigned bits)
{
    return format->encode(value) == bits && format->encode(-value) == (bits | 0x8000);
}

static bool converts_exactly(const struct format *format, unsigned bits)
{
    float value = (float)value_of(format, bits);

    return format->decode(bits) == value && format->decode(bits | 0x8000) == -value &&
           encodes_as(format, value, bits);
}

static bool rounds_to_nearest_even(const struct format *format, unsigned bits)
{
    float tie = (float)((value_of(format, bits) + value_of(format, bits + 1)) / 2);

    return encodes_as(format, nextafterf(tie, 0), bits) && encodes_as(format, tie, bits + bits % 2) &&
           encodes_as(format, nextafterf(tie, INFINITY), bits + 1);
}

START_TEST(every_finite_pattern_converts_and_rounds)
{
    const struct format *format = &formats[_i];
    unsigned bits = 0;

    while (bits < format->infinity && converts_exactly(format, bits) && rounds_to_nearest_even(format, bits))
        bits++;

    ck_assert_uint_eq(bits, format->infinity);
}
END_TEST

START_TEST(infinities_stay_and_every_nan_becomes_canonical)
{
    const struct format *format = &formats[_i];

    ck_assert(format->decode(format->infinity) == INFINITY);
    ck_assert(format->decode(format->infinity | 0x8000) == -INFINITY);
    ck_assert(encodes_as(format, INFINITY, format->infinity));

    for (unsigned bits = format->infinity + 1; bits < 0x8000; bits++) {
        ck_assert_uint_eq(format->encode(format->decode(bits)), format->nan);
        ck_assert_uint_eq(format->encode(format->decode(bits | 0x8000)), format->nan);
    }
}
END_TEST

START_TEST(scaling_rounds_the_factor_and_then_the_product)
{
    const struct reduce_kernels *scalar = reduce_kernels_named("scalar");
    uint16_t halves[] = {0x4200, 0x7bff, 0xfe01}; /* 3, the greatest, and a NaN. */
    uint16_t bfloat = 0x4040;                     /* 3 */
    float single = 9;
    double wide = 9;

    scalar->scale[PLAIT_F16](halves, halves, 3, -1.5);
    ck_assert_mem_eq(halves, ((uint16_t[]){0xc480, 0xfc00, 0x7e00}), sizeof halves);
    scalar->scale[PLAIT_BF16](&bfloat, &bfloat, 1, 0.1);
    ck_assert_uint_eq(bfloat, 0x3e9a);
    scalar->scale[PLAIT_F32](&single, &single, 1, 0.1);
    ck_assert(single == 0x1.cccccep-1F); /* The float nearest to 0.9 is the one below. */
    scalar->scale[PLAIT_F64](&wide, &wide, 1, 0.1);
    ck_assert(wide == 0.9);
}
END_TEST

START_TEST(conversions_keep_the_order)
{
    static const uint16_t patterns[][3] = {{0x3c00, 0xc000, 0x0001}, {0x3f80, 0xc000, 0x3380}};
    const struct reduce_kernels *scalar = reduce_kernels_named("scalar");
    plait_type type = _i == 0 ? PLAIT_F16 : PLAIT_BF16;
    uint16_t narrow[3];
    float wide[3];

    scalar->widen[type](wide, patterns[_i], 3);
    ck_assert(wide[0] == 1 && wide[1] == -2 && wide[2] == 0x1p-24F);
    scalar->narrow[type](narrow, wide, 3);
    ck_assert_mem_eq(narrow, patterns[_i], sizeof narrow);
}
END_TEST

START_TEST(only_what_does_not_apply_to_a_type_is_missing)
{
    const struct reduce_kernels *set = _i == 0 ? reduce_kernels_named("scalar") : reduce_kernels_best();

    for (int type = 0; type < TYPE_COUNT; type++) {
        bool is_float = type >= PLAIT_F16;

        for (int op = 0; op <= PLAIT_BXOR; op++)
            ck_assert_int_eq(set->combine[type][op] == NULL, is_float && op >= PLAIT_BAND);

        ck_assert(set->combine[type][PLAIT_SCALED_SUM] == (is_float ? set->combine[type][PLAIT_SUM] : NULL));
        ck_assert_int_eq(set->scale[type] != NULL, is_float);
        ck_assert_int_eq(set->widen[type] != NULL, type_size((plait_type)type) == 2);
        ck_assert_int_eq(set->narrow[type] != NULL, type_size((plait_type)type) == 2);
        ck_assert(set->combine[type][PLAIT_AVG] == set->combine[type][PLAIT_SUM]);
        ck_assert(set->divide[type] != NULL);
    }
}
END_TEST

START_TEST(the_widest_set_that_runs_is_best)
{
    static const char *const widest_first[] = {"avx512", "avx2", "neon", "scalar"};
    const struct reduce_kernels *expected = NULL;

    for (size_t i = 0; !expected && i < LENGTH_OF(widest_first); i++)
        expected = reduce_kernels_named(widest_first[i]);

    ck_assert_ptr_eq(reduce_kernels_best(), expected);
    ck_assert_ptr_null(reduce_kernels_named("altivec"));
}
END_TEST

START_TEST(types_and_operators_have_names_and_sizes)
{
    static const size_t sizes[TYPE_COUNT + 1] = {1, 1, 4, 4, 8, 8, 2, 2, 4, 8, 0};

    for (int type = 0; type <= TYPE_COUNT; type++)
        ck_assert_uint_eq(plait_type_size((plait_type)type), sizes[type]);
    ck_assert_uint_eq(plait_type_size((plait_type)-1), 0);

    ck_assert_str_eq(type_name(PLAIT_F32), "float32");
    ck_assert_str_eq(type_name(PLAIT_BF16), "bfloat16");
    ck_assert_str_eq(type_name((plait_type)TYPE_COUNT), "unknown");
    ck_assert_str_eq(op_name(PLAIT_SUM), "sum");
    ck_assert_str_eq(op_name(PLAIT_BXOR), "bxor");
    ck_assert_str_eq(op_name(PLAIT_SCALED_SUM), "scaled_sum");
    ck_assert_str_eq(op_name((plait_op)-1), "unknown");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_results_hold, 0, LENGTH_OF(known_results));
    tcase_add_loop_test(tests, every_finite_pattern_converts_and_rounds, 0, LENGTH_OF(formats));
    tcase_add_loop_test(tests, infinities_stay_and_every_nan_becomes_canonical, 0, LENGTH_OF(formats));
    tcase_add_test(tests, scaling_rounds_the_factor_and_then_the_product);
    tcase_add_loop_test(tests, conversions_keep_the_order, 0, 2);
    tcase_add_loop_test(tests, only_what_does_not_apply_to_a_type_is_missing, 0, 2);
    tcase_add_test(tests, the_widest_set_that_runs_is_best);
    tcase_add_test(tests, types_and_operators_have_names_and_sizes);
}
