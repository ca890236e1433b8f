#include "bench/qp/options.h"

#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "tools/flags.h"
#include "tools/text.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_PORT = 18515,
    BANDWIDTH_BYTES = 65536,
    BANDWIDTH_MESSAGES = 5000,
    LATENCY_MESSAGES = 1000,
    SWEEP_LEAST_BYTES = 2,
    SWEEP_MOST_BYTES = 1 << 23,
    DEFAULT_DEPTH = 128,
    DEFAULT_MESSAGES_UNDER_WAY = 1024,
    DEFAULT_BYTES_UNDER_WAY = 64 << 20,
    MESSAGES_UNDER_WAY_MOST = 1 << 21
};

enum {
    FLAG_LATENCY = FLAG_LONG_ONLY,
    FLAG_POLICY,
    FLAG_TRAFFIC_CLASS,
    FLAG_GIGABITS,
    FLAG_JSON,
    FLAG_JSON_FILE
};

static const struct flag flags[] = {
    {'q', "qp", "N[,N...]", "Connections. A list gives rows for each number (1)."},
    {FLAG_POLICY, "policy", "NAME",
     "dedicated gives each connection a QP, pooled shares one; or both (both)."},
    {FLAG_LATENCY, "latency", NULL, "Time half a round trip, in place of bandwidth."},
    {'s', "size", "BYTES", "In a message (65536; 2 with --latency)."},
    {'a', "all", NULL, "Every power of two from 2 to 2^23 bytes."},
    {'n', "iters", "N", "Messages on each connection (5000 over all of them; 1000 with --latency)."},
    {'D', "duration", "SECONDS", "Send for this long, in place of -n."},
    {'t', "tx-depth", "N",
     "Messages under way on each connection (128, or fewer to keep all connections within 1024 messages and "
     "64 MiB)."},
    {'b', "bidirectional", NULL, "Send both ways at once."},
    {'d', "ib-dev", "NAME", "The RDMA device (as PLAIT_DEVICES says)."},
    {'i', "ib-port", "N", "The port of the device that -d names (any)."},
    {'x', "gid-index", "N", "Sets PLAIT_GID_INDEX."},
    {'c', "connection", "RC", "The type of QP."},
    {'R', "rdma_cm", NULL, "Sets PLAIT_CONNECT=cm."},
    {'S', "sl", "N", "Sets PLAIT_SERVICE_LEVEL."},
    {'T', "tos", "N", "Sets PLAIT_TRAFFIC_CLASS."},
    {FLAG_TRAFFIC_CLASS, "tclass", "N", "The same as -T."},
    {'p', "port", "N", "The server's TCP port; with 0 it takes a free one, and names it (18515)."},
    {FLAG_GIGABITS, "report_gbits", NULL, "Bandwidth in 10^9 bits a second, in place of MiB."},
    {FLAG_JSON, "out_json", NULL, "Also write the results to perftest_out.json."},
    {FLAG_JSON_FILE, "out_json_file", "FILE", "Write them here; - prints JSON instead of the table."},
    {'J', "output_file", "FILE", "The same, as the other benchmarks spell it."},
    {'F', "CPU-freq", NULL, "For command lines from perftest. Times do not depend on the CPU's clock."},
    {'N', "noPeak", NULL, "Likewise. No peak is measured."},
    {0},
};

static const struct usage usage = {
    "[HOST]",
    "Measures bandwidth, message rate or latency between two processes as their connections grow in number, "
    "with the flags and columns of perftest. Without HOST it is the server; give the client the same flags. "
    "Under `plait run -n 2` rank 0 is the server and rank 1 the client.",
    flags,
};

struct parser {
    struct qp_options options;
    const char *device;
    int device_port;
    bool has_size;
    bool all_sizes;
    bool has_port;
};

static void set(struct parser *parser, const char *name, const char *value)
{
    if (plait_config_set(parser->options.config, name, value) != PLAIT_OK)
        refuse("%s", plait_last_error());
}

static void set_number(struct parser *parser, const char *name, const struct argument *argument, int most)
{
    char text[16];

    snprintf(text, sizeof text, "%d", argument_integer(argument, 0, most));
    set(parser, name, text);
}

