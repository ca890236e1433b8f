/* A sharer through bad and differing arguments, and through ranks leaving and joining. */
#include "runtime/sharing/sharer.h"
#include "tests/support/ranks.h"

#include <math.h>

enum {
    COLLECTED = 6,
    ROOM = 4 * COLLECTED
};

static plait_sharer *sharer;
static plait_group *group;
static uint32_t samples[COLLECTED];
static uint32_t batch[ROOM];
static size_t batch_count;
static double model;

static plait_status plan(void)
{
    return plait_sharer_plan(sharer, group, PLAIT_LEAST_COST, COLLECTED, &batch_count);
}

static plait_status move(void)
{
    return plait_sharer_move(sharer, group, samples, COLLECTED, batch, ROOM);
}

static plait_status step(size_t processed)
{
    return plait_sharer_step(sharer, group, processed, &model, 1, PLAIT_F64);
}

static plait_status average(void)
{
    return plait_sharer_average(sharer, group, &model, 1, PLAIT_F64);
}

static void start(plait_group *world, size_t sample_bytes, int period)
{
    group = world;
    plait_sharer_free(sharer);
    assert_ok(plait_sharer_create(sample_bytes, period, &sharer));
}

/* All must get the error, and it must name rank 1. */
#define assert_blamed(call, status, part)                                                                    \
    do {                                                                                                     \
        assert_fails(call, status, part);                                                                    \
        assert_contains(plait_last_error(), "ank 1 on ");                                                    \
    } while (0)

/* Rank 1 makes the first call and the others the second. */
#define assert_all_refuse(odd, usual, part)                                                                  \
    assert_blamed(this_rank == 1 ? (odd) : (usual), PLAIT_ERROR_ARGUMENT, part)
#define assert_all_differ(odd, usual, part)                                                                  \
    assert_blamed(this_rank == 1 ? (odd) : (usual), PLAIT_ERROR_MISMATCH, part)

static void refuse_plans(void)
{
    const double bad_costs[] = {NAN, INFINITY, -2};
    bool is_odd = this_rank == 1;

    assert_all_refuse(plait_sharer_plan(NULL, group, PLAIT_LEAST_COST, 1, &batch_count), plan(),
                      "of a sharer");
    assert_all_refuse(plait_sharer_plan(sharer, group, 7, 1, &batch_count), plan(), "objective 7");
    assert_all_refuse(plait_sharer_plan(sharer, group, PLAIT_LEAST_COST, SIZE_MAX, &batch_count), plan(),
                      "count");
    assert_all_refuse(plait_sharer_plan(sharer, group, PLAIT_LEAST_COST, 1, NULL), plan(), "a place");

    for (size_t index = 0; index < LENGTH_OF(bad_costs); index++) {
        double cost = is_odd ? bad_costs[index] : 1;

        assert_ok(plait_sharer_set_compute(sharer, cost, PLAIT_UNLIMITED));
        assert_ok(plait_sharer_set_link(sharer, group, 2, cost, PLAIT_UNLIMITED));
        assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_LINEAR, cost));
        assert_blamed(plan(), PLAIT_ERROR_ARGUMENT, "compute cost");
        assert_ok(plait_sharer_set_compute(sharer, 1, PLAIT_UNLIMITED));
        assert_blamed(plan(), PLAIT_ERROR_ARGUMENT, "link to rank 2");
        assert_ok(plait_sharer_set_link(sharer, group, 2, 1, PLAIT_UNLIMITED));
        assert_blamed(plan(), PLAIT_ERROR_ARGUMENT, "error weight");
    }
    assert_ok(plait_sharer_set_error(sharer, is_odd ? 5 : PLAIT_TERM_LINEAR, 0));
    assert_blamed(plan(), PLAIT_ERROR_ARGUMENT, "error term 5");
    assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_LINEAR, 0));

    assert_ok(plait_sharer_set_compute(sharer, 1, COLLECTED - 1));
    assert_fails(plan(), PLAIT_ERROR_ARGUMENT, "There is no plan");
}

