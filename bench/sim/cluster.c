#include "bench/sim/cluster.h"

#include "bench/sim/turns.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_TIME_LIMIT (60 * SECOND)

static bool add_host(struct cluster *cluster)
{
    const struct cluster_options *options = &cluster->options;
    struct sim_host_options host = options->host;
    struct rank *rank = &cluster->ranks[cluster->size];

    rank->cluster = cluster;
    rank->number = cluster->size++;
    rank->alarm = NEVER;
    list_init(&rank->inbox);

    if (options->settings)
        rank->settings = *options->settings;
    else
        settings_init(&rank->settings);
    rank->settings.rank = rank->number;
    rank->settings.size = options->ranks;
    if (options->customize)
        options->customize(rank->number, &host, &rank->settings);

    host.wake = turn_request;
    host.user = rank;
    rank->host = sim_host_add(cluster->sim, &host);
    if (rank->host)
        rank->statistics = sim_host_statistics(rank->host);
    return rank->host;
}

plait_status cluster_create(const struct cluster_options *options, struct cluster **out)
{
    struct cluster *cluster = malloc(sizeof *cluster);

    if (!cluster)
        return fail_out_of_memory();

    *cluster = (struct cluster){
        .options = *options,
        .sim = sim_create(&options->sim),
        .ranks = calloc((size_t)options->ranks, sizeof *cluster->ranks),
        .random = hash_text(options->sim.seed, "cluster"),
    };
    list_init(&cluster->in_flight);

    bool made = cluster->sim && cluster->ranks;

    while (made && cluster->size < options->ranks)
        made = add_host(cluster);
    if (!made) {
        cluster_destroy(cluster);
        return fail(PLAIT_ERROR_RESOURCE, "There is no room to simulate %d hosts.", options->ranks);
    }
    *out = cluster;
    return PLAIT_OK;
}

static uint64_t read_clock(void *sim)
{
    return sim_now(sim);
}

static void pass_on_log(void *user, enum log_level level, const char *text)
{
    const struct rank *rank = user;

    rank->cluster->options.log(rank->number, level, text);
}

static plait_status start_process(struct rank *rank)
{
    struct cluster *cluster = rank->cluster;
    struct platform platform = {
        .verbs = sim_host_verbs(rank->host),
        .seed = random_next(&cluster->random),
        .clock = {read_clock, cluster->sim},
        .control = {.transmit = datagram_transmit, .user = rank},
        .user = rank,
        .log = cluster->options.log ? pass_on_log : NULL,
    };
    struct process_name *name = &platform.control.self;

    name->id = random_next(&cluster->random);
    name->token[0] = random_next(&cluster->random);
    name->token[1] = random_next(&cluster->random);
    name->host_id = *rank->settings.host ? hash_text(0, rank->settings.host) : (uint64_t)rank->number + 1;
    snprintf(name->host, sizeof name->host, "host%d", rank->number);
    datagram_set_address(name, rank->number);

    plait_status status = runtime_start(&rank->runtime, &rank->settings, &platform);

    if (status != PLAIT_OK)
        return status;

    rank->is_running = true;
    rank->runtime.engine.first_sequence = cluster->options.first_sequence;
    rank->runtime.engine.last_generation = cluster->options.first_sequence;
    /* As after a rendezvous, the job's time starts when every rank is ready. */
    sim_host_take_cpu_time(rank->host);

    /* Every job here spans hosts, and there is no TCP to fall back on. */
    if (rank->runtime.rdma_status != PLAIT_OK)
        status = fail(rank->runtime.rdma_status, "%s", rank->runtime.rdma_problem);
    else if (!engine_rdma_link(&rank->runtime.engine))
        status = fail(PLAIT_ERROR_DEVICE, "%s", rank->runtime.rdma_choice);
    if (status != PLAIT_OK)
        cluster_stop_rank(rank);
    return status;
}

static void close_world(struct rank *rank)
{
    if (rank->world)
        plait_finalize(rank->world);
    rank->world = NULL;
}

static plait_status open_world(struct rank *rank, uint64_t job_id, const struct process_name *names)
{
    size_t bytes = (size_t)rank->cluster->size * sizeof *names;
    struct process_name *copy = malloc(bytes);

    if (!copy)
        return fail_out_of_memory();

    memcpy(copy, names, bytes);
    close_world(rank);
    return runtime_open_world(&rank->runtime, &rank->settings, job_id, copy, &rank->world);
}

