/* The parts of plait_inspect that are about the machine and the process, not about RDMA. */
#include "runtime/inspect.h"

#include "lib/base/numbers.h"

#include <limits.h>
#include <numa.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DESCRIPTORS_LEAST = 1024
};

static bool may_run_on(const struct adviser *adviser, int node)
{
    char path[PATH_MAX];
    cpu_set_t bound;

    if (sched_getaffinity(0, sizeof bound, &bound) != 0)
        return true;

    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        snprintf(path, sizeof path, "%s/sys/devices/system/node/node%d/cpu%d", adviser->root, node, cpu);
        if (CPU_ISSET(cpu, &bound) && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Returns false if there is no such node. */
static bool read_cpus(const struct adviser *adviser, int node, char *cpus, size_t size)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/sys/devices/system/node/node%d/cpulist", adviser->root, node);

    FILE *file = fopen(path, "re");

    if (!file)
        return false;

    cpus[fread(cpus, 1, size - 1, file)] = '\0';
    cpus[strcspn(cpus, "\n")] = '\0';
    fclose(file);
    return true;
}

void inspect_nodes(const struct adviser *adviser)
{
    for (int node = 0; node < numa_num_possible_nodes(); node++) {
        char cpus[1024];
        char item[16];

        if (!read_cpus(adviser, node, cpus, sizeof cpus))
            continue;

        snprintf(item, sizeof item, "%d", node);
        adviser->report(adviser->user, "node", item, "CPUs", *cpus ? cpus : "none");
        adviser->report(adviser->user, "node", item, "runs here", may_run_on(adviser, node) ? "yes" : "no");
    }
}

static size_t descriptor_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX
                                                                                    : limit.rlim_cur;
}

static void report_limit(const struct adviser *adviser, const char *item, size_t limit, const char *unit)
{
    char text[32];

    snprintf(text, sizeof text, "%zu", limit);
    adviser->report(adviser->user, "limit", item, "value", limit == SIZE_MAX ? "unlimited" : text);
    adviser->report(adviser->user, "limit", item, "unit", unit);
}

void inspect_limits(const struct adviser *adviser)
{
    report_limit(adviser, "locked memory", adviser->lockable, "bytes");
    report_limit(adviser, "descriptors", descriptor_limit(), "");
}

void inspect_advise(const struct adviser *adviser, const struct port *chosen)
{
    char cpus[16];
    char fix[64];

    if (descriptor_limit() < DESCRIPTORS_LEAST)
        advise(adviser, "descriptors", false, "ulimit -n hard",
               "The limit is %zu. TCP and shared memory take one or more for each connection.",
               descriptor_limit());

    if (!chosen || !read_cpus(adviser, chosen->numa_node, cpus, sizeof cpus) || !*cpus ||
        may_run_on(adviser, chosen->numa_node))
        return;

    snprintf(fix, sizeof fix, "numactl --all --cpunodebind=%d PROGRAM", chosen->numa_node);
    advise(adviser, "binding", false, fix,
           "This process may not run on NUMA node %d, where %s is, so its traffic crosses between nodes.",
           chosen->numa_node, chosen->device);
}
