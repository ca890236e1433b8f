#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_MAX = 1000000,
    EXIT_USAGE = 2
};

static const char usage[] = "Usage: plait run -n RANKS sharing cost|speed [OPTIONS]\n"
                            "\n"
                            "Trains on Fashion-MNIST without the planner, and then with it.\n"
                            "\n"
                            "  --data FOLDER   where the data is (/usr/share/datasets/fashion-mnist)\n"
                            "  --samples N     use only the first N training samples (60000)\n"
                            "  --seed N        for the samples and the costs (1)\n"
                            "  --steps N       (1000)\n"
                            "  --period N      steps between averages, and between plans (10)\n"
                            "  --batch N       samples that a rank collects in a step (32)\n"
                            "  --skewed        a rank collects only five of the ten classes\n"
                            "cost: ranks state costs, drawn from (0, 1) anew for each plan\n"
                            "  --fixed-costs   draw them only once\n"
                            "  --discard       allow discarding, at such a cost too\n"
                            "speed: ranks sleep for each sample, and Plait measures the costs\n"
                            "  --delay N       microseconds (250)\n"
                            "  --slowdown N    the last rank sleeps N times as long (4)\n";

static const struct option flags[] = {
    {"data", required_argument, NULL, 'd'},
    {"samples", required_argument, NULL, 'n'},
    {"seed", required_argument, NULL, 'r'},
    {"steps", required_argument, NULL, 's'},
    {"period", required_argument, NULL, 'p'},
    {"batch", required_argument, NULL, 'b'},
    {"delay", required_argument, NULL, 'w'},
    {"slowdown", required_argument, NULL, 'x'},
    {"skewed", no_argument, NULL, 'k'},
    {"fixed-costs", no_argument, NULL, 'f'},
    {"discard", no_argument, NULL, 'i'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static _Noreturn void show_usage(int status)
{
    fputs(usage, status == EXIT_SUCCESS ? stdout : stderr);
    exit(status);
}

static int read_number(const char *flag)
{
    char *end;
    long value = strtol(optarg, &end, 10);

    if (*end || value < 1 || value > NUMBER_MAX) {
        fprintf(stderr, "--%s cannot take \"%s\". Allowed: 1 to %d.\n", flag, optarg, NUMBER_MAX);
        exit(EXIT_USAGE);
    }
    return (int)value;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {.data = "/usr/share/datasets/fashion-mnist",
                              .samples = 60000,
                              .seed = 1,
                              .steps = 1000,
                              .period = 10,
                              .batch = 32,
                              .delay = 250,
                              .slowdown = 4};
    int *const numbers[] = {
        ['n'] = &options.samples, ['r'] = &options.seed,  ['s'] = &options.steps,   ['p'] = &options.period,
        ['b'] = &options.batch,   ['w'] = &options.delay, ['x'] = &options.slowdown};

    for (int flag, index; (flag = getopt_long(argc, argv, "h", flags, &index)) != -1;) {
        if (flag == 'h' || flag == '?')
            show_usage(flag == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        else if (flag == 'd')
            options.data = optarg;
        else if (flag == 'k')
            options.is_skewed = true;
        else if (flag == 'f')
            options.has_fixed_costs = true;
        else if (flag == 'i')
            options.may_discard = true;
        else
            *numbers[flag] = read_number(flags[index].name);
    }

    if (optind != argc - 1 || (strcmp(argv[optind], "cost") != 0 && strcmp(argv[optind], "speed") != 0))
        show_usage(EXIT_USAGE);
    options.is_timed = !strcmp(argv[optind], "speed");
    return options;
}
