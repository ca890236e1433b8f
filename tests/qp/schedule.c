#include "tests/qp/schedule.h"

#include "bench/sim/turns.h"

#include <stdio.h>

enum {
    FAULTS_PER_ROUND = 12,
    LARGE_JOB_RARITY = 16,
    SLOW_BITS_PER_SECOND = 10000000
};

bool is_large_job;

static int hosts[RANKS_MOST];
static unsigned faults_left;
static bool has_fault_scheduled;

static struct {
    enum fate fate;
    struct rank *victim;
    uint64_t process;
    plait_group *group;
    uint64_t bytes_sent[RANKS_MOST];
    bool is_awaited;
    bool has_come;
} doom;

static double rare_chance(void)
{
    return (double)of_any_magnitude(0, 10) / 100000;
}

static void vary_host(int rank, struct sim_host_options *host, struct settings *own)
{
    snprintf(own->host, sizeof own->host, "%d", hosts[rank]);
    own->max_qps = 2 + (int64_t)below(options.sim.fabric.rails > 1 ? 7 : 3);
    if (one_in(4))
        own->max_memory = 2 * MIB;

    host->no_srq = one_in(8);
    host->no_inline = one_in(8);
    host->max_depth = one_in(6) ? 2U << below(4) : 0;
    host->max_srq_depth = !host->no_srq && options.sim.profile->max_srq_depth && one_in(6) ? 8 : 0;
    host->max_cq_entries = one_in(8) ? 64 : 0;
    host->qp_limit = own->transport == TRANSPORT_RC && one_in(8) ? 2 : 0;
    host->shuffles_devices = one_in(2);
    own->remote_write = (int64_t)below(REMOTE_WRITE_WIDE + 1);
}

static void print_line(int rank, enum log_level level, const char *text)
{
    (void)level;
    fprintf(stderr, "%11.6f rank %d: %s\n", cluster ? to_seconds(now()) : 0, rank, text);
}

static void narrate(const struct rank *rank, const char *event)
{
    if (options.log == print_line)
        print_line(rank->number, LOG_DEBUG, event);
}

void start_random_job(int seed)
{
    draw_from_seed((uint64_t)seed);
    faults_left = 0;
    has_fault_scheduled = doom.has_come = false;
    is_large_job = one_in(LARGE_JOB_RARITY);
    /* With several rails each rank would survey this machine, which takes longer than the job. */
    setenv("HWLOC_SYNTHETIC", "pu:1", false);

    configure(seed % SIM_PROFILES, 2 + (int)below(is_large_job ? 7 : 3));
    draw_hosts(options.ranks, hosts);
    if (one_in(3))
        settings.transport = one_in(2) ? TRANSPORT_UD : TRANSPORT_AUTO;
    options.sim.fabric.rails = one_in(5) ? 2 : 1;
    options.sim.seed = (uint64_t)seed;
    options.sim.fabric.hosts_per_leaf = 1 + (uint32_t)below(8);
    options.sim.fabric.host_bits_per_second = one_in(3) ? 1000000000 : 0;
    options.first_sequence = one_in(2) ? 0 : (uint32_t)((UINT64_C(1) << (16 + 8 * below(3))) - below(40));
    options.customize = vary_host;
    if (getenv("SWEEP_LOG")) {
        settings.log = LOG_DEBUG;
        options.log = print_line;
    }
    /* A hang then meets the limit, which shows the routes, before its call times out. */
    options.time_limit = 200 * SECOND;
    set("PLAIT_TIMEOUT", "300");
    if (!one_in(3))
        options.control = (struct control_network){.jitter = of_any_magnitude(10, 25),
                                                   .loss_percent = (unsigned)below(30),
                                                   .duplicate_percent = (unsigned)below(30)};
    if (one_in(3))
        options.sim.fabric.noise = (struct sim_noise){.loss = rare_chance(),
                                                      .duplication = rare_chance(),
                                                      .reordering = rare_chance(),
                                                      .reorder_time = 1 + of_any_magnitude(10, 22)};
    start();
}

struct members create_random_group(struct drawn_group *drawn)
{
    struct settings own = settings;

    draw_group(cluster->size, 2, drawn);
    own.policy = one_in(4) ? POLICY_DEDICATED : POLICY_SHARED;
    own.quota = one_in(4) ? 2 : SETTING_UNSET;
    own.traffic_class = one_in(5) ? 96 : 0;
    return create_drawn_group(drawn, own);
}

static bool is_cut_for_good(const struct sim_host *host)
{
    return doom.has_come && host == doom.victim->host &&
           (doom.fate == FATE_KILLED || doom.fate == FATE_CUT_OFF);
}

static void restore(void *user)
{
    const struct rank *rank = user;

    narrate(rank, "Fault over: the host's links.");
    if (!is_cut_for_good(rank->host))
        sim_host_restore(rank->host, SIM_BOTH_WAYS);
}

static void restore_first_rail(void *user)
{
    const struct rank *rank = user;

    narrate(rank, "Fault over: the first rail.");
    sim_device_restore(rank->host, 0, SIM_BOTH_WAYS);
}

static void schedule_fault(void);

