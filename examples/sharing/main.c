/* Trains on Fashion-MNIST with uneven ranks, first without the planner and then with it.
 *
 *     plait run -n 10 ./sharing cost    # the ranks state their costs
 *     plait run -n 4 ./sharing speed    # one rank is slow, and Plait finds that out
 */
#include "model.h"
#include "options.h"

#include <plait/sharing.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* For each sample. */
struct costs {
    double compute;
    double discard;
    double links[PLAIT_SHARING_MAX_RANKS];
};

/* Each rank counts its own, and then all are added up. */
struct totals {
    double cost;
    double collected;
    double sent;
    double discarded;
    double right;
    double tested;
    double seconds;
};

struct run {
    plait_sharer *sharer;
    struct model model;
    struct costs costs;
    unsigned short cost_generator[3];
    unsigned short sample_generator[3];
    struct totals totals;
};

static struct options options;
static plait_group *world;
static struct dataset training;
static struct dataset held_out;

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(EXIT_FAILURE);
    }
}

static void check(plait_status status)
{
    require(status == PLAIT_OK, plait_last_error());
}

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The seed is stirred, because erand48 gives related numbers for related states. */
static void seed_generator(unsigned short state[3], uint64_t purpose)
{
    uint64_t bits = (uint64_t)options.seed << 32 | purpose << 24 | (uint64_t)plait_rank(world);

    for (int index = 0; index < 3; index++) {
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
        bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
        state[index] = (unsigned short)(bits >> 48);
    }
}

static void state_new_costs(struct run *run)
{
    struct costs *costs = &run->costs;

    costs->compute = erand48(run->cost_generator);
    costs->discard = erand48(run->cost_generator);
    check(plait_sharer_set_compute(run->sharer, costs->compute, PLAIT_UNLIMITED));
    check(plait_sharer_set_error(run->sharer, PLAIT_TERM_LINEAR, costs->discard));
    check(plait_sharer_set_discarding(run->sharer, options.may_discard));

    for (int rank = 0; rank < plait_size(world); rank++) {
        costs->links[rank] = erand48(run->cost_generator);
        check(plait_sharer_set_link(run->sharer, world, rank, costs->links[rank], PLAIT_UNLIMITED));
    }
}

static void count_move(struct run *run)
{
    uint64_t samples;

    for (int rank = 0; rank < plait_size(world); rank++) {
        check(plait_sharer_link(run->sharer, rank, NULL, &samples));
        run->totals.sent += (double)samples;
        run->totals.cost += (double)samples * run->costs.links[rank];
    }
    check(plait_sharer_samples(run->sharer, PLAIT_SAMPLES_DISCARDED, &samples));
    run->totals.discarded += (double)samples;
    run->totals.cost += (double)samples * run->costs.discard;
}

/* Stands for slower hardware. Plait is not told of it. */
static void dawdle(size_t samples)
{
    bool is_slow = plait_rank(world) == plait_size(world) - 1;
    uint64_t microseconds = samples * (uint64_t)options.delay * (uint64_t)(is_slow ? options.slowdown : 1);

    nanosleep(&(struct timespec){(time_t)(microseconds / 1000000), (long)(microseconds % 1000000 * 1000)},
              NULL);
}

static void process(struct run *run, const struct sample *batch, size_t count)
{
    model_train(&run->model, batch, count);
    if (options.is_timed)
        dawdle(count);
    run->totals.cost += (double)count * run->costs.compute;
    check(plait_sharer_step(run->sharer, world, count, &run->model, MODEL_WEIGHTS, PLAIT_F32));
}

static void train(struct run *run, bool is_planned)
{
    plait_objective objective = options.is_timed ? PLAIT_SHORTEST_STEP : PLAIT_LEAST_COST;
    size_t count = (size_t)options.batch;
    size_t room = count * (size_t)plait_size(world);
    size_t batch_count = 0;
    struct sample *collected = calloc(count, sizeof *collected);
    struct sample *batch = calloc(room, sizeof *batch);

    require(collected && batch, "The batch does not fit in memory.");
    for (int step = 0; step < options.steps; step++) {
        bool starts_period = step % options.period == 0;

        if (!options.is_timed && (options.has_fixed_costs ? step == 0 : starts_period))
            state_new_costs(run);
        if (is_planned && starts_period)
            check(plait_sharer_plan(run->sharer, world, objective, count, &batch_count));

        for (size_t index = 0; index < count; index++)
            collected[index] = training.samples[(size_t)nrand48(run->sample_generator) % training.count];
        run->totals.collected += (double)count;

        if (is_planned) {
            check(plait_sharer_move(run->sharer, world, collected, count, batch, room));
            count_move(run);
            process(run, batch, batch_count);
        } else {
            process(run, collected, count);
        }
    }
    check(plait_sharer_average(run->sharer, world, &run->model, MODEL_WEIGHTS, PLAIT_F32));
    free(collected);
    free(batch);
}

/* Both runs get the same samples and the same costs. */
static struct totals measure(bool is_planned)
{
    struct run run = {0};

    seed_generator(run.cost_generator, 0);
    seed_generator(run.sample_generator, 1);
    check(plait_sharer_create(sizeof(struct sample), options.period, &run.sharer));
    check(plait_sharer_average(run.sharer, world, &run.model, MODEL_WEIGHTS, PLAIT_F32));

    double start = seconds_now();

    train(&run, is_planned);
    run.totals.seconds = (seconds_now() - start) / plait_size(world);
    run.totals.right = (double)model_count_right(&run.model, &held_out);
    run.totals.tested = (double)held_out.count;
    plait_sharer_free(run.sharer);

    check(plait_allreduce(world, &run.totals, &run.totals, sizeof run.totals / sizeof(double), PLAIT_F64,
                          PLAIT_SUM, NULL));
    return run.totals;
}

static void print_row(const char *name, const struct totals *totals)
{
    double figure =
        options.is_timed ? 1000 * totals->seconds / options.steps : totals->cost / totals->collected;

    printf("%-8s %13.3f %8.2f%% %6.1f%% %9.1f%%\n", name, figure, 100 * totals->right / totals->tested,
           100 * totals->sent / totals->collected, 100 * totals->discarded / totals->collected);
}

static void report(const struct totals *even, const struct totals *planned)
{
    double points = 100 * (planned->right - even->right) / even->tested;

    printf("%-8s %13s %9s %7s %10s\n", "planner", options.is_timed ? "ms a step" : "cost a sample",
           "accuracy", "sent", "discarded");
    print_row("without", even);
    print_row("with", planned);
    if (options.is_timed)
        printf("speed %.2f times, accuracy %+.2f points\n", even->seconds / planned->seconds, points);
    else
        printf("saved %.1f%%, accuracy %+.2f points\n", 100 * (1 - planned->cost / even->cost), points);
}

int main(int argc, char **argv)
{
    options = options_parse(argc, argv);
    check(plait_init(NULL, &world));

    int rank = plait_rank(world);
    int size = plait_size(world);

    if (!dataset_read(options.data, "train", (size_t)options.samples, rank, size, &training) ||
        !dataset_read(options.data, "t10k", SIZE_MAX, rank, size, &held_out))
        return EXIT_FAILURE;
    if (options.is_skewed)
        dataset_skew(&training, rank);
    require(training.count, "A rank has no samples. Raise --samples.");

    struct totals even = measure(false);
    struct totals planned = measure(true);

    if (rank == 0)
        report(&even, &planned);
    free(training.samples);
    free(held_out.samples);
    check(plait_finalize(world));
    return EXIT_SUCCESS;
}
