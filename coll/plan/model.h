/* Some of a problem's slots as a flow network.
 *
 * Each cell has two nodes. Its store starts with the samples that it collects, and has arcs to its own
 * worker, to its neighbours' workers and to the bin. Workers and the bin have arcs to the sink, which waits
 * for all samples. A worker with a convex term waits for its first sample itself. */
#ifndef PLAIT_COLL_PLAN_MODEL_H
#define PLAIT_COLL_PLAN_MODEL_H

#include "coll/plan/network.h"
#include "coll/plan/problem.h"

struct model {
    const plait_problem *problem;
    const struct edge **edges;
    struct network network;
    int slots;
    uint32_t cells;
    int cost_shift; /* The network's costs are the problem's times 2 to this power. */

    /* What model_build follows. */
    int first_slot;
    double step;           /* No device or link may be busy for longer. */
    int64_t most_discards; /* For the shortest step. */

    /* What it finds: the least step above `step` that would let an arc carry more. */
    double next_step;
};

static inline uint32_t model_store(const struct model *model, int device, int slot)
{
    return (uint32_t)cell_index(model->problem->devices, device, slot - model->first_slot);
}

static inline uint32_t model_worker(const struct model *model, int device, int slot)
{
    return model->cells + model_store(model, device, slot);
}

static inline bool model_is_worker(const struct model *model, uint32_t node)
{
    return node >= model->cells && node < 2 * model->cells;
}

/* Of a store or a worker. */
static inline int model_device(const struct model *model, uint32_t node)
{
    return (int)node % model->problem->devices;
}

static inline int model_slot(const struct model *model, uint32_t node)
{
    uint32_t cell = model_is_worker(model, node) ? node - model->cells : node;

    return model->first_slot + (int)cell / model->problem->devices;
}

/* For `slots` at a time. Destroy it even after a failure. */
plait_status model_init(struct model *model, const plait_problem *problem, int slots);
void model_destroy(struct model *model);

/* Lays the network out afresh, with no flow. */
void model_build(struct model *model);

#endif
