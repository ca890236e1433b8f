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
    "Times `plait plan` on random problem files: the least cost with a linear and a convex error term, and "
    "the shortest step, "
    "each with unlimited and with tight capacities. Costs are uniform on (0, 1) and differ in every slot. It "
    "needs no `plait run`.",
    flags,
};

static const struct goal {
    const char *name;
    plait_objective objective;
    plait_error_term term;
} goals[] = {
    {"linear", PLAIT_LEAST_COST, PLAIT_TERM_LINEAR},
    {"convex", PLAIT_LEAST_COST, PLAIT_TERM_CONVEX},
    {"step", PLAIT_SHORTEST_STEP, PLAIT_TERM_LINEAR},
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

static _Noreturn void give_up(const char *deed)
{
    complain("Cannot %s: %s.", deed, strerror(errno));
    _exit(EXIT_FAILURE);
}

static _Noreturn void write_problem(const struct plan_shape *shape, FILE *file)
{
    json_t *problem = draw_problem(shape);

    if (!problem || json_dumpf(problem, file, JSON_COMPACT | JSON_REAL_PRECISION(9)) != 0 ||
        fflush(file) != 0)
        give_up("write the problem");
    _exit(EXIT_SUCCESS);
}

static _Noreturn void solve_problem(FILE *file)
{
    if (dup2(fileno(file), STDIN_FILENO) >= 0 && lseek(STDIN_FILENO, 0, SEEK_SET) == 0 &&
        freopen("/dev/null", "w", stdout))
        execl("/proc/self/exe", "plait", "plan", "--json", "-", NULL);
    give_up("run plait plan");
}

static bool ends_well(pid_t child, struct rusage *used)
{
    int ending;

    if (child < 0 || wait4(child, &ending, 0, used) < 0)
        give_up("start a process");
    if (WIFSIGNALED(ending))
        complain("A process was ended by a signal (%s).", strsignal(WTERMSIG(ending)));
    return ending == 0;
}

/* Drawing has its own process too, since a child starts with its parent's peak of memory. */
static bool measure(const struct plan_shape *shape, const char *name, FILE *file)
{
    struct rusage used;
    pid_t child = fork();

    if (child == 0)
        write_problem(shape, file);
    if (!ends_well(child, &used))
        return false;

    double mebibytes = (double)lseek(fileno(file), 0, SEEK_END) / (1 << 20);
    double start = seconds_now();

    child = fork();
    if (child == 0)
        solve_problem(file);
    if (!ends_well(child, &used))
        return false;

    printf("%-11s %-10s %10.1f %9.2f %9.2f %13ld\n", name, shape->is_tight ? "tight" : "unlimited", mebibytes,
           seconds_now() - start, seconds_of(used.ru_utime) + seconds_of(used.ru_stime),
           used.ru_maxrss / 1024);
    return true;
}

static bool measure_in_temporary_file(const struct plan_shape *shape, const char *name)
{
    fflush(stdout);

    FILE *file = tmpfile();

    if (!file)
        give_up("make a temporary file");

    bool is_measured = measure(shape, name, file);

    fclose(file);
    return is_measured;
}

static void check_shape(const struct plan_shape *shape)
{
    long long cells = (long long)shape->devices * shape->slots;

    if (shape->neighbours >= shape->devices)
        refuse("%d devices cannot have %d neighbours each.", shape->devices, shape->neighbours);
    if (cells > PLAIT_PLAN_MAX_DEVICE_SLOTS || cells * shape->neighbours > PLAIT_PLAN_MAX_LINK_SLOTS)
        refuse("That is too many. Allowed: %d devices times slots, and %d links times slots.",
               PLAIT_PLAN_MAX_DEVICE_SLOTS, PLAIT_PLAN_MAX_LINK_SLOTS);
}

int plan_bench_main(int argc, char **argv, const void *context)
{
    struct plan_shape shape = {.devices = 1000, .neighbours = 10, .slots = 100, .samples = 100, .seed = 1};

    (void)context;
    flags_parse(&usage, argc, argv, take, &shape);
    check_shape(&shape);

    printf("# %d devices, %d %s neighbours, %d slots, %d samples, seed %d\n", shape.devices, shape.neighbours,
           shape.is_ring ? "nearest" : "random", shape.slots, shape.samples, shape.seed);
    printf("%-11s %-10s %10s %9s %9s %13s\n", "# objective", "capacities", "file (MiB)", "wall (s)",
           "CPU (s)", "memory (MiB)");

    for (size_t i = 0; i < 2 * COUNT_OF(goals); i++) {
        shape.objective = goals[i / 2].objective;
        shape.term = goals[i / 2].term;
        shape.is_tight = i % 2;
        if (!measure_in_temporary_file(&shape, goals[i / 2].name))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
