/* Runs each algorithm on every draw of each fabric, and reports the median and the worst draw. */
#include "bench/overlay/options.h"
#include "bench/overlay/overlay.h"
#include "bench/samples.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    JSON_FORMAT = 1
};

static const struct {
    const char *heading;
    const char *key;
    int decimals;
} columns[OVERLAY_FIGURES] = {
    [FIGURE_CALL] = {"call (s)", "call_virtual_seconds", 3},
    [FIGURE_LEARNING] = {"learning (s)", "learning_virtual_seconds", 1},
    [FIGURE_LATE] = {"after late (s)", "after_late_virtual_seconds", 3},
    [FIGURE_RECOVERY] = {"calls to recover", "calls_to_recover", 0},
    [FIGURE_QPS] = {"peak QPs", "peak_qps", 0},
};

static void print_header(const struct overlay_options *options)
{
    const struct overlay_job *job = &options->job;

    printf("# SIMULATED %s of %zu bytes on %d hosts, draws %d from seed %" PRIu64 "\n",
           overlay_collective(job), job->bytes, job->ranks, options->draws, job->draw);
    printf("# Times are virtual. Each pair of figures is the median draw's and the worst's.\n");
    printf("#%6s %12s", "fabric", "algorithm");
    for (enum overlay_figure figure = 0; figure < OVERLAY_FIGURES; figure++)
        printf(" %17s", columns[figure].heading);
    putchar('\n');
}

static bool has_figure(const struct overlay_job *job, enum overlay_figure figure)
{
    return figure != FIGURE_RECOVERY || (job->redraws && algorithm_learns(job->algorithm));
}

static void print_row(const struct overlay_job *job, const struct summary *summaries)
{
    printf("%7s %12s", fabric_names[job->fabric], algorithm_name(job->algorithm));
    for (enum overlay_figure figure = 0; figure < OVERLAY_FIGURES; figure++) {
        int decimals = columns[figure].decimals;

        if (has_figure(job, figure))
            printf(" %9.*f %7.*f", decimals, summaries[figure].median, decimals, summaries[figure].most);
        else
            printf(" %9s %7s", "-", "-");
    }
    putchar('\n');
    fflush(stdout);
}

static json_t *describe(const struct overlay_job *job, const struct summary *summaries)
{
    json_t *object = json_pack("{s:s, s:s}", "fabric", fabric_names[job->fabric], "algorithm",
                               algorithm_name(job->algorithm));

    for (enum overlay_figure figure = 0; figure < OVERLAY_FIGURES; figure++) {
        const struct summary *summary = &summaries[figure];

        json_object_set_new(object, columns[figure].key,
                            has_figure(job, figure)
                                ? json_pack("{s:f, s:f}", "median", summary->median, "worst", summary->most)
                                : json_null());
    }
    return object;
}

static bool run_draws(const struct overlay_options *options, struct overlay_job job, int row,
                      struct summary *summaries)
{
    int rows = __builtin_popcount(options->fabrics) * __builtin_popcount(options->algorithms);
    int draws = options->draws;
    int draws_in_all = rows * draws;
    int draws_done = row * draws;
    double by_figure[OVERLAY_FIGURES][OVERLAY_DRAWS_MAX];

    for (int draw = 0; draw < draws; draw++, job.draw++) {
        double figures[OVERLAY_FIGURES];

        progress_show((uint64_t)draws_done++, (uint64_t)draws_in_all, "%s, %s", fabric_names[job.fabric],
                      algorithm_name(job.algorithm));
        if (overlay_job_run(&job, figures) != PLAIT_OK) {
            complain("%s on draw %" PRIu64 " of %s: %s", algorithm_name(job.algorithm), job.draw,
                     fabric_names[job.fabric], plait_last_error());
            return false;
        }
        for (enum overlay_figure figure = 0; figure < OVERLAY_FIGURES; figure++)
            by_figure[figure][draw] = figures[figure];
    }
    progress_clear();

    for (enum overlay_figure figure = 0; figure < OVERLAY_FIGURES; figure++)
        summaries[figure] =
            samples_summarize(&(struct samples){.values = by_figure[figure], .count = (size_t)draws}, 0);
    return true;
}

static bool run_jobs(const struct overlay_options *options, json_t *results, bool prints_table)
{
    struct overlay_job job = options->job;
    struct summary summaries[OVERLAY_FIGURES];
    int row = 0;
    bool passed = true;

    if (prints_table)
        print_header(options);

    for (job.fabric = 0; job.fabric < FABRICS; job.fabric++) {
        for (job.algorithm = 0; job.algorithm < ALGORITHMS; job.algorithm++) {
            if (!(options->fabrics >> job.fabric & options->algorithms >> job.algorithm & 1))
                continue;
            if (!run_draws(options, job, row++, summaries)) {
                passed = false;
                continue;
            }

            json_array_append_new(results, describe(&job, summaries));
            if (prints_table)
                print_row(&job, summaries);
        }
    }
    return passed;
}

int overlay_bench_main(int argc, char **argv, const void *context)
{
    struct overlay_options options = overlay_options_parse(argc, argv);
    const struct overlay_job *job = &options.job;
    FILE *file = options.json_path ? document_open(options.json_path) : NULL;

    (void)context;
    if (options.json_path && !file)
        return document_refuse(options.json_path);

    json_t *report = document_create(JSON_FORMAT);
    json_t *results = json_array();

    json_object_set_new(report, "simulated", json_true());
    document_set_string(report, "collective", overlay_collective(job));
    document_set_integer(report, "ranks", job->ranks);
    document_set_integer(report, "size", (long long)job->bytes);
    document_set_integer(report, "seed", (long long)job->draw);
    document_set_integer(report, "draws", options.draws);
    json_object_set_new(report, "results", results);
    return document_finish(report, run_jobs(&options, results, file != stdout), file, options.json_path);
}
