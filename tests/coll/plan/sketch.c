#include "tests/coll/plan/sketch.h"

#include "lib/base/random.h"
#include "tests/support/test.h"

static uint64_t below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

/* With few levels, many plans tie. */
static double draw_cost(uint64_t *state, uint64_t levels)
{
    return (double)below(state, levels) / (double)levels;
}

void sketch_draw(struct sketch *sketch, uint64_t seed, plait_objective objective, plait_error_term term)
{
    uint64_t state = hash_combine(seed, 0);
    uint64_t levels = below(&state, 3) ? 1000003 : 5;
    uint64_t samples = below(&state, 2) ? 6 : 25;
    uint64_t tightness = below(&state, 4);
    uint64_t density = 1 + below(&state, 4);
    double weight = term == PLAIT_TERM_CONVEX ? (double)(1 + below(&state, 100)) : 1.5;

    *sketch = (struct sketch){.objective = objective, .term = term};
    sketch->devices = 1 + (int)below(&state, MOST_DEVICES);
    sketch->slots = 1 + (int)below(&state, MOST_SLOTS);
    sketch->may_discard = below(&state, 2);

    for (struct sketch_slot *at = sketch->at; at < sketch->at + sketch->slots; at++) {
        for (int from = 0; from < sketch->devices; from++) {
            at->samples[from] = below(&state, samples);
            at->weight[from] = weight * draw_cost(&state, levels);

            for (int to = 0; to < sketch->devices; to++) {
                bool is_tight = below(&state, 3) < tightness;

                at->cost[from][to] = draw_cost(&state, levels);
                if (from == to)
                    at->capacity[from][to] = is_tight ? below(&state, 2 * samples) : PLAIT_UNLIMITED;
                else if (below(&state, 4) < density)
                    at->capacity[from][to] = is_tight ? below(&state, samples / 2) : PLAIT_UNLIMITED;
            }
        }
    }
}

static void state_pair(plait_problem *problem, const struct sketch_slot *at, int slot, int from, int to)
{
    if (from == to) {
        assert_ok(plait_problem_set_samples(problem, from, slot, at->samples[from]));
        assert_ok(plait_problem_set_error_weight(problem, from, slot, at->weight[from]));
        assert_ok(plait_problem_set_compute(problem, from, slot, at->cost[from][to], at->capacity[from][to]));
    } else if (at->capacity[from][to]) {
        assert_ok(
            plait_problem_set_link(problem, from, to, slot, at->cost[from][to], at->capacity[from][to]));
    }
}

plait_problem *sketch_state(const struct sketch *sketch, bool is_reversed)
{
    int pairs = sketch->devices * sketch->devices;
    plait_problem *problem;

    assert_ok(plait_problem_create(sketch->devices, sketch->slots, &problem));
    assert_ok(plait_problem_set_objective(problem, sketch->objective));
    assert_ok(plait_problem_set_error_term(problem, sketch->term));
    assert_ok(plait_problem_set_discarding(problem, sketch->may_discard));

    for (int i = 0; i < sketch->slots * pairs; i++) {
        int item = is_reversed ? sketch->slots * pairs - 1 - i : i;

        state_pair(problem, &sketch->at[item / pairs], item / pairs, item % pairs / sketch->devices,
                   item % sketch->devices);
    }
    return problem;
}
