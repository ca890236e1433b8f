#include "coll/plan/model.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum {
    PRECISION_BITS = 44, /* The least cost above 0 becomes a whole number of this many bits. */

    /* Added to whole costs, so that at equal cost samples stay, or else move, before they are discarded. */
    SENDING_TOLL = 16,
    DISCARDING_TOLL = 32,
};

struct span {
    double least;
    double greatest;
};

static void widen(struct span *span, double cost)
{
    if (cost > 0 && cost < span->least)
        span->least = cost;
    if (cost > span->greatest)
        span->greatest = cost;
}

static int choose_cost_shift(const struct model *model)
{
    const plait_problem *problem = model->problem;
    size_t cells = (size_t)problem->devices * (size_t)problem->slots;
    struct span span = {.least = INFINITY};
    double samples = 1;

    for (size_t i = 0; i < cells; i++)
        samples = fmax(samples, (double)problem->cells[i].samples);

    for (size_t i = 0; i < cells; i++) {
        const struct cell *cell = &problem->cells[i];

        widen(&span, cell->compute.cost);
        widen(&span, cell->weight);
        if (problem_is_curved(problem, cell))
            widen(&span, cell->weight / (samples * sqrt(samples)));
    }

    for (const struct edge **edge = model->edges; *edge; edge++) {
        for (int slot = 0; slot < problem->slots; slot++)
            widen(&span, (*edge)->offers[slot].cost);
    }

    if (span.greatest == 0)
        return 0;

    int wanted = PRECISION_BITS - ilogb(span.least);
    int most = NETWORK_COST_BITS - 1 - ilogb(span.greatest);

    return wanted < most ? wanted : most;
}

plait_status model_init(struct model *model, const plait_problem *problem, int slots)
{
    *model = (struct model){
        .problem = problem,
        .edges = problem_sort_edges(problem),
        .slots = slots,
        .cells = (uint32_t)(problem->devices * slots),
        .step = INFINITY,
    };
    if (!model->edges)
        return fail_out_of_memory();

    model->cost_shift = choose_cost_shift(model);
    return network_init(&model->network, 2 * model->cells + 2,
                        3 * (size_t)model->cells + problem->edges.count * (size_t)slots + 1);
}

void model_destroy(struct model *model)
{
    network_destroy(&model->network);
    free(model->edges);
}

static money whole_cost(const struct model *model, double cost)
{
    return model->network.is_counting ? 0 : (money)ldexp(cost, model->cost_shift);
}

/* How many of `most` samples the offer takes within the step. */
static int64_t capacity_of(struct model *model, const struct offer *offer, int64_t most)
{
    int64_t count = (int64_t)smaller(offer->capacity, (uint64_t)most);

    if ((double)count * offer->cost <= model->step)
        return count;

    /* The quotient may be off by one from the products, which are what a plan reports. */
    count = (int64_t)(model->step / offer->cost) + 1;
    while ((double)count * offer->cost > model->step)
        count--;

    double next = (double)(count + 1) * offer->cost;

    if (next < model->next_step)
        model->next_step = next;
    return count;
}

static uint32_t bin_of(const struct model *model)
{
    return 2 * model->cells;
}

static void lay_store(struct model *model, int device, int slot)
{
    const plait_problem *problem = model->problem;
    const struct cell *cell = problem_cell(problem, device, slot);
    struct network *network = &model->network;
    uint32_t store = model_store(model, device, slot);
    int64_t samples = (int64_t)cell->samples;

    network->excess[store] = samples;
    network_add(network, store, model_worker(model, device, slot), samples, 0);

    /* Without a limit on discards the bin would only be a detour. */
    if (problem->objective == PLAIT_LEAST_COST && problem->may_discard)
        network_add(network, store, network_sink(network), samples,
                    whole_cost(model, problem_discard_cost(problem, cell)) + DISCARDING_TOLL);
    else if (model->most_discards)
        network_add(network, store, bin_of(model), samples, 0);
}

static void lay_worker(struct model *model, int device, int slot, int64_t all_samples)
{
    const plait_problem *problem = model->problem;
    const struct cell *cell = problem_cell(problem, device, slot);
    struct network *network = &model->network;
    uint32_t worker = model_worker(model, device, slot);
    money cost = problem->objective == PLAIT_LEAST_COST ? whole_cost(model, cell->compute.cost) : 0;
    int64_t own = problem_is_curved(problem, cell);

    network->excess[worker] = -own;
    network->excess[network_sink(network)] += own;
    network->curves[worker] = (struct curve){cost, own ? ldexp(cell->weight, model->cost_shift) : 0};
    network_add(network, worker, network_sink(network),
                capacity_of(model, &cell->compute, all_samples + own) - own, cost);
}

static void lay_edge(struct model *model, const struct edge *edge, int slot)
{
    const struct offer *offer = &edge->offers[slot];
    int64_t samples = (int64_t)problem_cell(model->problem, edge->from, slot)->samples;

    network_add(&model->network, model_store(model, edge->from, slot),
                model_worker(model, edge->to, slot + problem_delay(model->problem)),
                capacity_of(model, offer, samples), whole_cost(model, offer->cost) + SENDING_TOLL);
}

static void lay_network(void *user)
{
    struct model *model = user;
    const plait_problem *problem = model->problem;
    struct network *network = &model->network;
    const struct cell *cells = problem_cell(problem, 0, model->first_slot);
    int end = model->first_slot + model->slots;
    int64_t all_samples = 0;

    for (uint32_t i = 0; i < model->cells; i++)
        all_samples += (int64_t)cells[i].samples;

    network->excess[bin_of(model)] = 0;
    network->excess[network_sink(network)] = -all_samples;
    network_add(network, bin_of(model), network_sink(network), model->most_discards, 0);

    for (int slot = model->first_slot; slot < end; slot++) {
        for (int device = 0; device < problem->devices; device++) {
            lay_store(model, device, slot);
            lay_worker(model, device, slot, all_samples);
        }
    }

    for (int slot = model->first_slot; slot + problem_delay(problem) < end; slot++) {
        for (const struct edge **edge = model->edges; *edge; edge++)
            lay_edge(model, *edge, slot);
    }
}

void model_build(struct model *model)
{
    model->next_step = INFINITY;
    network_build(&model->network, lay_network, model);
}
