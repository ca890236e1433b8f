#include "bench/counting/costs.h"

#include "bench/sim/cluster.h"
#include "bench/sim/exercise.h"

#include <string.h>

/* The pause gives extra paths the time to connect. */
#define WARM_UP_PAUSE (20 * MILLISECOND)

enum {
    WARM_UP_ROUNDS = 2
};

static uint64_t bytes_copied;

static void count_copy(void *out, const void *in, size_t bytes)
{
    bytes_copied += bytes;
    memcpy(out, in, bytes);
}

static struct costs costs_so_far(const struct cluster *cluster)
{
    struct costs costs = {.bytes_copied = bytes_copied};

    for (const struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        costs.work_requests += rank->statistics->work_requests;
        costs.doorbells += rank->statistics->doorbells;
        costs.completions += rank->statistics->completions;
    }
    return costs;
}

static plait_status make_calls(struct cluster *cluster, struct exercise *exercise)
{
    plait_status status = PLAIT_OK;

    for (int call = 0; call < COSTS_CALLS && status == PLAIT_OK; call++) {
        status = exercise_start(exercise);
        if (status == PLAIT_OK)
            status = exercise_finish(exercise, cluster);
    }
    return status;
}

/* bench/costs tells callgrind to count within the function of this name. A static one could be renamed. */
plait_status make_counted_calls(struct cluster *cluster, struct exercise *exercise, struct costs *out);

__attribute__((noinline)) plait_status make_counted_calls(struct cluster *cluster, struct exercise *exercise,
                                                          struct costs *out)
{
    struct costs before = costs_so_far(cluster);
    plait_status status = make_calls(cluster, exercise);
    struct costs after = costs_so_far(cluster);

    *out = (struct costs){.work_requests = after.work_requests - before.work_requests,
                          .doorbells = after.doorbells - before.doorbells,
                          .completions = after.completions - before.completions,
                          .bytes_copied = after.bytes_copied - before.bytes_copied};
    return status;
}

static plait_status measure(struct cluster *cluster, struct exercise *exercise, struct costs *out)
{
    plait_status status = PLAIT_OK;

    for (int round = 0; round < WARM_UP_ROUNDS && status == PLAIT_OK; round++) {
        cluster_advance(cluster, WARM_UP_PAUSE);
        status = make_calls(cluster, exercise);
    }
    if (status != PLAIT_OK)
        return status;

    for (int rank = 0; rank < cluster->size; rank++) {
        cluster->ranks[rank].runtime.engine.copy = count_copy;
        memset(exercise->parts[rank].recv, 0, exercise->count * sizeof(uint32_t));
    }
    status = make_counted_calls(cluster, exercise, out);

    if (status == PLAIT_OK && sim_violations(cluster->sim))
        return fail(PLAIT_ERROR_DEVICE, "A rule of verbs was broken: %s", sim_first_violation(cluster->sim));
    if (status == PLAIT_OK && exercise_count_wrong(exercise))
        return fail(PLAIT_ERROR_MISMATCH, "The result is wrong.");
    return status;
}

plait_status costs_count(const struct costs_case *subject, struct costs *out)
{
    struct exercise exercise = {.kind = EXERCISE_ALLREDUCE,
                                .count = subject->bytes / sizeof(uint32_t),
                                .registered = subject->registered};
    struct settings settings;
    struct cluster *cluster;

    settings_init(&settings);
    if (subject->paths)
        settings.paths = subject->paths;

    plait_status status = cluster_create(
        &(struct cluster_options){.ranks = COSTS_RANKS, .sim.seed = 1, .settings = &settings}, &cluster);

    if (status != PLAIT_OK)
        return status;

    status = cluster_start(cluster);
    if (status == PLAIT_OK)
        status = exercise_prepare(&exercise, cluster, NULL);
    if (status == PLAIT_OK) {
        status = measure(cluster, &exercise, out);
        exercise_free(&exercise);
    }
    cluster_destroy(cluster);
    return status;
}
