/* The flags and the report of `plait bench fairness`. */
#include "bench/fairness/fairness.h"
#include "bench/fairness/probe.h"
#include "lib/base/settings.h"
#include "tools/flags.h"
#include "tools/json.h"
#include "tools/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    JSON_FORMAT = 1,
    SIZES_MOST = 16
};

struct fairness_options {
    size_t sizes[SIZES_MOST];
    size_t size_count;
    double seconds;
    const char *json_path;
};

static const struct flag flags[] = {
    {'s', "sizes", "BYTES[,...]", "The large messages, a row for each size; 0 is none (0,1M,10M)."},
    {'D', "duration", "SECONDS", "The least time that a row records (5)."},
    {'J', "output_file", "FILE", "Also write the results as JSON; - prints JSON instead of the table."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Times an 8-byte all-reduce while another group's large messages flow on the same QP. Start it under "
    "`plait run -n 2`.",
    flags,
};

static void take_sizes(const struct argument *argument, struct fairness_options *options)
{
    const char *next = argument->text;

    options->size_count = 0;
    do {
        char word[32];
        size_t length = strcspn(next, ",");

        if (options->size_count == SIZES_MOST || length >= sizeof word)
            argument_refuse(argument, "up to 16 sizes, with commas between them");

        snprintf(word, sizeof word, "%.*s", (int)length, next);
        options->sizes[options->size_count++] = argument_bytes(&(struct argument){argument->flag, word}, 0);
        next += length;
    } while (*next++);
}

static void take_flag(const struct argument *argument, void *user)
{
    struct fairness_options *options = user;

    if (argument->flag->key == 's')
        take_sizes(argument, options);
    else if (argument->flag->key == 'D')
        options->seconds = argument_seconds(argument);
    else
        options->json_path = argument->text;
}

static void print_header(const char *transport)
{
    printf("# Plait %s, an 8-byte all-reduce beside another group's messages, over %s\n", plait_version(),
           transport);
    printf("#%11s  %10s  %8s  %10s  %10s  %10s  %4s  %6s\n", "bulk[B]", "bulk[Mb/s]", "calls", "median[us]",
           "99%[us]", "max[us]", "#QPs", "#wrong");
}

static void print_result(const struct fairness_result *result)
{
    printf("%12zu  %10.1f  %8zu  %10.1f  %10.1f  %10.1f  %4" PRIu64 "  %6" PRIu64 "\n", result->bulk_bytes,
           result->bulk_bits_per_second / 1e6, result->calls, result->time.median, result->time.percentile_99,
           result->time.most, result->peak_qps, result->wrong);
    fflush(stdout);
}

static json_t *describe_result(const struct fairness_result *result)
{
    json_t *row = json_object();

    document_set_integer(row, "bulk_bytes", (long long)result->bulk_bytes);
    document_set_real(row, "bulk_mbps", result->bulk_bits_per_second / 1e6);
    document_set_integer(row, "calls", (long long)result->calls);
    document_set_real(row, "median_us", result->time.median);
    document_set_real(row, "percentile_99_us", result->time.percentile_99);
    document_set_real(row, "max_us", result->time.most);
    document_set_integer(row, "peak_qps", (long long)result->peak_qps);
    document_set_integer(row, "wrong", (long long)result->wrong);
    return row;
}

static bool is_valid(const struct fairness_result *result, enum transport transport, bool speaks)
{
    bool shared_one_qp = transport != TRANSPORT_RC || result->peak_qps == 1;

    if (speaks && result->wrong)
        complain("%" PRIu64 " sums or bytes were wrong.", result->wrong);
    if (speaks && !shared_one_qp)
        complain("The groups had %" PRIu64
                 " QPs, so this shows nothing about sharing one. See PLAIT_GROUP_POLICY.",
                 result->peak_qps);
    return shared_one_qp && !result->wrong;
}

/* Adds a row to `rows` for each size, and stops at the first that fails. */
static bool run_sizes(const struct fairness_options *options, plait_group *world, enum transport transport,
                      json_t *rows)
{
    bool speaks = plait_rank(world) == 0;
    bool prints = speaks && !(options->json_path && !strcmp(options->json_path, "-"));
    bool passed = true;
    plait_group *large;

    if (plait_group_split(world, 0, 0, &large) != PLAIT_OK) {
        complain("rank %d: %s", plait_rank(world), plait_last_error());
        return false;
    }
    if (prints)
        print_header(transport_name(transport));

    for (size_t index = 0; index < options->size_count && passed; index++) {
        struct fairness_result result;

        passed = probe_run(world, large, options->sizes[index], options->seconds, &result);
        if (!passed)
            break;

        if (prints)
            print_result(&result);
        json_array_append_new(rows, describe_result(&result));
        passed = is_valid(&result, transport, speaks);
    }

    plait_group_free(large);
    return passed;
}

static bool run_and_report(const struct fairness_options *options, plait_group *world,
                           enum transport transport)
{
    bool writes = options->json_path && plait_rank(world) == 0;
    FILE *file = writes ? document_open(options->json_path) : NULL;
    json_t *report = document_create(JSON_FORMAT);
    json_t *rows = json_array();

    document_set_string(report, "transport", transport_name(transport));
    json_object_set_new(report, "results", rows);

    bool passed = (!writes || file) && run_sizes(options, world, transport, rows);

    json_object_set_new(report, "ok", json_boolean(passed));
    if (writes && (!file || !document_write(report, file))) {
        document_refuse(options->json_path);
        passed = false;
    }

    json_decref(report);
    document_close(file);
    return passed;
}

static plait_status join(plait_group **world, enum transport *transport)
{
    plait_config *config;
    plait_status status = plait_config_create(&config);

    if (status != PLAIT_OK)
        return status;

    /* On one host, auto would measure shared memory. */
    if (config->settings.transport == TRANSPORT_AUTO)
        status = plait_config_set(config, "PLAIT_TRANSPORT", "rc");
    *transport = (enum transport)config->settings.transport;

    if (config->settings.size != 2) {
        plait_config_free(config);
        refuse("This needs two ranks. Start it with `plait run -n 2`.");
    }

    /* Further paths would take the large messages off the shared QP. */
    if (status == PLAIT_OK)
        status = plait_config_set(config, "PLAIT_PATHS", "1");
    if (status == PLAIT_OK)
        status = plait_init(config, world);

    plait_config_free(config);
    return status;
}

int fairness_main(int argc, char **argv, const void *context)
{
    struct fairness_options options = {.sizes = {0, 1 << 20, 10 << 20}, .size_count = 3, .seconds = 5};
    enum transport transport;
    plait_group *world;

    (void)context;
    flags_parse(&usage, argc, argv, take_flag, &options);

    plait_status status = join(&world, &transport);

    if (status != PLAIT_OK) {
        complain("%s", plait_last_error());
        return status == PLAIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
    }

    bool passed = run_and_report(&options, world, transport);

    if (plait_finalize(world) != PLAIT_OK && passed) {
        complain("%s", plait_last_error());
        return EXIT_FAILURE;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
