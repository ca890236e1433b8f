#include "runtime/status/report.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"
#include "lib/link/inet.h"
#include "runtime/metrics.h"
#include "runtime/status/blame.h"

#include <inttypes.h>
#include <string.h>

enum {
    JSON_FORMAT = 1
};

struct report {
    const struct survey *survey;
    struct blame blame;
    struct metrics *processes; /* Those that answered. */
    size_t process_count;
};

static const char *truth(bool is_true)
{
    return is_true ? "true" : "false";
}

static void print_seconds(FILE *out, uint64_t time)
{
    text_print_fraction(out, time / MILLISECOND, SECOND / MILLISECOND);
}

static void print_call(FILE *out, const struct pending *call, const char *name, const char *text)
{
    fprintf(out, "{\"name\": \"%s\", \"call\": ", name);
    text_quote(out, text);
    fputs(", \"seconds\": ", out);
    print_seconds(out, call->age);
    fprintf(out, ", \"pending\": %" PRIu32 ", \"waits_for\": [", call->count);
    for (int index = 0; index < call->awaited_count; index++)
        fprintf(out, "%s%" PRIu32, index ? ", " : "", call->awaited[index]);
    fprintf(out, "], \"waits_for_more\": %s}", truth(call->awaits_more));
}

static void print_calls(FILE *out, const struct plight *plight)
{
    const struct signature *collective = &plight->collective.signature;
    const struct pending *message = &plight->message;
    char text[CALL_TEXT_MAX];

    if (plight->collective.count && plight->is_in_council)
        print_call(out, &plight->collective, "shrink", "group_shrink or group_admit");
    else if (plight->collective.count)
        print_call(out, &plight->collective, call_name(collective), call_describe(collective, text));

    if (message->count) {
        fputs(plight->collective.count ? ", " : "", out);
        print_call(
            out, message, message->is_send ? "send" : "recv",
            message_describe(&message->signature, message->is_send, message->peer, message->tag, text));
    }
}

static void print_group(FILE *out, const struct survey *survey, const struct plight *plight)
{
    fprintf(out,
            "{\"id\": \"%016" PRIx64 "\", \"is_world\": %s, \"size\": %" PRIu32 ", \"error\": ", plight->id,
            truth(plight->id == survey->job_id), plight->size);
    if (plight->is_broken)
        text_quote(out, plight->error);
    else
        fputs("null", out);
    fprintf(out, ", \"is_replaced\": %s, \"calls\": [", truth(plight->is_replaced));
    print_calls(out, plight);
    fputs("]}", out);
}

static void print_rank(FILE *out, const struct survey *survey, uint32_t number)
{
    const struct respondent *rank = &survey->ranks[number];
    const char *state = rank->waiters ? "waiting" : "computing";
    char ip[INET6_ADDRSTRLEN];

    if (rank->presence != PRESENCE_ANSWERED)
        state = rank->presence == PRESENCE_EXITED ? "exited" : "silent";
    inet_text(&rank->place.ip, ip);

    fprintf(out, "{\"rank\": %" PRIu32 ", \"state\": \"%s\", \"host\": ", number, state);
    text_quote(out, rank->place.host);
    fprintf(out, strchr(ip, ':') ? ", \"address\": \"[%s]:%u\"" : ", \"address\": \"%s:%u\"", ip,
            ntohs(rank->place.port));

    if (rank->presence == PRESENCE_ANSWERED) {
        fprintf(out, ", \"pid\": %" PRIu32 ", \"counters\": ", rank->pid);
        metrics_print_object(out, rank->counters);
    }
    fputs(", \"groups\": [", out);
    for (size_t index = 0; index < rank->plight_count; index++) {
        fputs(index ? ", " : "", out);
        print_group(out, survey, &rank->plights[index]);
    }
    fputs("]}", out);
}

static void print_json(FILE *out, const void *subject)
{
    static const char *const findings[] = {"running", "held_up", "deadlock", "slow", "failed"};
    const struct report *report = subject;
    const struct survey *survey = report->survey;
    const char *separator = "";

    fprintf(
        out,
        "{\"command\": \"plait status\", \"format\": %d, \"plait_version\": \"%s\", \"job\": \"%016" PRIx64
        "\", \"size\": %" PRIu32 ", \"ranks\": [\n",
        JSON_FORMAT, plait_version(), survey->job_id, survey->size);
    for (uint32_t rank = 0; rank < survey->size; rank++) {
        print_rank(out, survey, rank);
        fputs(rank + 1 < survey->size ? ",\n" : "\n", out);
    }

    fprintf(out, "], \"verdict\": \"%s\", \"held_up_by\": [", findings[report->blame.finding]);
    for (uint32_t rank = 0; rank < survey->size; rank++) {
        if (report->blame.is_blamed[rank]) {
            fprintf(out, "%s%" PRIu32, separator, rank);
            separator = ", ";
        }
    }
    fputs("]}\n", out);
}

static struct metrics metrics_of(const struct survey *survey, uint32_t number)
{
    const struct respondent *rank = &survey->ranks[number];
    struct metrics metrics = {.job_id = survey->job_id, .rank = (int)number};

    memcpy(metrics.host, rank->place.host, sizeof metrics.host);
    memcpy(metrics.values, rank->counters, sizeof metrics.values);
    return metrics;
}

static uint64_t longest_call(const struct respondent *rank)
{
    uint64_t age = 0;

    for (size_t index = 0; index < rank->plight_count; index++)
        age = larger(age, larger(rank->plights[index].collective.age, rank->plights[index].message.age));
    return age;
}

static void print_flag(FILE *out, const char *name, const struct survey *survey, uint32_t rank, bool is_set)
{
    struct metrics metrics = metrics_of(survey, rank);

    metrics_print_series(out, name, &metrics);
    fprintf(out, "%d\n", is_set);
}

static void print_prometheus(FILE *out, const void *subject)
{
    const struct report *report = subject;
    const struct survey *survey = report->survey;

    metrics_print_heading(out, "up", "gauge", "Whether the rank answered.");
    for (uint32_t rank = 0; rank < survey->size; rank++)
        print_flag(out, "up", survey, rank, survey->ranks[rank].presence == PRESENCE_ANSWERED);

    metrics_print_heading(out, "holds_up", "gauge", "Whether the rank holds the job up.");
    for (uint32_t rank = 0; rank < survey->size; rank++)
        print_flag(out, "holds_up", survey, rank, report->blame.is_blamed[rank]);

    metrics_print_heading(out, "call_age_seconds", "gauge", "The age of the rank's oldest pending call.");
    for (size_t index = 0; index < report->process_count; index++) {
        metrics_print_series(out, "call_age_seconds", &report->processes[index]);
        print_seconds(out, longest_call(&survey->ranks[report->processes[index].rank]));
        putc('\n', out);
    }
    metrics_print_counters(out, report->processes, report->process_count);
}

plait_status report_survey(const struct survey *survey, plait_format format, char **out)
{
    struct report report = {.survey = survey, .processes = calloc(survey->size, sizeof *report.processes)};
    plait_status status = report.processes ? blame_for_holdup(survey, &report.blame) : fail_out_of_memory();

    for (uint32_t rank = 0; status == PLAIT_OK && rank < survey->size; rank++) {
        if (survey->ranks[rank].presence == PRESENCE_ANSWERED)
            report.processes[report.process_count++] = metrics_of(survey, rank);
    }
    if (status == PLAIT_OK)
        status = text_collect(format == PLAIT_FORMAT_JSON ? print_json : print_prometheus, &report, out);
    free(report.blame.is_blamed);
    free(report.processes);
    return status;
}
