#include "lib/link/sim/topology.h"

#include "lib/link/sim/host.h"

#include <assert.h>
#include <stdlib.h>

#define DEFAULT_BITS_PER_SECOND UINT64_C(100000000000)

enum {
    DEFAULT_HOP_TIME = 500,
    DEFAULT_HOSTS_PER_LEAF = 16,
    DEFAULT_SPINES = 16,
    DEFAULT_BURST_BYTES = 16 * 1024,
    DEFAULT_WINDOW_BYTES = 256 * 1024,
    DEFAULT_SLOWDOWN = 4
};

static struct sim_fabric with_defaults(struct sim_fabric fabric)
{
    fabric.host_bits_per_second = given_or(fabric.host_bits_per_second, DEFAULT_BITS_PER_SECOND);
    fabric.spine_bits_per_second = given_or(fabric.spine_bits_per_second, fabric.host_bits_per_second);
    fabric.slow_spine_bits_per_second = given_or(fabric.slow_spine_bits_per_second,
                                                 divide_up(fabric.spine_bits_per_second, DEFAULT_SLOWDOWN));
    fabric.hop_time = given_or(fabric.hop_time, DEFAULT_HOP_TIME);
    fabric.hosts_per_leaf = given_or(fabric.hosts_per_leaf, DEFAULT_HOSTS_PER_LEAF);
    fabric.spines = given_or(fabric.spines, DEFAULT_SPINES);
    fabric.rails = given_or(fabric.rails, 1);
    fabric.burst_bytes = given_or(fabric.burst_bytes, DEFAULT_BURST_BYTES);
    fabric.window_bytes = given_or(fabric.window_bytes, DEFAULT_WINDOW_BYTES);
    return fabric;
}

static size_t spine_count(const struct sim *sim)
{
    return (size_t)sim->fabric.rails * sim->fabric.spines;
}

bool sim_topology_init(struct sim *sim, const struct sim_fabric *options)
{
    const struct sim_fabric *fabric = &sim->fabric;

    sim->fabric = with_defaults(*options);
    list_init(&sim->leaves);
    sim->spines = calloc(spine_count(sim), sizeof(*sim->spines));
    if (!sim->spines)
        return false;

    for (size_t index = 0; index < spine_count(sim); index++) {
        bool is_slow = index % fabric->spines < fabric->slow_spines;

        sim->spines[index].bits_per_second =
            is_slow ? fabric->slow_spine_bits_per_second : fabric->spine_bits_per_second;
    }
    return true;
}

void sim_topology_destroy(struct sim *sim)
{
    list_for_each (node, &sim->leaves)
        free(container_of(node, struct sim_leaf, node));
    free(sim->spines);
}

struct sim_leaf *sim_topology_leaf(struct sim *sim, uint32_t host_index)
{
    uint32_t index = host_index / sim->fabric.hosts_per_leaf;

    if (!list_is_empty(&sim->leaves)) {
        struct sim_leaf *last = container_of(sim->leaves.previous, struct sim_leaf, node);

        if (last->index == index)
            return last;
    }

    struct sim_leaf *leaf = calloc(1, sizeof(*leaf) + spine_count(sim) * sizeof(leaf->cables[0]));

    if (leaf) {
        leaf->index = index;
        list_append(&sim->leaves, &leaf->node);
    }
    return leaf;
}

static uint32_t checked_spine(const struct sim *sim, uint32_t rail, uint32_t spine)
{
    assert(rail < sim->fabric.rails && spine < sim->fabric.spines);
    return sim_spine_index(sim, rail, spine);
}

static uint32_t checked_device(const struct sim_host *host, uint32_t device)
{
    assert(device < host->device_count);
    return device;
}

uint32_t sim_device_rail(const struct sim_host *host, uint32_t device)
{
    return host->devices[checked_device(host, device)].rail;
}

void sim_device_set_rate(struct sim_host *host, uint32_t device, uint64_t bits_per_second)
{
    host->devices[checked_device(host, device)].bits_per_second =
        given_or(bits_per_second, host->sim->fabric.host_bits_per_second);
}

void sim_device_cut(struct sim_host *host, uint32_t device, enum sim_direction direction)
{
    host->devices[checked_device(host, device)].cut |= direction;
}

void sim_device_restore(struct sim_host *host, uint32_t device, enum sim_direction direction)
{
    host->devices[checked_device(host, device)].cut &= ~(unsigned)direction;
}

void sim_device_kill(struct sim_host *host, uint32_t device)
{
    sim_device_cut(host, device, SIM_BOTH_WAYS);
    host->devices[device].is_dead = true;
    sim_host_wake(host);
}

void sim_spine_set_rate(struct sim *sim, uint32_t rail, uint32_t spine, uint64_t bits_per_second)
{
    sim->spines[checked_spine(sim, rail, spine)].bits_per_second =
        given_or(bits_per_second, sim->fabric.spine_bits_per_second);
}

void sim_spine_cut(struct sim *sim, uint32_t rail, uint32_t spine)
{
    sim->spines[checked_spine(sim, rail, spine)].is_cut = true;
}

void sim_spine_restore(struct sim *sim, uint32_t rail, uint32_t spine)
{
    sim->spines[checked_spine(sim, rail, spine)].is_cut = false;
}

static const struct sim_traffic *traffic_of(const struct sim_cable *cable, enum sim_direction direction)
{
    assert(direction != SIM_BOTH_WAYS);
    return direction == SIM_OUTBOUND ? &cable->outbound.traffic : &cable->inbound.traffic;
}

const struct sim_traffic *sim_device_traffic(const struct sim_host *host, uint32_t device,
                                             enum sim_direction direction)
{
    return traffic_of(&host->devices[checked_device(host, device)].cable, direction);
}

const struct sim_traffic *sim_spine_traffic(const struct sim_host *host, uint32_t rail, uint32_t spine,
                                            enum sim_direction direction)
{
    return traffic_of(&host->leaf->cables[checked_spine(host->sim, rail, spine)], direction);
}
