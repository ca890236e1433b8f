/* On seeded random problems a plan keeps every rule, costs what it says, and is as good as GLPK's. */
#include "tests/coll/plan/reading.h"
#include "tests/coll/plan/sketch.h"

#include <math.h>

enum {
    SEEDS = 300
};

#define assert_near(value, wanted, tolerance, seed)                                                          \
    do {                                                                                                     \
        if (!(fabs((value) - (wanted)) <= (tolerance) * (1 + fabs(wanted))))                                 \
            ck_abort_msg("seed %d: %s is %.12g, not %.12g", seed, #value, value, wanted);                    \
    } while (0)

#define require(condition, seed)                                                                             \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            ck_abort_msg("seed %d: %s does not hold", seed, #condition);                                     \
    } while (0)

struct bill {
    double compute;
    double links;
    double error;
    double step;
};

static void audit_sending(const struct sketch *sketch, const plait_plan *plan, int from, int slot, int seed,
                          struct bill *bill)
{
    const struct sketch_slot *at = &sketch->at[slot];
    uint64_t discarded = count_of(plan, from, slot, PLAIT_SAMPLES_DISCARDED);
    uint64_t sent = 0;
    uint64_t listed;
    size_t index = 0;
    int receiver;

    for (int to = 0; to < sketch->devices; to++) {
        uint64_t samples = sent_of(plan, from, to, slot);

        if (!samples)
            continue;
        assert_ok(plait_plan_transfer(plan, from, slot, index++, &receiver, &listed));
        require(receiver == to && listed == samples, seed);
        require(to != from && samples <= at->capacity[from][to], seed);
        sent += samples;
        bill->links += (double)samples * at->cost[from][to];
        bill->step = fmax(bill->step, (double)samples * at->cost[from][to]);
    }

    assert_ok(plait_plan_transfer(plan, from, slot, index, &receiver, &listed));
    require(receiver == -1 && listed == 0, seed);
    require(sent == count_of(plan, from, slot, PLAIT_SAMPLES_SENT), seed);
    require(count_of(plan, from, slot, PLAIT_SAMPLES_KEPT) + sent + discarded == at->samples[from], seed);
    require(sketch->may_discard || !discarded, seed);
    require(sketch->objective == PLAIT_SHORTEST_STEP || slot + 1 < sketch->slots || !sent, seed);
}

static void audit_processing(const struct sketch *sketch, const plait_plan *plan, int device, int slot,
                             int seed, struct bill *bill)
{
    const struct sketch_slot *at = &sketch->at[slot];
    int origin = sketch->objective == PLAIT_LEAST_COST ? slot - 1 : slot;
    uint64_t processed = count_of(plan, device, slot, PLAIT_SAMPLES_PROCESSED);
    uint64_t received = 0;

    for (int from = 0; origin >= 0 && from < sketch->devices; from++)
        received += sent_of(plan, from, device, origin);

    require(received == count_of(plan, device, slot, PLAIT_SAMPLES_RECEIVED), seed);
    require(processed == received + count_of(plan, device, slot, PLAIT_SAMPLES_KEPT), seed);
    require(processed <= at->capacity[device][device], seed);
    bill->compute += (double)processed * at->cost[device][device];
    bill->step = fmax(bill->step, (double)processed * at->cost[device][device]);

    if (sketch->objective == PLAIT_SHORTEST_STEP)
        return;
    if (sketch->term == PLAIT_TERM_LINEAR)
        bill->error += at->weight[device] * (double)count_of(plan, device, slot, PLAIT_SAMPLES_DISCARDED);
    else if (at->weight[device] > 0 && at->capacity[device][device])
        bill->error += at->weight[device] / sqrt((double)processed);
}

static void audit(const struct sketch *sketch, const plait_plan *plan, int seed)
{
    for (int slot = 0; slot < sketch->slots; slot++) {
        struct bill bill = {0};

        for (int device = 0; device < sketch->devices; device++) {
            audit_sending(sketch, plan, device, slot, seed, &bill);
            audit_processing(sketch, plan, device, slot, seed, &bill);
        }

        assert_near(value_of(plan, slot, PLAIT_COST_COMPUTE), bill.compute, 1e-13, seed);
        assert_near(value_of(plan, slot, PLAIT_COST_LINKS), bill.links, 1e-13, seed);
        assert_near(value_of(plan, slot, PLAIT_COST_ERROR), bill.error, 1e-13, seed);
        assert_near(value_of(plan, slot, PLAIT_COST_TOTAL), bill.compute + bill.links + bill.error, 1e-13,
                    seed);
        assert_near(value_of(plan, slot, PLAIT_STEP_TIME), bill.step, 0, seed);
    }
}

