/* The scenarios. Every arm of one gets the same links, flows and seed. */
#include "bench/fabric/fabric.h"

#include "bench/fabric/report.h"
#include "lib/base/numbers.h"
#include "tools/progress.h"
#include "tools/text.h"

#include <limits.h>
#include <math.h>

enum {
    LOSSES_WANTED = 1000 /* Few losses end in a timeout, but those few decide the mean. */
};

struct session {
    struct fabric_options options;
    json_t *report;
    bool prints_table;
    bool passed;
    uint64_t rows_done;
};

static int rounds_for_loss(const struct fabric_options *options, double loss)
{
    const struct flows_job *job = &options->job;
    double packets = (double)divide_up(job->bytes, 128U << job->sim.profile->mtu);
    uint64_t most = smaller(options->loss_bytes / larger(job->bytes, 4 * KIB), INT_MAX);
    double wanted = loss > 0 ? ceil(LOSSES_WANTED / (loss * packets)) : 0;

    return (int)fmax(job->rounds, fmin(wanted, (double)most));
}

static struct flows_job job_of(const struct fabric_options *options, enum scenario scenario, double loss)
{
    struct flows_job job = options->job;
    struct sim_fabric *fabric = &job.sim.fabric;

    if (scenario != SCENARIO_PERMUTATION)
        fabric->slow_spines = 0;

    switch (scenario) {
    case SCENARIO_ONE_PATH:
        fabric->spine_bits_per_second = fabric->spines * fabric->host_bits_per_second;
        fabric->spines = 1;
        break;
    case SCENARIO_INCAST:
        job.traffic = TRAFFIC_INCAST;
        job.ranks = (int)fabric->hosts_per_leaf;
        break;
    case SCENARIO_LOSS:
        job.traffic = TRAFFIC_INCAST;
        job.ranks = 2;
        job.rounds = rounds_for_loss(options, loss);
        fabric->hosts_per_leaf = 1;
        fabric->noise.loss = loss;
        break;
    default:
        break;
    }
    return job;
}

static uint64_t count_rows(const struct fabric_options *options)
{
    int fabrics = __builtin_popcount(options->scenarios);

    if (options->scenarios & 1U << SCENARIO_LOSS)
        fabrics += options->loss_count - 1;
    return (uint64_t)fabrics * (uint64_t)__builtin_popcount(options->arms);
}

static void run_arms(struct session *session, enum scenario scenario, double loss_percent)
{
    const struct fabric_options *options = &session->options;
    struct fabric_row row = {.scenario = scenario,
                             .loss_percent = loss_percent,
                             .job = job_of(options, scenario, loss_percent / 100)};

    for (row.arm = ARM_SINGLE; row.arm < ARMS; row.arm++) {
        if (!(options->arms & 1U << row.arm))
            continue;

        row.job.transport = arm_names[row.arm == ARM_SINGLE ? ARM_RC : row.arm];
        row.job.paths = row.arm == ARM_SINGLE ? 1 : options->job.paths;
        progress_show(session->rows_done++, count_rows(options), "%s, %s", scenario_names[scenario],
                      arm_names[row.arm]);
        flows_run(&row.job, &row.result);
        progress_clear();

        fabric_report_add(session->report, &row);
        if (session->prints_table)
            fabric_print_row(&row);
        if (*row.result.error) {
            complain("%s, %s: %s", scenario_names[scenario], arm_names[row.arm], row.result.error);
            session->passed = false;
        } else if (row.arm == ARM_SINGLE) {
            row.single_time = row.result.mean_time;
        }
    }
}

static void run_scenarios(struct session *session)
{
    const struct fabric_options *options = &session->options;

    if (session->prints_table)
        fabric_print_header(&options->job);

    for (enum scenario scenario = SCENARIO_PERMUTATION; scenario < SCENARIO_LOSS; scenario++) {
        if (options->scenarios & 1U << scenario)
            run_arms(session, scenario, 0);
    }
    for (int index = 0; options->scenarios & 1U << SCENARIO_LOSS && index < options->loss_count; index++)
        run_arms(session, SCENARIO_LOSS, options->loss_percents[index]);
}

int fabric_bench_main(int argc, char **argv, const void *context)
{
    struct session session = {.options = fabric_options_parse(argc, argv), .passed = true};
    const char *path = session.options.json_path;
    FILE *file = path ? document_open(path) : NULL;

    (void)context;
    if (path && !file)
        return document_refuse(path);

    session.report = fabric_report_create(&session.options.job);
    session.prints_table = file != stdout;
    run_scenarios(&session);
    return document_finish(session.report, session.passed, file, path);
}