static void give_bad_arguments(plait_group *world)
{
    start(world, sizeof *samples, 2);
    assert_fails(move(), PLAIT_ERROR_ARGUMENT, "needs a plan");
    assert_ok(plan());
    refuse_plans();

    assert_all_refuse(plait_sharer_move(sharer, group, samples, 5, batch, ROOM), move(), "the plan is for 6");
    assert_all_refuse(plait_sharer_move(sharer, group, samples, COLLECTED, batch, 5), move(), "room for 5");
    assert_all_refuse(plait_sharer_move(sharer, group, NULL, COLLECTED, batch, ROOM), move(), "the samples");
    assert_all_refuse(plait_sharer_move(sharer, group, samples, COLLECTED, NULL, ROOM), move(), "the batch");
    assert_all_refuse(plait_sharer_move(sharer, group, batch + 1, COLLECTED, batch, ROOM), move(),
                      "overlaps");

    model = this_rank;
    assert_all_refuse(plait_sharer_average(sharer, group, NULL, 1, PLAIT_F64), average(), "the model");
    assert_all_refuse(plait_sharer_average(sharer, group, &model, 1, PLAIT_I64), average(), "type int64");
    assert_all_refuse(plait_sharer_average(sharer, group, &model, 1, 99), average(), "type unknown");
    assert_all_refuse(plait_sharer_average(sharer, group, &model, SIZE_MAX, PLAIT_F16), average(),
                      "overflow");
    assert_all_refuse(step(SIZE_MAX), move(), "processed samples");
    assert_ok(step(1));
    assert_all_refuse(plait_sharer_step(NULL, group, 1, &model, 1, PLAIT_F64), step(100), "of a sharer");
    ck_assert_double_eq(model, this_rank);

    /* The first plan and the one step have outlasted all that. */
    samples[0] = 100 + (uint32_t)this_rank;
    assert_ok(move());
    ck_assert_uint_eq(batch[0], samples[0]);
    assert_ok(step(this_rank == 2));
    ck_assert_double_eq(model, 1.25);
    ck_assert_uint_eq(plait_sharer_steps(sharer), 2);
}

START_TEST(one_ranks_bad_argument_is_named_on_all_and_changes_nothing)
{
    run_job(3, give_bad_arguments);
}
END_TEST

static void differ_in_plans(void)
{
    plait_sharer *first = sharer;

    assert_ok(plan());
    assert_ok(plait_sharer_create(sizeof *samples, 1, &sharer));
    assert_ok(plait_sharer_set_compute(sharer, this_rank ? 1000 : 0, PLAIT_UNLIMITED));
    assert_ok(plan());
    assert_all_differ(plait_sharer_move(first, group, samples, COLLECTED, batch, ROOM), move(), "their plan");
    plait_sharer_free(first);
}

static void give_differing_arguments(plait_group *world)
{
    bool is_odd = this_rank == 1;

    start(world, is_odd ? 8 : 4, 1);
    assert_blamed(plan(), PLAIT_ERROR_MISMATCH, "bytes of a sample: rank 0 has 4");

    start(world, sizeof *samples, is_odd ? 2 : 1);
    assert_all_differ(step(1) == PLAIT_OK ? step(1) : PLAIT_OK, step(1), "the period");

    start(world, sizeof *samples, 1);
    assert_all_differ(average(), plan(), "in plait_sharer_average");
    assert_all_differ(plait_sharer_plan(sharer, group, PLAIT_SHORTEST_STEP, 1, &batch_count), plan(),
                      "has PLAIT_SHORTEST_STEP");
    assert_all_differ(plait_sharer_average(sharer, group, &model, 0, PLAIT_F64), average(), "model's count");
    assert_all_differ(plait_sharer_step(sharer, group, 1, &model, 1, PLAIT_F32), step(1), "has float32");

    assert_ok(plait_sharer_set_discarding(sharer, is_odd));
    assert_blamed(plan(), PLAIT_ERROR_MISMATCH, "discarding");
    assert_ok(plait_sharer_set_discarding(sharer, 0));
    assert_ok(plait_sharer_set_error(sharer, is_odd ? PLAIT_TERM_CONVEX : PLAIT_TERM_LINEAR, 0));
    assert_blamed(plan(), PLAIT_ERROR_MISMATCH, "has PLAIT_TERM_CONVEX");
    assert_ok(plait_sharer_set_error(sharer, PLAIT_TERM_LINEAR, 0));
    differ_in_plans();

    /* This one breaks the group, also for a rank that is still in the call before. */
    meet_other_ranks();
    assert_fails(is_odd ? plait_barrier(group, NULL) : move(), PLAIT_ERROR_MISMATCH, "barrier");
}

