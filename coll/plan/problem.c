#include "coll/plan/problem.h"

#include "lib/base/error.h"

#include <stdlib.h>

plait_status problem_create(int devices, int slots, plait_problem **out)
{
    if (devices < 1 || slots < 1)
        return fail(PLAIT_ERROR_ARGUMENT, "A problem needs at least one device and one slot, not %d and %d.",
                    devices, slots);
    if (devices > PLAIT_PLAN_MAX_DEVICE_SLOTS / slots)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%d devices over %d slots are too many: devices times slots may be at most %d.", devices,
                    slots, PLAIT_PLAN_MAX_DEVICE_SLOTS);

    size_t count = (size_t)devices * (size_t)slots;
    plait_problem *problem = malloc(sizeof *problem);
    struct cell *cells = malloc(count * sizeof *cells);

    if (!problem || !cells) {
        free(problem);
        free(cells);
        return fail_out_of_memory();
    }

    for (size_t i = 0; i < count; i++)
        cells[i] = (struct cell){.compute.capacity = PLAIT_UNLIMITED};
    *problem = (plait_problem){.devices = devices, .slots = slots, .cells = cells};
    table_init(&problem->edges);
    *out = problem;
    return PLAIT_OK;
}

static void free_edge(struct table_entry *entry, void *edges)
{
    table_remove(edges, entry);
    free(entry);
}

void problem_free(plait_problem *problem)
{
    table_visit(&problem->edges, free_edge, &problem->edges);
    table_destroy(&problem->edges);
    free(problem->cells);
    free(problem);
}

static uint64_t edge_key(const plait_problem *problem, int from, int to)
{
    return (uint64_t)from * (uint64_t)problem->devices + (uint64_t)to;
}

struct edge *problem_find_edge(const plait_problem *problem, int from, int to)
{
    return (struct edge *)table_find(&problem->edges, edge_key(problem, from, to));
}

plait_status problem_add_edge(plait_problem *problem, int from, int to, struct edge **out)
{
    if (problem->edges.count >= (size_t)(PLAIT_PLAN_MAX_LINK_SLOTS / problem->slots))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%zu links over %d slots are too many: links times slots may be at most %d.",
                    problem->edges.count + 1, problem->slots, PLAIT_PLAN_MAX_LINK_SLOTS);

    struct edge *edge = calloc(1, sizeof *edge + (size_t)problem->slots * sizeof *edge->offers);

    if (!edge)
        return fail_out_of_memory();

    edge->from = from;
    edge->to = to;
    table_insert(&problem->edges, &edge->entry, edge_key(problem, from, to));
    *out = edge;
    return PLAIT_OK;
}

static int compare_edges(const void *left, const void *right)
{
    uint64_t first = (*(const struct edge *const *)left)->entry.key;
    uint64_t second = (*(const struct edge *const *)right)->entry.key;

    return (first > second) - (first < second);
}

static void list_edge(struct table_entry *entry, void *cursor)
{
    const struct edge ***next = cursor;

    *(*next)++ = (const struct edge *)entry;
}

const struct edge **problem_sort_edges(const plait_problem *problem)
{
    const struct edge **edges = calloc(problem->edges.count + 1, sizeof(struct edge *));
    const struct edge **next = edges;

    if (!edges)
        return NULL;

    table_visit((struct table *)&problem->edges, list_edge, &next);
    qsort(edges, problem->edges.count, sizeof(struct edge *), compare_edges);
    return edges;
}
