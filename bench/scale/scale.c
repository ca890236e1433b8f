/* Runs a job for each rank count and budget, and reports them as a table and as JSON. */
#include "bench/scale/scale.h"

#include "bench/scale/options.h"
#include "lib/base/numbers.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/text.h"

#include <inttypes.h>

enum {
    JSON_FORMAT = 1
};

static void print_header(const struct scale_job *job)
{
    printf("# SIMULATED %s of %zu bytes%s, profile %s, seed %d, calls %d\n", job->collective->name,
           job->bytes, collective_has_parts(job->collective) ? " a part" : "", job->profile->name, job->seed,
           job->calls);
    printf("# The calls' times are virtual. Wall time and memory are the simulator's own.\n");
    printf("#%6s %7s %11s %11s %9s %10s %10s %6s %8s %12s  %s\n", "ranks", "budget", "first (ms)",
           "later (ms)", "peak QPs", "connects", "evictions", "wrong", "wall (s)", "memory (MiB)",
           "algorithm");
    fflush(stdout);
}

static void print_row(const struct scale_job *job, const struct scale_result *result)
{
    char budget[24] = "none";
    char later[24] = "-";

    if (job->budget != UNCAPPED || result->budget < (uint64_t)job->ranks - 1)
        snprintf(budget, sizeof budget, "%" PRIu64, result->budget);
    if (job->calls > 1)
        snprintf(later, sizeof later, "%.3f", (double)result->later_time / 1e6);

    printf("%7d %7s %11.3f %11s %9" PRIu64 " %10" PRIu64 " %10" PRIu64 " %6" PRIu64 " %8.2f %12" PRIu64
           "  %s%s\n",
           job->ranks, budget, (double)result->first_time / 1e6, later, result->peak_qps, result->connects,
           result->evictions, result->wrong, result->wall_seconds, result->peak_memory / MIB,
           result->algorithm, *result->error ? "  FAILED" : "");
    fflush(stdout);
}

static json_t *create_report(const struct scale_job *job)
{
    json_t *report = document_create(JSON_FORMAT);

    json_object_set_new(report, "simulated", json_true());
    json_object_set_new(report, "collective", json_string(job->collective->name));
    json_object_set_new(report, "profile", json_string(job->profile->name));
    document_set_integer(report, "size", (long long)job->bytes);
    document_set_integer(report, "calls", job->calls);
    document_set_integer(report, "seed", job->seed);
    json_object_set_new(report, "results", json_array());
    return report;
}

static json_t *describe(const struct scale_job *job, const struct scale_result *result)
{
    json_t *object = json_object();

    document_set_integer(object, "ranks", job->ranks);
    json_object_set_new(object, "budget", job->budget == UNCAPPED ? json_null() : json_integer(job->budget));
    document_set_integer(object, "budget_in_force", (long long)result->budget);
    json_object_set_new(object, "first_virtual_us", json_real((double)result->first_time / 1e3));
    json_object_set_new(object, "later_virtual_us",
                        job->calls > 1 ? json_real((double)result->later_time / 1e3) : json_null());
    json_object_set_new(object, "algorithm", json_string(result->algorithm));
    document_set_integer(object, "peak_qps", (long long)result->peak_qps);
    document_set_integer(object, "connects", (long long)result->connects);
    document_set_integer(object, "evictions", (long long)result->evictions);
    document_set_integer(object, "wrong", (long long)result->wrong);
    json_object_set_new(object, "wall_seconds", json_real(result->wall_seconds));
    document_set_integer(object, "peak_memory_bytes", (long long)result->peak_memory);
    json_object_set_new(object, "error", *result->error ? document_string(result->error) : json_null());
    return object;
}

static bool run_jobs(const struct scale_options *options, json_t *results, bool prints_table)
{
    struct scale_job job = options->job;
    int jobs = options->ranks.count * options->budgets.count;
    bool passed = true;

    if (prints_table)
        print_header(&job);

    for (int index = 0; index < jobs; index++) {
        struct scale_result result;

        job.ranks = options->ranks.values[index / options->budgets.count];
        job.budget = options->budgets.values[index % options->budgets.count];
        progress_show((uint64_t)index, (uint64_t)jobs, "%s on %d ranks", job.collective->name, job.ranks);
        scale_job_run(&job, &result);
        progress_clear();

        json_array_append_new(results, describe(&job, &result));
        if (prints_table)
            print_row(&job, &result);
        if (*result.error)
            complain("%d ranks: %s", job.ranks, result.error);
        passed &= !*result.error;
    }
    return passed;
}

int scale_bench_main(int argc, char **argv, const void *context)
{
    struct scale_options options = scale_options_parse(argc, argv);
    const char *path = options.json_path;
    FILE *file = path ? document_open(path) : NULL;

    (void)context;
    if (path && !file)
        return document_refuse(path);

    json_t *report = create_report(&options.job);
    bool passed = run_jobs(&options, json_object_get(report, "results"), file != stdout);

    return document_finish(report, passed, file, path);
}
