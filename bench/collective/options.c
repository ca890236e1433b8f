#include "bench/collective/options.h"

#include "tools/flags.h"
#include "tools/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct flag flags[] = {
    {'b', "minbytes", "BYTES", "The first size; K, M and G are powers of 1024 (32M)."},
    {'e', "maxbytes", "BYTES", "The last size (32M)."},
    {'i', "stepbytes", "BYTES", "Added to the size at each step (1M)."},
    {'f', "stepfactor", "N", "Multiplies the size at each step; above 1 it overrides -i (1)."},
    {'n', "iters", "N", "Timed iterations (20)."},
    {'w', "warmup_iters", "N", "Untimed iterations before them (1)."},
    {'m', "agg_iters", "N", "Calls in an iteration (1)."},
    {'N', "run_cycles", "N", "Repeats of the sweep; 0 is endless (1)."},
    {'c', "check", "N", "Verified runs of each size; 0 is none (1)."},
    {'o', "op", "NAME", "sum, prod, max, min, avg, band, bor, bxor, mulsum or all (sum)."},
    {'d', "datatype", "NAME",
     "int8, uint8, int32, uint32, int64, uint64, half or float16, float or float32, double or float64, "
     "bfloat16, or all (float)."},
    {'r', "root", "RANK", "The root, or all (0)."},
    {'a', "average", "0-3",
     "The time shown: 0 rank 0's, 1 the ranks' mean, 2 their least, 3 their most (1)."},
    {'z', "blocking", "0-3",
     "0 issues all calls, then waits; 1 blocks in each and adds a barrier; 2 blocks in each; 3 waits after "
     "each iteration and adds an untimed barrier (0)."},
    {'T', "timeout", "SECONDS", "Overrides PLAIT_TIMEOUT, unless it is 0."},
    {'J', "output_file", "FILE", "Also write the results as JSON; - prints JSON instead of the table."},
    {FLAG_LONG_ONLY, "speeds", NULL,
     "At the end, show the pairs' speeds that PLAIT_ALGO=adaptive has learned."},
    {'t', "nthreads", "1", "For command lines from nccl-tests. A rank is one thread."},
    {'g', "ngpus", "0-1", "Likewise. Buffers are in host memory."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Times the collective over a range of sizes and verifies its results, with the flags, method and columns "
    "of nccl-tests. Start it under `plait run` for more than one rank.",
    flags,
};

static bool says_all(const struct argument *argument)
{
    return !strcasecmp(argument->text, "all");
}

static const struct element_type *argument_type(const struct argument *argument)
{
    const struct element_type *found = element_type_named(argument->text);
    char allowed[256] = "all";

    if (found || says_all(argument))
        return found;

    for (const struct element_type *type = element_types; type->name; type++) {
        listing_add(allowed, sizeof allowed, "%s", type->name);
        if (type->alias)
            listing_add(allowed, sizeof allowed, "%s", type->alias);
    }
    argument_refuse(argument, allowed);
}

static const struct reduction_op *argument_op(const struct argument *argument)
{
    const struct reduction_op *found = reduction_op_named(argument->text);
    char allowed[128] = "all";

    if (found || says_all(argument))
        return found;

    for (const struct reduction_op *op = reduction_ops; op->name; op++)
        listing_add(allowed, sizeof allowed, "%s", op->name);
    argument_refuse(argument, allowed);
}

static int argument_root(const struct argument *argument)
{
    if (says_all(argument))
        return EVERY_ROOT;
    if (!*argument->text || argument->text[strspn(argument->text, "0123456789")])
        argument_refuse(argument, "a rank, or all");
    return argument_integer(argument, 0, INT_MAX);
}

static void take_flag(const struct argument *argument, void *user)
{
    struct options *options = user;

    switch (argument->flag->key) {
    case 'b':
        options->least_bytes = argument_bytes(argument, 0);
        break;
    case 'e':
        options->most_bytes = argument_bytes(argument, 0);
        break;
    case 'i':
        options->step_bytes = argument_bytes(argument, 1);
        break;
    case 'f':
        options->step_factor = argument_integer(argument, 1, INT_MAX);
        break;
    case 'n':
        options->iterations = argument_integer(argument, 1, INT_MAX);
        break;
    case 'w':
        options->warmups = argument_integer(argument, 0, INT_MAX);
        break;
    case 'm':
        options->calls_per_iteration = argument_integer(argument, 1, INT_MAX);
        break;
    case 'N':
        options->cycles = argument_integer(argument, 0, INT_MAX);
        break;
    case 'c':
        options->checks = argument_integer(argument, 0, INT_MAX);
        break;
    case 'o':
        options->op = argument_op(argument);
        break;
    case 'd':
        options->type = argument_type(argument);
        break;
    case 'r':
        options->root = argument_root(argument);
        break;
    case 'a':
        options->average = (enum average)argument_integer(argument, 0, AVERAGE_MOST);
        break;
    case 'z':
        options->blocking = (enum blocking)argument_integer(argument, 0, BLOCKING_ITERATION);
        break;
    case FLAG_LONG_ONLY:
        options->shows_speeds = true;
        break;
    case 'T':
        options->timeout = argument_seconds(argument);
        break;
    case 'J':
        options->json_path = argument->text;
        break;
    case 't':
        argument_integer(argument, 1, 1);
        break;
    default:
        argument_integer(argument, 0, 1);
    }
}

static double least_bandwidth(void)
{
    const char *text = getenv("NCCL_TESTS_MIN_BW");
    char *end;

    if (!text)
        return 0;

    double bandwidth = strtod(text, &end);

    if (*end || !isfinite(bandwidth) || bandwidth < 0)
        refuse("NCCL_TESTS_MIN_BW cannot be \"%s\". Allowed: a number of GB/s.", text);
    return bandwidth;
}

struct options options_parse(const struct collective *collective, int argc, char **argv)
{
    struct options options = {
        .least_bytes = 32 << 20,
        .most_bytes = 32 << 20,
        .step_bytes = 1 << 20,
        .step_factor = 1,
        .iterations = 20,
        .warmups = 1,
        .calls_per_iteration = 1,
        .cycles = 1,
        .checks = 1,
        .type = element_type_named("float"),
        .op = reduction_op_named("sum"),
        .average = AVERAGE_MEAN,
    };

    flags_parse(&usage, argc, argv, take_flag, &options);
    options.least_bandwidth = least_bandwidth();

    if (collective->is_empty)
        options.least_bytes = options.most_bytes = 0;
    if (options.least_bytes > options.most_bytes)
        refuse("-b (--minbytes) is %zu, which is more than the %zu of -e (--maxbytes). Both default to 32M.",
               options.least_bytes, options.most_bytes);
    if (collective->reduces && options.op && options.type && !op_takes_type(options.op, options.type))
        refuse("-o %s cannot reduce %s. Give -d %s type.", options.op->name, options.type->name,
               options.type->precision ? "an integer" : "a floating-point");
    if (options.json_path && !options.cycles)
        refuse("-J writes its report at the end, and -N 0 never ends. Give -N a number of cycles.");
    return options;
}

bool options_next_size(const struct options *options, size_t *bytes)
{
    size_t next = 1;
    bool overflows = false;

    if (options->step_factor == 1)
        overflows = __builtin_add_overflow(*bytes, options->step_bytes, &next);
    else if (*bytes)
        overflows = __builtin_mul_overflow(*bytes, (size_t)options->step_factor, &next);

    if (overflows || next > options->most_bytes)
        return false;

    *bytes = next;
    return true;
}
