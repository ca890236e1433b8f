/* plait_inspect: what plait_init would find and choose. */
#include "runtime/inspect.h"

#include "cm/launch/launcher.h"
#include "runtime/process.h"

#include <stdio.h>
#include <string.h>

static void report_choice(const struct adviser *adviser, const char *item, const char *choice,
                          const char *reason)
{
    adviser->report(adviser->user, "choice", item, "choice", choice);
    adviser->report(adviser->user, "choice", item, "reason", reason);
}

static void report_network(const struct adviser *adviser, const char *item, const struct port_survey *survey,
                           enum transport transport)
{
    const struct port *port = survey->chosen;
    char choice[128];

    if (transport == TRANSPORT_TCP) {
        report_choice(adviser, item, "TCP", "PLAIT_TRANSPORT is tcp.");
    } else if (transport == TRANSPORT_SHM) {
        report_choice(adviser, item, "none", "PLAIT_TRANSPORT is shm, so a job cannot span hosts.");
    } else if (port) {
        snprintf(choice, sizeof choice, "%s over %s on %s:%u", transport == TRANSPORT_UD ? "UD" : "RC",
                 fabric_name(port->fabric), port->device, port->number);
        report_choice(adviser, item, choice, survey->reason);
    } else {
        report_choice(adviser, item, transport_needs_rdma(transport) ? "none" : "TCP", survey->reason);
    }
}

struct launch {
    const struct adviser *adviser;
    const struct launcher *launcher; /* NULL if none gave the rank and size. */
};

static void report_setting(void *user, const char *section, const char *item, const char *field,
                           const char *value)
{
    const struct launch *launch = user;

    if (launch->launcher && !strcmp(field, "source") &&
        (!strcmp(item, "PLAIT_RANK") || !strcmp(item, "PLAIT_SIZE")))
        value = "launcher";
    launch->adviser->report(launch->adviser->user, section, item, field, value);
}

/* A launcher's bad variable stops plait_init, but not a caller that brings its own rank. */
static const struct launcher *find_launcher(struct settings *settings, char problem[ERROR_TEXT_MAX])
{
    struct settings found = *settings;
    const struct launcher *launcher;

    if (settings->rank != SETTING_UNSET || settings->size != SETTING_UNSET)
        return NULL;
    if (launcher_detect(&found, &launcher) != PLAIT_OK) {
        snprintf(problem, ERROR_TEXT_MAX, "%s", plait_last_error());
        return NULL;
    }

    *settings = found;
    return launcher;
}

static void report_launcher(const struct adviser *adviser, const struct launcher *launcher)
{
    char reason[128];

    if (!launcher)
        return;

    snprintf(reason, sizeof reason, "%s and %s are set.", launcher->rank, launcher->size);
    report_choice(adviser, "launcher", launcher->name, reason);
}

plait_status plait_inspect(const plait_config *config, plait_fact_fn *report, void *user)
{
    struct settings settings;
    struct adviser adviser = {&settings, "", system_verbs.lockable_memory(&system_verbs), report, user};
    struct launch launch = {.adviser = &adviser};
    char launch_problem[ERROR_TEXT_MAX] = "";
    struct port_survey survey;

    if (process_is_forked)
        return fail_forked();
    if (!report)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_inspect needs a function to report to, not NULL.");

    plait_status status = config_read(config, &settings);

    if (status != PLAIT_OK)
        return status;

    launch.launcher = find_launcher(&settings, launch_problem);
    status =
        port_survey_take(&system_verbs, &settings, settings.rank > 0 ? (unsigned)settings.rank : 0, &survey);
    if (status != PLAIT_OK)
        return status;

    enum transport transport = (enum transport)settings.transport;

    port_survey_report(&survey, &system_verbs, report, user);
    inspect_nodes(&adviser);
    inspect_limits(&adviser);
    report_launcher(&adviser, launch.launcher);
    if (transport == TRANSPORT_AUTO || transport == TRANSPORT_SHM)
        report_choice(&adviser, "within a host", "shared memory",
                      "It is the fastest link between local ranks.");
    else
        report_network(&adviser, "within a host", &survey, transport);
    report_network(&adviser, "between hosts", &survey, transport);
    report_choice(&adviser, "GPU memory", gpu_access_name(port_survey_gpu_access(&survey, &settings)),
                  settings.gpu_memory == GPU_MEMORY_OFF
                      ? "PLAIT_GPU_MEMORY is off."
                      : "It needs RC, a budget of 3 QPs or more, and support on every rail.");
    report_choice(&adviser, "reduction kernels", reduce_kernels_best()->name,
                  "They are the widest that this CPU runs.");
    settings_report(&settings, report_setting, &launch);

    survey_advise(&adviser, &survey);
    inspect_advise(&adviser, survey.chosen);
    if (*launch_problem)
        advise(&adviser, "launcher", true, "export PLAIT_RANK=RANK PLAIT_SIZE=SIZE PLAIT_ROOT=HOST:PORT",
               "%s", launch_problem);

    port_survey_free(&survey);
    return PLAIT_OK;
}
