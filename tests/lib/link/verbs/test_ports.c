#include "lib/link/verbs/ports.h"
#include "tests/lib/link/verbs/mock_host.h"
#include "tests/lib/topology/machine.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdio.h>

static struct mock_host host;
static struct settings settings;
static struct port_survey survey;

static void set_up(void)
{
    mock_host_init(&host);
    settings_init(&settings);
}

static void tear_down(void)
{
    port_survey_free(&survey);
    for (int i = 0; i < host.count; i++)
        ck_assert_int_eq(host.devices[i].closes, host.devices[i].opens);
}

/* Names that no machine running these tests has, so that all are equally near. */
static struct mock_device *add_hardware(const char *name)
{
    return mock_add_roce(&host, name, HARDWARE_VENDOR);
}

static void set(const char *name, const char *value)
{
    assert_ok(settings_set(&settings, name, value, SOURCE_CONFIG));
}

/* Returns the chosen port's name, or "none". */
static const char *choose(unsigned rank)
{
    static char name[2 * IBV_SYSFS_NAME_MAX];

    port_survey_free(&survey);
    assert_ok(port_survey_take(&host.api, &settings, rank, &survey));
    if (!survey.chosen)
        return "none";

    snprintf(name, sizeof name, "%s:%u", survey.chosen->device, survey.chosen->number);
    return name;
}

static void assert_advises_soft_roce(void)
{
    assert_contains(survey.reason, "`scripts/rxe add`");
    assert_contains(survey.reason, "`rdma link add rxe0 type rxe netdev IF`");
    assert_contains(survey.reason, "`scripts/guest`.");
}

START_TEST(a_host_without_rdma_is_told_how_to_get_soft_roce)
{
    static const int errors[] = {0, ENOSYS, EPERM};
    static const char *const causes[] = {"no RDMA device.", "no RDMA support", "Operation not permitted"};

    host.list_error = errors[_i];

    ck_assert_str_eq(choose(0), "none");
    assert_contains(survey.reason, causes[_i]);
    assert_advises_soft_roce();
}
END_TEST

START_TEST(soft_roce_is_known_by_its_vendor_and_yields_to_hardware)
{
    mock_add_roce(&host, "fast0", _i == 0 ? 0xffffff : 0);
    struct mock_device *hardware = add_hardware("rxe_in_name_only");

    for (unsigned rank = 0; rank < 2; rank++) {
        ck_assert_str_eq(choose(rank), "rxe_in_name_only:1");
        ck_assert_int_eq(survey.chosen->fabric, FABRIC_ROCE);
    }

    hardware->ports[0].attributes.state = IBV_PORT_DOWN;
    ck_assert_str_eq(choose(0), "fast0:1");
    ck_assert_int_eq(survey.chosen->fabric, FABRIC_SOFT_ROCE);
    assert_contains(survey.reason, "Soft-RoCE");
    assert_contains(survey.reason, "No hardware port is usable.");
}
END_TEST

START_TEST(every_rank_takes_infiniband_over_roce)
{
    add_hardware("nic0");
    mock_add_infiniband(&host, "nic1");

    ck_assert_str_eq(choose(_i), "nic1:1");
    ck_assert_int_eq(survey.chosen->fabric, FABRIC_INFINIBAND);
    ck_assert_uint_eq(survey.chosen->attributes.lid, 7);
    ck_assert_str_eq(
        survey.reason,
        "nic1:1 is the only usable InfiniBand port. Its GID is fe80::2:c903:0:1 (index 0, InfiniBand).");
}
END_TEST

START_TEST(a_port_with_no_address_is_the_last_resort)
{
    add_hardware("nic0")->ports[0].attributes.gid_tbl_len = 2;
    ck_assert_str_eq(choose(0), "nic0:1");
    assert_contains(survey.reason, "cannot cross a router");

    add_hardware("nic1");
    ck_assert_str_eq(choose(0), "nic1:1");
    ck_assert_str_eq(choose(1), "nic1:1");
}
END_TEST

static void add_faulty_device(int fault)
{
    struct mock_device *device = fault == 0 ? mock_add_infiniband(&host, "bad") : add_hardware("bad");

    if (fault == 0)
        device->ports[0].attributes.state = IBV_PORT_INIT;
    else if (fault == 1)
        device->ports[0].attributes.state = IBV_PORT_DOWN;
    else if (fault == 2)
        device->ports[0].query_error = EIO;
    else if (fault == 3)
        memset(device->ports[0].gids, 0, sizeof device->ports[0].gids);
    else if (fault == 4)
        device->open_error = EACCES;
    else if (fault == 5)
        device->query_error = EIO;
    else if (fault == 6)
        device->attributes.phys_port_cnt = 0;
    else
        device->device.transport_type = fault == 7 ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_UNSPECIFIED;
}