plait_status cluster_start(struct cluster *cluster)
{
    struct process_name *names = calloc((size_t)cluster->size, sizeof *names);
    uint64_t job_id = random_next(&cluster->random);
    plait_status status = PLAIT_OK;

    if (!names)
        return fail_out_of_memory();

    for (int number = 0; number < cluster->size && status == PLAIT_OK; number++) {
        struct rank *rank = &cluster->ranks[number];

        if (!rank->is_running)
            status = start_process(rank);
        names[number] = rank->runtime.engine.environment.control.self;
    }
    for (int number = 0; number < cluster->size && status == PLAIT_OK; number++)
        status = open_world(&cluster->ranks[number], job_id, names);

    free(names);
    return status;
}

void cluster_stop_rank(struct rank *rank)
{
    close_world(rank);
    if (!rank->is_running)
        return;

    uint64_t lost_before = rank->statistics->lost_receives;

    runtime_stop(&rank->runtime);
    rank->receives_lost_in_stops += rank->statistics->lost_receives - lost_before;
    rank->is_running = false;
}

void cluster_destroy(struct cluster *cluster)
{
    for (int number = 0; number < cluster->size; number++) {
        cluster_stop_rank(&cluster->ranks[number]);
        datagrams_drop(&cluster->ranks[number].inbox);
    }
    datagrams_drop(&cluster->in_flight);
    if (cluster->sim)
        sim_destroy(cluster->sim);
    free(cluster->ranks);
    free(cluster);
}

/* Calls made since time last passed may have left work, which a driver would hand to its thread. */
static void hand_over(struct cluster *cluster)
{
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        const struct engine *engine = &rank->runtime.engine;

        if (rank->is_running &&
            (engine_has_backlog(engine) || smaller(engine->next_due, engine_poll_due(engine)) < rank->alarm))
            turn_request(rank);
    }
}

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

void cluster_advance(struct cluster *cluster, uint64_t duration)
{
    bool is_over = false;

    hand_over(cluster);
    sim_schedule(cluster->sim, sim_now(cluster->sim) + duration, set_flag, &is_over);
    while (!is_over && sim_step(cluster->sim))
        continue;
}

static bool is_done(plait_request *request)
{
    int done = 0;

    return !request || (plait_test(request, &done) == PLAIT_OK && done);
}

plait_status cluster_finish(struct cluster *cluster, plait_request *const *requests, size_t count)
{
    uint64_t limit = cluster->options.time_limit ? cluster->options.time_limit : DEFAULT_TIME_LIMIT;
    uint64_t deadline = sim_now(cluster->sim) + limit;
    size_t done = 0;

    hand_over(cluster);
    while (done < count && !cluster->spinner) {
        if (is_done(requests[done]))
            done++;
        else if (sim_next_time(cluster->sim) > deadline || !sim_step(cluster->sim))
            return fail(PLAIT_ERROR_TIMEOUT,
                        "Request %zu of %zu was still pending after %g s of virtual time.", done, count,
                        to_seconds(limit));
    }

    if (cluster->spinner)
        return fail(PLAIT_ERROR_TIMEOUT, "Rank %d stays busy without end.", cluster->spinner->number);
    return PLAIT_OK;
}

static uint64_t counter_of(const struct rank *rank, enum counter counter)
{
    return rank->is_running ? engine_counter(&rank->runtime.engine, counter) : 0;
}

uint64_t cluster_total(const struct cluster *cluster, enum counter counter)
{
    uint64_t total = 0;

    for (int number = 0; number < cluster->size; number++)
        total += counter_of(&cluster->ranks[number], counter);
    return total;
}

uint64_t cluster_most(const struct cluster *cluster, enum counter counter)
{
    uint64_t most = 0;

    for (int number = 0; number < cluster->size; number++)
        most = larger(most, counter_of(&cluster->ranks[number], counter));
    return most;
}

uint64_t cluster_peak_qps(const struct cluster *cluster)
{
    uint64_t peak = 0;

    for (int number = 0; number < cluster->size; number++)
        peak = larger(peak, cluster->ranks[number].statistics->peak_qps);
    return peak;
}
