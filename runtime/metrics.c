#include "runtime/metrics.h"

#include "lib/base/numbers.h"
#include "lib/base/text.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    JSON_FORMAT = 1
};

#define COUNTER_FAMILY(name, text, kind, meaning) {text, kind, meaning},

static const struct family {
    const char *name;
    enum counter_kind kind;
    const char *meaning;
} families[] = {COUNTER_LIST(COUNTER_FAMILY)};

void metrics_read(const struct runtime *runtime, struct metrics *out)
{
    const struct job_seat *job = &runtime->first_job;

    *out = (struct metrics){
        .job_id = job->job_id, .rank = job->job_id ? job->rank : NOBODY, .pid = (uint32_t)getpid()};
    memcpy(out->host, runtime->engine.environment.control.self.host, sizeof out->host);
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        out->values[counter] = engine_counter(&runtime->engine, counter);
}

void metrics_print_object(FILE *out, const uint64_t values[COUNTERS])
{
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        fprintf(out, "%s\"%s\": %" PRIu64, counter ? ", " : "{", families[counter].name, values[counter]);
    putc('}', out);
}

static void print_json(FILE *out, const void *subject)
{
    const struct metrics *metrics = subject;

    fprintf(out, "{\"command\": \"plait_counters\", \"format\": %d, \"plait_version\": \"%s\", ", JSON_FORMAT,
            plait_version());
    if (metrics->rank >= 0)
        fprintf(out, "\"job\": \"%016" PRIx64 "\", \"rank\": %d, ", metrics->job_id, metrics->rank);
    fprintf(out, "\"pid\": %" PRIu32 ", \"host\": ", metrics->pid);
    text_quote(out, metrics->host);
    fputs(", \"counters\": ", out);
    metrics_print_object(out, metrics->values);
    fputs("}\n", out);
}

void metrics_print_heading(FILE *out, const char *name, const char *type, const char *meaning)
{
    fprintf(out, "# HELP plait_%s %s\n# TYPE plait_%s %s\n", name, meaning, name, type);
}

/* Prometheus keeps the label `job` for itself. */
void metrics_print_series(FILE *out, const char *name, const struct metrics *process)
{
    if (process->rank >= 0)
        fprintf(out, "plait_%s{plait_job=\"%016" PRIx64 "\",rank=\"%d\",host=", name, process->job_id,
                process->rank);
    else
        fprintf(out, "plait_%s{pid=\"%" PRIu32 "\",host=", name, process->pid);
    text_quote(out, process->host);
    fputs("} ", out);
}

void metrics_print_counters(FILE *out, const struct metrics *processes, size_t count)
{
    for (enum counter counter = 0; counter < COUNTERS; counter++) {
        const struct family *family = &families[counter];
        char name[64];

        snprintf(name, sizeof name, "%s%s", family->name, family->kind == TOTAL ? "_total" : "");
        metrics_print_heading(out, name, family->kind == TOTAL ? "counter" : "gauge", family->meaning);
        for (const struct metrics *process = processes; process < processes + count; process++) {
            metrics_print_series(out, name, process);
            fprintf(out, "%" PRIu64 "\n", process->values[counter]);
        }
    }
}

static void print_prometheus(FILE *out, const void *metrics)
{
    metrics_print_counters(out, metrics, 1);
}

plait_status metrics_check_format(plait_format format, const char *call)
{
    if (format == PLAIT_FORMAT_JSON || format == PLAIT_FORMAT_PROMETHEUS)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "%s cannot take the format %d. Allowed: PLAIT_FORMAT_JSON, PLAIT_FORMAT_PROMETHEUS.", call,
                (int)format);
}

plait_status metrics_format(const struct metrics *metrics, plait_format format, char **out)
{
    return text_collect(format == PLAIT_FORMAT_JSON ? print_json : print_prometheus, metrics, out);
}
