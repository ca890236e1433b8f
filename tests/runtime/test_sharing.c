/* Planning, moving samples and averaging, with real processes. */
#include "lib/base/random.h"
#include "tests/support/ranks.h"

#include <plait/sharing.h>

enum {
    RANKS = 4,
    MOST_COLLECTED = 40,
    ROOM = RANKS * MOST_COLLECTED,
    FEATURES = 5
};

/* Of an odd size, and all of its bytes follow from its id. */
struct sample {
    uint8_t id;
    uint8_t bytes[FEATURES + 301];
};

struct batch {
    struct sample samples[ROOM];
    size_t count;
};

static plait_sharer *sharer;

static struct sample make_sample(size_t id, int step)
{
    struct sample sample = {.id = (uint8_t)id};
    uint64_t random = hash_combine(id, (uint64_t)step);

    for (size_t index = 0; index < sizeof sample.bytes; index++)
        sample.bytes[index] = (uint8_t)random_next(&random);
    return sample;
}

static void collect(int rank, size_t count, int step, struct batch *batch)
{
    for (size_t index = 0; index < count; index++)
        batch->samples[batch->count++] = make_sample((size_t)rank * MOST_COLLECTED + index, step);
}

static double draw_cost(uint64_t *random)
{
    return (double)(random_next(random) % 1000000 + 1) / 1000001;
}

static void state_random_costs(plait_group *group, uint64_t *random, bool has_limits)
{
    assert_ok(plait_sharer_set_compute(sharer, draw_cost(random),
                                       has_limits ? random_next(random) % MOST_COLLECTED : PLAIT_UNLIMITED));
    for (int rank = 0; rank < plait_size(group); rank++)
        assert_ok(plait_sharer_set_link(sharer, group, rank, draw_cost(random) / 4,
                                        has_limits ? random_next(random) % 12 : PLAIT_UNLIMITED));
}

static uint64_t planned(plait_plan_count count)
{
    uint64_t samples;

    assert_ok(plait_sharer_samples(sharer, count, &samples));
    return samples;
}

static double figure_of(plait_plan_figure figure)
{
    double value;

    assert_ok(plait_sharer_value(sharer, figure, &value));
    return value;
}

static void plan_and_move(plait_group *group, plait_objective objective, size_t count, int step,
                          struct batch *batch)
{
    struct batch own = {.count = 0};

    collect(plait_rank(group), count, step, &own);
    assert_ok(plait_sharer_plan(sharer, group, objective, count, &batch->count));
    assert_ok(plait_sharer_move(sharer, group, own.samples, count, batch->samples, batch->count));
}

/* Each sample must be on the one rank that the header's order and the plan give it, or on none if discarded.
 */
static void assert_placed(plait_group *group, size_t count, int step, const struct batch *batch)
{
    int32_t holders[ROOM] = {0};
    int own = plait_rank(group);
    const int32_t *next = holders + own * MOST_COLLECTED;

    for (size_t index = 0; index < batch->count; index++) {
        struct sample expected = make_sample(batch->samples[index].id, step);

        ck_assert_mem_eq(&batch->samples[index], &expected, sizeof expected);
        ck_assert(!index || batch->samples[index - 1].id < expected.id);
        holders[expected.id] += 1 << own;
    }
    assert_ok(plait_allreduce(group, holders, holders, ROOM, PLAIT_I32, PLAIT_SUM, NULL));

    for (uint64_t kept = planned(PLAIT_SAMPLES_KEPT); kept; kept--)
        ck_assert_int_eq(*next++, 1 << own);
    for (int rank = 0; rank < plait_size(group); rank++) {
        uint64_t sent;

        assert_ok(plait_sharer_link(sharer, rank, NULL, &sent));
        while (sent--)
            ck_assert_int_eq(*next++, 1 << rank);
    }
    ck_assert_uint_eq((size_t)(next - holders - own * MOST_COLLECTED) + planned(PLAIT_SAMPLES_DISCARDED),
                      count);
    while (next < holders + (own + 1) * MOST_COLLECTED)
        ck_assert_int_eq(*next++, 0);
    ck_assert_uint_eq(planned(PLAIT_SAMPLES_KEPT) + planned(PLAIT_SAMPLES_RECEIVED), batch->count);
}

static void move_by_random_plans(plait_group *world)
{
    uint64_t random = (uint64_t)this_rank;
    uint64_t totals[2] = {0};

    assert_ok(plait_sharer_create(sizeof(struct sample), 1, &sharer));
    for (int step = 0; step < (int)scaled(40, 8); step++) {
        bool has_limits = step & 2;
        size_t count = random_next(&random) % 5 ? random_next(&random) % (MOST_COLLECTED + 1) : 0;
        struct batch batch;

        state_random_costs(world, &random, has_limits);
        assert_ok(plait_sharer_set_discarding(sharer, has_limits));
        assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_LINEAR, 2 * draw_cost(&random)));
        plan_and_move(world, step & 1 ? PLAIT_SHORTEST_STEP : PLAIT_LEAST_COST, count, step, &batch);
        assert_placed(world, count, step, &batch);

        ck_assert(has_limits || !planned(PLAIT_SAMPLES_DISCARDED));
        totals[0] += planned(PLAIT_SAMPLES_SENT);
        totals[1] += planned(PLAIT_SAMPLES_DISCARDED);
    }
    assert_ok(plait_allreduce(world, totals, totals, 2, PLAIT_U64, PLAIT_SUM, NULL));
    ck_assert((totals[0] || rank_count == 1) && totals[1]);
    plait_sharer_free(sharer);
}

