#include "lib/topology/nearness.h"

#include "lib/base/numbers.h"

#include <stdbool.h>
#include <string.h>

static hwloc_obj_t find_device(hwloc_topology_t topology, const char *name)
{
    hwloc_obj_t device = NULL;

    while ((device = hwloc_get_next_osdev(topology, device))) {
        if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS && device->name &&
            strcmp(device->name, name) == 0)
            break;
    }
    return device;
}

static unsigned shared_depth(hwloc_obj_t part, hwloc_const_cpuset_t bound)
{
    while (part->parent && !hwloc_bitmap_intersects(part->cpuset, bound))
        part = part->parent;
    return part->depth > 0 ? (unsigned)part->depth : 0;
}

void places_locate_in(hwloc_topology_t topology, hwloc_const_cpuset_t bound, struct device_place *places,
                      size_t count)
{
    bool unbound = hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(topology), bound);

    for (size_t i = 0; i < count; i++) {
        hwloc_obj_t device = find_device(topology, places[i].name);
        hwloc_obj_t home = device ? hwloc_get_non_io_ancestor_obj(topology, device) : NULL;

        places[i].nearness = home && !unbound ? shared_depth(home, bound) : 0;
        if (home && hwloc_bitmap_weight(home->nodeset) == 1)
            places[i].numa_node = hwloc_bitmap_first(home->nodeset);
    }
}

static bool has_several_devices(const struct device_place *places, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (strcmp(places[i].name, places[0].name) != 0)
            return true;
    }
    return false;
}

/* To list GPUs these connect to X displays and start vendors' drivers, in a process that is not ours. */
static void leave_gpus_alone(hwloc_topology_t topology)
{
    static const char *const components[] = {"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"};

    /* It fails only for one that this hwloc lacks. */
    for (size_t i = 0; i < LENGTH_OF(components); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, components[i]);
}

/* A cgroup confined to one socket must not pass for an unbound process on a smaller machine. And by default
 * hwloc moves the calling thread from CPU to CPU to question each. */
static bool load_topology(hwloc_topology_t topology)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;

    leave_gpus_alone(topology);
    return hwloc_topology_set_flags(topology, flags) == 0 &&
           hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
           hwloc_topology_load(topology) == 0;
}

void places_locate(struct device_place *places, size_t count)
{
    hwloc_topology_t topology;

    if (!has_several_devices(places, count) || hwloc_topology_init(&topology) != 0)
        return;

    hwloc_cpuset_t bound = hwloc_bitmap_alloc();

    if (bound && load_topology(topology) && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) == 0)
        places_locate_in(topology, bound, places, count);

    hwloc_bitmap_free(bound);
    hwloc_topology_destroy(topology);
}

/* Launchers deal ranks to sockets in blocks or in rotation. In rotation a plain remainder would give all of a
 * socket's ranks the same device, so the turns shift by one whenever the two cycles line up. The pattern
 * repeats every `count` ranks, which keeps like ranks of like hosts on the same rail. */
static size_t turn_of(unsigned spread, size_t ties, size_t count)
{
    size_t position = spread % count;
    size_t sockets = count / ties;
    size_t common_cycle = sockets;

    while (common_cycle % ties != 0)
        common_cycle += sockets;
    return (position + position / common_cycle) % ties;
}

size_t places_pick(const struct device_place *places, size_t count, unsigned spread)
{
    size_t pick = 0;
    size_t ties = 1;

    for (size_t i = 1; i < count; i++) {
        if (places[i].nearness > places[pick].nearness) {
            pick = i;
            ties = 0;
        }
        ties += places[i].nearness == places[pick].nearness;
    }

    unsigned nearest = places[pick].nearness;

    for (size_t turn = turn_of(spread, ties, count); turn > 0;)
        turn -= places[++pick].nearness == nearest;
    return pick;
}
