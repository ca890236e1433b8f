/* The planner's calls with bad arguments, and at the ends of their ranges. */
#include "tests/coll/plan/reading.h"

#include <math.h>

#define assert_refused(call, part) assert_fails(call, PLAIT_ERROR_ARGUMENT, part)

/* Device 0 collects, and has a free link to device 1. */
static plait_problem *make_pair(uint64_t samples, double own_cost, double other_cost)
{
    plait_problem *problem;

    assert_ok(plait_problem_create(2, 2, &problem));
    assert_ok(plait_problem_set_samples(problem, 0, 0, samples));
    assert_ok(plait_problem_set_compute(problem, 0, PLAIT_ALL_SLOTS, own_cost, PLAIT_UNLIMITED));
    assert_ok(plait_problem_set_compute(problem, 1, PLAIT_ALL_SLOTS, other_cost, PLAIT_UNLIMITED));
    assert_ok(plait_problem_set_link(problem, 0, 1, PLAIT_ALL_SLOTS, 0, PLAIT_UNLIMITED));
    return problem;
}

START_TEST(a_bad_argument_is_named_and_changes_nothing)
{
    const double bad_costs[] = {NAN, INFINITY, -1, 2 * PLAIT_PLAN_MAX_COST};
    plait_problem *problem = make_pair(10, 3, 2);

    for (size_t i = 0; i < sizeof bad_costs / sizeof *bad_costs; i++) {
        assert_refused(plait_problem_set_compute(problem, 1, 1, bad_costs[i], 0), "compute cost of device 1");
        assert_refused(plait_problem_set_error_weight(problem, 0, 0, bad_costs[i]), "weight of device 0");
        assert_refused(plait_problem_set_link(problem, 0, 1, 0, bad_costs[i], 0), "link from device 0");
    }
    assert_refused(plait_problem_set_samples(problem, 0, 0, PLAIT_PLAN_MAX_SAMPLES + 1), "cannot collect");
    assert_refused(plait_problem_set_samples(problem, 2, 0, 1), "no device 2");
    assert_refused(plait_problem_set_samples(problem, 0, -2, 1), "no slot -2");
    assert_refused(plait_problem_set_link(problem, 0, -1, 0, 1, 1), "no device -1");
    assert_refused(plait_problem_set_link(problem, 1, 1, 0, 1, 1), "to itself");
    assert_refused(plait_problem_set_objective(problem, 2), "no objective 2");
    assert_refused(plait_problem_set_error_term(problem, 2), "no error term 2");
    assert_refused(plait_problem_set_discarding(NULL, 1), "NULL");
    assert_refused(plait_plan_solve(problem, NULL), "NULL");

    plait_plan *plan = solved(problem);
    uint64_t samples;
    double value;
    int to;

    assert_refused(plait_plan_samples(plan, 0, 0, 5, &samples), "no count 5");
    assert_refused(plait_plan_sent(plan, 0, 2, 0, &samples), "no device 2");
    assert_refused(plait_plan_transfer(plan, 0, PLAIT_ALL_SLOTS, 0, &to, &samples), "no slot -1");
    assert_refused(plait_plan_value(plan, 2, PLAIT_COST_TOTAL, &value), "no slot 2");
    ck_assert_double_eq(value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_TOTAL), 20);
    plait_plan_free(plan);
}

START_TEST(sizes_are_allowed_up_to_the_limit)
{
    plait_problem *problem;

    assert_refused(plait_problem_create(0, 1, &problem), "at least one");
    assert_refused(plait_problem_create(INT32_MAX, INT32_MAX, &problem), "at most 250000");
    assert_refused(plait_problem_create(25, 10001, &problem), "at most 250000");
    assert_ok(plait_problem_create(25, 10000, &problem));

    for (int link = 0; link < PLAIT_PLAN_MAX_LINK_SLOTS / 10000; link++)
        assert_ok(plait_problem_set_link(problem, link / 10, (link / 10 + 1 + link % 10) % 25, 0, 1, 1));
    assert_ok(plait_problem_set_link(problem, 0, 1, 1, 1, 1));
    assert_refused(plait_problem_set_link(problem, 0, 24, 0, 1, 1), "at most 2500000");
    plait_problem_free(problem);
}

START_TEST(a_tiny_saving_counts_beside_the_greatest_cost)
{
    plait_problem *problem = make_pair(PLAIT_PLAN_MAX_SAMPLES, 2e-9, 1e-9);

    assert_ok(plait_problem_set_error_weight(problem, 0, 0, PLAIT_PLAN_MAX_COST));
    assert_ok(plait_problem_set_discarding(problem, 1));

    plait_plan *plan = solved(problem);

    ck_assert_uint_eq(sent_of(plan, 0, 1, 0), PLAIT_PLAN_MAX_SAMPLES);
    plait_plan_free(plan);
}

/* At equal costs, f / sqrt(x) + 8 f / sqrt(n - x) is least where n - x = 4 x. */
START_TEST(the_convex_term_splits_a_billion_samples)
{
    plait_problem *problem = make_pair(PLAIT_PLAN_MAX_SAMPLES, 1, 1);

    assert_ok(plait_problem_set_error_term(problem, PLAIT_TERM_CONVEX));
    assert_ok(plait_problem_set_error_weight(problem, 0, 0, 1e12));
    assert_ok(plait_problem_set_error_weight(problem, 1, 1, 8e12));

    plait_plan *plan = solved(problem);

    ck_assert_uint_eq(count_of(plan, 0, 0, PLAIT_SAMPLES_KEPT), PLAIT_PLAN_MAX_SAMPLES / 5);
    plait_plan_free(plan);
}

START_TEST(the_shortest_step_splits_a_billion_samples)
{
    plait_problem *problem = make_pair(PLAIT_PLAN_MAX_SAMPLES, 4e-7, 1e-7);

    assert_ok(plait_problem_set_objective(problem, PLAIT_SHORTEST_STEP));

    plait_plan *plan = solved(problem);

    ck_assert_uint_eq(count_of(plan, 0, 0, PLAIT_SAMPLES_KEPT), PLAIT_PLAN_MAX_SAMPLES / 5);
    plait_plan_free(plan);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_bad_argument_is_named_and_changes_nothing);
    tcase_add_test(tests, sizes_are_allowed_up_to_the_limit);
    tcase_add_test(tests, a_tiny_saving_counts_beside_the_greatest_cost);
    tcase_add_test(tests, the_convex_term_splits_a_billion_samples);
    tcase_add_test(tests, the_shortest_step_splits_a_billion_samples);
}
