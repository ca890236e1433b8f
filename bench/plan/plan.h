/* plait bench plan: the work planner's time and memory on large random problems. */
#ifndef PLAIT_BENCH_PLAN_PLAN_H
#define PLAIT_BENCH_PLAN_PLAN_H

#include <plait/plan.h>
#include <stdbool.h>

struct plan_shape {
    int devices;
    int neighbours;
    int slots;
    int samples; /* The mean for a device in a slot. */
    int seed;
    bool is_ring;
    bool is_tight;
    plait_objective objective;
    plait_error_term term;
};

/* The problem always has a plan. Free it even after a failure. */
plait_status draw_problem(const struct plan_shape *shape, plait_problem **out);

int plan_bench_main(int argc, char **argv, const void *context);

#endif