static void take_connection_counts(const struct argument *argument, uint32_t *counts)
{
    const char *next = argument->text;
    char allowed[96];

    memset(counts, 0, CONNECTION_COUNTS_MOST * sizeof *counts);
    for (int index = 0; index < CONNECTION_COUNTS_MOST; index++) {
        char *end;
        long count = strtol(next, &end, 10);

        if (count < 1 || count > CONNECTIONS_MOST || (*end && *end != ','))
            break;

        counts[index] = (uint32_t)count;
        if (!*end)
            return;
        next = end + 1;
    }

    snprintf(allowed, sizeof allowed, "up to %d numbers from 1 to %d, with commas between them",
             CONNECTION_COUNTS_MOST, CONNECTIONS_MOST);
    argument_refuse(argument, allowed);
}

static void take_policy(const struct argument *argument, struct workload *workload)
{
    bool both = !strcasecmp(argument->text, "both");

    workload->dedicated = both || !strcasecmp(argument->text, "dedicated");
    workload->pooled = both || !strcasecmp(argument->text, "pooled") || !strcasecmp(argument->text, "shared");
    if (!workload->dedicated && !workload->pooled)
        argument_refuse(argument, "dedicated, pooled, both");
}

/* Returns whether the flag is one that shapes the workload. */
static bool take_workload_flag(const struct argument *argument, struct parser *parser)
{
    struct workload *workload = &parser->options.workload;

    switch (argument->flag->key) {
    case 'q':
        take_connection_counts(argument, workload->connection_counts);
        break;
    case FLAG_POLICY:
        take_policy(argument, workload);
        break;
    case FLAG_LATENCY:
        workload->latency = true;
        break;
    case 's':
        workload->least_bytes = argument_bytes(argument, 1);
        parser->has_size = true;
        break;
    case 'a':
        parser->all_sizes = true;
        break;
    case 'n':
        workload->iterations = (uint32_t)argument_integer(argument, 1, INT_MAX);
        break;
    case 'D':
        workload->nanoseconds = (uint64_t)(argument_seconds(argument) * (double)SECOND);
        if (!workload->nanoseconds)
            argument_refuse(argument, "more than 0 seconds");
        break;
    case 't':
        workload->depth = (uint32_t)argument_integer(argument, 1, MESSAGES_UNDER_WAY_MOST);
        break;
    case 'b':
        workload->bidirectional = true;
        break;
    default:
        return false;
    }
    return true;
}

static void take_flag(const struct argument *argument, void *user)
{
    struct parser *parser = user;
    struct qp_options *options = &parser->options;

    if (take_workload_flag(argument, parser))
        return;

    switch (argument->flag->key) {
    case 'd':
        parser->device = argument->text;
        break;
    case 'i':
        parser->device_port = argument_integer(argument, 1, UINT8_MAX);
        break;
    case 'x':
        set_number(parser, "PLAIT_GID_INDEX", argument, UINT8_MAX);
        break;
    case 'c':
        if (strcasecmp(argument->text, "RC") != 0)
            argument_refuse(argument, "only RC");
        break;
    case 'R':
        set(parser, "PLAIT_CONNECT", "cm");
        break;
    case 'S':
        set_number(parser, "PLAIT_SERVICE_LEVEL", argument, 15);
        break;
    case 'T':
    case FLAG_TRAFFIC_CLASS:
        set_number(parser, "PLAIT_TRAFFIC_CLASS", argument, UINT8_MAX);
        break;
    case 'p':
        options->port = argument_integer(argument, 0, UINT16_MAX);
        parser->has_port = true;
        break;
    case FLAG_GIGABITS:
        options->gigabits = true;
        break;
    case FLAG_JSON:
        options->json_path = options->json_path ? options->json_path : "perftest_out.json";
        break;
    case FLAG_JSON_FILE:
    case 'J':
        options->json_path = argument->text;
        break;
    default:
        break;
    }
}

/* As with perftest, flags may also follow the host. */
static void take_words(struct parser *parser, int argc, char **argv)
{
    int host = flags_parse(&usage, argc, argv, take_flag, parser);

    if (host == argc)
        return;

    parser->options.host = argv[host];
    optind = 0;

    int extra = host + flags_parse(&usage, argc - host, argv + host, take_flag, parser);

    if (extra < argc)
        refuse("There can be one host, not \"%s\" and \"%s\".", argv[host], argv[extra]);
}

