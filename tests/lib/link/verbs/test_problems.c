/* The problems that plait info finds, and their fixes, on mock devices and a made-up /sys and /dev. */
#include "runtime/inspect.h"
#include "tests/lib/link/verbs/mock_host.h"
#include "tests/support/test.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct mock_host host;
static struct settings settings;
static char root[32];
static char text[4096];
static struct adviser adviser;

/* Makes the folders on the way too. */
static void put(const char *file, const char *contents)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", root, file);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *stream = fopen(path, "w");

    ck_assert(stream && fputs(contents, stream) >= 0 && fclose(stream) == 0);
}

static void note_fact(void *user, const char *section, const char *item, const char *field, const char *value)
{
    size_t length = strlen(text);

    (void)user, (void)section;
    if (!strcmp(field, "severity"))
        snprintf(text + length, sizeof text - length, "%s (%s): ", item, value);
    else if (strcmp(field, "problem") != 0)
        snprintf(text + length, sizeof text - length, "%s\n", value);
}

static void set_up(void)
{
    mock_host_init(&host);
    settings_init(&settings);
    strcpy(root, "/tmp/plait-problems-XXXXXX");
    ck_assert(mkdtemp(root));
    adviser = (struct adviser){&settings, root, SIZE_MAX, note_fact, NULL};
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void tear_down(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void set(const char *name, const char *value)
{
    assert_ok(settings_set(&settings, name, value, SOURCE_CONFIG));
}

static struct mock_device *add_nic(const char *name)
{
    put("/dev/infiniband/rdma_cm", "");
    return mock_add_roce(&host, name, HARDWARE_VENDOR);
}

static void expect(const char *expected)
{
    struct port_survey survey;

    text[0] = '\0';
    assert_ok(port_survey_take(&host.api, &settings, 0, &survey));
    survey_advise(&adviser, &survey);
    port_survey_free(&survey);
    ck_assert_str_eq(text, expected);
}

START_TEST(a_missing_device_is_traced_layer_by_layer)
{
    expect("devices (warning): sudo rdma link add rxe0 type rxe netdev INTERFACE\n");
    set("PLAIT_TRANSPORT", "rc");
    put("/sys/module/mlx5_core/version", "");
    expect("devices (error): sudo modprobe -a ib_uverbs mlx5_ib\n");
    put("/sys/class/infiniband/mlx5_0/node_guid", "");
    expect("devices (error): sudo modprobe ib_uverbs\n");
    put("/sys/class/infiniband_verbs/abi_version", "");
    expect("devices (error): docker run --device /dev/infiniband --ulimit memlock=-1 IMAGE\n");
    put("/dev/infiniband/uverbs0", "");
    expect("devices (error): sudo apt-get install ibverbs-providers\n");
    mock_add_roce(&host, "mlx5_0", HARDWARE_VENDOR);
    expect("rdma_cm (warning): sudo modprobe rdma_ucm\n");
    put("/dev/infiniband/rdma_cm", "");
    expect("");
}
END_TEST

START_TEST(tcp_has_no_use_for_a_device)
{
    set("PLAIT_TRANSPORT", "tcp");
    expect("");
}
END_TEST

START_TEST(each_flaw_of_a_roce_port_has_its_fix)
{
    struct mock_device *nic = add_nic("nic0");
    struct mock_port *port = nic->ports;

    put("/sys/class/infiniband/nic0/device/net/eth7/mtu", "");
    port->attributes.max_mtu = IBV_MTU_4096;
    expect("nic0:1 MTU (warning): sudo ip link set eth7 mtu 9000\n");
    port->attributes.active_mtu = IBV_MTU_4096;
    set("PLAIT_GID_INDEX", "2");
    expect("nic0:1 (warning): unset PLAIT_GID_INDEX\n");
    set("PLAIT_GID_INDEX", "7");
    set("PLAIT_TRANSPORT", "ud");
    expect("nic0:1 (error): unset PLAIT_GID_INDEX\n");
    set("PLAIT_GID_INDEX", "");
    port->attributes.gid_tbl_len = 2;
    expect("nic0:1 (warning): sudo ip address add ADDRESS/PREFIX dev eth7\n");
    port->attributes.gid_tbl_len = 0;
    expect("nic0:1 (error): sudo ip address add ADDRESS/PREFIX dev eth7\n");
    port->attributes.state = IBV_PORT_DOWN;
    expect("nic0:1 (error): sudo ip link set eth7 up\n");
    put("/sys/class/infiniband/nic0/parent", "a;reboot\n");
    expect("nic0:1 (error): sudo ip link set INTERFACE up\n");
    nic->open_error = EACCES;
    expect("nic0 (error): sudo chmod a+rw /dev/infiniband/uverbs*\n");
    nic->open_error = EIO;
    expect("nic0 (error): sudo dmesg | grep -i -e nic0 -e infiniband\n");
    nic->device.transport_type = IBV_TRANSPORT_IWARP;
    expect("nic0 (error): export PLAIT_DEVICES='^=nic0'\n");
}
END_TEST

START_TEST(each_flaw_of_an_infiniband_port_has_its_fix)
{
    struct mock_port *port = mock_add_infiniband(&host, "ib0")->ports;

    mock_add_infiniband(&host, "ib1");
    expect("");
    port->attributes.state = IBV_PORT_INIT;
    expect("ib0:1 (warning): sudo systemctl start opensm\n");
    port->attributes.state = IBV_PORT_DOWN;
    expect("ib0:1 (warning): sudo ibportstate -C ib0 -P 1 -D 0 1 enable\n");
    set("PLAIT_DEVICES", "^ib0");
    expect("");
}
END_TEST

START_TEST(a_list_of_devices_that_misses_or_overreaches)
{
    static const char *const misses[] = {"mlx4", "^mlx5", "=mlx5_1,mlx5_2", "=mlx5_1:2"};

    add_nic("mlx5_1");
    add_nic("mlx5_10");
    set("PLAIT_DEVICES", misses[_i]);
    expect("PLAIT_DEVICES (warning): unset PLAIT_DEVICES\n");
    set("PLAIT_DEVICES", "mlx5_1");
    expect("PLAIT_DEVICES prefix (warning): export PLAIT_DEVICES=\"=$PLAIT_DEVICES\"\n");
    set("PLAIT_DEVICES", _i % 2 ? "=mlx5_1" : "mlx5");
    expect("");
}
END_TEST

START_TEST(little_lockable_memory)
{
    add_nic("nic0");
    adviser.lockable = 64 << 10;
    expect("locked memory (error): sudo prlimit --pid $$ --memlock=unlimited\n");
    adviser.lockable = 8 << 20;
    expect("locked memory (warning): sudo prlimit --pid $$ --memlock=unlimited\n");
    set("PLAIT_MAX_MEMORY", "6M");
    expect("");
}
END_TEST

START_TEST(a_process_that_is_bound_away_from_its_port)
{
    char file[64];

    snprintf(file, sizeof file, "/sys/devices/system/node/node0/cpu%d", sched_getcpu());
    put(file, "");
    put("/sys/devices/system/node/node0/cpulist", "0-63\n");
    put("/sys/devices/system/node/node1/cpulist", "64-127\n");
    ck_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}) == 0);

    inspect_advise(&adviser, &(struct port){.numa_node = 0});
    inspect_advise(&adviser, &(struct port){.numa_node = -1});
    ck_assert_str_eq(text, "");
    inspect_advise(&adviser, &(struct port){.numa_node = 1});
    ck_assert_str_eq(text, "binding (warning): numactl --all --cpunodebind=1 PROGRAM\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_missing_device_is_traced_layer_by_layer);
    tcase_add_test(tests, tcp_has_no_use_for_a_device);
    tcase_add_test(tests, each_flaw_of_a_roce_port_has_its_fix);
    tcase_add_test(tests, each_flaw_of_an_infiniband_port_has_its_fix);
    tcase_add_loop_test(tests, a_list_of_devices_that_misses_or_overreaches, 0, 4);
    tcase_add_test(tests, little_lockable_memory);
    tcase_add_test(tests, a_process_that_is_bound_away_from_its_port);
}
