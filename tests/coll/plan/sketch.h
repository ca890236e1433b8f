/* Small random problems, in plain arrays that the planner and GLPK are both given. */
#ifndef PLAIT_TESTS_PLAN_SKETCH_H
#define PLAIT_TESTS_PLAN_SKETCH_H

#include <plait/plan.h>
#include <stdbool.h>

enum {
    MOST_DEVICES = 8,
    MOST_SLOTS = 5,
};

/* A device's own cost and capacity stand where a link to itself would. */
struct sketch_slot {
    uint64_t samples[MOST_DEVICES];
    double weight[MOST_DEVICES];
    double cost[MOST_DEVICES][MOST_DEVICES];
    uint64_t capacity[MOST_DEVICES][MOST_DEVICES];
};

struct sketch {
    int devices;
    int slots;
    plait_objective objective;
    plait_error_term term;
    bool may_discard;
    struct sketch_slot at[MOST_SLOTS];
};

void sketch_draw(struct sketch *sketch, uint64_t seed, plait_objective objective, plait_error_term term);

/* States it in rising or falling order. */
plait_problem *sketch_state(const struct sketch *sketch, bool is_reversed);

/* oracle.c: GLPK's optima. They return false if there is no plan. */

bool oracle_least_cost(const struct sketch *sketch, double *cost);

struct best_step {
    double discards;
    double step;
    double link_time;
};

bool oracle_shortest_step(const struct sketch *sketch, int slot, struct best_step *best);

#endif