static void strike(void *unused)
{
    struct rank *rank = &cluster->ranks[below((uint64_t)cluster->size)];

    (void)unused;
    has_fault_scheduled = false;
    if (!faults_left)
        return;
    faults_left--;

    if (options.sim.fabric.rails > 1 && one_in(4)) {
        narrate(rank, "Fault: the first rail is cut.");
        sim_device_cut(rank->host, 0, (enum sim_direction)(1 + below(SIM_BOTH_WAYS)));
        sim_schedule(cluster->sim, now() + of_any_magnitude(16, 33), restore_first_rail, rank);
    } else if (one_in(4)) {
        narrate(rank, "Fault: the host's links are cut.");
        sim_host_cut(rank->host, (enum sim_direction)(1 + below(SIM_BOTH_WAYS)));
        sim_schedule(cluster->sim, now() + of_any_magnitude(16, 33), restore, rank);
    } else if (one_in(8)) {
        narrate(rank, "Fault: an allocation will fail.");
        sim_host_fail_allocation(rank->host, 1 + below(3));
    } else {
        narrate(rank, "Fault: a QP breaks.");
        sim_host_break_random_qp(rank->host);
    }
    schedule_fault();
}

static void schedule_fault(void)
{
    if (!has_fault_scheduled)
        sim_schedule(cluster->sim, now() + of_any_magnitude(14, 24), strike, NULL);
    has_fault_scheduled = true;
}

void start_passing_faults(void)
{
    faults_left = (unsigned)below(FAULTS_PER_ROUND);
    schedule_fault();
}

void stop_passing_faults(void)
{
    faults_left = 0;
}

struct trial draw_random_call(const struct drawn_group *group)
{
    enum trial_kind kind = one_in(6) ? MESSAGES : (enum trial_kind)below(COLLECTIVE_KINDS);
    size_t most_bytes = is_large_job ? MIB : 128 * KIB;
    struct trial call = draw_call(group, kind, most_bytes);

    /* Faults find more in a transfer that takes a grant. */
    if (one_in(2))
        call.count = below(most_bytes / plait_type_size(call.type) / (kind_traits[kind].sends_parts ? 2 : 1));
    return call;
}

static void report_exit(void *user)
{
    struct rank *rank = user;

    runtime_hear_exit(&rank->runtime, doom.process);
    turn_request(rank);
}

static void transmit_around_victim(void *from, const struct process_name *to,
                                   const struct control_message *message, size_t bytes)
{
    if (!is_cut_for_good(doom.victim->host) || (from != doom.victim && to->id != doom.process))
        datagram_transmit(from, to, message, bytes);
    else if (doom.fate == FATE_KILLED && from != doom.victim)
        sim_schedule(cluster->sim, now() + 40 * MICROSECOND, report_exit, from);
}

static void bring_fate(void *unused)
{
    (void)unused;
    if (doom.has_come || !doom.is_awaited)
        return;

    narrate(doom.victim, "Its fate has come.");
    doom.has_come = true;
    doom.victim->is_running = doom.fate != FATE_KILLED && doom.fate != FATE_FROZEN;
    if (is_cut_for_good(doom.victim->host))
        sim_host_cut(doom.victim->host, SIM_BOTH_WAYS);
    for (uint32_t rail = 0; doom.fate == FATE_TIMED_OUT && rail < options.sim.fabric.rails; rail++)
        sim_device_set_rate(doom.victim->host, rail, SLOW_BITS_PER_SECOND);
    if (doom.fate == FATE_ABORTED) {
        assert_ok(plait_abort(doom.group));
        turn_request(doom.victim);
    }
}

/* Most of a job's time goes to connecting and to outages, so a moment chosen by the clock seldom finds data
 * on its way. */
static void bring_fate_with_data(void *unused, const struct rank *rank)
{
    (void)unused;
    if (rank->runtime.engine.counters[COUNTER_BYTES_SENT] != doom.bytes_sent[rank->number] && one_in(3))
        sim_schedule(cluster->sim, now() + of_any_magnitude(4, 16), bring_fate, NULL);
    doom.bytes_sent[rank->number] = rank->runtime.engine.counters[COUNTER_BYTES_SENT];
}

void schedule_fate(enum fate fate, int victim, plait_group *group)
{
    doom.fate = fate;
    doom.victim = &cluster->ranks[victim];
    doom.process = doom.victim->runtime.engine.environment.control.self.id;
    doom.group = group;
    doom.is_awaited = true;
    for (int rank = 0; rank < cluster->size; rank++) {
        cluster->ranks[rank].runtime.engine.environment.control.transmit = transmit_around_victim;
        doom.bytes_sent[rank] = cluster->ranks[rank].runtime.engine.counters[COUNTER_BYTES_SENT];
    }

    if (one_in(2))
        cluster->options.after_turn = bring_fate_with_data;
    sim_schedule(cluster->sim, now() + (cluster->options.after_turn ? SECOND : of_any_magnitude(12, 25)),
                 bring_fate, NULL);
}

void wake_victim(void)
{
    while (!doom.has_come)
        sim_step(cluster->sim);
    cluster->options.after_turn = NULL;
    doom.victim->is_running = true;
    turn_request(doom.victim);
}

void lift_fate(void)
{
    doom.has_come = doom.is_awaited = false;
    sim_host_restore(doom.victim->host, SIM_BOTH_WAYS);
    if (doom.fate != FATE_KILLED)
        return;

    cluster_stop_rank(doom.victim);
    sim_host_fail_allocation(doom.victim->host, 0);
}
