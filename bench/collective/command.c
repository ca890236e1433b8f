/* Joins the job, makes sure that every rank can go ahead, and turns the sweep into an exit status. */
#include "bench/collective/sweep.h"
#include "tools/json.h"
#include "tools/matrix.h"
#include "tools/text.h"

#include <errno.h>
#include <stdlib.h>

static plait_status join(const struct options *options, plait_group **world)
{
    plait_config *config;
    char timeout[32];

    if (options->timeout == 0)
        return plait_init(NULL, world);

    plait_status status = plait_config_create(&config);

    if (status != PLAIT_OK)
        return status;

    snprintf(timeout, sizeof timeout, "%.10g", options->timeout);
    status = plait_config_set(config, "PLAIT_TIMEOUT", timeout);
    if (status == PLAIT_OK)
        status = plait_init(config, world);

    plait_config_free(config);
    return status;
}

static void complain_of_library(const plait_group *world)
{
    complain("rank %d: %s", plait_rank(world), plait_last_error());
}

/* Opens rank 0's file before the sweep, so that a bad path wastes no run. All ranks learn the outcome. */
static bool open_report(plait_group *world, const char *path, FILE **out)
{
    FILE *file = NULL;
    int32_t error = 0;

    if (path && plait_rank(world) == 0) {
        file = document_open(path);
        error = file ? 0 : errno;
    }
    if (error)
        document_refuse(path);

    *out = file;
    if (plait_broadcast(world, &error, 1, PLAIT_I32, 0, NULL) == PLAIT_OK)
        return !error;

    complain_of_library(world);
    return false;
}

static plait_status report_speeds(const struct sweep *sweep)
{
    int ranks = plait_size(sweep->group);
    double *speeds = calloc((size_t)ranks * (size_t)ranks, sizeof *speeds);
    plait_status status = plait_group_speeds(sweep->group, speeds);

    if (status == PLAIT_OK && sweep->prints_table) {
        printf("# Learned speeds\n");
        matrix_print("# ", speeds, ranks);
    }
    if (status == PLAIT_OK && sweep->report)
        json_object_set_new(sweep->report, "learned_bytes_per_second", matrix_describe(speeds, ranks));
    free(speeds);
    return status;
}

static bool run_and_report(struct sweep *sweep, FILE *file)
{
    int ranks = plait_size(sweep->group);

    sweep->prints_table = plait_rank(sweep->group) == 0 && file != stdout;
    if (sweep->prints_table)
        table_print_header(sweep->collective, sweep->options, ranks);
    if (file)
        sweep->report = report_create(sweep->collective, sweep->options, ranks);

    bool finished =
        sweep_run(sweep) == PLAIT_OK && (!sweep->options->shows_speeds || report_speeds(sweep) == PLAIT_OK);
    bool written = true;

    if (!finished)
        complain_of_library(sweep->group);
    else if (sweep->prints_table)
        table_print_footer(sweep->options, &sweep->verdict);

    if (file) {
        report_finish(sweep->report, &sweep->verdict, finished ? NULL : plait_last_error());
        written = document_write(sweep->report, file);
        if (!written)
            document_refuse(sweep->options->json_path);
        json_decref(sweep->report);
    }
    return finished && written && !sweep->verdict.wrong && !sweep->verdict.too_slow;
}

static int run_in_world(const struct collective *collective, const struct options *options,
                        plait_group *world)
{
    struct sweep sweep = {.collective = collective, .options = options, .group = world};
    FILE *file;

    if (collective_has_root(collective) && options->root >= plait_size(world)) {
        complain("-r (--root) cannot be \"%d\". Allowed: a rank from 0 to %d, or all.", options->root,
                 plait_size(world) - 1);
        return EXIT_USAGE;
    }
    if (!buffers_allocate(world, options->most_bytes, &sweep.buffers))
        return EXIT_FAILURE;

    bool passed = open_report(world, options->json_path, &file) && run_and_report(&sweep, file);

    document_close(file);
    buffers_free(&sweep.buffers);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int collective_main(int argc, char **argv, const void *context)
{
    struct options options = options_parse(context, argc, argv);
    plait_group *world;
    plait_status status = join(&options, &world);

    if (status != PLAIT_OK) {
        complain("%s", plait_last_error());
        return status == PLAIT_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
    }

    int exit_status = run_in_world(context, &options, world);

    if (plait_finalize(world) != PLAIT_OK && exit_status == EXIT_SUCCESS) {
        complain("%s", plait_last_error());
        return EXIT_FAILURE;
    }
    return exit_status;
}
