/* Plait's work planner: which samples each device keeps, sends to a neighbour or discards, slot by slot.
 *
 * These calls need no group and no plait_init. Each returns PLAIT_OK or an error that plait_last_error
 * explains; after an error its outputs and the problem are unchanged. Any number of threads may read or solve
 * one problem, or read one plan, while none changes it. docs/planner.md has the model. */
#ifndef PLAIT_PLAN_H
#define PLAIT_PLAN_H

#include <plait/plait.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct plait_problem plait_problem;
typedef struct plait_plan plait_plan;

/* Devices and slots count from 0. Where a call says so, this stands for every slot. */
#define PLAIT_ALL_SLOTS (-1)

/* A capacity that never binds. */
#define PLAIT_UNLIMITED UINT64_MAX

/* The most devices times slots, and directed links times slots, in one problem. */
#define PLAIT_PLAN_MAX_DEVICE_SLOTS 250000
#define PLAIT_PLAN_MAX_LINK_SLOTS 2500000

/* The most samples that a device collects in one slot, and the greatest cost. No cost is negative. */
#define PLAIT_PLAN_MAX_SAMPLES 1000000000
#define PLAIT_PLAN_MAX_COST 1e15

typedef enum plait_objective {
    /* The least sum of compute costs, link costs and error. A sample that is sent in one slot is processed in
     * the next, so nothing is sent in the last. */
    PLAIT_LEAST_COST,

    /* For data-parallel jobs. Costs are times per sample, and a sample is processed in the slot in which it
     * is sent. Transfers overlap computing, so a slot's step lasts as long as its busiest device or link.
     * Each slot gets the fewest discards, then the shortest step, then the least time on links. The error
     * term plays no part. */
    PLAIT_SHORTEST_STEP,
} plait_objective;

/* What training loses, given the weight f of a device in a slot. */
typedef enum plait_error_term {
    PLAIT_TERM_LINEAR, /* f for each sample that it discards. */
    PLAIT_TERM_CONVEX, /* f / sqrt(samples it processes), at least 1; no term where f or its capacity is 0. */
} plait_error_term;

/* ---- Stating a problem ---- */

/* Makes a problem with no samples, no links, costs and weights of 0 and unlimited capacities. It asks for
 * PLAIT_LEAST_COST with PLAIT_TERM_LINEAR, and allows no discarding. */
plait_status plait_problem_create(int devices, int slots, plait_problem **out);

plait_status plait_problem_set_objective(plait_problem *problem, plait_objective objective);
plait_status plait_problem_set_error_term(plait_problem *problem, plait_error_term term);

/* Allows discarding if `allowed` is not 0. */
plait_status plait_problem_set_discarding(plait_problem *problem, int allowed);

/* The next four take PLAIT_ALL_SLOTS, and replace what was set before. */

/* How many samples the device collects in the slot. */
plait_status plait_problem_set_samples(plait_problem *problem, int device, int slot, uint64_t samples);

/* Its cost for each sample that it processes, and how many it can. An absent device has the capacity 0. */
plait_status plait_problem_set_compute(plait_problem *problem, int device, int slot, double cost,
                                       uint64_t capacity);

/* Its weight f in the error term. */
plait_status plait_problem_set_error_weight(plait_problem *problem, int device, int slot, double weight);

/* The cost for each sample that `from` sends to another device `to`, and how many it can send. A link goes
 * one way, and carries nothing in slots for which it was never set. A sample crosses at most one link. */
plait_status plait_problem_set_link(plait_problem *problem, int from, int to, int slot, double cost,
                                    uint64_t capacity);

/* Takes NULL too. */
void plait_problem_free(plait_problem *problem);

/* ---- Solving it ---- */

/* Finds an optimal plan in whole samples, on the calling thread. The plan does not refer to the problem.
 *
 * Equal problems give equal plans, in whatever order they were stated, so ranks that share a problem can each
 * solve it. If there is no plan, PLAIT_ERROR_ARGUMENT names a device, a slot and the cause. */
plait_status plait_plan_solve(const plait_problem *problem, plait_plan **out);

/* Takes NULL too. */
void plait_plan_free(plait_plan *plan);

/* ---- Reading a plan ---- */

/* What a device collects is kept, sent or discarded. What it processes was kept or received. */
typedef enum plait_plan_count {
    PLAIT_SAMPLES_KEPT,
    PLAIT_SAMPLES_SENT,
    PLAIT_SAMPLES_DISCARDED,
    PLAIT_SAMPLES_RECEIVED, /* Counted in the slot in which they are processed. */
    PLAIT_SAMPLES_PROCESSED,
} plait_plan_count;

typedef enum plait_plan_figure {
    PLAIT_COST_TOTAL, /* The sum of the next three. */
    PLAIT_COST_COMPUTE,
    PLAIT_COST_LINKS,
    PLAIT_COST_ERROR,
    PLAIT_STEP_TIME, /* The greatest cost that one device's computing, or one link, has in the slot. */
} plait_plan_figure;

/* One of a device's counts in a slot, or its sum over PLAIT_ALL_SLOTS. */
plait_status plait_plan_samples(const plait_plan *plan, int device, int slot, plait_plan_count count,
                                uint64_t *samples);

/* How many samples `from` sends to `to` in a slot, or in PLAIT_ALL_SLOTS. It is 0 where there is no link. */
plait_status plait_plan_sent(const plait_plan *plan, int from, int to, int slot, uint64_t *samples);

/* Lists where `from` sends samples in one slot, by rising `*to`: transfer number `index`, counted from 0.
 * Past the last, `*to` is -1 and `*samples` is 0. */
plait_status plait_plan_transfer(const plait_plan *plan, int from, int slot, size_t index, int *to,
                                 uint64_t *samples);

/* A figure of one slot, or its sum over PLAIT_ALL_SLOTS. */
plait_status plait_plan_value(const plait_plan *plan, int slot, plait_plan_figure figure, double *value);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
