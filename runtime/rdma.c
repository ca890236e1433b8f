/* Opens the RDMA links of a process, and shares the budget and the lockable memory out among them. */
#include "lib/base/random.h"
#include "lib/link/datagram/datagram.h"
#include "lib/link/rails/rails.h"
#include "lib/link/verbs/verbs.h"
#include "runtime/runtime.h"

#include <stdio.h>

enum {
    /* Beside RC, datagrams get this part of the budget and of the lockable memory. */
    DATAGRAM_QP_DIVISOR = 8,
    DATAGRAM_LOCK_DIVISOR = 8,
    DATAGRAM_MEMORY_DIVISOR = 4,
};

/* The ports of one kind of link, and what it may take. */
struct rail_plan {
    const struct port *ports[RAILS_MAX];
    uint32_t count;
    uint32_t nearest;
    uint64_t qps; /* On all rails together, like `memory`; NO_QP_LIMIT leaves it to the device. */
    unsigned gpu_access;
    size_t memory;
    size_t lockable; /* For each rail: the kernel counts a page once for every device that registers it. */
};

/* Where not all can be used, every rank keeps the first ones, which are the likeliest to reach each other. */
static struct rail_plan plan_rails(const struct runtime *runtime, const struct port_survey *survey)
{
    const struct settings *settings = &runtime->settings;
    size_t lockable = runtime->platform.verbs->lockable_memory(runtime->platform.verbs);
    uint64_t most = smaller(larger(lockable / VERBS_LOCKABLE_LEAST, 1), RAILS_MAX);
    struct rail_plan plan = {.qps = settings->max_qps == SETTING_UNSET ? NO_QP_LIMIT
                                                                       : (uint64_t)settings->max_qps,
                             .gpu_access = port_survey_gpu_access(survey, settings),
                             .memory = (size_t)settings->max_memory};

    /* Each rail then keeps a QP to flush with. They leave half of the budget, and two QPs, to carry. */
    if (plan.gpu_access)
        most = smaller(most, plan.qps / 2);

    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (!port->is_rail || plan.count == most)
            continue;
        if (port == survey->chosen)
            plan.nearest = plan.count;
        plan.ports[plan.count++] = port;
    }
    if (plan.gpu_access && plan.qps != NO_QP_LIMIT)
        plan.qps -= plan.count;
    plan.lockable = lockable / larger(plan.count, 1);
    return plan;
}

/* Each rail keeps a QP. Twice the paths lets a path be drawn again, and more would be of no use. */
static struct rail_plan plan_datagrams(struct rail_plan plan, uint64_t qps, const struct settings *settings)
{
    plan.count = (uint32_t)smaller(plan.count, qps);
    plan.nearest = plan.nearest < plan.count ? plan.nearest : 0;
    plan.qps = plan.count * smaller(qps / larger(plan.count, 1), 2 * (uint64_t)settings->paths);
    return plan;
}

static plait_status create_verbs(struct runtime *runtime, const struct rail_plan *plan, uint32_t rail,
                                 struct link **out)
{
    struct verbs_link_options options = {.api = runtime->platform.verbs,
                                         .port = plan->ports[rail],
                                         .settings = &runtime->settings,
                                         .logger = &runtime->logger,
                                         .seed = random_next(&runtime->random),
                                         .qps_max = plan->qps,
                                         .gpu_access = plan->gpu_access,
                                         .lockable = plan->lockable,
                                         .max_memory = plan->memory / plan->count};

    return verbs_link_create(&options, out);
}

static plait_status create_datagram(struct runtime *runtime, const struct rail_plan *plan, uint32_t rail,
                                    struct link **out)
{
    struct datagram_link_options options = {.api = runtime->platform.verbs,
                                            .port = plan->ports[rail],
                                            .settings = &runtime->settings,
                                            .logger = &runtime->logger,
                                            .clock = runtime->platform.clock,
                                            .seed = random_next(&runtime->random),
                                            .qps_max = (uint32_t)(plan->qps / plan->count),
                                            .locked_max = plan->lockable,
                                            .max_memory = plan->memory / plan->count};

    return datagram_link_create(&options, out);
}

typedef plait_status create_fn(struct runtime *runtime, const struct rail_plan *plan, uint32_t rail,
                               struct link **out);

