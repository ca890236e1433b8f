#include "runtime/runtime.h"

#include "coll/council.h"
#include "coll/farewell.h"
#include "coll/watch.h"
#include "lib/base/numbers.h"
#include "lib/link/shm/shm.h"
#include "lib/link/tcp/tcp.h"
#include "lib/link/verbs/ports.h"
#include "runtime/trace/bearing.h"

static void deliver(void *user, const struct control_message *message)
{
    struct runtime *runtime = user;

    if (message->header.kind == CONTROL_DIAL)
        dial_hear(runtime, message);
    else if (message->header.kind == CONTROL_COUNCIL)
        councils_hear(&runtime->league, message);
    else if (message->header.kind == CONTROL_FAREWELL)
        farewells_hear(&runtime->league, message);
    else if (message->header.kind == CONTROL_CLOCK)
        bearings_hear(runtime, message);
    else
        watch_hear(&runtime->league, message);
}

static bool allows(const struct runtime *runtime, enum transport transport)
{
    return runtime->settings.transport == TRANSPORT_AUTO || runtime->settings.transport == transport;
}

static plait_status open_socket_links(struct runtime *runtime)
{
    size_t max_memory = (size_t)runtime->settings.max_memory;
    struct tcp_link_options tcp = {.logger = &runtime->logger, .max_memory = max_memory};
    plait_status status = PLAIT_OK;
    struct link *link;

    if (allows(runtime, TRANSPORT_SHM)) {
        status = shm_link_create(max_memory, &link);
        if (status == PLAIT_OK)
            status = engine_add_link(&runtime->engine, link);
    }
    if (status == PLAIT_OK && allows(runtime, TRANSPORT_TCP)) {
        status = tcp_link_create(&tcp, &link);
        if (status == PLAIT_OK)
            status = engine_add_link(&runtime->engine, link);
    }
    return status;
}

plait_status runtime_start(struct runtime *runtime, const struct settings *settings,
                           const struct platform *platform)
{
    struct engine_environment environment = {
        .settings = &runtime->settings,
        .logger = &runtime->logger,
        .clock = platform->clock,
        .control = platform->control,
        .unlock = platform->unlock,
        .lock = platform->lock,
        .lock_user = platform->user,
        .deliver = deliver,
        .user = runtime,
    };
    plait_status status = PLAIT_OK;

    *runtime =
        (struct runtime){.settings = *settings, .logger = settings_logger(settings), .platform = *platform};
    runtime->random = platform->seed;
    runtime->logger.sink = platform->log;
    runtime->logger.user = platform->user;
    list_init(&runtime->listeners);
    list_init(&runtime->desks);
    list_init(&runtime->open_streams);
    engine_init(&runtime->engine, &environment);
    league_init(&runtime->league, &runtime->engine);

    if (allows(runtime, TRANSPORT_RC) || allows(runtime, TRANSPORT_UD))
        status = runtime_open_rdma(runtime);
    if (status == PLAIT_OK && platform->has_sockets)
        status = open_socket_links(runtime);
    if (status != PLAIT_OK) {
        runtime_stop(runtime);
        return status;
    }

    uint32_t connections = context_connections(&(struct context){.engine = &runtime->engine}, false);

    runtime->engine.environment.control.self.connections_log = (uint8_t)log2_down(larger(connections, 1));
    return PLAIT_OK;
}

void runtime_stop(struct runtime *runtime)
{
    engine_destroy(&runtime->engine);
    league_destroy(&runtime->league);
    recycler_empty(&runtime->spare_requests);
}

void runtime_tick(struct runtime *runtime)
{
    engine_tick(&runtime->engine);
    watch_tick(&runtime->league);
    farewells_tick(&runtime->league);
    dial_tick(runtime);
    rehearsal_tick(runtime);
    bearings_tick(runtime);
}

void runtime_hear_exit(struct runtime *runtime, uint64_t process_id)
{
    engine_peer_exited(&runtime->engine, process_id);
    councils_hear_exit(&runtime->league, process_id);
    farewells_hear_exit(&runtime->league, process_id);
}

/* The first rank of each host speaks for it. */
static void announce_link(const struct runtime *runtime, const struct team *world)
{
    const struct process_name *self = team_name(world, world->rank);
    const struct process_name *unlike = NULL;
    bool spans_hosts = false;

    for (int rank = 0; rank < world->size; rank++) {
        const struct process_name *name = team_name(world, rank);

        if (name->host_id == self->host_id && rank < world->rank)
            return;
        spans_hosts |= name->host_id != self->host_id;
        if (name->host_id != self->host_id && name->fabric != self->fabric)
            unlike = name;
    }

    if (!spans_hosts)
        log_write(&runtime->logger, LOG_INFO, "All ranks are on one host, so they use shared memory.");
    else if (self->fabric == FABRIC_NONE)
        log_write(&runtime->logger, LOG_WARN, "Using TCP between hosts, which is slower than RDMA. %s",
                  runtime->rdma_choice);
    else if (unlike)
        log_write(&runtime->logger, LOG_WARN,
                  "Using TCP, which is slower than RDMA, to hosts like %s: it has %s, and this host has %s.",
                  unlike->host, fabric_name(unlike->fabric), fabric_name(self->fabric));
    else if (self->fabric == FABRIC_SOFT_ROCE)
        log_write(&runtime->logger, LOG_WARN,
                  "Using Soft-RoCE on %s between hosts: no hardware port is active.",
                  engine_rdma_link(&runtime->engine)->name);
    else
        log_write(&runtime->logger, LOG_INFO, "Using %s on %s between hosts.", fabric_name(self->fabric),
                  engine_rdma_link(&runtime->engine)->name);
}

plait_status runtime_open_world(struct runtime *runtime, const struct settings *settings, uint64_t job_id,
                                struct process_name *names, plait_group **out)
{
    struct team_options options = {
        .id = job_id, .rank = (int)settings->rank, .size = (int)settings->size, .settings = settings};
    plait_group *world = malloc(sizeof *world);

    if (!world) {
        free(names);
        return fail_out_of_memory();
    }

    plait_status status = group_open_on_names(runtime, world, &options, names);

    if (status != PLAIT_OK) {
        free(world);
        return status;
    }

    world->is_world = true;
    if (settings->transport == TRANSPORT_AUTO)
        announce_link(runtime, &world->team);
    *out = world;
    return PLAIT_OK;
}
