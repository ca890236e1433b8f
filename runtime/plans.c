/* The work planner's public calls. They touch nothing of the process's, so a forked child may make them. */
#include "coll/plan/result.h"
#include "lib/base/error.h"

#include <inttypes.h>

#define refuse_null()                                                                                        \
    fail(PLAIT_ERROR_ARGUMENT, "%s was given NULL in place of a handle or an output.", __func__)

struct slots {
    int first;
    int end;
};

static plait_status check_index(int index, int count, const char *role)
{
    if (index >= 0 && index < count)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "There is no %s %d. Allowed: 0 to %d.", role, index, count - 1);
}

static plait_status choose_slots(int slot, int count, struct slots *slots)
{
    plait_status status = slot == PLAIT_ALL_SLOTS ? PLAIT_OK : check_index(slot, count, "slot");

    if (status == PLAIT_OK)
        *slots = slot == PLAIT_ALL_SLOTS ? (struct slots){0, count} : (struct slots){slot, slot + 1};
    return status;
}

static plait_status choose_cells(const plait_problem *problem, int device, int slot, struct slots *slots)
{
    plait_status status = check_index(device, problem->devices, "device");

    return status == PLAIT_OK ? choose_slots(slot, problem->slots, slots) : status;
}

static plait_status choose_shares(const plait_plan *plan, int device, int slot, struct slots *slots)
{
    plait_status status = check_index(device, plan->devices, "device");

    return status == PLAIT_OK ? choose_slots(slot, plan->slots, slots) : status;
}

static plait_status check_cost(double cost, const char *role, int device)
{
    if (cost >= 0 && cost <= PLAIT_PLAN_MAX_COST)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "The %s device %d cannot be %g. Allowed: 0 to %g.", role, device, cost,
                PLAIT_PLAN_MAX_COST);
}

plait_status plait_problem_create(int devices, int slots, plait_problem **out)
{
    return out ? problem_create(devices, slots, out) : refuse_null();
}

plait_status plait_problem_set_objective(plait_problem *problem, plait_objective objective)
{
    if (!problem)
        return refuse_null();

    plait_status status = check_index((int)objective, PLAIT_SHORTEST_STEP + 1, "objective");

    if (status == PLAIT_OK)
        problem->objective = objective;
    return status;
}

plait_status plait_problem_set_error_term(plait_problem *problem, plait_error_term term)
{
    if (!problem)
        return refuse_null();

    plait_status status = check_index((int)term, PLAIT_TERM_CONVEX + 1, "error term");

    if (status == PLAIT_OK)
        problem->term = term;
    return status;
}

plait_status plait_problem_set_discarding(plait_problem *problem, int allowed)
{
    if (!problem)
        return refuse_null();

    problem->may_discard = allowed;
    return PLAIT_OK;
}

plait_status plait_problem_set_samples(plait_problem *problem, int device, int slot, uint64_t samples)
{
    if (!problem)
        return refuse_null();
    if (samples > PLAIT_PLAN_MAX_SAMPLES)
        return fail(PLAIT_ERROR_ARGUMENT, "Device %d cannot collect %" PRIu64 " samples. Allowed: 0 to %d.",
                    device, samples, PLAIT_PLAN_MAX_SAMPLES);

    struct slots slots = {0};
    plait_status status = choose_cells(problem, device, slot, &slots);

    for (int i = slots.first; i < slots.end; i++)
        problem_cell(problem, device, i)->samples = samples;
    return status;
}

plait_status plait_problem_set_compute(plait_problem *problem, int device, int slot, double cost,
                                       uint64_t capacity)
{
    struct slots slots = {0};
    plait_status status = problem ? check_cost(cost, "compute cost of", device) : refuse_null();

    if (status == PLAIT_OK)
        status = choose_cells(problem, device, slot, &slots);
    for (int i = slots.first; i < slots.end; i++)
        problem_cell(problem, device, i)->compute = (struct offer){cost, capacity};
    return status;
}