static plait_status open_rails(struct runtime *runtime, const struct rail_plan *plan, create_fn *create)
{
    size_t bound = verbs_memory_bound(plan->memory, plan->lockable);
    struct link *links[RAILS_MAX];
    struct link *joined;

    for (uint32_t rail = 0; rail < plan->count; rail++) {
        plait_status status = create(runtime, plan, rail, &links[rail]);

        if (status == PLAIT_OK)
            continue;
        while (rail--)
            links[rail]->ops->destroy(links[rail]);
        return status;
    }

    plait_status status = rails_join(links, plan->count, plan->nearest, bound, &joined);

    return status == PLAIT_OK ? engine_add_link(&runtime->engine, joined) : status;
}

static plait_status open_datagrams(struct runtime *runtime, const struct rail_plan *plan)
{
    plait_status status = open_rails(runtime, plan, create_datagram);

    if (status == PLAIT_OK)
        runtime->engine.shared_qps_max = plan->qps;
    return status;
}

static plait_status open_both(struct runtime *runtime, struct rail_plan plan)
{
    uint64_t share = smaller(larger(plan.qps / DATAGRAM_QP_DIVISOR, plan.count), plan.qps / 2);
    struct rail_plan datagrams = plan_datagrams(plan, share, &runtime->settings);

    datagrams.lockable /= DATAGRAM_LOCK_DIVISOR;
    datagrams.memory /= DATAGRAM_MEMORY_DIVISOR;
    plan.memory -= datagrams.memory;
    if (plan.qps != NO_QP_LIMIT)
        plan.qps -= datagrams.qps;

    plait_status status = open_rails(runtime, &plan, create_verbs);

    if (status == PLAIT_OK && open_datagrams(runtime, &datagrams) != PLAIT_OK)
        log_write(&runtime->logger, LOG_WARN, "%s Going on with RC alone.", plait_last_error());
    return status;
}

static plait_status open_links(struct runtime *runtime, struct rail_plan plan)
{
    if (runtime->settings.transport == TRANSPORT_RC)
        return open_rails(runtime, &plan, create_verbs);
    if (runtime->settings.transport == TRANSPORT_AUTO && plan.qps > 1)
        return open_both(runtime, plan);

    plan = plan_datagrams(plan, plan.qps, &runtime->settings);
    /* A NIC pins its own queues too, and so may the application. */
    plan.lockable /= 2;
    return open_datagrams(runtime, &plan);
}

static plait_status open_ports(struct runtime *runtime, const struct port_survey *survey)
{
    if (runtime->settings.transport == TRANSPORT_RC && runtime->settings.max_qps == 1)
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "PLAIT_TRANSPORT=rc needs PLAIT_MAX_QPS to be 2 or more. PLAIT_TRANSPORT=ud runs on one QP.");

    if (runtime->settings.gpu_memory == GPU_MEMORY_ON && !port_survey_gpu_access(survey, &runtime->settings))
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "PLAIT_GPU_MEMORY=on needs PLAIT_TRANSPORT to be auto or rc, and PLAIT_MAX_QPS to be %d or more.",
            GPU_BUDGET_LEAST);

    plait_status status = open_links(runtime, plan_rails(runtime, survey));

    if (status == PLAIT_OK)
        runtime->engine.environment.control.self.fabric = (uint8_t)survey->chosen->fabric;
    if (status == PLAIT_OK || runtime->settings.transport != TRANSPORT_AUTO)
        return status;

    runtime->rdma_status = fail(status, "%s PLAIT_TRANSPORT=tcp does without RDMA.", plait_last_error());
    snprintf(runtime->rdma_problem, sizeof runtime->rdma_problem, "%s", plait_last_error());
    return PLAIT_OK;
}

plait_status runtime_open_rdma(struct runtime *runtime)
{
    struct port_survey survey;
    unsigned spread = runtime->settings.rank > 0 ? (unsigned)runtime->settings.rank : 0;
    plait_status status = port_survey_take(runtime->platform.verbs, &runtime->settings, spread, &survey);

    if (status != PLAIT_OK)
        return status;

    snprintf(runtime->rdma_choice, sizeof runtime->rdma_choice, "%s", survey.reason);
    log_write(&runtime->logger, LOG_INFO, "%s", survey.reason);
    if (survey.chosen)
        status = open_ports(runtime, &survey);
    else if (runtime->settings.transport != TRANSPORT_AUTO)
        status = fail(PLAIT_ERROR_DEVICE, "PLAIT_TRANSPORT=%s needs an RDMA device. %s",
                      transport_name((enum transport)runtime->settings.transport), survey.reason);

    port_survey_free(&survey);
    return status;
}
