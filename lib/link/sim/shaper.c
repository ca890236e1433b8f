#include "lib/link/sim/shaper.h"

#include "lib/link/sim/fabric.h"

#include <assert.h>
#include <stdlib.h>

struct sim_shaper *sim_shaper_between(const struct sim_host *from, const struct sim_host *to)
{
    return to->index < from->shaper_count && from->shapers[to->index].bits_per_second
               ? &from->shapers[to->index]
               : NULL;
}

static bool add_shapers(struct sim_host *host)
{
    const struct sim_host *last = container_of(host->sim->hosts.previous, struct sim_host, node);

    host->shapers = calloc(last->index + 1, sizeof *host->shapers);
    for (; host->shapers && host->shaper_count <= last->index; host->shaper_count++)
        list_init(&host->shapers[host->shaper_count].queue);
    return host->shapers;
}

void sim_pair_set_rate(struct sim_host *from, const struct sim_host *to, uint64_t bits_per_second)
{
    if (!from->shapers && !add_shapers(from)) {
        sim_out_of_memory(from->sim);
        return;
    }

    assert(bits_per_second && to->index < from->shaper_count);
    from->shapers[to->index].bits_per_second = bits_per_second;
}

void sim_shapers_free(struct sim_host *host)
{
    for (uint32_t index = 0; index < host->shaper_count; index++) {
        list_for_each (node, &host->shapers[index].queue)
            free(container_of(node, struct sim_burst, node));
    }
    free(host->shapers);
}
