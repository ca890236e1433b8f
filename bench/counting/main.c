/* The program that bench/costs runs under callgrind. It prints a line of JSON.
 * Usage: plait-costs BYTES malloc|plait_alloc PATHS */
#include "bench/counting/costs.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "bench/costs starts this program.");

    struct costs_case subject = {.bytes = strtoull(argv[1], NULL, 10),
                                 .registered = !strcmp(argv[2], "plait_alloc"),
                                 .paths = (int)strtol(argv[3], NULL, 10)};
    struct costs costs;

    if (costs_count(&subject, &costs) != PLAIT_OK)
        errx(EXIT_FAILURE, "%s", plait_last_error());

    printf("{\"calls\": %d, \"work_requests\": %" PRIu64 ", \"doorbells\": %" PRIu64
           ", \"completions\": %" PRIu64 ", \"bytes_copied\": %" PRIu64 "}\n",
           COSTS_RANKS * COSTS_CALLS, costs.work_requests, costs.doorbells, costs.completions,
           costs.bytes_copied);
    return EXIT_SUCCESS;
}