START_TEST(a_faulty_device_is_skipped_with_its_reason)
{
    static const char *const reasons[] = {
        "bad:1: no subnet manager",
        "bad:1: it is down.",
        "bad:1: it cannot be queried (Input/output error).",
        "bad:1: it has no GID",
        "bad: it cannot be opened (Permission denied).",
        "bad: it cannot be queried",
        "bad: it has no ports",
        "bad: it speaks iWARP",
        "bad: it speaks neither",
    };

    add_faulty_device(_i);
    ck_assert_str_eq(choose(0), "none");
    assert_contains(survey.reason, reasons[_i]);
    assert_advises_soft_roce();

    add_hardware("good");
    ck_assert_str_eq(choose(0), "good:1");
}
END_TEST

START_TEST(a_forced_gid_index_is_taken_or_blamed)
{
    add_hardware("nic0");

    set("PLAIT_GID_INDEX", "2");
    ck_assert_str_eq(choose(0), "nic0:1");
    assert_contains(survey.reason, "::ffff:192.0.2.1 (index 2, RoCE v1)");

    set("PLAIT_GID_INDEX", "5");
    ck_assert_str_eq(choose(0), "none");
    assert_contains(survey.reason, "PLAIT_GID_INDEX is 5");
}
END_TEST

START_TEST(the_filter_selects_ports_and_leaves_other_devices_unopened)
{
    struct mock_device *unwanted = add_hardware("nic0");

    add_hardware("nic1")->attributes.phys_port_cnt = 2;
    mock_add_roce(&host, "rxe0", 0xffffff);

    set("PLAIT_DEVICES", "=nic1:2");
    ck_assert_str_eq(choose(0), "nic1:2");
    set("PLAIT_DEVICES", "^nic0,nic1:2");
    ck_assert_str_eq(choose(1), "nic1:1");
    set("PLAIT_DEVICES", "rxe");
    ck_assert_str_eq(choose(0), "rxe0:1");
    set("PLAIT_DEVICES", "other");
    ck_assert_str_eq(choose(0), "none");
    assert_contains(survey.reason, "nic1: PLAIT_DEVICES leaves it out.");

    ck_assert_int_eq(unwanted->opens, 0);
}
END_TEST

START_TEST(a_malformed_filter_is_an_error_even_without_devices)
{
    set("PLAIT_DEVICES", "nic0:one");
    assert_fails(port_survey_take(&host.api, &settings, 0, &survey), PLAIT_ERROR_ARGUMENT, "PLAIT_DEVICES");
}
END_TEST

START_TEST(a_long_list_of_problems_keeps_the_wanted_port_and_the_advice)
{
    for (int i = 0; i < MOCK_DEVICES_MAX - 1; i++)
        add_hardware("other");
    add_hardware("wanted")->ports[0].attributes.state = IBV_PORT_DOWN;
    set("PLAIT_DEVICES", "wanted");

    ck_assert_str_eq(choose(0), "none");
    assert_contains(survey.reason, "wanted:1: it is down.");
    assert_contains(survey.reason, "`plait info` lists");
    assert_advises_soft_roce();
}
END_TEST

START_TEST(ranks_take_turns_among_equal_ports)
{
    add_hardware("nic0")->attributes.phys_port_cnt = 2;
    add_hardware("nic1")->ports[0].attributes.state = IBV_PORT_DOWN;
    add_hardware("nic2");

    ck_assert_str_eq(choose(0), "nic0:1");
    ck_assert_str_eq(choose(1), "nic0:2");
    ck_assert_str_eq(choose(2), "nic2:1");
    ck_assert_str_eq(choose(3), "nic0:1");
    assert_contains(survey.reason, "among 3 equally near");
}
END_TEST

START_TEST(the_nearest_usable_port_is_chosen)
{
    machine_impersonate((struct machine){3, 1, bind_to_current_cpu() + 2, 1});
    add_hardware("mlx5_2");
    add_hardware("mlx5_1");
    struct mock_device *near = add_hardware("mlx5_0");

    ck_assert_str_eq(choose(_i), "mlx5_0:1");
    ck_assert_int_eq(survey.chosen->numa_node, 0);
    assert_contains(survey.reason, "the nearest");

    near->ports[0].attributes.state = IBV_PORT_DOWN;
    ck_assert_str_eq(choose(_i), _i == 0 ? "mlx5_2:1" : "mlx5_1:1");
    ck_assert_int_eq(survey.chosen->numa_node, 2 - _i);
}
END_TEST

static void print_fact(void *user, const char *section, const char *item, const char *field,
                       const char *value)
{
    ck_assert_str_eq(section, "port");
    fprintf(user, "%s %s=%s\n", item, field, value);
}

