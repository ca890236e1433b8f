/* A plan's numbers as plain values. */
#ifndef PLAIT_TESTS_PLAN_READING_H
#define PLAIT_TESTS_PLAN_READING_H

#include "tests/support/test.h"

#include <plait/plan.h>

/* Frees the problem, which a plan must outlive. */
static inline plait_plan *solved(plait_problem *problem)
{
    plait_plan *plan = NULL;

    assert_ok(plait_plan_solve(problem, &plan));
    plait_problem_free(problem);
    return plan;
}

static inline uint64_t count_of(const plait_plan *plan, int device, int slot, plait_plan_count count)
{
    uint64_t samples = 0;

    assert_ok(plait_plan_samples(plan, device, slot, count, &samples));
    return samples;
}

static inline uint64_t sent_of(const plait_plan *plan, int from, int to, int slot)
{
    uint64_t samples = 0;

    assert_ok(plait_plan_sent(plan, from, to, slot, &samples));
    return samples;
}

static inline double value_of(const plait_plan *plan, int slot, plait_plan_figure figure)
{
    double value = 0;

    assert_ok(plait_plan_value(plan, slot, figure, &value));
    return value;
}

#endif
