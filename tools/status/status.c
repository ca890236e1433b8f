#include "tools/status/status.h"

#include "tools/flags.h"
#include "tools/text.h"

#include <plait/plait.h>
#include <stdlib.h>

enum {
    PATIENCE_SECONDS = 2
};

enum {
    FLAG_JSON = FLAG_LONG_ONLY,
    FLAG_PROMETHEUS,
    FLAG_LIST,
    FLAG_TOKEN
};

struct options {
    bool as_json;
    int action; /* One of the other long flags, or 0. */
    double patience;
};

static const struct flag flags[] = {
    {FLAG_JSON, "json", NULL, "Print JSON, with every group and the counters."},
    {FLAG_PROMETHEUS, "prometheus", NULL, "Print the counters in Prometheus's text format."},
    {'T', "timeout", "SECONDS", "How long a rank may take to answer (2)."},
    {FLAG_LIST, "list", NULL, "List your ranks on this host, with their jobs and addresses."},
    {FLAG_TOKEN, "token", NULL, "Print a token with which another host can ask the job."},
    {0},
};

static const struct usage usage = {
    "[JOB | HOST:PORT]",
    "Asks a running job which call each rank is in and whom it waits for, and says who holds it up. On one "
    "of "
    "the job's hosts it needs no arguments; JOB, the start of an id, chooses among several. From elsewhere, "
    "give PLAIT_ROOT or any rank's address, and set PLAIT_TOKEN.",
    flags,
};

static void take_flag(const struct argument *argument, void *user)
{
    struct options *options = user;
    int key = argument->flag->key;

    if (key == 'T')
        options->patience = argument_seconds(argument);
    else if (key == FLAG_JSON)
        options->as_json = true;
    else if (options->action && options->action != key)
        refuse("--prometheus, --list and --token cannot be combined. Give one of them.");
    else
        options->action = key;
}

static int print_as_text(const char *text)
{
    json_error_t error;
    json_t *report = json_loads(text, JSON_DECODE_INT_AS_REAL, &error);

    if (!report) {
        complain("Cannot read the job's report: %s.", error.text);
        return EXIT_FAILURE;
    }
    status_print(report);
    json_decref(report);
    return EXIT_SUCCESS;
}

static int ask(const struct options *options, const char *job)
{
    plait_format format = options->action == FLAG_PROMETHEUS ? PLAIT_FORMAT_PROMETHEUS : PLAIT_FORMAT_JSON;
    char *text;
    plait_status status = plait_ask(NULL, job, options->patience, format, &text);
    int exit_status = EXIT_SUCCESS;

    if (status != PLAIT_OK) {
        complain("%s", plait_last_error());
        return status == PLAIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
    }

    if (options->action || options->as_json)
        fputs(text, stdout);
    else
        exit_status = print_as_text(text);
    free(text);
    return exit_status;
}

int status_main(int argc, char **argv, const void *context)
{
    struct options options = {.patience = PATIENCE_SECONDS};
    int first = flags_parse(&usage, argc, argv, take_flag, &options);
    const char *job = first < argc ? argv[first] : "";

    (void)context;
    if (first + 1 < argc)
        refuse("\"%s\" is one word too many. Put options first, and commas between addresses.",
               argv[first + 1]);
    if (options.as_json && options.action && options.action != FLAG_LIST)
        refuse("--json cannot be combined with --prometheus or --token.");

    if (options.action == FLAG_LIST)
        return jobs_list(job, options.as_json);
    return options.action == FLAG_TOKEN ? jobs_print_token(job) : ask(&options, job);
}
