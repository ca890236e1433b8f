#include "bench/scale/job.h"

#include "bench/collective/trial.h"
#include "bench/sim/cluster.h"
#include "lib/base/numbers.h"
#include "tools/stopwatch.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static plait_status create_trial(const struct scale_job *job, plait_group *world, struct trial *trial)
{
    plait_status status = trial_create(job->collective, world, trial);

    if (status != PLAIT_OK)
        return status;

    trial->problem.type = element_type_named("uint32");
    trial->problem.op = job->collective->reduces ? reduction_op_named("sum") : NULL;
    trial->root = 0;
    trial_set_count(trial, job->bytes / sizeof(uint32_t));
    trial->send = malloc(trial_input_bytes(trial) + 1);
    trial->receive = malloc(trial_output_bytes(trial) + 1);
    return trial->send && trial->receive ? PLAIT_OK : fail_out_of_memory();
}

static plait_status call_on_every_rank(struct cluster *cluster, struct trial *trials,
                                       plait_request **requests)
{
    plait_status status = PLAIT_OK;

    for (int rank = 0; rank < cluster->size && status == PLAIT_OK; rank++) {
        trials[rank].problem.run++;
        trial_prepare(&trials[rank]);
        status = trials[rank].collective->call(&trials[rank], &requests[rank]);
    }
    if (status == PLAIT_OK)
        status = cluster_finish(cluster, requests, (size_t)cluster->size);
    for (int rank = 0; rank < cluster->size && status == PLAIT_OK; rank++)
        status = plait_wait(requests[rank]);
    return status;
}

static plait_status time_calls(const struct scale_job *job, struct cluster *cluster,
                               struct scale_result *result)
{
    /* They last until the process ends, since a call that failed may still have the buffers. */
    static struct trial *trials;
    static plait_request **requests;

    trials = calloc((size_t)job->ranks, sizeof *trials);
    requests = calloc((size_t)job->ranks, sizeof(plait_request *));
    if (!trials || !requests)
        return fail_out_of_memory();

    plait_status status = PLAIT_OK;

    for (int rank = 0; rank < job->ranks && status == PLAIT_OK; rank++)
        status = create_trial(job, cluster->ranks[rank].world, &trials[rank]);

    for (int call = 0; call < job->calls && status == PLAIT_OK; call++) {
        uint64_t start = sim_now(cluster->sim);

        status = call_on_every_rank(cluster, trials, requests);
        for (int rank = 0; rank < job->ranks && status == PLAIT_OK; rank++)
            result->wrong += trial_count_wrong(&trials[rank]);

        if (call)
            result->later_time += (sim_now(cluster->sim) - start) / (uint64_t)(job->calls - 1);
        else
            result->first_time = sim_now(cluster->sim) - start;
    }

    snprintf(result->algorithm, sizeof result->algorithm, "%s",
             plait_last_algorithm(cluster->ranks[0].world));
    return status;
}

static plait_status judge(const struct cluster *cluster, const struct scale_result *result)
{
    if (sim_violations(cluster->sim))
        return fail(PLAIT_ERROR_DEVICE, "A rule of verbs was broken: %s", sim_first_violation(cluster->sim));
    if (result->wrong)
        return fail(PLAIT_ERROR_MISMATCH, "%" PRIu64 " elements were wrong.", result->wrong);
    if (result->peak_qps > result->budget)
        return fail(PLAIT_ERROR_RESOURCE, "A host had more QPs than its budget.");
    return PLAIT_OK;
}

static plait_status measure(const struct scale_job *job, struct cluster *cluster, struct scale_result *result)
{
    plait_status status = cluster_start(cluster);

    result->budget = cluster_most(cluster, COUNTER_QP_BUDGET);
    if (status == PLAIT_OK)
        status = time_calls(job, cluster, result);

    result->peak_qps = cluster_peak_qps(cluster);
    result->connects = cluster_total(cluster, COUNTER_CONNECTS) / 2;
    result->evictions = cluster_total(cluster, COUNTER_EVICTIONS);
    return status == PLAIT_OK ? judge(cluster, result) : status;
}

static _Noreturn void simulate(const struct scale_job *job, struct scale_result *result)
{
    struct settings settings;
    struct cluster_options options = {
        .ranks = job->ranks,
        .sim = {.seed = (uint64_t)job->seed, .profile = job->profile},
        .settings = &settings,
    };
    struct cluster *cluster;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    settings_init(&settings);
    settings.transport = TRANSPORT_RC;
    settings.algo = job->algorithm;
    /* An algorithm plans by its budget, so "no cap" must be more than it could ever want. */
    settings.max_qps = job->budget == UNCAPPED ? (int64_t)larger(2 * (uint64_t)job->ranks, 64) : job->budget;
    options.time_limit = (uint64_t)settings.timeout;

    plait_status status = cluster_create(&options, &cluster);

    if (status == PLAIT_OK)
        status = measure(job, cluster, result);
    if (status != PLAIT_OK)
        snprintf(result->error, sizeof result->error, "%s", plait_last_error());
    _exit(EXIT_SUCCESS);
}

static plait_status supervise(const struct scale_job *job, struct scale_result *shared)
{
    double start = seconds_now();
    struct rusage usage;
    int ending;
    pid_t child = fork();

    if (!child)
        simulate(job, shared);
    if (child < 0 || wait4(child, &ending, 0, &usage) < 0)
        return fail_errno("run the simulation's process");

    shared->wall_seconds = seconds_now() - start;
    shared->peak_memory = (uint64_t)usage.ru_maxrss * KIB;
    if (WIFSIGNALED(ending))
        return fail(PLAIT_ERROR_SYSTEM,
                    "The simulation was ended by a signal (%s) at %" PRIu64 " MiB of memory.",
                    strsignal(WTERMSIG(ending)), shared->peak_memory / MIB);
    if (WEXITSTATUS(ending))
        return fail(PLAIT_ERROR_SYSTEM, "The simulation exited with status %d.", WEXITSTATUS(ending));
    return PLAIT_OK;
}

void scale_job_run(const struct scale_job *job, struct scale_result *out)
{
    struct scale_result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    plait_status status = shared == MAP_FAILED ? fail_out_of_memory() : supervise(job, shared);

    *out = (struct scale_result){0};
    if (shared != MAP_FAILED) {
        *out = *shared;
        munmap(shared, sizeof *shared);
    }
    if (status != PLAIT_OK)
        snprintf(out->error, sizeof out->error, "%s", plait_last_error());
}
