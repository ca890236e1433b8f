#include "bench/overlay/job.h"

#include "bench/samples.h"
#include "bench/sim/cluster.h"

#include <string.h>

enum {
    LATE_BY_CALLS = 3
};

static const double NEAR = 1.25;

struct run {
    const struct overlay_job *job;
    struct cluster *cluster;
    uint16_t calls;
};

static plait_status time_call(struct run *run, double lateness, double *seconds)
{
    struct cluster *cluster = run->cluster;
    struct exercise call = {
        .kind = run->job->kind, .count = run->job->bytes / sizeof(uint32_t), .tag = run->calls++};
    plait_status status = exercise_prepare(&call, cluster, NULL);

    for (int rank = 0; rank < cluster->size && status == PLAIT_OK; rank++) {
        if (rank == cluster->size - 1 && lateness > 0)
            cluster_advance(cluster, (uint64_t)(lateness * SECOND));
        status = exercise_start_rank(&call, rank);
    }

    uint64_t start = sim_now(cluster->sim);

    if (status == PLAIT_OK)
        status = exercise_finish(&call, cluster);
    *seconds = to_seconds(sim_now(cluster->sim) - start);
    if (status == PLAIT_OK && exercise_count_wrong(&call))
        status = fail(PLAIT_ERROR_MISMATCH, "A result was wrong.");
    exercise_free(&call);
    return status;
}

/* Learning calls, and then timed ones. An algorithm that learns nothing needs one call, to connect. */
static plait_status settle(struct run *run, double *learning, double *median)
{
    const struct overlay_job *job = run->job;
    double timed[OVERLAY_CALLS_MAX];
    int calls = algorithm_learns(job->algorithm) ? job->learning_calls : 1;
    plait_status status = PLAIT_OK;

    memset(learning, 0, (size_t)job->learning_calls * sizeof *learning);
    for (int call = 0; call < calls && status == PLAIT_OK; call++)
        status = time_call(run, 0, &learning[call]);
    for (int call = 0; call < job->timed_calls && status == PLAIT_OK; call++)
        status = time_call(run, 0, &timed[call]);
    if (status == PLAIT_OK)
        *median = samples_summarize(&(struct samples){.values = timed, .count = (size_t)job->timed_calls}, 0)
                      .median;
    return status;
}

static plait_status recover(struct run *run, double *calls)
{
    const struct overlay_job *job = run->job;
    double learning[OVERLAY_CALLS_MAX];
    double settled;
    int call = 0;

    uneven_shape(run->cluster, job->fabric, ~job->draw);

    plait_status status = settle(run, learning, &settled);

    while (status == PLAIT_OK && call < job->learning_calls && learning[call] > NEAR * settled)
        call++;
    *calls = call;
    return status;
}

static plait_status measure(struct run *run, double *figures)
{
    const struct overlay_job *job = run->job;
    double learning[OVERLAY_CALLS_MAX];
    plait_status status = settle(run, learning, &figures[FIGURE_CALL]);

    for (int call = 0; call < job->learning_calls; call++)
        figures[FIGURE_LEARNING] += learning[call];
    if (status == PLAIT_OK)
        status = time_call(run, LATE_BY_CALLS * figures[FIGURE_CALL], &figures[FIGURE_LATE]);
    if (status == PLAIT_OK && job->redraws && algorithm_learns(job->algorithm))
        status = recover(run, &figures[FIGURE_RECOVERY]);

    figures[FIGURE_QPS] = (double)cluster_peak_qps(run->cluster);
    if (status == PLAIT_OK && sim_violations(run->cluster->sim))
        return fail(PLAIT_ERROR_DEVICE, "A rule of verbs was broken: %s",
                    sim_first_violation(run->cluster->sim));
    return status;
}

plait_status overlay_job_run(const struct overlay_job *job, double figures[OVERLAY_FIGURES])
{
    struct settings settings;
    struct cluster_options options = {.ranks = job->ranks, .sim = uneven_network(), .settings = &settings};
    struct run run = {.job = job};

    settings_init(&settings);
    settings.transport = TRANSPORT_RC;
    settings.algo = job->algorithm;
    settings.max_qps = job->budget ? job->budget : SETTING_UNSET;
    settings.log = LOG_ERROR;
    options.time_limit = 2 * (uint64_t)settings.timeout;
    memset(figures, 0, OVERLAY_FIGURES * sizeof *figures);

    plait_status status = cluster_create(&options, &run.cluster);

    if (status != PLAIT_OK)
        return status;

    uneven_shape(run.cluster, job->fabric, job->draw);
    status = cluster_start(run.cluster);
    if (status == PLAIT_OK)
        status = measure(&run, figures);
    /* A call that failed may be pending still. */
    if (status == PLAIT_OK)
        cluster_destroy(run.cluster);
    return status;
}
