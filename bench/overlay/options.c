#include "bench/overlay/options.h"

#include "coll/overlay/wire.h"
#include "lib/base/numbers.h"
#include "tools/flags.h"

#include <limits.h>
#include <strings.h>

#define BYTES_MAX (64 * MIB)

enum {
    FLAG_DRAWS = FLAG_LONG_ONLY,
    FLAG_REDRAW
};

const char *const fabric_names[FABRICS] = {"even", "A", "B"};

static const struct flag flags[] = {
    {'c', "collective", "NAME", "broadcast or allreduce (broadcast)."},
    {'a', "algorithms", "LIST", "Values of PLAIT_ALGO, with commas between them (auto,adaptive,tsengine)."},
    {'f', "fabrics", "LIST", "Any of even, A and B (all)."},
    {'r', "ranks", "N", "Hosts (8)."},
    {'s', "size", "BYTES", "A multiple of 4 (512K)."},
    {'q', "budget", "N", "PLAIT_MAX_QPS (unset)."},
    {'w', "warmup", "N", "Calls of learning. A fixed algorithm gets one, to connect (20)."},
    {'n', "calls", "N", "Timed calls (5)."},
    {FLAG_DRAWS, "draws", "N", "Draws of each fabric's rates (5)."},
    {FLAG_REDRAW, "redraw", NULL, "Also draw the rates again, and count the calls needed to recover."},
    {'S', "seed", "N", "The first draw (1)."},
    {'J', "output_file", "FILE", "Also write the results as JSON; - prints JSON instead of the table."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Times a verified collective on simulated hosts that each send 16 Mb/s in all. In fabric A each directed "
    "pair has a rate from 2 to 15.5 Mb/s, and in B one in four has 0.2 Mb/s instead. It needs no device and "
    "no `plait run`. Its times come from a model: they compare designs, and predict no cluster.",
    flags,
};

static unsigned argument_algorithms(const struct argument *argument)
{
    const char *names[ALGORITHMS];

    for (enum algorithm_name algorithm = ALGO_AUTO; algorithm < ALGORITHMS; algorithm++)
        names[algorithm] = algorithm_name(algorithm);
    return argument_set(argument, names, ALGORITHMS);
}

static void take_job(const struct argument *argument, struct overlay_job *job)
{
    switch (argument->flag->key) {
    case 'c':
        job->kind = strcasecmp(argument->text, "broadcast") ? EXERCISE_ALLREDUCE : EXERCISE_BROADCAST;
        if (strcasecmp(argument->text, overlay_collective(job)) != 0)
            argument_refuse(argument, "broadcast, allreduce");
        break;
    case 'r':
        job->ranks = argument_integer(argument, 2, OVERLAY_RANKS_MAX);
        break;
    case 's':
        job->bytes = argument_bytes(argument, 0);
        if (job->bytes % sizeof(uint32_t) || job->bytes > BYTES_MAX)
            argument_refuse(argument, "a multiple of 4 bytes, up to 64M");
        break;
    case 'q':
        job->budget = argument_integer(argument, 2, 2 * OVERLAY_RANKS_MAX);
        break;
    case 'w':
        job->learning_calls = argument_integer(argument, 1, OVERLAY_CALLS_MAX);
        break;
    case 'n':
        job->timed_calls = argument_integer(argument, 1, OVERLAY_CALLS_MAX);
        break;
    case FLAG_REDRAW:
        job->redraws = true;
        break;
    default:
        job->draw = (uint64_t)argument_integer(argument, 0, INT_MAX);
        break;
    }
}

static void take(const struct argument *argument, void *user)
{
    struct overlay_options *options = user;

    switch (argument->flag->key) {
    case 'a':
        options->algorithms = argument_algorithms(argument);
        break;
    case 'f':
        options->fabrics = argument_set(argument, fabric_names, FABRICS);
        break;
    case FLAG_DRAWS:
        options->draws = argument_integer(argument, 1, OVERLAY_DRAWS_MAX);
        break;
    case 'J':
        options->json_path = argument->text;
        break;
    default:
        take_job(argument, &options->job);
        break;
    }
}

struct overlay_options overlay_options_parse(int argc, char **argv)
{
    struct overlay_options options = {
        .job = {.kind = EXERCISE_BROADCAST,
                .draw = 1,
                .ranks = 8,
                .bytes = 512 * KIB,
                .learning_calls = 20,
                .timed_calls = 5},
        .algorithms = 1U << ALGO_AUTO | 1U << ALGO_ADAPTIVE | 1U << ALGO_TSENGINE,
        .fabrics = (1U << FABRICS) - 1,
        .draws = 5,
    };

    flags_parse(&usage, argc, argv, take, &options);
    return options;
}