static void assert_order_is_free(const struct sketch *sketch, const plait_plan *plan, int seed)
{
    plait_plan *other = solved(sketch_state(sketch, true));

    for (int slot = 0; slot < sketch->slots; slot++) {
        for (int from = 0; from < sketch->devices; from++) {
            require(count_of(plan, from, slot, PLAIT_SAMPLES_KEPT) ==
                        count_of(other, from, slot, PLAIT_SAMPLES_KEPT),
                    seed);
            for (int to = 0; to < sketch->devices; to++)
                require(sent_of(plan, from, to, slot) == sent_of(other, from, to, slot), seed);
        }
    }
    plait_plan_free(other);
}

/* NULL if, rightly, there is none. */
static plait_plan *audited_plan(const struct sketch *sketch, bool has_plan, int seed)
{
    plait_problem *problem = sketch_state(sketch, false);
    plait_plan *plan = NULL;

    if (!has_plan) {
        assert_fails(plait_plan_solve(problem, &plan), PLAIT_ERROR_ARGUMENT, "There is no plan");
        plait_problem_free(problem);
        return NULL;
    }

    plan = solved(problem);
    audit(sketch, plan, seed);
    assert_order_is_free(sketch, plan, seed);
    return plan;
}

static void assert_both_outcomes(int plans)
{
    ck_assert_int_gt(plans, SEEDS / 3);
    ck_assert_int_lt(plans, SEEDS - SEEDS / 20);
}

START_TEST(the_least_cost_is_glpks)
{
    int plans = 0;

    for (int seed = 0; seed < SEEDS; seed++) {
        struct sketch sketch;
        double cost = 0;

        sketch_draw(&sketch, (uint64_t)seed, PLAIT_LEAST_COST, (plait_error_term)_i);

        plait_plan *plan = audited_plan(&sketch, oracle_least_cost(&sketch, &cost), seed);

        if (plan)
            assert_near(value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_TOTAL), cost, 1e-8, seed);
        plans += plan != NULL;
        plait_plan_free(plan);
    }
    assert_both_outcomes(plans);
}

START_TEST(the_shortest_step_is_glpks)
{
    int plans = 0;

    for (int seed = _i * SEEDS; seed < (_i + 1) * SEEDS; seed++) {
        struct best_step best[MOST_SLOTS] = {0};
        struct sketch sketch;
        bool has_plan = true;

        sketch_draw(&sketch, (uint64_t)seed, PLAIT_SHORTEST_STEP, (plait_error_term)_i);
        for (int slot = 0; slot < sketch.slots; slot++)
            has_plan = has_plan && oracle_shortest_step(&sketch, slot, &best[slot]);

        plait_plan *plan = audited_plan(&sketch, has_plan, seed);

        for (int slot = 0; plan && slot < sketch.slots; slot++) {
            double discards = 0;

            for (int device = 0; device < sketch.devices; device++)
                discards += (double)count_of(plan, device, slot, PLAIT_SAMPLES_DISCARDED);
            assert_near(discards, best[slot].discards, 1e-8, seed);
            assert_near(value_of(plan, slot, PLAIT_STEP_TIME), best[slot].step, 1e-8, seed);
            assert_near(value_of(plan, slot, PLAIT_COST_LINKS), best[slot].link_time, 1e-8, seed);
        }
        plans += plan != NULL;
        plait_plan_free(plan);
    }
    assert_both_outcomes(plans);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_least_cost_is_glpks, PLAIT_TERM_LINEAR, PLAIT_TERM_CONVEX + 1);
    tcase_add_loop_test(tests, the_shortest_step_is_glpks, PLAIT_TERM_LINEAR, PLAIT_TERM_CONVEX + 1);
}
