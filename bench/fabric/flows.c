#include "bench/fabric/flows.h"

#include "bench/payload.h"
#include "bench/sim/cluster.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Flow N is the one that rank N sends. */
struct flow {
    int to;
    void *send;
    void *receive;
    uint64_t finished_at;
    struct flow *next_to_same_rank;
};

struct run {
    const struct flows_job *job;
    struct cluster *cluster;
    int first; /* The lowest rank that sends. */
    struct flow *flows;
    struct flow **inbound;    /* By rank. */
    plait_request **requests; /* The receive and the send of each flow. */
    uint64_t messages;
    uint64_t wrong;
};

struct round_times {
    double mean;
    double longest;
};

struct totals {
    uint64_t sent_bytes;
    uint64_t dropped_packets;
};

static plait_request **requests_of(const struct run *run, const struct flow *flow)
{
    return &run->requests[2 * (flow - run->flows)];
}

static plait_group *world_of(const struct run *run, int rank)
{
    return run->cluster->ranks[rank].world;
}

/* Sattolo's shuffle, which leaves no rank sending to itself. */
static void permute(struct flow *flows, int count, uint64_t seed)
{
    uint64_t random = hash_text(seed, "permutation");

    for (int rank = 0; rank < count; rank++)
        flows[rank].to = rank;
    for (int rank = count - 1; rank > 0; rank--) {
        struct flow *other = &flows[random_next(&random) % (uint64_t)rank];
        int to = other->to;

        other->to = flows[rank].to;
        flows[rank].to = to;
    }
}

static plait_status prepare(struct run *run)
{
    const struct flows_job *job = run->job;
    plait_status status = PLAIT_OK;

    if (job->traffic == TRAFFIC_PERMUTATION)
        permute(run->flows, job->ranks, job->sim.seed);

    for (int rank = run->first; rank < job->ranks && status == PLAIT_OK; rank++) {
        struct flow *flow = &run->flows[rank];

        flow->next_to_same_rank = run->inbound[flow->to];
        run->inbound[flow->to] = flow;
        status = plait_alloc(world_of(run, rank), job->bytes, &flow->send);
        if (status == PLAIT_OK)
            status = plait_alloc(world_of(run, flow->to), job->bytes, &flow->receive);
    }

    /* Allocating is not part of the first round. */
    for (int rank = 0; rank < job->ranks; rank++)
        sim_host_take_cpu_time(run->cluster->ranks[rank].host);
    return status;
}

static void note_arrivals(void *user, const struct rank *rank)
{
    const struct run *run = user;

    for (struct flow *flow = run->inbound[rank->number]; flow; flow = flow->next_to_same_rank) {
        plait_request *receive = requests_of(run, flow)[0];
        int done = 0;

        if (receive && !flow->finished_at && plait_test(receive, &done) == PLAIT_OK && done)
            flow->finished_at = larger(sim_now(run->cluster->sim), rank->busy_until);
    }
}

static plait_status start_flow(struct run *run, int rank)
{
    struct flow *flow = &run->flows[rank];
    plait_request **requests = requests_of(run, flow);
    size_t bytes = run->job->bytes;

    payload_write(run->messages + (uint64_t)rank, flow->send, bytes);
    payload_poison(run->messages + (uint64_t)rank, flow->receive, bytes);
    flow->finished_at = 0;

    plait_status status =
        plait_recv(world_of(run, flow->to), flow->receive, bytes, PLAIT_U8, rank, 0, NULL, &requests[0]);

    if (status != PLAIT_OK)
        return status;
    return plait_send(world_of(run, rank), flow->send, bytes, PLAIT_U8, flow->to, 0, &requests[1]);
}

/* Every call fails by PLAIT_TIMEOUT, which is sooner than the cluster's limit, so none is left pending. */
static plait_status finish_flows(struct run *run)
{
    size_t count = 2 * (size_t)run->job->ranks;
    plait_status status = cluster_finish(run->cluster, run->requests, count);

    if (status != PLAIT_OK)
        return status;

    for (size_t index = 0; index < count; index++) {
        plait_status outcome = run->requests[index] ? plait_wait(run->requests[index]) : PLAIT_OK;

        run->requests[index] = NULL;
        if (outcome != PLAIT_OK)
            status = outcome;
    }
    return status;
}

static plait_status run_round(struct run *run, struct round_times *out)
{
    const struct flows_job *job = run->job;
    uint64_t start = sim_now(run->cluster->sim);
    plait_status status = PLAIT_OK;

    *out = (struct round_times){0};
    for (int rank = run->first; rank < job->ranks && status == PLAIT_OK; rank++)
        status = start_flow(run, rank);
    if (status == PLAIT_OK)
        status = finish_flows(run);
    if (status != PLAIT_OK)
        return status;

    for (int rank = run->first; rank < job->ranks; rank++) {
        const struct flow *flow = &run->flows[rank];
        double time = (double)(flow->finished_at - start);

        out->mean += time / (job->ranks - run->first);
        if (time > out->longest)
            out->longest = time;
        run->wrong += payload_count_wrong(run->messages + (uint64_t)rank, flow->receive, job->bytes);
    }
    run->messages += (uint64_t)job->ranks;
    return PLAIT_OK;
}

static uint64_t spine_drops(const struct sim_host *host, uint32_t spines)
{
    uint64_t dropped = 0;

    for (uint32_t spine = 0; spine < spines; spine++)
        dropped += sim_spine_traffic(host, 0, spine, SIM_OUTBOUND)->dropped_packets +
                   sim_spine_traffic(host, 0, spine, SIM_INBOUND)->dropped_packets;
    return dropped;
}