START_TEST(a_move_loses_and_duplicates_no_sample)
{
    run_job(_i ? RANKS : 1, move_by_random_plans);
}
END_TEST

/* Least squares: the byte after the features is the target. */
static void descend(double model[FEATURES], const struct batch *batch)
{
    double gradient[FEATURES] = {0};

    for (const struct sample *sample = batch->samples; sample < batch->samples + batch->count; sample++) {
        double error = -sample->bytes[FEATURES] / 255.0;

        for (int feature = 0; feature < FEATURES; feature++)
            error += model[feature] * sample->bytes[feature] / 255;
        for (int feature = 0; feature < FEATURES; feature++)
            gradient[feature] += error * sample->bytes[feature] / 255 / (double)batch->count;
    }
    for (int feature = 0; feature < FEATURES; feature++)
        model[feature] -= gradient[feature] / 2;
}

static void train_beside_a_central_model(plait_group *world)
{
    const size_t counts[RANKS] = {3, MOST_COLLECTED, 0, 17};
    uint64_t random = (uint64_t)this_rank;
    double model[FEATURES] = {1, -2, 3, -4, 5};
    double central[FEATURES] = {1, -2, 3, -4, 5};

    assert_ok(plait_sharer_create(sizeof(struct sample), 1, &sharer));
    for (int step = 0; step < (int)scaled(20, 4); step++) {
        struct batch batch;
        struct batch all = {.count = 0};

        state_random_costs(world, &random, false);
        plan_and_move(world, step & 1 ? PLAIT_SHORTEST_STEP : PLAIT_LEAST_COST, counts[this_rank], step,
                      &batch);
        descend(model, &batch);
        assert_ok(plait_sharer_step(sharer, world, batch.count, model, FEATURES, PLAIT_F64));

        for (int rank = 0; rank < RANKS; rank++)
            collect(rank, counts[rank], step, &all);
        descend(central, &all);
        for (int feature = 0; feature < FEATURES; feature++)
            ck_assert_double_eq_tol(model[feature], central[feature], 1e-12);
    }
    plait_sharer_free(sharer);
}

START_TEST(averaging_every_step_is_one_central_gradient_step)
{
    run_job(RANKS, train_beside_a_central_model);
}
END_TEST

/* Rank 0 has 1 and a quarter of the weight, rank 1 has 5 and the rest, and rank 2 has NaN and none. */
static void average_each_type(plait_group *world)
{
    static const struct {
        plait_type type;
        uint64_t bits[3];
        uint64_t four;
    } cases[] = {
        {PLAIT_F16, {0x3c00, 0x4500, 0x7e00}, 0x4400},
        {PLAIT_BF16, {0x3f80, 0x40a0, 0x7fc0}, 0x4080},
        {PLAIT_F32, {0x3f800000, 0x40a00000, 0x7fc00000}, 0x40800000},
        {PLAIT_F64, {0x3ff0000000000000, 0x4014000000000000, 0x7ff8000000000000}, 0x4010000000000000},
    };
    const size_t processed[3][3] = {{2, 0, 1}, {0, 8, 1}, {0, 0, 0}};

    assert_ok(plait_sharer_create(1, 3, &sharer));
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        uint64_t model = cases[index].bits[this_rank];

        for (int step = 0; step < 3; step++) {
            ck_assert_uint_eq(model, cases[index].bits[this_rank]);
            assert_ok(
                plait_sharer_step(sharer, world, processed[this_rank][step], &model, 1, cases[index].type));
        }
        ck_assert_uint_eq(model, cases[index].four);
    }
    ck_assert_uint_eq(plait_sharer_steps(sharer), 3 * LENGTH_OF(cases));

    float model = (float)this_rank + 7;

    assert_ok(plait_sharer_average(sharer, world, &model, 1, PLAIT_F32));
    ck_assert_float_eq(model, 7);
    plait_sharer_free(sharer);
}

START_TEST(an_average_comes_once_a_period_and_weighs_all_of_its_samples)
{
    run_job(3, average_each_type);
}
END_TEST

static size_t batch_count_for(plait_group *group, plait_objective objective, size_t count)
{
    size_t batch_count;

    assert_ok(plait_sharer_plan(sharer, group, objective, count, &batch_count));
    return batch_count;
}

