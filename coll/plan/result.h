/* A solved plan. */
#ifndef PLAIT_COLL_PLAN_RESULT_H
#define PLAIT_COLL_PLAN_RESULT_H

#include "coll/plan/model.h"

enum {
    PLAN_COUNTS = PLAIT_SAMPLES_PROCESSED + 1,
    PLAN_FIGURES = PLAIT_STEP_TIME + 1,
};

struct shipment {
    int to;
    uint32_t samples;
};

/* What one device does in one slot. */
struct share {
    uint64_t counts[PLAN_COUNTS];
    uint32_t first_shipment;
    uint32_t shipments; /* By rising receiver. */
};

struct plait_plan {
    int devices;
    int slots;
    struct share *shares;
    double (*figures)[PLAN_FIGURES]; /* For each slot. */
    struct shipment *shipments;
    uint32_t shipment_count;
};

static inline struct share *result_share(const plait_plan *plan, int device, int slot)
{
    return &plan->shares[cell_index(plan->devices, device, slot)];
}

/* An empty plan, or NULL when out of memory. */
plait_plan *result_create(const plait_problem *problem);
void result_free(plait_plan *plan);

/* Fills the model's slots in from its flow. */
plait_status result_record(plait_plan *plan, const struct model *model);

/* solve.c */
plait_status problem_solve(const plait_problem *problem, plait_plan **out);

#endif
