#include "bench/plan/plan.h"
#include "tools/flags.h"
#include "tools/stopwatch.h"
#include "tools/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_MEAN_SAMPLES = 100000000
};

static const struct flag flags[] = {
    {'d', "devices", "N", "Devices (1000)."},
    {'k', "neighbours", "N", "Links from each device (10)."},
    {'t', "slots", "N", "Time slots (100)."},
    {'n', "samples", "N", "The mean that a device collects in a slot (100)."},
    {'r', "ring", NULL, "Neighbours are the nearest on a ring, not drawn at random."},
    {'S', "seed", "N", "The same seed gives the same problems (1)."},
    {0},
};

static const struct usage usage = {
    NULL,
    "Solves random work plans: the least cost with a linear and a convex error term, and the shortest step, "
    "each with unlimited and with tight capacities. Costs are uniform on (0, 1) and differ in every slot. It "
    "needs no `plait run`.",
    flags,
};

static const struct goal {
    const char *name;
    plait_objective objective;
    plait_error_term term;
    plait_plan_figure figure;
} goals[] = {
    {"linear", PLAIT_LEAST_COST, PLAIT_TERM_LINEAR, PLAIT_COST_TOTAL},
    {"convex", PLAIT_LEAST_COST, PLAIT_TERM_CONVEX, PLAIT_COST_TOTAL},
    {"step", PLAIT_SHORTEST_STEP, PLAIT_TERM_LINEAR, PLAIT_STEP_TIME},
};

static void take(const struct argument *argument, void *options)
{
    struct plan_shape *shape = options;

    switch (argument->flag->key) {
    case 'd':
        shape->devices = argument_integer(argument, 1, PLAIT_PLAN_MAX_DEVICE_SLOTS);
        break;
    case 'k':
        shape->neighbours = argument_integer(argument, 0, PLAIT_PLAN_MAX_DEVICE_SLOTS);
        break;
    case 't':
        shape->slots = argument_integer(argument, 1, PLAIT_PLAN_MAX_DEVICE_SLOTS);
        break;
    case 'n':
        shape->samples = argument_integer(argument, 1, MOST_MEAN_SAMPLES);
        break;
    case 'r':
        shape->is_ring = true;
        break;
    default:
        shape->seed = argument_integer(argument, 0, INT_MAX);
    }
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static int measure(const struct plan_shape *shape, const struct goal *goal)
{
    double start = seconds_now();
    plait_problem *problem = NULL;
    plait_plan *plan = NULL;
    struct rusage used;
    double optimum = 0;
    plait_status status = draw_problem(shape, &problem);

    if (status == PLAIT_OK)
        status = plait_plan_solve(problem, &plan);
    if (status == PLAIT_OK)
        status = plait_plan_value(plan, PLAIT_ALL_SLOTS, goal->figure, &optimum);
    plait_plan_free(plan);
    plait_problem_free(problem);
    if (status != PLAIT_OK) {
        complain("%s", plait_last_error());
        return EXIT_FAILURE;
    }

    getrusage(RUSAGE_SELF, &used);
    printf("%-11s %-10s %9.2f %9.2f %13ld %18.10g\n", goal->name, shape->is_tight ? "tight" : "unlimited",
           seconds_now() - start, seconds_of(used.ru_utime) + seconds_of(used.ru_stime),
           used.ru_maxrss / 1024, optimum);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* In a process of its own, so that the peak of memory is this problem's. */
static bool measure_apart(const struct plan_shape *shape, const struct goal *goal)
{
    int ending;

    fflush(stdout);

    pid_t child = fork();

    if (child == 0)
        _exit(measure(shape, goal));
    if (child < 0 || waitpid(child, &ending, 0) < 0) {
        complain("Cannot run the solver's process: %s.", strerror(errno));
        return false;
    }
    if (WIFSIGNALED(ending))
        complain("The solver was ended by a signal (%s).", strsignal(WTERMSIG(ending)));
    return ending == 0;
}

int plan_bench_main(int argc, char **argv, const void *context)
{
    struct plan_shape shape = {.devices = 1000, .neighbours = 10, .slots = 100, .samples = 100, .seed = 1};

    (void)context;
    flags_parse(&usage, argc, argv, take, &shape);
    if (shape.neighbours >= shape.devices)
        refuse("%d devices cannot have %d neighbours each.", shape.devices, shape.neighbours);

    printf("# %d devices, %d %s neighbours, %d slots, %d samples, seed %d\n", shape.devices, shape.neighbours,
           shape.is_ring ? "nearest" : "random", shape.slots, shape.samples, shape.seed);
    printf("%-11s %-10s %9s %9s %13s %18s\n", "# objective", "capacities", "wall (s)", "CPU (s)",
           "memory (MiB)", "optimum");

    for (size_t i = 0; i < 2 * COUNT_OF(goals); i++) {
        shape.objective = goals[i / 2].objective;
        shape.term = goals[i / 2].term;
        shape.is_tight = i % 2;
        if (!measure_apart(&shape, &goals[i / 2]))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