START_TEST(ranks_that_differ_all_hear_in_what)
{
    run_job(3, give_differing_arguments);
}
END_TEST

static void leave_a_message_with_the_probes_tag(plait_group *world)
{
    start(world, sizeof *samples, 1);
    if (this_rank == 1)
        assert_ok(plait_send(world, &model, 1, PLAIT_F64, 0, PLAIT_SHARING_TAG, NULL));
    ck_assert_int_ne(plan(), PLAIT_OK);
    assert_contains(plait_last_error(), "PLAIT_SHARING_TAG");
    meet_other_ranks();
}

START_TEST(a_stray_message_fails_the_measuring_on_all_ranks)
{
    run_job(3, leave_a_message_with_the_probes_tag);
}
END_TEST

static void make_bad_local_calls(plait_group *world)
{
    uint64_t count;
    double value;

    assert_fails(plait_sharer_create(0, 1, &sharer), PLAIT_ERROR_ARGUMENT, "0 bytes");
    assert_fails(plait_sharer_create(1, 0, &sharer), PLAIT_ERROR_ARGUMENT, "period 0");
    assert_fails(plait_sharer_create(1, 1, NULL), PLAIT_ERROR_ARGUMENT, "NULL");
    assert_fails(plait_sharer_set_compute(NULL, 1, 1), PLAIT_ERROR_ARGUMENT, "NULL");
    assert_fails(plait_sharer_set_link(NULL, world, 0, 1, 1), PLAIT_ERROR_ARGUMENT, "NULL");

    start(NULL, 1, 1);
    assert_fails(plan(), PLAIT_ERROR_ARGUMENT, "NULL");
    assert_fails(plait_sharer_set_link(sharer, world, 1, 1, 1), PLAIT_ERROR_ARGUMENT, "rank 1");
    assert_fails(plait_sharer_compute_cost(sharer, &value), PLAIT_ERROR_ARGUMENT, "needs a plan");

    group = world;
    assert_ok(plan());
    assert_fails(plait_sharer_samples(sharer, 5, &count), PLAIT_ERROR_ARGUMENT, "count 5");
    assert_fails(plait_sharer_value(sharer, 5, &value), PLAIT_ERROR_ARGUMENT, "figure 5");
    assert_fails(plait_sharer_value(sharer, PLAIT_COST_TOTAL, NULL), PLAIT_ERROR_ARGUMENT, "NULL");
    assert_fails(plait_sharer_link(sharer, -1, &value, &count), PLAIT_ERROR_ARGUMENT, "rank -1");
}

START_TEST(local_calls_refuse_bad_arguments)
{
    run_job(1, make_bad_local_calls);
}
END_TEST

static plait_address *address;

static void replace_group(plait_group *next)
{
    assert_ok(plait_finalize(group));
    group = next;
}

/* Rank 0 is killed with work that has not been averaged. */
static void lose_rank_zero(void)
{
    plait_group *survivors;
    double cost;

    for (int rank = 0; rank < 3; rank++)
        assert_ok(plait_sharer_set_link(sharer, group, rank, 10 + rank, PLAIT_UNLIMITED));
    assert_ok(plan());
    model = (double[]){1000, 2, 6}[this_rank];
    assert_ok(step(this_rank == 2 ? 2 : 1));
    meet_other_ranks();
    if (this_rank == 0)
        die();

    assert_fails(step(this_rank == 2), PLAIT_ERROR_PEER, "rank 0");
    ck_assert_double_eq(model, this_rank == 1 ? 2 : 6);
    assert_ok(plait_group_shrink(group, &survivors));
    replace_group(survivors);

    assert_ok(average());
    ck_assert_double_eq(model, 5);
    assert_fails(move(), PLAIT_ERROR_ARGUMENT, "made on this group");
    assert_ok(plan());
    assert_ok(plait_sharer_link(sharer, !plait_rank(group), &cost, NULL));
    ck_assert_double_eq(cost, this_rank == 1 ? 12 : 11);
}

static void admit_in_mid_period(void)
{
    plait_listener *listener = NULL;
    plait_group *next = NULL;

    model += this_rank == 1 ? 4 : 0;
    assert_ok(step(3));
    if (this_rank == 1) {
        assert_ok(plait_listen(NULL, address, &listener));
        __atomic_store_n(address[1].bytes, 1, __ATOMIC_SEQ_CST);
    }
    await_condition(plait_group_admit(group, 0, listener, &next) != PLAIT_OK || next);
    ck_assert_msg(next, "%s", plait_last_error());
    replace_group(next);
    if (listener)
        assert_ok(plait_listener_close(listener));
}

