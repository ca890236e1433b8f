#include "bench/bench.h"

#include "bench/collective/collective.h"
#include "bench/fabric/fabric.h"
#include "bench/fairness/fairness.h"
#include "bench/overlay/overlay.h"
#include "bench/plan/plan.h"
#include "bench/qp/qp.h"
#include "bench/scale/scale.h"
#include "tools/command.h"
#include "tools/text.h"

#include <string.h>

static const struct command others[] = {
    {"qp", "Measure connections by their number, dedicated beside pooled.", qp_main, NULL},
    {"fairness", "Time a small all-reduce beside large messages on the same QP.", fairness_main, NULL},
    {"scale", "Run a collective on simulated hosts, by rank count and budget.", scale_bench_main, NULL},
    {"fabric", "Compare one path, multipath and datagrams on a simulated network.", fabric_bench_main, NULL},
    {"overlay", "Compare adaptive with other algorithms on simulated uneven links.", overlay_bench_main,
     NULL},
    {"plan", "Time the work planner on large random problems.", plan_bench_main, NULL},
    {0},
};

int bench_main(int argc, char **argv, const void *context)
{
    struct command benchmarks[COLLECTIVE_COUNT + COUNT_OF(others)];
    struct menu menu = {
        "Benchmarks. Start one under `plait run` for more than one rank: plait run -n 4 plait bench "
        "allreduce",
        benchmarks,
    };

    (void)context;
    for (int index = 0; index < COLLECTIVE_COUNT; index++) {
        const struct collective *collective = &collectives[index];

        benchmarks[index] =
            (struct command){collective->name, collective->summary, collective_main, collective};
    }
    memcpy(benchmarks + COLLECTIVE_COUNT, others, sizeof others);
    return menu_main(argc, argv, &menu);
}
