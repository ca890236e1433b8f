#include "bench/scale/options.h"

#include "tools/flags.h"
#include "tools/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTES_MAX ((size_t)1 << 40)

enum {
    SIMULATED_RANKS_MAX = 16384
};

static const struct flag flags[] = {
    {'c', "collective", "NAME", "Any that `plait bench --help` lists (alltoall)."},
    {'r', "ranks", "LIST", "Rank counts, with commas between them (16,64,256)."},
    {'q', "budgets", "LIST", "Values of PLAIT_MAX_QPS; none is no cap (8,64,none)."},
    {'s', "size", "BYTES", "The buffer, or one part if it has one for each rank. A multiple of 4 (256)."},
    {'n', "calls", "N", "Calls in each job. The first makes the connections (2)."},
    {'p', "profile", "NAME", "The NIC: mlx5, bnxt_re, irdma, infiniband or soft_roce (mlx5)."},
    {'S', "seed", "N", "The same seed gives the same virtual times and counts (1)."},
    {'J', "output_file", "FILE", "Also write the results as JSON; - prints JSON instead of the table."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Runs a verified collective on simulated hosts, for each rank count and budget of queue pairs. Of the "
    "settings it reads only PLAIT_ALGO. It needs "
    "no device and no `plait run`. Its times come from a model: they compare designs, and predict no "
    "cluster.",
    flags,
};

static const struct collective *argument_collective(const struct argument *argument)
{
    const struct collective *found = collective_named(argument->text);
    char allowed[256] = "";

    if (found)
        return found;

    for (int index = 0; index < COLLECTIVE_COUNT; index++)
        listing_add(allowed, sizeof allowed, "%s", collectives[index].name);
    argument_refuse(argument, allowed);
}

static const struct sim_profile *argument_profile(const struct argument *argument)
{
    const struct sim_profile *profile = sim_profile_named(argument->text);

    if (!profile)
        argument_refuse(argument, "mlx5, bnxt_re, irdma, infiniband, soft_roce");
    return profile;
}

static struct scale_list argument_numbers(const struct argument *argument, int most, bool takes_none)
{
    struct scale_list list = {.count = 0};
    const char *rest = argument->text;

    do {
        char text[32];
        size_t length = strcspn(rest, ",");

        if (list.count == SCALE_LIST_MAX || !length || length >= sizeof text)
            argument_refuse(argument, "up to 32 numbers, with commas between them");

        snprintf(text, sizeof text, "%.*s", (int)length, rest);
        list.values[list.count++] = takes_none && !strcasecmp(text, "none")
                                        ? UNCAPPED
                                        : argument_integer(&(struct argument){argument->flag, text}, 2, most);
        rest += length;
    } while (*rest++);
    return list;
}

static void take(const struct argument *argument, void *user)
{
    struct scale_options *options = user;
    struct scale_job *job = &options->job;

    switch (argument->flag->key) {
    case 'c':
        job->collective = argument_collective(argument);
        break;
    case 'r':
        options->ranks = argument_numbers(argument, SIMULATED_RANKS_MAX, false);
        break;
    case 'q':
        options->budgets = argument_numbers(argument, BUDGET_MAX, true);
        break;
    case 's':
        job->bytes = argument_bytes(argument, 0);
        if (job->bytes % sizeof(uint32_t) || job->bytes > BYTES_MAX)
            argument_refuse(argument, "a multiple of 4 bytes, up to 1024G");
        break;
    case 'n':
        job->calls = argument_integer(argument, 1, 10000);
        break;
    case 'p':
        job->profile = argument_profile(argument);
        break;
    case 'S':
        job->seed = argument_integer(argument, 0, INT_MAX);
        break;
    default:
        options->json_path = argument->text;
        break;
    }
}

static enum algorithm_name algorithm_in_environment(void)
{
    const char *text = getenv("PLAIT_ALGO");
    struct settings settings;

    settings_init(&settings);
    if (text && settings_set(&settings, "PLAIT_ALGO", text, SOURCE_ENVIRONMENT) != PLAIT_OK)
        refuse("%s", plait_last_error());
    return (enum algorithm_name)settings.algo;
}

struct scale_options scale_options_parse(int argc, char **argv)
{
    struct scale_options options = {
        .job = {.collective = collective_named("alltoall"),
                .algorithm = algorithm_in_environment(),
                .bytes = 256,
                .calls = 2,
                .profile = sim_profile_at(0),
                .seed = 1},
        .ranks = {{16, 64, 256}, 3},
        .budgets = {{8, 64, UNCAPPED}, 3},
    };

    flags_parse(&usage, argc, argv, take, &options);
    if (options.job.collective->is_empty)
        options.job.bytes = 0;
    return options;
}
