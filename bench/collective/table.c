#include "bench/collective/results.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    TIME_WIDTH = 7,
    FIGURE_WIDTH = 6
};

static void print_headings(const char *const first[5], const char *const figures[4], const char *last)
{
    printf("#%11s  %12s  %8s  %6s  %6s", first[0], first[1], first[2], first[3], first[4]);
    for (int placement = 0; placement < 2; placement++)
        printf("  %7s  %6s  %6s  %6s", figures[0], figures[1], figures[2], figures[3]);
    puts(last);
}

void table_print_header(const struct collective *collective, const struct options *options, int ranks)
{
    printf("# Plait %s, %s on %d %s\n", plait_version(), collective->name, ranks,
           ranks == 1 ? "rank" : "ranks");
    printf("# minBytes %zu maxBytes %zu step: ", options->least_bytes, options->most_bytes);
    if (options->step_factor > 1)
        printf("%d(factor)", options->step_factor);
    else
        printf("%zu(bytes)", options->step_bytes);
    printf(" warmup iters: %d iters: %d agg iters: %d validation: %d blocking: %d\n#\n", options->warmups,
           options->iterations, options->calls_per_iteration, options->checks, (int)options->blocking);

    printf("#%75s%31s\n", "out-of-place", "in-place");
    print_headings((const char *[]){"size", "count", "type", "redop", "root"},
                   (const char *[]){"time", "algbw", "busbw", "#wrong"}, "  algorithm");
    print_headings((const char *[]){"(B)", "(elements)", "", "", ""},
                   (const char *[]){"(us)", "(GB/s)", "(GB/s)", ""}, "");
    fflush(stdout);
}

/* Two decimals, or as many as fit. */
static void print_figure(double figure, int width)
{
    int decimals = 2;

    while (decimals && snprintf(NULL, 0, "%.*f", decimals, figure) > width)
        decimals--;
    printf("  %*.*f", width, decimals, figure);
}

static void print_measurement(const struct measurement *measurement, bool checked)
{
    if (!measurement->algorithm) {
        printf("  %7s  %6s  %6s  %6s", "N/A", "N/A", "N/A", "N/A");
        return;
    }

    print_figure(measurement->microseconds, TIME_WIDTH);
    print_figure(measurement->algorithm_bandwidth, FIGURE_WIDTH);
    print_figure(measurement->bus_bandwidth, FIGURE_WIDTH);
    if (checked)
        printf("  %*" PRIu64, FIGURE_WIDTH, measurement->wrong);
    else
        printf("  %*s", FIGURE_WIDTH, "N/A");
}

void table_print_result(const struct result *result)
{
    printf("%12zu  %12zu  %8s  %6s  %6d", result->bytes, result->count, result->type, result->op,
           result->root);
    print_measurement(&result->out_of_place, result->checked);
    print_measurement(&result->in_place, result->checked);

    printf("  %s", result->out_of_place.algorithm);
    if (result->in_place.algorithm && strcmp(result->in_place.algorithm, result->out_of_place.algorithm) != 0)
        printf("/%s", result->in_place.algorithm);
    putchar('\n');
    fflush(stdout);
}

void table_print_footer(const struct options *options, const struct verdict *verdict)
{
    printf("# Out of bounds values : %" PRIu64 " %s\n", verdict->wrong, verdict->wrong ? "FAILED" : "OK");
    printf("# Avg bus bandwidth    : %g", verdict->mean_bus_bandwidth);
    if (options->least_bandwidth > 0)
        printf(" %s", verdict->too_slow ? "FAILED" : "OK");
    printf("\n#\n");
    fflush(stdout);
}
