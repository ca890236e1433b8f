#include "bench/fabric/options.h"

#include "lib/base/numbers.h"
#include "tools/flags.h"

#include <limits.h>
#include <stdlib.h>

#define GIGABIT UINT64_C(1000000000)
#define BYTES_MAX (1024 * MIB)

enum {
    HOSTS_MAX = 4096,
    PATHS_MAX = 64,
    ROUNDS_MAX = 100000,
    GIGABITS_MAX = 3200,
    LOSS_PERCENT_MAX = 50
};

enum {
    FLAG_LEAF = FLAG_LONG_ONLY,
    FLAG_SPINES,
    FLAG_SLOW_SPINES,
    FLAG_RATE,
    FLAG_QUEUE,
    FLAG_LOSS_BYTES
};

const char *const scenario_names[SCENARIOS] = {"permutation", "one-path", "incast", "loss"};
const char *const arm_names[ARMS] = {"single", "rc", "ud", "auto"};

static const struct flag flags[] = {
    {'c', "scenarios", "LIST", "Any of permutation, one-path, incast and loss, with commas between (all)."},
    {'a', "arms", "LIST", "Any of single (RC on one path), rc, ud and auto (all)."},
    {'r', "ranks", "N", "Hosts in the permutation and in one-path (128)."},
    {'s', "size", "BYTES", "Of each message (2M)."},
    {'P', "paths", "N", "PLAIT_PATHS in every arm but single (unset)."},
    {'w', "warmup", "N", "Rounds before the timed ones (3)."},
    {'n', "rounds", "N", "Timed rounds (5)."},
    {'l', "loss", "LIST", "Packets lost each way, in percent (0,0.0001,0.001,0.01,0.1,1,3)."},
    {FLAG_LOSS_BYTES, "loss-bytes", "BYTES", "Rounds are added to meet rare losses, up to this much (2G)."},
    {FLAG_LEAF, "leaf", "N", "Hosts on a leaf, and in the incast (16)."},
    {FLAG_SPINES, "spines", "N", "Spines (16)."},
    {FLAG_SLOW_SPINES, "slow-spines", "N", "Spines at a quarter of the rate, in the permutation (0)."},
    {FLAG_RATE, "rate", "GBITS", "Of every link, in Gb/s (100)."},
    {FLAG_QUEUE, "queue", "BYTES", "A switch port drops packets beyond this queue; 0 never drops (0)."},
    {'p', "profile", "NAME", "The NIC: mlx5, bnxt_re, irdma, infiniband or soft_roce (mlx5)."},
    {'S', "seed", "N", "It chooses the permutation, the ECMP hash and the losses (1)."},
    {'J', "output_file", "FILE", "Also write the results as JSON; - prints JSON instead of the table."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Times verified messages across a simulated leaf-spine network: RC on one path beside multipath RC and "
    "datagrams. It needs no device and no `plait run`. Its times come from a model: they compare designs, "
    "and predict no cluster.",
    flags,
};

static void take_losses(const struct argument *argument, struct fabric_options *options)
{
    const char *rest = argument->text;

    options->loss_count = 0;
    do {
        char *end;
        double percent = strtod(rest, &end);
        bool in_range = percent >= 0 && percent <= LOSS_PERCENT_MAX;

        if (end == rest || (*end && *end != ',') || !in_range || options->loss_count == LOSSES_MAX)
            argument_refuse(argument, "up to 32 numbers from 0 to 50, with commas between them");

        options->loss_percents[options->loss_count++] = percent;
        rest = end;
    } while (*rest++);
}

static size_t argument_size(const struct argument *argument, size_t least)
{
    size_t bytes = argument_bytes(argument, least);

    if (bytes > BYTES_MAX)
        argument_refuse(argument, "at most 1G");
    return bytes;
}

static void take_network(const struct argument *argument, struct sim_options *sim)
{
    switch (argument->flag->key) {
    case FLAG_LEAF:
        sim->fabric.hosts_per_leaf = argument_integer(argument, 2, HOSTS_MAX);
        break;
    case FLAG_SPINES:
        sim->fabric.spines = argument_integer(argument, 1, HOSTS_MAX);
        break;
    case FLAG_SLOW_SPINES:
        sim->fabric.slow_spines = argument_integer(argument, 0, HOSTS_MAX);
        break;
    case FLAG_RATE:
        sim->fabric.host_bits_per_second = argument_integer(argument, 1, GIGABITS_MAX) * GIGABIT;
        break;
    case FLAG_QUEUE:
        sim->fabric.queue_bytes = argument_size(argument, 0);
        break;
    case 'p':
        sim->profile = sim_profile_named(argument->text);
        if (!sim->profile)
            argument_refuse(argument, "mlx5, bnxt_re, irdma, infiniband, soft_roce");
        break;
    default:
        sim->seed = argument_integer(argument, 0, INT_MAX);
        break;
    }
}

static void take(const struct argument *argument, void *user)
{
    struct fabric_options *options = user;
    struct flows_job *job = &options->job;

    switch (argument->flag->key) {
    case 'c':
        options->scenarios = argument_set(argument, scenario_names, SCENARIOS);
        break;
    case 'a':
        options->arms = argument_set(argument, arm_names, ARMS);
        break;
    case 'r':
        job->ranks = argument_integer(argument, 2, HOSTS_MAX);
        break;
    case 's':
        job->bytes = argument_size(argument, 1);
        break;
    case 'P':
        job->paths = argument_integer(argument, 1, PATHS_MAX);
        break;
    case 'w':
        job->warmup_rounds = argument_integer(argument, 1, ROUNDS_MAX);
        break;
    case 'n':
        job->rounds = argument_integer(argument, 1, ROUNDS_MAX);
        break;
    case 'l':
        take_losses(argument, options);
        break;
    case FLAG_LOSS_BYTES:
        options->loss_bytes = argument_bytes(argument, 0);
        break;
    case 'J':
        options->json_path = argument->text;
        break;
    default:
        take_network(argument, &job->sim);
        break;
    }
}

struct fabric_options fabric_options_parse(int argc, char **argv)
{
    struct fabric_options options = {
        .job = {.ranks = 128, .bytes = 2 * MIB, .warmup_rounds = 3, .rounds = 5},
        .scenarios = (1U << SCENARIOS) - 1,
        .arms = (1U << ARMS) - 1,
        .loss_percents = {0, 0.0001, 0.001, 0.01, 0.1, 1, 3},
        .loss_count = 7,
        .loss_bytes = 2 * BYTES_MAX,
    };

    options.job.sim = (struct sim_options){
        .seed = 1,
        .profile = sim_profile_at(0),
        .fabric = {.host_bits_per_second = 100 * GIGABIT, .hosts_per_leaf = 16, .spines = 16},
    };
    flags_parse(&usage, argc, argv, take, &options);
    return options;
}
