#include "bench/bench.h"
#include "tools/check/check.h"
#include "tools/command.h"
#include "tools/info/info.h"
#include "tools/json.h"
#include "tools/plan/plan.h"
#include "tools/run/run.h"
#include "tools/status/status.h"
#include "tools/text.h"
#include "tools/trace/trace.h"

#include <stdlib.h>

static const struct command commands[] = {
    {"run", "Start the ranks of a job on this host.", run_main, NULL},
    {"bench", "Time collectives and connections, and verify the results.", bench_main, NULL},
    {"info", "Show the RDMA ports, limits, choices and settings, and any problems.", info_main, NULL},
    {"check", "Measure every pair of ranks on every rail, and name what is at fault.", check_main, NULL},
    {"plan", "Decide which device processes which samples, from a problem file.", plan_main, NULL},
    {"status", "Ask a running job which call each rank is in, and who holds it up.", status_main, NULL},
    {"trace", "Join the traces of a job's ranks into one file for Perfetto.", trace_main, NULL},
    {0},
};

static const struct menu menu = {"Plait runs collectives over RDMA, shared memory and TCP.", commands};

int main(int argc, char **argv)
{
    document_setup();

    int status = menu_main(argc, argv, &menu);

    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        complain("Cannot write to stdout.");
        return EXIT_FAILURE;
    }
    return status;
}
