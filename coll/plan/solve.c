/* The two objectives, and the reasons for which a problem has no plan. */
#include "coll/plan/result.h"
#include "lib/base/error.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Places all that can be placed, and counts the rest. */
static plait_status place(struct model *model, int64_t *unplaced)
{
    model_build(model);

    plait_status status = network_saturate(&model->network);

    *unplaced = 0;
    for (uint32_t node = 0; node < model->network.nodes; node++) {
        if (model->network.excess[node] > 0)
            *unplaced += model->network.excess[node];
    }
    return status;
}

static plait_status explain_hunger(const struct model *model)
{
    uint32_t worker = model->cells;

    while (model->network.excess[worker] >= 0)
        worker++;

    return fail(PLAIT_ERROR_ARGUMENT,
                "There is no plan: the convex error term needs device %d to process a sample in slot %d, and "
                "none is left that can reach it. Give it samples, or an error weight of 0.",
                model_device(model, worker), model_slot(model, worker));
}

/* `reached` is all that the store competes with for room. */
static plait_status explain_glut(const struct model *model, uint32_t store, const bool *reached)
{
    int64_t unplaced = 0;

    for (uint32_t node = 0; node < model->cells; node++)
        unplaced += reached[node] ? model->network.excess[node] : 0;

    return fail(PLAIT_ERROR_ARGUMENT,
                "There is no plan: device %d cannot place all its samples of slot %d. Its own capacity, and "
                "that of the links and neighbours open to it, falls short by %" PRId64
                ". Raise a capacity, or allow discarding.",
                model_device(model, store), model_slot(model, store), unplaced);
}

static plait_status explain_failure(struct model *model)
{
    struct network *network = &model->network;
    bool *reached = calloc(network->nodes, sizeof *reached);
    uint32_t stuck = 0;

    if (!reached)
        return fail_out_of_memory();

    while (network->excess[stuck] <= 0)
        stuck++;
    network_reach(network, stuck, reached);

    /* A sample that can reach the sink and yet is stuck is one that a worker elsewhere lacks. */
    plait_status status =
        reached[network_sink(network)] ? explain_hunger(model) : explain_glut(model, stuck, reached);

    free(reached);
    return status;
}

static plait_status finish(struct model *model, plait_plan *plan)
{
    plait_status status = network_cheapen(&model->network);

    return status == PLAIT_OK ? result_record(plan, model) : status;
}

static plait_status solve_least_cost(struct model *model, plait_plan *plan)
{
    int64_t unplaced;
    plait_status status = place(model, &unplaced);

    if (status != PLAIT_OK)
        return status;
    return unplaced ? explain_failure(model) : finish(model, plan);
}

/* The step of the present flow. */
static double step_taken(const struct model *model)
{
    const struct network *network = &model->network;
    const plait_problem *problem = model->problem;
    int slot = model->first_slot;
    double step = 0;

    for (int device = 0; device < problem->devices; device++) {
        uint32_t worker = model_worker(model, device, slot);

        for (uint32_t i = network->first[worker]; i < network->first[worker + 1]; i++) {
            const struct arc *arc = &network->arcs[i];
            double time = 0;

            if (arc->head == network_sink(network))
                time =
                    (double)arc_twin(network, arc)->room * problem_cell(problem, device, slot)->compute.cost;
            else if (arc->room > 0 && model_device(model, arc->head) != device)
                time = (double)arc->room *
                       problem_find_edge(problem, model_device(model, arc->head), device)->offers[slot].cost;
            if (time > step)
                step = time;
        }
    }
    return step;
}

/* Given a flow that places all, leaves one that does so in the shortest step. Both bounds of the bisection
 * jump to times that some whole number of samples takes, so they meet exactly. */
static plait_status shorten_step(struct model *model)
{
    double least = 0;
    double most = step_taken(model);
    int64_t unplaced;

    while (least < most) {
        model->step = fmin(least + (most - least) / 2, nextafter(most, 0));

        plait_status status = place(model, &unplaced);

        if (status != PLAIT_OK)
            return status;
        if (unplaced)
            least = model->next_step;
        else
            most = step_taken(model);
    }

    /* Three samples at 0.2 take no longer than one at 0.6, though their doubles differ. */
    model->step = most * (1 + 4 * DBL_EPSILON);
    return place(model, &unplaced);
}

static plait_status solve_step(struct model *model, int slot, plait_plan *plan)
{
    int64_t unplaced;

    model->first_slot = slot;
    model->step = INFINITY;
    model->most_discards = 0;

    plait_status status = place(model, &unplaced);

    if (status == PLAIT_OK && unplaced) {
        if (!model->problem->may_discard)
            return explain_failure(model);

        model->most_discards = unplaced;
        status = place(model, &unplaced);
    }

    if (status == PLAIT_OK)
        status = shorten_step(model);
    return status == PLAIT_OK ? finish(model, plan) : status;
}

static plait_status solve_steps(struct model *model, plait_plan *plan)
{
    plait_status status = PLAIT_OK;

    for (int slot = 0; status == PLAIT_OK && slot < plan->slots; slot++)
        status = solve_step(model, slot, plan);
    return status;
}

plait_status problem_solve(const plait_problem *problem, plait_plan **out)
{
    bool is_by_slot = problem->objective == PLAIT_SHORTEST_STEP;
    plait_plan *plan = result_create(problem);
    struct model model;

    if (!plan)
        return fail_out_of_memory();

    plait_status status = model_init(&model, problem, is_by_slot ? 1 : problem->slots);

    if (status == PLAIT_OK)
        status = is_by_slot ? solve_steps(&model, plan) : solve_least_cost(&model, plan);

    model_destroy(&model);
    if (status == PLAIT_OK)
        *out = plan;
    else
        result_free(plan);
    return status;
}
