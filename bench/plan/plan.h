/* plait bench plan: the time and memory of `plait plan` on large random problems. */
#ifndef PLAIT_BENCH_PLAN_PLAN_H
#define PLAIT_BENCH_PLAN_PLAN_H

#include <jansson.h>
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

/* A problem file that has a plan, or NULL with errno set. */
json_t *draw_problem(const struct plan_shape *shape);

int plan_bench_main(int argc, char **argv, const void *context);

#endif
