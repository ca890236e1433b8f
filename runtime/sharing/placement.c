/* For the least cost the solver has a sample processed in the slot after it is sent, but a move delivers at
 * once. So each rank becomes two devices: one that only collects, in slot 0, and one that only works, in slot
 * 1. Keeping a sample is a free link between them. For the shortest step one device and one slot do both. */
#include "runtime/sharing/placement.h"

#include "lib/base/error.h"

#include <math.h>

static bool is_split(const struct market *market)
{
    return market->objective == PLAIT_LEAST_COST;
}

static int worker_of(const struct market *market, int rank)
{
    return is_split(market) ? market->size + rank : rank;
}

static int work_slot(const struct market *market)
{
    return is_split(market) ? 1 : 0;
}

static plait_status state_split(const struct market *market, int rank, plait_problem *problem)
{
    int worker = worker_of(market, rank);
    double weight = market->offers[rank].error_weight;
    plait_status status = plait_problem_set_compute(problem, rank, PLAIT_ALL_SLOTS, 0, 0);

    if (status == PLAIT_OK)
        status = plait_problem_set_link(problem, rank, worker, 0, 0, PLAIT_UNLIMITED);
    if (status != PLAIT_OK)
        return status;
    return market->term == PLAIT_TERM_LINEAR ? plait_problem_set_error_weight(problem, rank, 0, weight)
                                             : plait_problem_set_error_weight(problem, worker, 1, weight);
}

static plait_status state_rank(const struct market *market, int rank, plait_problem *problem)
{
    const struct offer *offer = &market->offers[rank];
    const struct price *links = market->links + (size_t)rank * (size_t)market->size;
    plait_status status = plait_problem_set_samples(problem, rank, 0, offer->samples);

    if (status == PLAIT_OK)
        status = plait_problem_set_compute(problem, worker_of(market, rank), work_slot(market),
                                           offer->compute.cost, offer->compute.capacity);
    if (status == PLAIT_OK && is_split(market))
        status = state_split(market, rank, problem);

    for (int to = 0; to < market->size && status == PLAIT_OK; to++) {
        if (to != rank && links[to].capacity)
            status = plait_problem_set_link(problem, rank, worker_of(market, to), 0, links[to].cost,
                                            links[to].capacity);
    }
    return status;
}

static plait_status state_market(const struct market *market, plait_problem *problem)
{
    plait_status status = plait_problem_set_objective(problem, market->objective);

    if (status == PLAIT_OK && is_split(market))
        status = plait_problem_set_error_term(problem, market->term);
    if (status == PLAIT_OK)
        status = plait_problem_set_discarding(problem, market->may_discard);
    for (int rank = 0; rank < market->size && status == PLAIT_OK; rank++)
        status = state_rank(market, rank, problem);
    return status;
}

static plait_status read_row(const struct market *market, const plait_plan *plan, int rank, uint64_t *row)
{
    plait_status status = plait_plan_samples(plan, rank, 0, PLAIT_SAMPLES_KEPT, &row[rank]);

    for (size_t index = 0; status == PLAIT_OK; index++) {
        int worker;
        uint64_t samples;

        status = plait_plan_transfer(plan, rank, 0, index, &worker, &samples);
        if (status != PLAIT_OK || worker < 0)
            break;
        row[worker - worker_of(market, 0)] = samples;
    }
    return status;
}

static plait_status read_figures(const struct market *market, const plait_plan *plan, double *figures)
{
    plait_status status = PLAIT_OK;
    double work_time = 0;

    for (int figure = 0; figure < PLAN_FIGURES && status == PLAIT_OK; figure++)
        status = plait_plan_value(plan, figure == PLAIT_STEP_TIME ? 0 : PLAIT_ALL_SLOTS,
                                  (plait_plan_figure)figure, &figures[figure]);
    if (status == PLAIT_OK)
        status = plait_plan_value(plan, work_slot(market), PLAIT_STEP_TIME, &work_time);
    figures[PLAIT_STEP_TIME] = fmax(figures[PLAIT_STEP_TIME], work_time);
    return status;
}

static plait_status solve(const struct market *market, const plait_problem *problem, plait_plan **plan)
{
    plait_status status = plait_plan_solve(problem, plan);

    if (status != PLAIT_ERROR_ARGUMENT)
        return status;
    return fail(status, "%s Here device i is the group's rank i, modulo %d.", plait_last_error(),
                market->size);
}

plait_status placement_solve(const struct market *market, uint64_t *flows, double figures[PLAN_FIGURES])
{
    plait_problem *problem = NULL;
    plait_plan *plan = NULL;
    plait_status status =
        plait_problem_create(worker_of(market, market->size), work_slot(market) + 1, &problem);

    if (status == PLAIT_OK)
        status = state_market(market, problem);
    if (status == PLAIT_OK)
        status = solve(market, problem, &plan);
    for (int rank = 0; rank < market->size && status == PLAIT_OK; rank++)
        status = read_row(market, plan, rank, flows + (size_t)rank * (size_t)market->size);
    if (status == PLAIT_OK)
        status = read_figures(market, plan, figures);

    plait_plan_free(plan);
    plait_problem_free(problem);
    return status;
}
