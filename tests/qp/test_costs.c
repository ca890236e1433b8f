/* Pins what bench/costs counts, but for instructions, which depend on the compiler. */
#include "tests/support/test.h"

#include "bench/counting/costs.h"
#include "lib/base/numbers.h"

enum {
    CALLS = COSTS_RANKS * COSTS_CALLS
};

static struct costs costs_of(size_t bytes, bool registered, int paths)
{
    struct costs costs;

    ck_assert_msg(costs_count(&(struct costs_case){bytes, registered, paths}, &costs) == PLAIT_OK, "%s",
                  plait_last_error());
    return costs;
}

/* Each arrival completes, and one send in 16. */
START_TEST(eight_bytes_take_one_inline_send)
{
    struct costs costs = costs_of(8, _i, 0);

    ck_assert_uint_eq(costs.work_requests, CALLS);
    ck_assert_uint_eq(costs.doorbells, CALLS);
    ck_assert_uint_eq(costs.completions, CALLS + CALLS / 16);
    ck_assert_uint_eq(costs.bytes_copied, 8 * CALLS);
}
END_TEST

static const struct {
    bool registered;
    int paths;
    struct costs most; /* For one rank and one call. */
} bulk_cases[] = {
    {false, 1, {12, 11, 20, 3 * MIB / 2}},
    {false, 0, {16, 15, 24, 3 * MIB / 2}},
    {true, 1, {12, 11, 16, 0}},
    {true, 0, {21, 20, 29, 0}},
};

START_TEST(a_mebibyte_takes_few_requests)
{
    const struct costs *most = &bulk_cases[_i].most;
    struct costs costs = costs_of(MIB, bulk_cases[_i].registered, bulk_cases[_i].paths);

    ck_assert_uint_le(costs.work_requests, CALLS * most->work_requests);
    ck_assert_uint_le(costs.doorbells, CALLS * most->doorbells);
    ck_assert_uint_le(costs.completions, CALLS * most->completions);
    ck_assert_uint_eq(costs.bytes_copied, CALLS * most->bytes_copied);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, eight_bytes_take_one_inline_send, 0, 2);
    tcase_add_loop_test(tests, a_mebibyte_takes_few_requests, 0, LENGTH_OF(bulk_cases));
}
