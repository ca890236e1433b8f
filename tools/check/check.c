#include "tools/check/check.h"

#include "tools/check/report.h"
#include "tools/check/rounds.h"
#include "tools/flags.h"
#include "tools/info/facts.h"
#include "tools/json.h"
#include "tools/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MEETING_SECONDS "120"

enum {
    JSON_FORMAT = 1,
    RANKS_MOST = 1024,
    SECONDS_MOST = 3600,
    FLAG_MIN_SHARE = FLAG_LONG_ONLY,
    FLAG_MIN_RATE
};

struct options {
    double seconds;
    double patience;
    int least_percent;
    int least_megabits;
    const char *path;
};

static const struct flag flags[] = {
    {'D', "duration", "SECONDS", "Traffic in each direction of each measurement (0.5)."},
    {'T', "timeout", "SECONDS", "The longest wait for one message (5)."},
    {FLAG_MIN_SHARE, "min-share", "PERCENT", "A link under this share of the usual rate is slow (60)."},
    {FLAG_MIN_RATE, "min-rate", "MBITS", "So is one under this many Mb/s (0)."},
    {'J', "output_file", "FILE", "Also write JSON. With -, stdout has only that."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Measures every pair of ranks on every rail, verifies the data, and names what is at fault. Start it on "
    "all "
    "ranks, as you would a job. It exits with 0 only if it finds no fault.",
    flags,
};

static double seconds_from(const struct argument *argument, double least)
{
    double seconds = argument_seconds(argument);
    char allowed[64];

    snprintf(allowed, sizeof allowed, "seconds from %g to %d", least, SECONDS_MOST);
    if (seconds < least || seconds > SECONDS_MOST)
        argument_refuse(argument, allowed);
    return seconds;
}

static void take_flag(const struct argument *argument, void *user)
{
    struct options *options = user;

    if (argument->flag->key == 'D')
        options->seconds = seconds_from(argument, 0.01);
    else if (argument->flag->key == 'T')
        options->patience = seconds_from(argument, 0.2);
    else if (argument->flag->key == FLAG_MIN_SHARE)
        options->least_percent = argument_integer(argument, 0, 100);
    else if (argument->flag->key == FLAG_MIN_RATE)
        options->least_megabits = argument_integer(argument, 0, 100000000);
    else
        options->path = argument->text;
}

static int complain_of(plait_status status)
{
    complain("%s", plait_last_error());
    return status == PLAIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

static int measure_and_report(struct session *session, const struct options *options, FILE *file)
{
    json_t *document = document_create(JSON_FORMAT);
    struct record record;

    record_init(&record, plait_size(session->world));
    record.least_share = options->least_percent / 100.0;
    record.least_rate = options->least_megabits * 1e6 / 8;

    plait_status status = rounds_lead(session, &record);
    struct verdict verdict = verdict_reach(&record, status == PLAIT_OK ? NULL : plait_last_error());
    bool is_healthy = !json_array_size(verdict.faults);

    if (file != stdout)
        report_print(&record, &verdict);
    fflush(stdout);

    json_object_set_new(document, "options",
                        json_pack("{s:f, s:f, s:i, s:i}", "duration", options->seconds, "timeout",
                                  options->patience, "min_share", options->least_percent, "min_rate",
                                  options->least_megabits));
    if (file)
        report_describe(&record, &verdict, document);
    verdict_free(&verdict);
    record_free(&record);
    return document_finish(document, is_healthy, file, options->path);
}

static int lead(struct session *session, const struct options *options)
{
    FILE *file = NULL;
    int exit_status = EXIT_USAGE;

    if (plait_size(session->world) > RANKS_MOST)
        complain("It takes up to %d ranks, not %d. Start one on each host, or check the hosts in parts.",
                 RANKS_MOST, plait_size(session->world));
    else if (options->path && !(file = document_open(options->path)))
        exit_status = document_refuse(options->path);
    else
        exit_status = measure_and_report(session, options, file);

    /* Whoever does not hear it has its own error. */
    rounds_dismiss(session, exit_status);
    return exit_status;
}

static int follow(struct session *session)
{
    int exit_status = EXIT_FAILURE;
    plait_status status = rounds_follow(session, &exit_status);

    return status == PLAIT_OK ? exit_status : complain_of(status);
}

static int take_part(struct session *session, plait_config *config, const json_t *facts,
                     const struct options *options)
{
    member_describe(facts, &session->self);
    if (!prober_start(&session->prober, config)) {
        complain("Cannot start a process to measure with: %s.", strerror(errno));
        return EXIT_FAILURE;
    }

    plait_config_set(config, "PLAIT_TRANSPORT", "tcp");
    if (!strcmp(field_of(facts_item(facts, "setting", "PLAIT_TIMEOUT"), "source"), "default"))
        plait_config_set(config, "PLAIT_TIMEOUT", MEETING_SECONDS);

    plait_status status = plait_init(config, &session->world);
    int exit_status;

    if (status != PLAIT_OK)
        exit_status = complain_of(status);
    else
        exit_status = plait_rank(session->world) == 0 ? lead(session, options) : follow(session);

    prober_stop(&session->prober);
    if (status == PLAIT_OK)
        plait_finalize(session->world);
    return exit_status;
}

/* plait_init fails for the same reason, and tells the other ranks, which would wait for this one. */
static int bow_out(plait_status status)
{
    int exit_status = complain_of(status);
    plait_group *world;

    if (plait_init(NULL, &world) == PLAIT_OK)
        plait_finalize(world);
    return exit_status;
}

int check_main(int argc, char **argv, const void *context)
{
    struct options options = {.seconds = 0.5, .patience = 5, .least_percent = 60};

    (void)context;
    flags_parse(&usage, argc, argv, take_flag, &options);

    struct session session = {.seconds = options.seconds, .patience = options.patience};
    json_t *facts = json_object();
    plait_config *config = NULL;
    plait_status status = plait_config_create(&config);

    if (status == PLAIT_OK)
        status = facts_collect(config, facts);

    int exit_status = status == PLAIT_OK ? take_part(&session, config, facts, &options) : bow_out(status);

    plait_config_free(config);
    json_decref(facts);
    return exit_status;
}
