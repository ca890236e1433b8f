#include "bench/collective/measure.h"

#include "tools/stopwatch.h"

enum {
    REQUESTS_MOST = 4096 /* Bounds the memory of a long pipelined run. */
};

/* Once a call has failed, `status` keeps its error and nothing more is issued. */
struct caller {
    const struct options *options;
    const struct trial *trial;
    plait_status status;
    size_t pending;
    plait_request *requests[REQUESTS_MOST];
};

/* After a failure too, for only that gives the buffers back. */
static void wait_for_all(struct caller *caller)
{
    for (size_t index = 0; index < caller->pending; index++) {
        plait_status status = plait_wait(caller->requests[index]);

        if (caller->status == PLAIT_OK)
            caller->status = status;
    }
    caller->pending = 0;
}

static void barrier(struct caller *caller)
{
    if (caller->status == PLAIT_OK)
        caller->status = plait_barrier(caller->trial->group, NULL);
}

static void issue(struct caller *caller)
{
    enum blocking blocking = caller->options->blocking;
    bool blocks = blocking == BLOCKING_CALL || blocking == BLOCKING_CALL_AND_BARRIER;

    if (caller->pending == REQUESTS_MOST)
        wait_for_all(caller);
    if (caller->status != PLAIT_OK)
        return;

    caller->status =
        caller->trial->collective->call(caller->trial, blocks ? NULL : &caller->requests[caller->pending]);
    if (caller->status == PLAIT_OK && !blocks)
        caller->pending++;
}

/* Returns the seconds that count. */
static double iterate(struct caller *caller, int iterations)
{
    double start = seconds_now();
    double untimed = 0;

    for (int iteration = 0; iteration < iterations && caller->status == PLAIT_OK; iteration++) {
        for (int call = 0; call < caller->options->calls_per_iteration && caller->status == PLAIT_OK;
             call++) {
            issue(caller);
            if (caller->options->blocking == BLOCKING_CALL_AND_BARRIER)
                barrier(caller);
        }

        if (caller->options->blocking == BLOCKING_ITERATION) {
            wait_for_all(caller);

            double pause = seconds_now();

            barrier(caller);
            untimed += seconds_now() - pause;
        }
    }

    wait_for_all(caller);
    return seconds_now() - start - untimed;
}

static void call_once(struct caller *caller)
{
    issue(caller);
    wait_for_all(caller);
}

static plait_status average_time(const struct trial *trial, enum average average, double *time)
{
    static const plait_op ops[] = {
        [AVERAGE_MEAN] = PLAIT_AVG, [AVERAGE_LEAST] = PLAIT_MIN, [AVERAGE_MOST] = PLAIT_MAX};

    if (average == AVERAGE_RANK_ZERO)
        return plait_broadcast(trial->group, time, 1, PLAIT_F64, 0, NULL);
    return plait_allreduce(trial->group, time, time, 1, PLAIT_F64, ops[average], NULL);
}

plait_status measure(const struct options *options, struct trial *trial, struct measurement *out)
{
    struct caller caller = {.options = options, .trial = trial};
    uint64_t wrong_here = 0;
    uint64_t wrong = 0;

    trial_prepare(trial);
    iterate(&caller, options->warmups);
    call_once(&caller);

    const char *algorithm = plait_last_algorithm(trial->group);

    barrier(&caller);

    double seconds =
        iterate(&caller, options->iterations) / options->iterations / options->calls_per_iteration;

    /* A rank that is already verifying would take a core from one that is still being timed. */
    barrier(&caller);

    for (int check = 0; check < options->checks && caller.status == PLAIT_OK; check++) {
        trial->problem.run++;
        trial_prepare(trial);
        call_once(&caller);
        wrong_here += trial_count_wrong(trial);
    }

    plait_status status = caller.status;

    if (status == PLAIT_OK)
        status = average_time(trial, options->average, &seconds);
    if (status == PLAIT_OK)
        status = plait_allreduce(trial->group, &wrong_here, &wrong, 1, PLAIT_U64, PLAIT_SUM, NULL);
    if (status != PLAIT_OK)
        return status;

    out->algorithm = algorithm;
    out->microseconds = seconds * 1e6;
    out->algorithm_bandwidth = seconds > 0 ? (double)trial->bytes / seconds / 1e9 : 0;
    out->bus_bandwidth =
        out->algorithm_bandwidth * collective_bus_factor(trial->collective, trial->problem.ranks);

    /* The sum comes from the code under test, which must not be able to hide what this rank saw. */
    out->wrong = wrong > wrong_here ? wrong : wrong_here;
    return PLAIT_OK;
}