static void settle_workload(struct parser *parser)
{
    struct workload *workload = &parser->options.workload;

    if (parser->has_size && parser->all_sizes)
        refuse("-s and -a cannot be combined.");
    if (workload->iterations && workload->nanoseconds)
        refuse("-n and -D cannot be combined.");
    if (workload->latency && (workload->bidirectional || workload->depth > 1))
        refuse("--latency has one message under way, so it takes neither -b nor a -t above 1.");

    for (int index = 0; index < CONNECTION_COUNTS_MOST; index++) {
        if ((uint64_t)workload->connection_counts[index] * workload->depth > MESSAGES_UNDER_WAY_MOST)
            refuse("-q times -t can be at most %d.", MESSAGES_UNDER_WAY_MOST);
    }

    if (!parser->has_size)
        workload->least_bytes = parser->all_sizes || workload->latency ? SWEEP_LEAST_BYTES : BANDWIDTH_BYTES;
    workload->most_bytes = parser->all_sizes ? SWEEP_MOST_BYTES : workload->least_bytes;
}

static void settle_device(struct parser *parser)
{
    char filter[2 * SETTING_TEXT_MAX];

    if (parser->device_port && !parser->device)
        refuse("-i (--ib-port) needs -d (--ib-dev) to name the device.");

    if (parser->device) {
        if (parser->device_port)
            snprintf(filter, sizeof filter, "=%s:%d", parser->device, parser->device_port);
        else
            snprintf(filter, sizeof filter, "=%s", parser->device);
        set(parser, "PLAIT_DEVICES", filter);
    }

    /* On one host, auto would measure shared memory. */
    if (parser->options.config->settings.transport == TRANSPORT_AUTO)
        set(parser, "PLAIT_TRANSPORT", "rc");

    /* Pooled connections are to share one QP, unless the user asks for paths. */
    if (!getenv("PLAIT_PATHS"))
        set(parser, "PLAIT_PATHS", "1");
}

static void settle_role(struct parser *parser)
{
    struct qp_options *options = &parser->options;
    const struct settings *settings = &options->config->settings;

    options->is_rank = settings->size > 1;
    options->is_server = options->is_rank ? settings->rank == 0 : !options->host;

    if (options->is_rank &&
        (settings->size != 2 || settings->rank < 0 || settings->rank > 1 || !*settings->root))
        refuse("As a job this needs ranks 0 and 1, and PLAIT_ROOT. Start it with `plait run -n 2`.");
    if (options->is_rank && (options->host || parser->has_port))
        refuse("The ranks of a job meet at PLAIT_ROOT, so they take neither a host nor -p.");
    if (options->host && !options->port)
        refuse("-p 0 is for the server. Give the client the port that the server names.");
}

struct qp_options qp_options_parse(int argc, char **argv)
{
    /* Static, so that the config is still in reach when a bad flag ends the process. */
    static struct parser parser = {
        .options = {.workload = {.connection_counts = {1}, .dedicated = true, .pooled = true},
                    .port = DEFAULT_PORT},
    };

    if (plait_config_create(&parser.options.config) != PLAIT_OK)
        refuse("%s", plait_last_error());

    take_words(&parser, argc, argv);
    settle_workload(&parser);
    settle_device(&parser);
    settle_role(&parser);
    return parser.options;
}

uint32_t workload_iterations(const struct workload *workload, uint32_t connections)
{
    if (workload->iterations)
        return workload->iterations;
    return (uint32_t)divide_up(workload->latency ? LATENCY_MESSAGES : BANDWIDTH_MESSAGES, connections);
}

uint32_t workload_depth(const struct workload *workload, uint32_t connections, size_t bytes)
{
    uint64_t messages = smaller(DEFAULT_MESSAGES_UNDER_WAY, DEFAULT_BYTES_UNDER_WAY / bytes);

    if (workload->latency)
        return 1;
    return workload->depth ? workload->depth
                           : (uint32_t)smaller(larger(messages / connections, 1), DEFAULT_DEPTH);
}
