/* Joining and leaving a job. */
#include "cm/endpoint.h"
#include "cm/launch.h"
#include "cm/rendezvous.h"
#include "lib/base/numbers.h"
#include "runtime/driver.h"
#include "runtime/process.h"
#include "runtime/status/service.h"

#include <stdio.h>

/* How long a rank that cannot start stays to tell the others why. */
#define TELLING_TIME (3 * SECOND)

static plait_status check_fault_rank(const struct settings *settings)
{
    if (settings->fault_rank >= settings->size)
        return fail(PLAIT_ERROR_ARGUMENT, "PLAIT_FAULT_RANK is %d, but the job's ranks are from 0 to %d.",
                    (int)settings->fault_rank, (int)settings->size - 1);
    return PLAIT_OK;
}

/* Takes plait_last_error to the rendezvous, so that the other ranks do not wait for this one in vain. */
static plait_status tell_others(struct settings *settings, const struct courier *courier, plait_status status)
{
    char problem[ERROR_TEXT_MAX];
    struct logger logger = settings_logger(settings);
    struct rendezvous_offer offer = {
        .settings = settings, .courier = *courier, .problem = status, .problem_text = problem};
    struct rendezvous_result unused;

    snprintf(problem, sizeof problem, "%s", plait_last_error());
    if (settings->size > 1) {
        settings->timeout = (int64_t)smaller((uint64_t)settings->timeout, TELLING_TIME);
        endpoint_name_process(settings->host, &offer.name);
        rendezvous_meet(&offer, &logger, &unused);
    }
    return fail(status, "%s", problem);
}

static plait_status meet(const struct runtime *runtime, const struct settings *settings,
                         const struct courier *courier, struct rendezvous_result *out)
{
    struct logger logger = settings_logger(settings);
    struct rendezvous_offer offer = {
        .settings = settings,
        .courier = *courier,
        .name = runtime->engine.environment.control.self,
        .problem = runtime->rdma_status,
        .problem_text = runtime->rdma_problem,
        .problem_only_between_hosts = true,
    };

    if (settings->size > 1)
        return rendezvous_meet(&offer, &logger, out);

    *out = (struct rendezvous_result){.names = malloc(sizeof *out->names)};
    if (!out->names)
        return fail_out_of_memory();
    out->names[0] = offer.name;
    arc4random_buf(&out->job_id, sizeof out->job_id);
    return PLAIT_OK;
}

static plait_status start(struct settings *settings, const struct courier *courier, plait_group **world)
{
    struct runtime *runtime;
    struct rendezvous_result job;
    plait_status status = check_fault_rank(settings);

    if (status == PLAIT_OK)
        status = process_acquire(settings, &runtime);
    if (status != PLAIT_OK)
        return tell_others(settings, courier, status);

    status = meet(runtime, settings, courier, &job);
    if (status == PLAIT_OK) {
        runtime_enter(runtime);
        runtime->engine.counters[COUNTER_DROPPED] += job.strangers;
        status = runtime_open_world(runtime, settings, job.job_id, job.names, world);
        if (status == PLAIT_OK) {
            service_open(*world);
            rehearsal_arm(runtime, settings);
        }
        runtime_leave(runtime);
    }
    if (status != PLAIT_OK)
        process_release(runtime);
    return status;
}

plait_status plait_init(const plait_config *config, plait_group **world)
{
    struct settings settings;
    struct courier courier = config ? config->courier : (struct courier){0};
    char problem[ERROR_TEXT_MAX];

    if (process_is_forked)
        return fail_forked();
    if (!world)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_init needs a place for the world, not NULL.");

    plait_status reading = config_read(config, &settings);

    /* A rank with a bad setting still looks for its job, to tell the others. */
    snprintf(problem, sizeof problem, "%s", plait_last_error());

    plait_status status = launch_identify(&settings, &courier);

    if (reading != PLAIT_OK)
        error_format("%s", problem);
    if (status == PLAIT_OK)
        status = reading == PLAIT_OK ? start(&settings, &courier, world)
                                     : tell_others(&settings, &courier, reading);
    courier_close(&courier);
    return reading == PLAIT_OK ? status : reading;
}

plait_status plait_finalize(plait_group *world)
{
    if (world && !world->is_world && !world->is_successor)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_finalize takes a world. Free other groups with plait_group_free.");
    return group_dispose(world, "plait_finalize");
}
