/* A work-planning problem, as its caller stated it. */
#ifndef PLAIT_COLL_PLAN_PROBLEM_H
#define PLAIT_COLL_PLAN_PROBLEM_H

#include "lib/base/table.h"

#include <plait/plan.h>
#include <stdbool.h>

/* What a device or a link asks for each sample in one slot, and how many it takes. */
struct offer {
    double cost;
    uint64_t capacity;
};

/* One device in one slot. */
struct cell {
    uint64_t samples;
    struct offer compute;
    double weight;
};

struct edge {
    struct table_entry entry;
    int from;
    int to;
    struct offer offers[]; /* One for each slot. */
};

struct plait_problem {
    int devices;
    int slots;
    plait_objective objective;
    plait_error_term term;
    bool may_discard;
    struct cell *cells;
    struct table edges;
};

static inline size_t cell_index(int devices, int device, int slot)
{
    return (size_t)slot * (size_t)devices + (size_t)device;
}

static inline struct cell *problem_cell(const plait_problem *problem, int device, int slot)
{
    return &problem->cells[cell_index(problem->devices, device, slot)];
}

/* The slots between sending a sample and processing it. */
static inline int problem_delay(const plait_problem *problem)
{
    return problem->objective == PLAIT_LEAST_COST;
}

/* Whether the cell has a convex term, and so must process a sample. */
static inline bool problem_is_curved(const plait_problem *problem, const struct cell *cell)
{
    return problem->objective == PLAIT_LEAST_COST && problem->term == PLAIT_TERM_CONVEX && cell->weight > 0 &&
           cell->compute.capacity > 0;
}

static inline double problem_discard_cost(const plait_problem *problem, const struct cell *cell)
{
    return problem->objective == PLAIT_LEAST_COST && problem->term == PLAIT_TERM_LINEAR ? cell->weight : 0;
}

plait_status problem_create(int devices, int slots, plait_problem **out);
void problem_free(plait_problem *problem);

/* NULL if there is none. */
struct edge *problem_find_edge(const plait_problem *problem, int from, int to);

/* Adds one that is closed in every slot. */
plait_status problem_add_edge(plait_problem *problem, int from, int to, struct edge **out);

/* Every edge, by sender and then receiver, in an array that the caller frees. NULL when out of memory. */
const struct edge **problem_sort_edges(const plait_problem *problem);

#endif
