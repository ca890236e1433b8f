#include "coll/plan/result.h"

#include "lib/base/error.h"

#include <math.h>
#include <stdlib.h>

plait_plan *result_create(const plait_problem *problem)
{
    plait_plan *plan = malloc(sizeof *plan);

    if (!plan)
        return NULL;

    *plan = (plait_plan){
        .devices = problem->devices,
        .slots = problem->slots,
        .shares = calloc((size_t)problem->devices * (size_t)problem->slots, sizeof *plan->shares),
        .figures = calloc((size_t)problem->slots, sizeof *plan->figures),
    };
    if (plan->shares && plan->figures)
        return plan;

    result_free(plan);
    return NULL;
}

void result_free(plait_plan *plan)
{
    free(plan->shares);
    free(plan->figures);
    free(plan->shipments);
    free(plan);
}

static void charge(plait_plan *plan, int slot, plait_plan_figure figure, double cost)
{
    double *figures = plan->figures[slot];

    figures[figure] += cost;
    figures[PLAIT_COST_TOTAL] += cost;
    if (figure != PLAIT_COST_ERROR)
        figures[PLAIT_STEP_TIME] = fmax(figures[PLAIT_STEP_TIME], cost);
}

static void record_shipment(plait_plan *plan, const plait_problem *problem, int from, int to, int slot,
                            uint64_t samples)
{
    struct share *sender = result_share(plan, from, slot);

    plan->shipments[plan->shipment_count++] = (struct shipment){to, (uint32_t)samples};
    sender->shipments++;
    sender->counts[PLAIT_SAMPLES_SENT] += samples;
    result_share(plan, to, slot + problem_delay(problem))->counts[PLAIT_SAMPLES_RECEIVED] += samples;
    charge(plan, slot, PLAIT_COST_LINKS,
           (double)samples * problem_find_edge(problem, from, to)->offers[slot].cost);
}

static void record_store(plait_plan *plan, const struct model *model, int device, int slot)
{
    const struct network *network = &model->network;
    struct share *share = result_share(plan, device, slot);
    uint32_t store = model_store(model, device, slot);

    share->first_shipment = plan->shipment_count;
    for (uint32_t i = network->first[store]; i < network->first[store + 1]; i++) {
        uint32_t head = network->arcs[i].head;
        uint64_t samples = (uint64_t)arc_twin(network, &network->arcs[i])->room;

        if (!model_is_worker(model, head))
            share->counts[PLAIT_SAMPLES_DISCARDED] = samples;
        else if (model_device(model, head) == device)
            share->counts[PLAIT_SAMPLES_KEPT] = samples;
        else if (samples)
            record_shipment(plan, model->problem, device, model_device(model, head), slot, samples);
    }
}

static void record_worker(plait_plan *plan, const plait_problem *problem, int device, int slot)
{
    const struct cell *cell = problem_cell(problem, device, slot);
    uint64_t *counts = result_share(plan, device, slot)->counts;
    uint64_t processed = counts[PLAIT_SAMPLES_KEPT] + counts[PLAIT_SAMPLES_RECEIVED];
    double error = (double)counts[PLAIT_SAMPLES_DISCARDED] * problem_discard_cost(problem, cell);

    if (problem_is_curved(problem, cell))
        error = cell->weight / sqrt((double)processed);

    counts[PLAIT_SAMPLES_PROCESSED] = processed;
    charge(plan, slot, PLAIT_COST_COMPUTE, (double)processed * cell->compute.cost);
    charge(plan, slot, PLAIT_COST_ERROR, error);
}

static size_t count_used_arcs(const struct model *model)
{
    const struct network *network = &model->network;
    size_t count = 0;

    for (uint32_t i = 0; i < network->first[model->cells]; i++)
        count += arc_twin(network, &network->arcs[i])->room > 0;
    return count;
}

plait_status result_record(plait_plan *plan, const struct model *model)
{
    struct shipment *shipments =
        reallocarray(plan->shipments, plan->shipment_count + count_used_arcs(model) + 1, sizeof *shipments);

    if (!shipments)
        return fail_out_of_memory();

    plan->shipments = shipments;
    for (int slot = model->first_slot; slot < model->first_slot + model->slots; slot++) {
        for (int device = 0; device < plan->devices; device++)
            record_store(plan, model, device, slot);
        for (int device = 0; device < plan->devices; device++)
            record_worker(plan, model->problem, device, slot);
    }
    return PLAIT_OK;
}
