#include "bench/fabric/report.h"

#include <inttypes.h>

enum {
    JSON_FORMAT = 1
};

/* Of one flow, in Gb/s. */
static double goodput_of(const struct fabric_row *row)
{
    return 8 * (double)row->job.bytes / row->result.mean_time;
}

static double change_percent(const struct fabric_row *row)
{
    return 100 * (row->result.mean_time / row->single_time - 1);
}

void fabric_print_header(const struct flows_job *job)
{
    const struct sim_fabric *fabric = &job->sim.fabric;

    printf("# SIMULATED messages of %zu bytes, profile %s, seed %" PRIu64 ", warm-up rounds %d\n", job->bytes,
           job->sim.profile->name, job->sim.seed, job->warmup_rounds);
    printf("# Links of %g Gb/s, %u hosts a leaf, %u spines (%u slow), ",
           (double)fabric->host_bits_per_second / 1e9, fabric->hosts_per_leaf, fabric->spines,
           fabric->slow_spines);
    if (fabric->queue_bytes)
        printf("queues of %u bytes\n", fabric->queue_bytes);
    else
        printf("unbounded queues\n");
    printf("# Times are virtual microseconds. The change is that of the mean, against single.\n");
    printf("#%11s %5s %7s %6s %6s %11s %8s %11s %10s %7s %6s %7s %4s %5s\n", "scenario", "hosts", "loss %",
           "arm", "rounds", "mean", "change", "longest", "first", "Gb/s", "wire", "dropped", "QPs", "wrong");
    fflush(stdout);
}

void fabric_print_row(const struct fabric_row *row)
{
    const struct flows_result *result = &row->result;
    char change[32] = "-";

    if (row->single_time > 0)
        snprintf(change, sizeof change, "%+.1f%%", change_percent(row));

    printf("%12s %5d %7g %6s %6d ", scenario_names[row->scenario], row->job.ranks, row->loss_percent,
           arm_names[row->arm], row->job.rounds);
    if (*result->error)
        printf("%11s\n", "FAILED");
    else
        printf("%11.1f %8s %11.1f %10.1f %7.3f %6.3f %7" PRIu64 " %4" PRIu64 " %5" PRIu64 "\n",
               result->mean_time / 1e3, change, result->mean_longest_time / 1e3,
               result->first_mean_time / 1e3, goodput_of(row), result->wire_ratio, result->dropped_packets,
               result->peak_qps, result->wrong);
    fflush(stdout);
}

json_t *fabric_report_create(const struct flows_job *job)
{
    const struct sim_fabric *fabric = &job->sim.fabric;
    json_t *report = document_create(JSON_FORMAT);

    json_object_set_new(report, "simulated", json_true());
    document_set_string(report, "profile", job->sim.profile->name);
    document_set_integer(report, "seed", (long long)job->sim.seed);
    document_set_integer(report, "size", (long long)job->bytes);
    document_set_integer(report, "warmup_rounds", job->warmup_rounds);
    json_object_set_new(report, "paths", job->paths ? json_integer(job->paths) : json_null());
    document_set_integer(report, "bits_per_second", (long long)fabric->host_bits_per_second);
    document_set_integer(report, "hosts_per_leaf", fabric->hosts_per_leaf);
    document_set_integer(report, "spines", fabric->spines);
    document_set_integer(report, "slow_spines", fabric->slow_spines);
    document_set_integer(report, "queue_bytes", fabric->queue_bytes);
    json_object_set_new(report, "results", json_array());
    return report;
}

static void add_figures(json_t *object, const struct fabric_row *row)
{
    const struct flows_result *result = &row->result;

    document_set_real(object, "mean_virtual_us", result->mean_time / 1e3);
    json_object_set_new(object, "change_percent",
                        row->single_time > 0 ? json_real(change_percent(row)) : json_null());
    document_set_real(object, "longest_virtual_us", result->mean_longest_time / 1e3);
    document_set_real(object, "first_virtual_us", result->first_mean_time / 1e3);
    document_set_real(object, "goodput_gbps", goodput_of(row));
    document_set_real(object, "wire_ratio", result->wire_ratio);
    document_set_integer(object, "dropped_packets", (long long)result->dropped_packets);
    document_set_integer(object, "peak_qps", (long long)result->peak_qps);
}

void fabric_report_add(json_t *report, const struct fabric_row *row)
{
    const char *error = row->result.error;
    json_t *object = json_object();

    document_set_string(object, "scenario", scenario_names[row->scenario]);
    document_set_string(object, "arm", arm_names[row->arm]);
    document_set_integer(object, "hosts", row->job.ranks);
    document_set_real(object, "loss_percent", row->loss_percent);
    document_set_integer(object, "rounds", row->job.rounds);
    if (!*error)
        add_figures(object, row);
    document_set_integer(object, "wrong", (long long)row->result.wrong);
    json_object_set_new(object, "error", *error ? document_string(error) : json_null());
    json_array_append_new(json_object_get(report, "results"), object);
}
