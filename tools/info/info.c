#include "tools/info/info.h"

#include "tools/flags.h"
#include "tools/info/environment.h"
#include "tools/info/facts.h"
#include "tools/info/print.h"
#include "tools/json.h"
#include "tools/text.h"

#include <inttypes.h>
#include <plait/plait.h>
#include <stdlib.h>
#include <string.h>

enum {
    JSON_FORMAT = 1
};

enum style {
    STYLE_TEXT,
    STYLE_JSON = FLAG_LONG_ONLY,
    STYLE_MARKDOWN
};

static const struct flag flags[] = {
    {STYLE_JSON, "json", NULL, "Print the same facts as JSON."},
    {STYLE_MARKDOWN, "markdown", NULL, "Print only a table of the settings, whatever the environment holds."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Shows this host's RDMA ports and limits, the choices that Plait would make here, the settings, and each "
    "problem with its fix. It joins no job.",
    flags,
};

static void take_flag(const struct argument *argument, void *options)
{
    enum style *style = options;

    if (*style != STYLE_TEXT && *style != (enum style)argument->flag->key)
        refuse("--json and --markdown cannot be combined. Give one of them.");
    *style = (enum style)argument->flag->key;
}

static bool has_error(const json_t *facts)
{
    const char *name;
    json_t *problem;

    json_object_foreach(json_object_get(facts, "problem"), name, problem)
    {
        if (!strcmp(field_of(problem, "severity"), "error"))
            return true;
    }
    return false;
}

/* Only opening the links shows what the device grants, and whether anything else is in the way. */
static void try_starting(json_t *facts)
{
    plait_listener *listener;
    plait_address address;
    uint64_t budget = 0;
    char text[32] = "unknown";

    /* It would write over a job's files. */
    unsetenv("PLAIT_TRACE");
    unsetenv("PLAIT_COUNTERS");
    if (plait_listen(NULL, &address, &listener) == PLAIT_OK) {
        plait_process_counter("qp_budget", &budget);
        plait_listener_close(listener);
        snprintf(text, sizeof text, "%" PRIu64, budget);
    } else if (!has_error(facts)) {
        bool is_of_interface = strstr(plait_last_error(), "PLAIT_INTERFACE");

        facts_add_problem(facts, "start", true, plait_last_error(),
                          is_of_interface ? "unset PLAIT_INTERFACE" : "PLAIT_LOG=debug plait info");
    }
    facts_add(facts, "limit", "QP budget", "value", text);
    facts_add(facts, "limit", "QP budget", "unit", "");
}

int info_main(int argc, char **argv, const void *context)
{
    enum style style = STYLE_TEXT;

    (void)context;
    flags_parse(&usage, argc, argv, take_flag, &style);
    if (style == STYLE_MARKDOWN)
        clearenv();

    json_t *facts = document_create(JSON_FORMAT);
    bool has_valid_settings = environment_sift(facts);
    plait_status status = facts_collect(NULL, facts);

    if (status == PLAIT_OK && style != STYLE_MARKDOWN) {
        try_starting(facts);
        environment_compare_with_nccl(facts);
    }

    if (status != PLAIT_OK)
        complain("%s", plait_last_error());
    else if (style == STYLE_JSON)
        document_write(facts, stdout);
    else if (style == STYLE_MARKDOWN)
        print_settings_table(facts);
    else
        print_facts(facts);

    json_decref(facts);
    if (!has_valid_settings)
        return EXIT_USAGE;
    return status == PLAIT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
