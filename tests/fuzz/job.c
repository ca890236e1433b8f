#include "tests/fuzz/job.h"

#include "bench/sim/exercise.h"
#include "lib/base/numbers.h"

enum {
    RANKS = 3,
    CALLS_MOST = 3
};

static void discard_line(int rank, enum log_level level, const char *text)
{
    (void)rank;
    (void)level;
    (void)text;
}

struct cluster *job_start(void)
{
    static const enum transport transports[] = {TRANSPORT_RC, TRANSPORT_UD, TRANSPORT_AUTO};
    static struct settings settings;
    struct cluster_options options = {.ranks = RANKS, .settings = &settings, .log = discard_line};
    struct cluster *cluster;

    /* With several rails each rank would survey this machine, which takes longer than the job. */
    setenv("HWLOC_SYNTHETIC", "pu:1", false);
    settings_init(&settings);
    settings.transport = transports[choose(LENGTH_OF(transports))];
    settings.algo = choose(4) < 3 ? ALGO_AUTO : ALGO_ADAPTIVE + choose(2);
    settings.max_qps = choose(2) ? 2 : SETTING_UNSET;
    settings.max_memory = 2 * MIB;
    settings.timeout = SECOND;
    settings.peer_timeout = SECOND / 2;
    settings.log = LOG_DEBUG;
    options.sim.profile = sim_profile_at(choose(SIM_PROFILES));
    options.sim.fabric.rails = choose(4) == 3 ? 2 : 1;

    require(cluster_create(&options, &cluster) == PLAIT_OK);
    require(cluster_start(cluster) == PLAIT_OK);
    return cluster;
}

void job_finish_requests(struct cluster *cluster, plait_request **requests, size_t count)
{
    require(cluster_finish(cluster, requests, count) == PLAIT_OK);
    for (size_t index = 0; index < count; index++) {
        if (requests[index])
            plait_wait(requests[index]);
    }
}

static void break_a_qp(void *host)
{
    sim_host_break_random_qp(host);
}

static void make_call(struct cluster *cluster)
{
    static const size_t counts[] = {2, 0, 300, 2500, 9000};
    struct exercise call = {.kind = (enum exercise_kind)choose(EXERCISE_KINDS)};

    call.count = counts[choose(LENGTH_OF(counts))];
    call.registered = choose(2);
    require(exercise_prepare(&call, cluster, NULL) == PLAIT_OK);
    if (choose(4) == 3)
        sim_schedule(cluster->sim, sim_now(cluster->sim) + choose(256) * 20 * MICROSECOND, break_a_qp,
                     cluster->ranks[0].host);

    /* A late rank finds messages that have come before their receive, and is asked how it stands. */
    for (int rank = 0; rank < RANKS; rank++) {
        if (rank == RANKS - 1 && choose(2))
            cluster_advance(cluster, 250 * MILLISECOND);
        exercise_start_rank(&call, rank);
    }
    job_finish_requests(cluster, call.requests, 2 * (size_t)RANKS);
    exercise_free(&call);
}

void job_exercise(struct cluster *cluster)
{
    for (uint32_t calls = 1 + choose(CALLS_MOST); calls; calls--)
        make_call(cluster);
}

void job_stop(struct cluster *cluster)
{
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + RANKS; rank++)
        engine_wind_down(&rank->runtime.engine);
    cluster_advance(cluster, 20 * MILLISECOND);
    require(!cluster->spinner);

    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + RANKS; rank++) {
        cluster_stop_rank(rank);
        require(!rank->statistics->objects);
    }
    cluster_destroy(cluster);
}