static void plan_by_hand(plait_group *world)
{
    assert_ok(plait_sharer_create(1, 1, &sharer));
    assert_ok(plait_sharer_set_compute(sharer, this_rank ? 4 : 1, PLAIT_UNLIMITED));
    assert_ok(plait_sharer_set_link(sharer, world, !this_rank, 0.5, PLAIT_UNLIMITED));

    ck_assert_uint_eq(batch_count_for(world, PLAIT_SHORTEST_STEP, 10), this_rank ? 4 : 16);
    ck_assert_double_eq(figure_of(PLAIT_STEP_TIME), 16);

    ck_assert_uint_eq(batch_count_for(world, PLAIT_LEAST_COST, 10), this_rank ? 0 : 20);
    ck_assert_double_eq(figure_of(PLAIT_COST_TOTAL), 25);
    ck_assert_double_eq(figure_of(PLAIT_COST_LINKS), 5);
    ck_assert_double_eq(figure_of(PLAIT_STEP_TIME), 20);

    /* A capacity covers what a rank keeps and what it receives together. */
    assert_ok(plait_sharer_set_compute(sharer, this_rank ? 4 : 1, 13));
    ck_assert_uint_eq(batch_count_for(world, PLAIT_LEAST_COST, 10), this_rank ? 7 : 13);

    assert_ok(plait_sharer_set_discarding(sharer, 1));
    assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_LINEAR, 3));
    ck_assert_uint_eq(batch_count_for(world, PLAIT_LEAST_COST, 10), this_rank ? 0 : 13);
    ck_assert_double_eq(figure_of(PLAIT_COST_ERROR), 21);

    /* c G + 54 c / sqrt(G) is least at G = 9. */
    assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_CONVEX, this_rank ? 216 : 54));
    ck_assert_uint_eq(batch_count_for(world, PLAIT_LEAST_COST, 10), 9);
    plait_sharer_free(sharer);
}

START_TEST(stated_costs_give_the_plans_worked_out_by_hand)
{
    run_job(2, plan_by_hand);
}
END_TEST

static double compute_cost(void)
{
    double cost;

    assert_ok(plait_sharer_compute_cost(sharer, &cost));
    return cost;
}

static double link_cost(int to)
{
    double cost;

    assert_ok(plait_sharer_link(sharer, to, &cost, NULL));
    return cost;
}

/* A busy machine can only lengthen a step, so the cost is held between the work and the time that passed. */
static void measure_costs(plait_group *world)
{
    const uint64_t work = (this_rank == 2 ? 40 : 10) * MILLISECOND;

    assert_ok(plait_sharer_create(sizeof(struct sample), 1000, &sharer));
    if (this_rank == 0)
        assert_ok(plait_sharer_set_link(sharer, world, 1, 0x1p-30, PLAIT_UNLIMITED));
    ck_assert_uint_eq(batch_count_for(world, PLAIT_LEAST_COST, 100), 100);

    uint64_t start = monotonic_now();

    ck_assert_uint_eq(batch_count_for(world, PLAIT_SHORTEST_STEP, this_rank ? 0 : 300), 100);
    nanosleep((struct timespec[]){to_timespec(work)}, NULL);
    assert_ok(plait_sharer_step(sharer, world, 10, NULL, 0, PLAIT_F32));

    double passed = to_seconds(monotonic_now() - start);
    double first_link = link_cost(!this_rank);
    size_t batch_count = batch_count_for(world, PLAIT_SHORTEST_STEP, 100);
    double cost = compute_cost();

    ck_assert_double_ge(cost, to_seconds(work) / 10);
    ck_assert_double_le(cost, passed / 10);
    ck_assert_double_le(cost * (double)batch_count, figure_of(PLAIT_STEP_TIME) * (1 + 1e-9));
    for (int rank = 0; rank < 3; rank++)
        ck_assert(rank == this_rank ? link_cost(rank) == 0 : link_cost(rank) > 0);
    ck_assert(link_cost(!this_rank) == first_link && (first_link == 0x1p-30) == (this_rank == 0));

    /* A link is measured anew on request, and eight idle plans halve a rank's cost. */
    assert_ok(plait_sharer_set_link(sharer, world, 1, PLAIT_MEASURED, PLAIT_UNLIMITED));
    for (int step = 1; step <= 8 * 20; step++) {
        assert_ok(plait_sharer_step(sharer, world, 0, NULL, 0, PLAIT_F32));
        if (step % 20 == 0)
            batch_count_for(world, PLAIT_SHORTEST_STEP, 100);
    }
    ck_assert(this_rank == 1 || link_cost(1) > 0x1p-30);
    ck_assert_double_eq(compute_cost(), cost / 2);
    plait_sharer_free(sharer);
}

START_TEST(costs_that_are_not_stated_are_measured)
{
    run_job(3, measure_costs);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_move_loses_and_duplicates_no_sample, 0, 2);
    tcase_add_test(tests, averaging_every_step_is_one_central_gradient_step);
    tcase_add_test(tests, an_average_comes_once_a_period_and_weighs_all_of_its_samples);
    tcase_add_test(tests, stated_costs_give_the_plans_worked_out_by_hand);
    tcase_add_test(tests, costs_that_are_not_stated_are_measured);
}