START_TEST(the_report_has_every_fact)
{
    char text[1024];
    FILE *stream = fmemopen(text, sizeof text, "w");

    add_hardware("nic0")->open_error = ENOENT;

    struct mock_device *device = add_hardware("nic1");
    struct ibv_port_attr *port = &device->ports[0].attributes;

    port->active_width = 2;
    port->active_speed = 32;
    port->max_mtu = IBV_MTU_4096;
    port->max_msg_sz = 1U << 31;
    device->attributes.max_cqe = 500;
    device->attributes.max_srq = 1;
    device->attributes.max_srq_wr = 60;
    device->attributes.max_mr_size = UINT64_MAX;
    memset(device->ports[0].gids, 0, 2 * sizeof(struct mock_gid));
    ck_assert_str_eq(choose(0), "nic1:1");
    port_survey_report(&survey, &host.api, print_fact, stream);
    fclose(stream);

    ck_assert_str_eq(text, "nic0 problem=it cannot be opened (No such file or directory)\n"
                           "nic0 rail=no\n"
                           "nic0 chosen=no\n"
                           "nic1:1 state=active\n"
                           "nic1:1 link layer=Ethernet\n"
                           "nic1:1 fabric=RoCE\n"
                           "nic1:1 Mb/s=100000\n"
                           "nic1:1 MTU=1024\n"
                           "nic1:1 max MTU=4096\n"
                           "nic1:1 GID=::ffff:192.0.2.1 (index 3, RoCE v2)\n"
                           "nic1:1 NUMA node=unknown\n"
                           "nic1:1 max QPs=4000\n"
                           "nic1:1 max CQ entries=500\n"
                           "nic1:1 max SRQ entries=60\n"
                           "nic1:1 max message=2147483648\n"
                           "nic1:1 max region=18446744073709551615\n"
                           "nic1:1 GUID=0000000000000000\n"
                           "nic1:1 GPU memory=none\n"
                           "nic1:1 GID 2=::ffff:192.0.2.1 (index 2, RoCE v1)\n"
                           "nic1:1 GID 3=::ffff:192.0.2.1 (index 3, RoCE v2)\n"
                           "nic1:1 rail=yes\n"
                           "nic1:1 chosen=yes\n");
}
END_TEST

static unsigned gpu_access(void)
{
    choose(0);
    return port_survey_gpu_access(&survey, &settings);
}

START_TEST(gpu_memory_needs_the_setting_and_every_rail)
{
    struct mock_device *first = add_hardware("nic0");
    struct mock_device *second = add_hardware("nic1");

    first->dmabuf_error = second->dmabuf_error = EBADF;
    ck_assert_uint_eq(gpu_access(), 0);
    set("PLAIT_GPU_MEMORY", "auto");
    ck_assert_uint_eq(gpu_access(), GPU_BY_DMABUF);
    host.has_peer_memory = true;
    ck_assert_uint_eq(gpu_access(), GPU_BY_DMABUF | GPU_BY_PEER_MEMORY);
    second->dmabuf_error = _i ? EOPNOTSUPP : EPROTONOSUPPORT;
    ck_assert_uint_eq(gpu_access(), GPU_BY_PEER_MEMORY);
    host.has_peer_memory = false;
    ck_assert_uint_eq(gpu_access(), 0);
    set("PLAIT_DEVICES", "nic0");
    ck_assert_uint_eq(gpu_access(), GPU_BY_DMABUF);
    set(_i ? "PLAIT_MAX_QPS" : "PLAIT_TRANSPORT", _i ? "2" : "ud");
    ck_assert_uint_eq(gpu_access(), 0);
}
END_TEST

START_TEST(soft_roce_takes_gpu_memory_only_if_told_to)
{
    mock_add_roce(&host, "rxe0", 0xffffff);
    host.has_peer_memory = true;
    set("PLAIT_GPU_MEMORY", "auto");
    ck_assert_uint_eq(gpu_access(), 0);
    set("PLAIT_GPU_MEMORY", "on");
    ck_assert_uint_eq(gpu_access(), GPU_BY_PEER_MEMORY);
}
END_TEST

START_TEST(this_host_gets_a_port_or_advice_from_libibverbs)
{
    assert_ok(port_survey_take(&system_verbs, &settings, 0, &survey));
    assert_contains(survey.reason, survey.chosen ? "Its GID is" : "scripts/rxe add");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_host_without_rdma_is_told_how_to_get_soft_roce, 0, 3);
    tcase_add_loop_test(tests, soft_roce_is_known_by_its_vendor_and_yields_to_hardware, 0, 2);
    tcase_add_loop_test(tests, every_rank_takes_infiniband_over_roce, 0, 2);
    tcase_add_test(tests, a_port_with_no_address_is_the_last_resort);
    tcase_add_loop_test(tests, a_faulty_device_is_skipped_with_its_reason, 0, 9);
    tcase_add_test(tests, a_forced_gid_index_is_taken_or_blamed);
    tcase_add_test(tests, the_filter_selects_ports_and_leaves_other_devices_unopened);
    tcase_add_test(tests, a_malformed_filter_is_an_error_even_without_devices);
    tcase_add_test(tests, a_long_list_of_problems_keeps_the_wanted_port_and_the_advice);
    tcase_add_test(tests, ranks_take_turns_among_equal_ports);
    tcase_add_loop_test(tests, the_nearest_usable_port_is_chosen, 0, 2);
    tcase_add_test(tests, the_report_has_every_fact);
    tcase_add_loop_test(tests, gpu_memory_needs_the_setting_and_every_rail, 0, 2);
    tcase_add_test(tests, soft_roce_takes_gpu_memory_only_if_told_to);
    tcase_add_test(tests, this_host_gets_a_port_or_advice_from_libibverbs);
}
