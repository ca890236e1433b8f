#include "lib/topology/nearness.h"
#include "tests/lib/topology/machine.h"
#include "tests/support/test.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    NICS_MAX = 8
};

static const char *const names[NICS_MAX] = {"mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3",
                                            "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_7"};
static struct device_place places[NICS_MAX];

static void reset_places(void)
{
    for (size_t i = 0; i < NICS_MAX; i++)
        places[i] = (struct device_place){.name = names[i], .numa_node = -1};
}

static void locate(struct machine machine, const char *cpus, size_t count)
{
    hwloc_topology_t topology = machine_load(machine);
    hwloc_cpuset_t bound = hwloc_bitmap_alloc();

    ck_assert_int_eq(hwloc_bitmap_list_sscanf(bound, cpus), 0);
    places_locate_in(topology, bound, places, count);

    hwloc_bitmap_free(bound);
    hwloc_topology_destroy(topology);
}

START_TEST(a_rank_bound_to_a_socket_takes_its_nic)
{
    static const char *const sockets[] = {"0-3", "4-7", "9", "14-15"};

    locate((struct machine){4, 1, 4, 1}, sockets[_i], 4);

    for (unsigned rank = 0; rank < 8; rank++)
        ck_assert_uint_eq(places_pick(places, 4, rank), _i);
    for (int nic = 0; nic < 4; nic++)
        ck_assert_int_eq(places[nic].numa_node, nic);
}
END_TEST

START_TEST(the_same_node_beats_the_same_socket_which_beats_the_other)
{
    locate((struct machine){2, 2, 4, 1}, "13", 4);

    ck_assert_uint_eq(places_pick(places, 4, 0), 3);
    ck_assert_uint_eq(places_pick(places, 3, 0), 2);
    ck_assert_uint_eq(places[0].nearness, 0);
    ck_assert_uint_eq(places[1].nearness, 0);
}
END_TEST

START_TEST(unbound_ranks_take_every_nic_in_turn)
{
    places[4].name = "unknown_0";
    locate((struct machine){2, 1, 4, 2}, "0-7", 5);

    for (unsigned rank = 0; rank < 15; rank++)
        ck_assert_uint_eq(places_pick(places, 5, rank), rank % 5);
    ck_assert_int_eq(places[3].numa_node, 1);
}
END_TEST

START_TEST(a_binding_across_two_sockets_shares_their_nics)
{
    locate((struct machine){4, 1, 4, 1}, "7,12", 4);

    ck_assert_uint_eq(places_pick(places, 4, 0), 1);
    ck_assert_uint_eq(places_pick(places, 4, 1), 3);
}
END_TEST

START_TEST(a_device_that_the_topology_lacks_is_far_and_keeps_its_node)
{
    places[0] = (struct device_place){.name = "unknown_0", .numa_node = 7};
    locate((struct machine){2, 1, 4, 1}, "4", 2);

    ck_assert_uint_eq(places_pick(places, 2, 0), 1);
    ck_assert_int_eq(places[0].numa_node, 7);
}
END_TEST

START_TEST(ranks_get_a_nic_each_whether_dealt_in_blocks_or_in_rotation)
{
    static const struct machine machines[] = {{2, 1, 2, 2}, {2, 1, 2, 3}, {2, 1, 2, 4}, {4, 1, 2, 2}};
    struct machine machine = machines[_i / 2];
    int nics = machine.sockets * machine.nics_per_node;
    unsigned taken = 0;

    for (int rank = 0; rank < nics; rank++) {
        int socket = _i % 2 ? rank % machine.sockets : rank / machine.nics_per_node;
        char cpu[16];

        snprintf(cpu, sizeof cpu, "%d", socket * machine.cpus_per_node);
        locate(machine, cpu, nics);
        size_t pick = places_pick(places, nics, rank);

        ck_assert_int_eq(places[pick].numa_node, socket);
        ck_assert_uint_eq(places_pick(places, nics, rank + 3 * nics), pick);
        taken |= 1U << pick;
    }
    ck_assert_uint_eq(taken, (1U << nics) - 1);
}
END_TEST

