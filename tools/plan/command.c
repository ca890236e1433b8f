#include "tools/flags.h"
#include "tools/plan/plan.h"
#include "tools/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct flag flags[] = {
    {FLAG_LONG_ONLY, "json", NULL, "Print JSON instead of the table."},
    {0},
};

static const struct usage usage = {
    "FILE",
    "Decides how many samples each device keeps, sends to each neighbour and discards in each time slot, for "
    "the least cost or the shortest step. FILE is the problem as JSON, or - for stdin. docs/planner.md "
    "describes it, and examples/plan.json is one.",
    flags,
};

static void take(const struct argument *argument, void *wants_json)
{
    (void)argument;
    *(bool *)wants_json = true;
}

/* Flags may follow the file too. */
static const char *parse_arguments(int argc, char **argv, bool *wants_json)
{
    int path = flags_parse(&usage, argc, argv, take, wants_json);

    if (path == argc)
        refuse("The problem's file is missing.");

    optind = 0;

    int extra = path + flags_parse(&usage, argc - path, argv + path, take, wants_json);

    if (extra < argc)
        refuse("It takes one file, and \"%s\" is a second.", argv[extra]);
    return argv[path];
}

static bool load(const char *path, struct problem_file *file)
{
    size_t most = (size_t)PLAN_FILE_MAX_MIB << 20;
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *text = stream ? malloc(most + 1) : NULL;
    size_t bytes = text ? fread(text, 1, most + 1, stream) : 0;

    if (!text || ferror(stream))
        snprintf(file->error, sizeof file->error, "Cannot read it: %s.", strerror(errno));
    else if (bytes > most)
        snprintf(file->error, sizeof file->error, "The file is too large. Allowed: %d MiB.",
                 PLAN_FILE_MAX_MIB);
    else if (bytes == 0)
        snprintf(file->error, sizeof file->error, "The file is empty.");
    else
        problem_file_parse(text, bytes, file);

    free(text);
    if (stream && stream != stdin)
        fclose(stream);
    return !*file->error;
}

static int solve_and_print(const char *path, const struct problem_file *file, bool wants_json)
{
    plait_plan *plan;
    bool is_written = true;

    if (plait_plan_solve(file->problem, &plan) != PLAIT_OK) {
        complain("%s: %s", path, plait_last_error());
        return EXIT_FAILURE;
    }

    if (wants_json)
        is_written = plan_print_json(file, plan);
    else
        plan_print_table(file, plan);
    if (!is_written)
        complain("Cannot write to stdout: %s.", strerror(errno));

    plait_plan_free(plan);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}

int plan_main(int argc, char **argv, const void *context)
{
    struct problem_file file = {0};
    bool wants_json = false;
    const char *path = parse_arguments(argc, argv, &wants_json);
    int status = EXIT_USAGE;

    (void)context;
    if (load(path, &file))
        status = solve_and_print(path, &file, wants_json);
    else
        complain("%s: %s", path, file.error);

    plait_problem_free(file.problem);
    return status;
}