plait_status plait_problem_set_error_weight(plait_problem *problem, int device, int slot, double weight)
{
    struct slots slots = {0};
    plait_status status = problem ? check_cost(weight, "error weight of", device) : refuse_null();

    if (status == PLAIT_OK)
        status = choose_cells(problem, device, slot, &slots);
    for (int i = slots.first; i < slots.end; i++)
        problem_cell(problem, device, i)->weight = weight;
    return status;
}

plait_status plait_problem_set_link(plait_problem *problem, int from, int to, int slot, double cost,
                                    uint64_t capacity)
{
    struct slots slots = {0};
    plait_status status = problem ? check_cost(cost, "cost of a link from", from) : refuse_null();

    if (status == PLAIT_OK)
        status = choose_cells(problem, from, slot, &slots);
    if (status == PLAIT_OK)
        status = check_index(to, problem->devices, "device");
    if (status != PLAIT_OK)
        return status;
    if (from == to)
        return fail(PLAIT_ERROR_ARGUMENT, "A link cannot lead from device %d to itself.", from);

    struct edge *edge = problem_find_edge(problem, from, to);

    if (!edge)
        status = problem_add_edge(problem, from, to, &edge);
    for (int i = slots.first; status == PLAIT_OK && i < slots.end; i++)
        edge->offers[i] = (struct offer){cost, capacity};
    return status;
}

void plait_problem_free(plait_problem *problem)
{
    if (problem)
        problem_free(problem);
}

plait_status plait_plan_solve(const plait_problem *problem, plait_plan **out)
{
    return problem && out ? problem_solve(problem, out) : refuse_null();
}

void plait_plan_free(plait_plan *plan)
{
    if (plan)
        result_free(plan);
}

plait_status plait_plan_samples(const plait_plan *plan, int device, int slot, plait_plan_count count,
                                uint64_t *samples)
{
    struct slots slots = {0};
    plait_status status = plan && samples ? check_index((int)count, PLAN_COUNTS, "count") : refuse_null();

    if (status == PLAIT_OK)
        status = choose_shares(plan, device, slot, &slots);
    if (status != PLAIT_OK)
        return status;

    *samples = 0;
    for (int i = slots.first; i < slots.end; i++)
        *samples += result_share(plan, device, i)->counts[count];
    return PLAIT_OK;
}

plait_status plait_plan_sent(const plait_plan *plan, int from, int to, int slot, uint64_t *samples)
{
    struct slots slots = {0};
    plait_status status = plan && samples ? check_index(to, plan->devices, "device") : refuse_null();

    if (status == PLAIT_OK)
        status = choose_shares(plan, from, slot, &slots);
    if (status != PLAIT_OK)
        return status;

    *samples = 0;
    for (int i = slots.first; i < slots.end; i++) {
        const struct share *share = result_share(plan, from, i);
        const struct shipment *shipments = &plan->shipments[share->first_shipment];

        for (uint32_t k = 0; k < share->shipments; k++)
            *samples += shipments[k].to == to ? shipments[k].samples : 0;
    }
    return PLAIT_OK;
}

plait_status plait_plan_transfer(const plait_plan *plan, int from, int slot, size_t index, int *to,
                                 uint64_t *samples)
{
    plait_status status = plan && to && samples ? check_index(from, plan->devices, "device") : refuse_null();

    if (status == PLAIT_OK)
        status = check_index(slot, plan->slots, "slot");
    if (status != PLAIT_OK)
        return status;

    const struct share *share = result_share(plan, from, slot);
    struct shipment shipment = {.to = -1};

    if (index < share->shipments)
        shipment = plan->shipments[share->first_shipment + index];
    *to = shipment.to;
    *samples = shipment.samples;
    return PLAIT_OK;
}

plait_status plait_plan_value(const plait_plan *plan, int slot, plait_plan_figure figure, double *value)
{
    struct slots slots = {0};
    plait_status status = plan && value ? check_index((int)figure, PLAN_FIGURES, "figure") : refuse_null();

    if (status == PLAIT_OK)
        status = choose_slots(slot, plan->slots, &slots);
    if (status != PLAIT_OK)
        return status;

    *value = 0;
    for (int i = slots.first; i < slots.end; i++)
        *value += plan->figures[i][figure];
    return PLAIT_OK;
}