static void leave_and_join(void)
{
    if (this_rank == 3) {
        meet_other_ranks();
        await_condition(__atomic_load_n(address[1].bytes, __ATOMIC_SEQ_CST));
        assert_ok(plait_join(NULL, address, &group));
        start(group, sizeof *samples, 2);
        model = NAN;
    } else {
        set_variable("PLAIT_SIZE", "3");
        assert_ok(plait_init(NULL, &group));
        start(group, sizeof *samples, 2);
        lose_rank_zero();
        admit_in_mid_period();
    }

    assert_ok(average());
    ck_assert_double_eq(model, 7);
    ck_assert_uint_eq(plait_sharer_steps(sharer), 3);

    /* The newcomer is the cheapest, over links that have to be measured. It gets all the work and the weight.
     */
    samples[0] = (uint32_t)this_rank;
    assert_ok(plait_sharer_set_compute(sharer, this_rank == 3 ? 1 : 1000, PLAIT_UNLIMITED));
    assert_ok(plan());
    assert_ok(move());
    ck_assert_uint_eq(batch_count, this_rank == 3 ? 3 * COLLECTED : 0);
    for (size_t index = 0; index < batch_count; index += COLLECTED)
        model += batch[index];
    assert_ok(step(batch_count));
    ck_assert_double_eq(model, 7 + 1 + 2 + 3);
    assert_ok(plait_finalize(group));
}

START_TEST(training_goes_on_through_a_leave_and_a_join)
{
    address = shared_memory(2 * sizeof *address);
    run_processes(4, leave_and_join);
}
END_TEST

/* Rank 0 is put back to where an average that failed on it alone would leave it. */
static void miss_an_average(plait_group *world)
{
    start(world, 1, 1);
    model = 4 * this_rank;
    assert_ok(step(1));
    if (this_rank == 0) {
        sharer->progress = (struct progress){.steps = 1, .unaveraged = 1};
        model = 0;
    }
    assert_ok(average());
    ck_assert_double_eq(model, 2);
}

START_TEST(an_average_that_some_ranks_missed_is_not_undone)
{
    run_job(2, miss_an_average);
}
END_TEST

static int fatal_call;

/* Rank 2 is killed at some point of the loop that docs/planner.md shows. Each step adds 1 on every rank. */
static void train_through_a_kill(plait_group *world)
{
    int calls = 0;
    plait_status status;

    start(world, sizeof *samples, 2);
    do {
        status = average();
        for (bool is_new = true; status == PLAIT_OK && plait_sharer_steps(sharer) < 6; is_new = false) {
            if (is_new || plait_sharer_steps(sharer) % 2 == 0)
                status = plan();
            if (this_rank == 2 && calls++ == fatal_call)
                die();
            if (status == PLAIT_OK && (status = move()) == PLAIT_OK) {
                if (this_rank == 2 && calls++ == fatal_call)
                    die();
                model++;
                status = step(batch_count);
            }
        }
        ck_assert(status == PLAIT_OK || (group == world && plait_group_shrink(world, &group) == PLAIT_OK));
    } while (status != PLAIT_OK);

    ck_assert_int_eq(plait_size(group), 2);
    ck_assert_double_eq_tol(model, 6, 1e-12);
    assert_ok(plait_group_free(group));
}

START_TEST(survivors_agree_wherever_a_rank_is_killed)
{
    fatal_call = 4 + _i;
    run_job(3, train_through_a_kill);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_ranks_bad_argument_is_named_on_all_and_changes_nothing);
    tcase_add_test(tests, ranks_that_differ_all_hear_in_what);
    tcase_add_test(tests, a_stray_message_fails_the_measuring_on_all_ranks);
    tcase_add_test(tests, local_calls_refuse_bad_arguments);
    tcase_add_test(tests, training_goes_on_through_a_leave_and_a_join);
    tcase_add_test(tests, an_average_that_some_ranks_missed_is_not_undone);
    tcase_add_loop_test(tests, survivors_agree_wherever_a_rank_is_killed, 0, 4);
}
