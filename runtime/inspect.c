/* plait_inspect: what plait_init would find and choose. */
#include "lib/link/verbs/ports.h"
#include "runtime/process.h"

#include <stdio.h>

struct reporter {
    plait_fact_fn *report;
    void *user;
};

static void report_choice(const struct reporter *reporter, const char *item, const char *choice,
                          const char *reason)
{
    reporter->report(reporter->user, "choice", item, "choice", choice);
    reporter->report(reporter->user, "choice", item, "reason", reason);
}

static void report_network(const struct reporter *reporter, const char *item,
                           const struct port_survey *survey, enum transport transport)
{
    const struct port *port = survey->chosen;
    char choice[128];

    if (transport == TRANSPORT_TCP) {
        report_choice(reporter, item, "TCP", "PLAIT_TRANSPORT is tcp.");
    } else if (transport == TRANSPORT_SHM) {
        report_choice(reporter, item, "none", "PLAIT_TRANSPORT is shm, so a job cannot span hosts.");
    } else if (port) {
        snprintf(choice, sizeof choice, "%s over %s on %s:%u", transport == TRANSPORT_UD ? "UD" : "RC",
                 fabric_name(port->fabric), port->device, port->number);
        report_choice(reporter, item, choice, survey->reason);
    } else {
        report_choice(reporter, item, transport_needs_rdma(transport) ? "none" : "TCP", survey->reason);
    }
}

plait_status plait_inspect(const plait_config *config, plait_fact_fn *report, void *user)
{
    struct reporter reporter = {report, user};
    struct settings settings;
    struct port_survey survey;

    if (process_is_forked)
        return fail_forked();
    if (!report)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_inspect needs a function to report to, not NULL.");

    plait_status status = config_read(config, &settings);

    if (status == PLAIT_OK)
        status = port_survey_take(&system_verbs, &settings, settings.rank > 0 ? (unsigned)settings.rank : 0,
                                  &survey);
    if (status != PLAIT_OK)
        return status;

    enum transport transport = (enum transport)settings.transport;

    port_survey_report(&survey, report, user);
    if (transport == TRANSPORT_AUTO || transport == TRANSPORT_SHM)
        report_choice(&reporter, "within a host", "shared memory",
                      "It is the fastest link between local ranks.");
    else
        report_network(&reporter, "within a host", &survey, transport);
    report_network(&reporter, "between hosts", &survey, transport);
    report_choice(&reporter, "GPU memory", gpu_access_name(port_survey_gpu_access(&survey, &settings)),
                  settings.gpu_memory == GPU_MEMORY_OFF
                      ? "PLAIT_GPU_MEMORY is off."
                      : "It needs RC, a budget of 3 QPs or more, and support on every rail.");
    report_choice(&reporter, "reduction kernels", reduce_kernels_best()->name,
                  "They are the widest that this CPU runs.");
    settings_report(&settings, report, user);

    port_survey_free(&survey);
    return PLAIT_OK;
}
