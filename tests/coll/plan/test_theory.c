/* What follows from the model on paper. The fourth such fact, that averaging after every step equals one
 * central gradient step, needs live ranks and is in tests/runtime/test_sharing.c. */
#include "lib/base/random.h"
#include "tests/coll/plan/reading.h"

#include <math.h>
#include <stdbool.h>

enum {
    DEVICES = 10,
    SLOTS = 1000,
    SAMPLES = 7
};

/* No capacities. A device's neighbours are the next ones round a ring. */
struct fog {
    int neighbours;
    double range;
    bool has_free_links;
    bool may_discard;
    bool collects_in_last_slot;
};

static double compute[SLOTS][DEVICES];
static double weight[SLOTS][DEVICES];
static double links[SLOTS][DEVICES][DEVICES];

static void draw_device(const struct fog *fog, plait_problem *problem, int device, int slot)
{
    uint64_t state = hash_combine(hash_combine(0, (uint64_t)slot), (uint64_t)device);
    bool collects = slot + 1 < SLOTS || fog->collects_in_last_slot;

    compute[slot][device] = fog->range * random_fraction(&state);
    weight[slot][device] = fog->range * random_fraction(&state);
    assert_ok(plait_problem_set_samples(problem, device, slot, collects ? SAMPLES : 0));
    assert_ok(plait_problem_set_compute(problem, device, slot, compute[slot][device], PLAIT_UNLIMITED));
    assert_ok(plait_problem_set_error_weight(problem, device, slot, weight[slot][device]));

    for (int distance = 1; distance <= fog->neighbours; distance++) {
        int to = (device + distance) % DEVICES;
        double cost = fog->has_free_links ? 0 : fog->range * random_fraction(&state);

        links[slot][device][to] = cost;
        if (plait_problem_set_link(problem, device, to, slot, cost, PLAIT_UNLIMITED) != PLAIT_OK)
            ck_abort_msg("%s", plait_last_error());
    }
}

static plait_plan *plan_for(struct fog fog)
{
    plait_problem *problem;

    assert_ok(plait_problem_create(DEVICES, SLOTS, &problem));
    assert_ok(plait_problem_set_discarding(problem, fog.may_discard));
    for (int slot = 0; slot < SLOTS; slot++) {
        for (int device = 0; device < DEVICES; device++)
            draw_device(&fog, problem, device, slot);
    }
    return solved(problem);
}

static double cost_per_sample(struct fog fog)
{
    plait_plan *plan = plan_for(fog);
    double cost = value_of(plan, PLAIT_ALL_SLOTS, PLAIT_COST_TOTAL);

    plait_plan_free(plan);
    return cost / (SAMPLES * DEVICES * (SLOTS - 1));
}

/* Asserts that all of the device's samples take its cheapest way, and returns that way. */
static plait_plan_count follow_cheapest(const plait_plan *plan, int neighbours, int device, int slot)
{
    double least = fmin(compute[slot][device], weight[slot][device]);
    plait_plan_count way = least == compute[slot][device] ? PLAIT_SAMPLES_KEPT : PLAIT_SAMPLES_DISCARDED;
    int best = -1;

    for (int distance = 1; slot + 1 < SLOTS && distance <= neighbours; distance++) {
        int to = (device + distance) % DEVICES;
        double cost = links[slot][device][to] + compute[slot + 1][to];

        if (cost < least) {
            least = cost;
            way = PLAIT_SAMPLES_SENT;
            best = to;
        }
    }

    ck_assert_uint_eq(count_of(plan, device, slot, way), SAMPLES);
    ck_assert(best < 0 || sent_of(plan, device, best, slot) == SAMPLES);
    return way;
}

START_TEST(without_capacities_all_samples_take_the_cheapest_way)
{
    struct fog fog = {.neighbours = 4, .range = 1, .may_discard = true, .collects_in_last_slot = true};
    plait_plan *plan = plan_for(fog);
    int taken[PLAIT_SAMPLES_DISCARDED + 1] = {0};

    for (int slot = 0; slot < SLOTS; slot++) {
        for (int device = 0; device < DEVICES; device++)
            taken[follow_cheapest(plan, fog.neighbours, device, slot)]++;
    }

    for (int way = 0; way <= PLAIT_SAMPLES_DISCARDED; way++)
        ck_assert_int_gt(taken[way], DEVICES * SLOTS / 10);
    plait_plan_free(plan);
}

START_TEST(free_links_save_in_step_with_the_range_of_costs)
{
    static const struct fog fogs[] = {
        {.neighbours = 1, .range = 1, .has_free_links = true},
        {.neighbours = 3, .range = 0.001, .has_free_links = true},
        {.neighbours = 3, .range = 40, .has_free_links = true},
        {.neighbours = 9, .range = 5, .has_free_links = true},
    };
    struct fog fog = fogs[_i];
    double saved = cost_per_sample((struct fog){.range = fog.range}) - cost_per_sample(fog);

    ck_assert_double_eq_tol(saved / fog.range, fog.neighbours / (2.0 * (fog.neighbours + 2)), 0.01);
}

START_TEST(a_mesh_of_ten_pays_less_by_offloading_and_less_again_by_discarding)
{
    struct fog fog = {.range = 1};

    ck_assert_double_eq_tol(cost_per_sample(fog), 0.50, 0.01);
    fog.neighbours = DEVICES - 1;
    ck_assert_double_eq_tol(cost_per_sample(fog), 0.30, 0.01);
    fog.may_discard = true;
    ck_assert_double_eq_tol(cost_per_sample(fog), 0.24, 0.01);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, without_capacities_all_samples_take_the_cheapest_way);
    tcase_add_loop_test(tests, free_links_save_in_step_with_the_range_of_costs, 0, 4);
    tcase_add_test(tests, a_mesh_of_ten_pays_less_by_offloading_and_less_again_by_discarding);
}