static struct totals count_traffic(const struct run *run)
{
    const struct sim_fabric *fabric = &run->job->sim.fabric;
    struct totals totals = {0};

    for (int rank = 0; rank < run->job->ranks; rank++) {
        const struct sim_host *host = run->cluster->ranks[rank].host;

        totals.sent_bytes += sim_device_traffic(host, 0, SIM_OUTBOUND)->bytes;
        totals.dropped_packets += sim_device_traffic(host, 0, SIM_INBOUND)->dropped_packets;
        if ((uint32_t)rank % fabric->hosts_per_leaf == 0)
            totals.dropped_packets += spine_drops(host, fabric->spines);
    }
    return totals;
}

static plait_status measure(struct run *run, struct flows_result *result)
{
    const struct flows_job *job = run->job;
    struct round_times times;
    plait_status status = run_round(run, &times);

    result->first_mean_time = times.mean;
    for (int round = 1; round < job->warmup_rounds && status == PLAIT_OK; round++)
        status = run_round(run, &times);

    struct totals before = count_traffic(run);

    sim_set_noise(run->cluster->sim, job->sim.fabric.noise);
    for (int round = 0; round < job->rounds && status == PLAIT_OK; round++) {
        status = run_round(run, &times);
        result->mean_time += times.mean / job->rounds;
        result->mean_longest_time += times.longest / job->rounds;
    }

    struct totals after = count_traffic(run);
    double delivered = (double)job->bytes * job->rounds * (job->ranks - run->first);

    result->dropped_packets = after.dropped_packets - before.dropped_packets;
    result->wire_ratio = (double)(after.sent_bytes - before.sent_bytes) / delivered;
    result->peak_qps = cluster_peak_qps(run->cluster);
    result->wrong = run->wrong;
    return status;
}

static plait_status judge(const struct run *run)
{
    const struct sim *sim = run->cluster->sim;

    if (sim_violations(sim))
        return fail(PLAIT_ERROR_DEVICE, "A rule of verbs was broken: %s", sim_first_violation(sim));
    if (run->wrong)
        return fail(PLAIT_ERROR_MISMATCH, "%" PRIu64 " bytes were wrong.", run->wrong);
    return PLAIT_OK;
}

static plait_status set_paths(struct settings *settings, int paths)
{
    char text[16];

    snprintf(text, sizeof text, "%d", paths);
    return paths ? settings_set(settings, "PLAIT_PATHS", text, SOURCE_CONFIG) : PLAIT_OK;
}

static plait_status create_cluster(struct run *run, struct settings *settings)
{
    const struct flows_job *job = run->job;
    struct cluster_options options = {.ranks = job->ranks, .sim = job->sim, .settings = settings};

    settings_init(settings);
    settings->log = LOG_ERROR;
    options.time_limit = 2 * (uint64_t)settings->timeout;
    options.sim.fabric.noise = (struct sim_noise){0};
    options.after_turn = note_arrivals;
    options.user = run;

    const char *remote_write = getenv("PLAIT_REMOTE_WRITE");
    plait_status status = settings_set(settings, "PLAIT_TRANSPORT", job->transport, SOURCE_CONFIG);

    if (status == PLAIT_OK)
        status = set_paths(settings, job->paths);
    if (status == PLAIT_OK && remote_write)
        status = settings_set(settings, "PLAIT_REMOTE_WRITE", remote_write, SOURCE_ENVIRONMENT);
    return status == PLAIT_OK ? cluster_create(&options, &run->cluster) : status;
}

static bool has_requests(const struct run *run)
{
    for (size_t index = 0; index < 2 * (size_t)run->job->ranks; index++) {
        if (run->requests[index])
            return true;
    }
    return false;
}

/* A request cannot be cancelled, so a cluster that still has one is left as it is, and never run again. */
static void destroy_cluster(struct run *run)
{
    if (!run->cluster || has_requests(run))
        return;

    for (int rank = run->first; rank < run->job->ranks; rank++) {
        const struct flow *flow = &run->flows[rank];

        if (flow->send)
            plait_free(world_of(run, rank), flow->send);
        if (flow->receive)
            plait_free(world_of(run, flow->to), flow->receive);
    }
    cluster_destroy(run->cluster);
}

void flows_run(const struct flows_job *job, struct flows_result *out)
{
    size_t ranks = (size_t)job->ranks;
    struct settings settings;
    struct run run = {
        .job = job,
        .first = job->traffic == TRAFFIC_INCAST,
        .flows = calloc(ranks, sizeof(struct flow)),
        .inbound = calloc(ranks, sizeof(struct flow *)),
        .requests = calloc(2 * ranks, sizeof(plait_request *)),
    };
    plait_status status =
        run.flows && run.inbound && run.requests ? create_cluster(&run, &settings) : fail_out_of_memory();

    *out = (struct flows_result){0};
    if (status == PLAIT_OK)
        status = cluster_start(run.cluster);
    if (status == PLAIT_OK)
        status = prepare(&run);
    if (status == PLAIT_OK)
        status = measure(&run, out);
    if (status == PLAIT_OK)
        status = judge(&run);
    if (status != PLAIT_OK)
        snprintf(out->error, sizeof out->error, "%s", plait_last_error());

    destroy_cluster(&run);
    free(run.requests);
    free(run.inbound);
    free(run.flows);
}
