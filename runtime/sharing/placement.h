/* Puts the ranks' offers to the solver as a problem, and reads the answer back by rank. It sends nothing. */
#ifndef PLAIT_SHARING_PLACEMENT_H
#define PLAIT_SHARING_PLACEMENT_H

#include <plait/plan.h>
#include <stdbool.h>

enum {
    PLAN_FIGURES = PLAIT_STEP_TIME + 1
};

/* Of computing or of a link: for each sample, and in each step. */
struct price {
    double cost;
    uint64_t capacity;
};

struct offer {
    uint64_t samples;
    struct price compute;
    double error_weight;
};

struct market {
    int size;
    plait_objective objective;
    plait_error_term term;
    bool may_discard;
    struct offer *offers;
    struct price *links; /* A row for each sender. */
};

/* `flows` starts as zeros, and gets a row for each sender, with what it keeps as sent to itself. */
plait_status placement_solve(const struct market *market, uint64_t *flows, double figures[PLAN_FIGURES]);

#endif
