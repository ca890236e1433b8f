#include "bench/sim/uneven.h"

#include "bench/sim/cluster.h"
#include "lib/base/random.h"

struct sim_options uneven_network(void)
{
    return (struct sim_options){.profile = sim_profile_named("soft_roce"),
                                .fabric = {.host_bits_per_second = UNEVEN_UPLINK,
                                           .spine_bits_per_second = UINT64_C(100000000000),
                                           .burst_bytes = 2048}};
}

uint64_t uneven_rate(enum unevenness fabric, uint64_t draw, int from, int to)
{
    uint64_t random = hash_combine(hash_combine(draw, (uint64_t)from), (uint64_t)to);
    uint64_t rate = UNEVEN_LEAST + random_next(&random) % (UNEVEN_MOST - UNEVEN_LEAST);

    if (fabric == FABRIC_EVEN)
        return UNEVEN_UPLINK;
    return fabric == FABRIC_B && random_next(&random) % 4 == 0 ? UNEVEN_SLOW : rate;
}

void uneven_shape(struct cluster *cluster, enum unevenness fabric, uint64_t draw)
{
    for (int from = 0; from < cluster->size; from++) {
        for (int to = 0; to < cluster->size; to++) {
            if (from != to)
                sim_pair_set_rate(cluster->ranks[from].host, cluster->ranks[to].host,
                                  uneven_rate(fabric, draw, from, to));
        }
    }
}
