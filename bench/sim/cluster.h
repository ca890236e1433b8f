/* A job of the shipped code in one thread: a runtime on each simulated host, in virtual time.
 *
 * Make only non-blocking public calls on its groups, then let time pass with cluster_finish or
 * cluster_advance. The same options and the same calls replay a run exactly. */
#ifndef PLAIT_BENCH_SIM_CLUSTER_H
#define PLAIT_BENCH_SIM_CLUSTER_H

#include "lib/link/sim/sim.h"
#include "runtime/runtime.h"

/* How control datagrams fare. They take no link's time, and a cut does not stop them. */
struct control_network {
    uint64_t delay;  /* 0 asks for 20 us. */
    uint64_t jitter; /* Each takes up to this much longer, which reorders them. */
    unsigned loss_percent;
    unsigned duplicate_percent;
};

struct rank;

struct cluster_options {
    int ranks;
    struct sim_options sim;
    struct sim_host_options host; /* Its `wake` and `user` are the cluster's. */
    struct control_network control;
    const struct settings *settings; /* NULL for the defaults. The environment is never read. */
    uint64_t time_limit;             /* Of one cluster_finish. 0 asks for a minute. */
    uint32_t first_sequence;

    /* Both are optional. The first lets one host differ from the rest, and the second replaces stderr. Ranks
     * that the first gives one PLAIT_HOST count as neighbours, though they still talk through their NICs. */
    void (*customize)(int rank, struct sim_host_options *host, struct settings *settings);
    void (*log)(int rank, enum log_level level, const char *text);

    /* Optional. Called whenever a rank may have finished a request. */
    void (*after_turn)(void *user, const struct rank *rank);
    void *user;
};

struct rank {
    struct cluster *cluster;
    int number;
    struct sim_host *host;
    const struct sim_statistics *statistics;
    struct settings settings;
    plait_group *world;
    bool is_running;
    uint64_t receives_lost_in_stops; /* A process that is stopping does not wait to get them back. */

    bool has_turn; /* One is scheduled. */
    uint64_t busy_until;
    uint64_t alarm;
    uint64_t async_events_seen;
    struct list inbox;
    struct runtime runtime;
};

struct cluster {
    struct cluster_options options; /* `control` may be changed at any time. */
    struct sim *sim;
    struct rank *ranks;
    int size;
    uint64_t random;
    uint64_t datagrams;
    uint64_t trace; /* A hash of every turn's rank and time. */
    struct list in_flight;
    const struct rank *spinner; /* One that stayed busy without end, which stops the run. */
};

/* Makes the hosts, with nothing running on them yet. */
plait_status cluster_create(const struct cluster_options *options, struct cluster **out);

/* Starts a process, with a new identity, on each host that has none, and gives every rank a new world. Worlds
 * that were open must have no request left. After a failure it may be called again. */
plait_status cluster_start(struct cluster *cluster);

/* Ends a process without a word to the others. Free its requests and its other groups first. */
void cluster_stop_rank(struct rank *rank);

/* The simulation must have no request left, and no group but the worlds. */
void cluster_destroy(struct cluster *cluster);

/* Lets time pass. */
void cluster_advance(struct cluster *cluster, uint64_t duration);

/* Lets time pass until plait_wait would return at once for all of the requests, which may include NULLs.
 * Fails, and leaves them pending, if the time limit comes first. */
plait_status cluster_finish(struct cluster *cluster, plait_request *const *requests, size_t count);

/* A process counter, summed over the running ranks, and at its highest among them. */
uint64_t cluster_total(const struct cluster *cluster, enum counter counter);
uint64_t cluster_most(const struct cluster *cluster, enum counter counter);

/* The most QPs that any host has had at once, as its device counts them. */
uint64_t cluster_peak_qps(const struct cluster *cluster);

#endif