START_TEST(the_callers_binding_is_used_and_kept)
{
    cpu_set_t after;
    int cpu = bind_to_current_cpu();

    machine_impersonate((struct machine){2, 1, cpu + 2, 1});
    places_locate(places, 2);

    ck_assert_uint_gt(places[0].nearness, places[1].nearness);
    ck_assert_int_eq(places[1].numa_node, 1);
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert_int_eq(CPU_COUNT(&after), 1);
    ck_assert(CPU_ISSET(cpu, &after));
}
END_TEST

START_TEST(one_device_is_not_looked_up_however_many_ports_it_has)
{
    machine_impersonate((struct machine){2, 1, 2, 1});
    places[1].name = places[0].name;

    places_locate(places, 2);
    ck_assert_int_eq(places[0].numa_node, -1);

    places_locate(places, 3);
    ck_assert_int_eq(places[0].numa_node, 0);
}
END_TEST

START_TEST(this_machine_loads_and_unknown_devices_tie)
{
    cpu_set_t before;
    cpu_set_t after;

    places[0].name = "unknown_0";
    places[1].name = "unknown_1";
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
    places_locate(places, 2);

    ck_assert_uint_eq(places_pick(places, 2, 0), 0);
    ck_assert_uint_eq(places_pick(places, 2, 1), 1);
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert(CPU_EQUAL(&before, &after));
}
END_TEST

static int gpu_probes;

/* hwloc's plug-ins get these two in place of Xlib's and OpenCL's, and find nothing. */
__attribute__((visibility("default"))) void *open_display(const char *name) __asm__("XOpenDisplay");
__attribute__((visibility("default"))) int list_platforms(unsigned room, void *platforms,
                                                          unsigned *count) __asm__("clGetPlatformIDs");

void *open_display(const char *name)
{
    (void)name;
    gpu_probes++;
    return NULL;
}

int list_platforms(unsigned room, void *platforms, unsigned *count)
{
    (void)room, (void)platforms;
    gpu_probes++;
    *count = 0;
    return 0;
}

/* The PCI plug-in's library keeps its table of names after it is unloaded. The sanitizer calls this. */
static bool has_loaded_plugins;
int __lsan_is_turned_off(void);
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return has_loaded_plugins;
}

START_TEST(no_display_or_gpu_driver_is_opened)
{
    hwloc_topology_t topology;

    /* The scripts hide the plug-ins from every other test. */
    unsetenv("HWLOC_PLUGINS_PATH");
    has_loaded_plugins = true;
    places_locate(places, 2);
    ck_assert_int_eq(gpu_probes, 0);

    ck_assert_int_eq(hwloc_topology_init(&topology), 0);
    ck_assert_int_eq(hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT), 0);
    ck_assert_int_eq(hwloc_topology_load(topology), 0);
    hwloc_topology_destroy(topology);
    ck_assert_msg(gpu_probes > 0, "this test needs libhwloc-plugins");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, reset_places, NULL);
    tcase_add_loop_test(tests, a_rank_bound_to_a_socket_takes_its_nic, 0, 4);
    tcase_add_test(tests, the_same_node_beats_the_same_socket_which_beats_the_other);
    tcase_add_test(tests, unbound_ranks_take_every_nic_in_turn);
    tcase_add_test(tests, a_binding_across_two_sockets_shares_their_nics);
    tcase_add_test(tests, a_device_that_the_topology_lacks_is_far_and_keeps_its_node);
    tcase_add_loop_test(tests, ranks_get_a_nic_each_whether_dealt_in_blocks_or_in_rotation, 0, 8);
    tcase_add_test(tests, the_callers_binding_is_used_and_kept);
    tcase_add_test(tests, one_device_is_not_looked_up_however_many_ports_it_has);
    tcase_add_test(tests, this_machine_loads_and_unknown_devices_tie);
    tcase_add_test(tests, no_display_or_gpu_driver_is_opened);
}
