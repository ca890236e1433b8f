/* Loading the plugin, its properties, its settings and its log. */
#include "backends/nccl/pci.h"
#include "tests/nccl/driver.h"

#include <dlfcn.h>

static void start(int version)
{
    net_load(version);
    assert_success(net_init(NCCL_UNDEFINED));
}

static int64_t field_at(const unsigned char *bytes, int offset, size_t size)
{
    int64_t value = 0;

    memcpy(&value, bytes + offset, size);
    return value;
}

/* By NCCL's offsets, and not through the plugin's own declarations. */
START_TEST(properties_fill_the_struct_of_their_version_and_no_more)
{
    static const int sizes[] = {64, 104, 104, 112, 128};
    _Alignas(8) unsigned char bytes[160];
    int shift = _i > 8 ? 4 : 0;
    int count = 0;

    start(_i);
    ck_assert_str_eq(net->name, "Plait");
    assert_success(net->devices(&count));
    ck_assert_int_eq(count, 1);
    assert_result(net->properties(1, bytes), NCCL_INTERNAL_ERROR);

    memset(bytes, 0xee, sizeof bytes);
    assert_success(net->properties(0, bytes));
    ck_assert_int_eq(bytes[sizes[_i - FIRST_VERSION]], 0xee);
    ck_assert_str_eq((const char *)field_at(bytes, 0, 8), "plait");
    ck_assert_int_eq(field_at(bytes, 8, 8), 0);
    ck_assert_int_eq(field_at(bytes, 24, 8), NCCL_MEMORY_HOST);
    ck_assert_int_eq(field_at(bytes, 48 + shift, 4), GROUP_MAX);
    ck_assert_int_eq(field_at(bytes, 52 + shift, 8), 0);
    ck_assert(_i < 9 || (field_at(bytes, 32, 4) == 0 && field_at(bytes, 64, 8) == 1));
    ck_assert(_i < 9 || field_at(bytes, _i < 12 ? 88 : 104, 8) == 1 << 30);
    ck_assert(_i < 11 || field_at(bytes, _i < 12 ? 104 : 120, 4) == 1);
    ck_assert(_i < 12 || field_at(bytes, 124, 4) == UINT32_MAX);
    net_finalize();
}
END_TEST

/* ThreadSanitizer starts one of its own along with a process's first. */
#ifdef __SANITIZE_THREAD__
#define SANITIZER_THREADS 1
#else
#define SANITIZER_THREADS 0
#endif

START_TEST(the_pool_lasts_from_the_first_init_to_the_last_finalize)
{
    char handle[NCCL_HANDLE_BYTES];
    size_t threads = process_status("Threads") + SANITIZER_THREADS;
    void *second;

    for (int load = 0; load < 2; load++) {
        start(LAST_VERSION);

        const struct nccl_net_v11 *table = (const void *)net;

        assert_success(table->init(&second, 2, NULL, NULL, NULL));
        assert_success(table->finalize(second));
        ck_assert_uint_gt(process_status("Threads"), threads);
        assert_success(net->ending.close_listener(net_listen(handle)));
        net_finalize();
        await_condition(process_status("Threads") == threads);
    }
}
END_TEST

START_TEST(it_exports_nothing_of_the_library)
{
    void *library = dlopen(PLUGIN_PATH, RTLD_NOW);

    ck_assert_ptr_nonnull(library);
    ck_assert_ptr_null(dlsym(library, "plait_init"));
}
END_TEST

static const struct {
    const char *name;
    const char *value;
    const char *logged;
    nccl_result result;
} settings[] = {
    {"NCCL_IB_HCA", "^=mlx5_0:1", "sets PLAIT_DEVICES to ^=mlx5_0:1.", NCCL_SUCCESS},
    {"NCCL_IB_GID_INDEX", " 3\r\n", "sets PLAIT_GID_INDEX to 3.", NCCL_SUCCESS},
    {"NCCL_IB_GID_INDEX", "-1", "leaves PLAIT_GID_INDEX as it is.", NCCL_SUCCESS},
    {"NCCL_IB_TC", "0x68", "sets PLAIT_TRAFFIC_CLASS to 104.", NCCL_SUCCESS},
    {"NCCL_IB_SL", "5", "sets PLAIT_SERVICE_LEVEL to 5.", NCCL_SUCCESS},
    {"NCCL_IB_PKEY", "1", "sets PLAIT_PKEY_INDEX to 1.", NCCL_SUCCESS},
    {"NCCL_IB_DISABLE", "0", "PLAIT_TRANSPORT overrides NCCL_IB_DISABLE.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "22", "sets PLAIT_PEER_TIMEOUT to 120.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "0", "sets PLAIT_PEER_TIMEOUT to 10000000.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "99", "sets PLAIT_PEER_TIMEOUT to 10000000.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "14", "leaves PLAIT_PEER_TIMEOUT as it is.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "long", "NCCL_IB_TIMEOUT is \"long\"", NCCL_INVALID_USAGE},
    {"NCCL_IB_QPS_PER_CONNECTION", "16", "sets PLAIT_PATHS to 16.", NCCL_SUCCESS},
    {"NCCL_IB_QPS_PER_CONNECTION", "128", "sets PLAIT_PATHS to 64.", NCCL_SUCCESS},
    {"NCCL_IB_QPS_PER_CONNECTION", "1", "leaves PLAIT_PATHS as it is.", NCCL_SUCCESS},
    {"NCCL_IB_RETRY_CNT", "7", "NCCL_IB_RETRY_CNT has no effect", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "absent, l", "sets PLAIT_INTERFACE to lo.", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "^=l", "sets PLAIT_INTERFACE to ", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "=l", "NCCL_SOCKET_IFNAME is \"=l\"", NCCL_INVALID_USAGE},
    {"NCCL_IB_SL", "16", "NCCL_IB_SL stands for PLAIT_SERVICE_LEVEL", NCCL_INVALID_USAGE},
    {"NCCL_IB_TC", "high", "NCCL_IB_TC is \"high\"", NCCL_INVALID_USAGE},
    {"PLAIT_GPU_MEMORY", "auto", "NCCL will stage through the host", NCCL_SUCCESS},
    {"PLAIT_GPU_MEMORY", " ON\n", "GPU memory cannot be used", NCCL_INVALID_USAGE},
    {"PLAIT_PATHS", "0", "PLAIT_PATHS", NCCL_INVALID_USAGE},
};

START_TEST(settings_are_taken_over_or_refused_by_name)
{
    set_variable(settings[_i].name, "%s", settings[_i].value);
    net_load(LAST_VERSION);
    assert_result(net_init(NCCL_UNDEFINED), settings[_i].result);
    assert_contains(settings[_i].result ? net_warnings() : net_notes(), settings[_i].logged);
}
END_TEST

START_TEST(the_librarys_own_lines_reach_the_logger)
{
    set_variable("PLAIT_PATH", "%%s");
    start(FIRST_VERSION);
    assert_contains(net_warnings(), "PLAIT_PATH");
}
END_TEST

START_TEST(without_rdma_it_starts_only_if_told_to)
{
    unsetenv("PLAIT_TRANSPORT");
    set_variable("NCCL_IB_HCA", "=absent");
    net_load(LAST_VERSION);
    assert_result(net_init(NCCL_UNDEFINED), NCCL_SYSTEM_ERROR);
    assert_contains(net_warnings(), "PLAIT_TRANSPORT=tcp");

    set_variable("NCCL_IB_DISABLE", "1");
    assert_success(net_init(NCCL_UNDEFINED));
    assert_contains(net_notes(), "Between hosts: TCP");
    net_finalize();
}
END_TEST

/* One out of range shows where it counts. */
START_TEST(a_communicators_traffic_class_counts_unless_a_variable_sets_one)
{
    char handle[NCCL_HANDLE_BYTES];
    struct nccl_config config = {.traffic_class = 256};
    void *comm;

    start(10);

    const struct nccl_net_v10 *table = (const void *)net;
    void *listener = net_listen(handle);

    assert_result(table->connect(0, &config, handle, &comm, NULL), NCCL_INVALID_USAGE);
    assert_contains(net_warnings(), "PLAIT_TRAFFIC_CLASS");
    set_variable("NCCL_IB_TC", "8");
    assert_success(table->connect(0, &config, handle, &comm, NULL));
    assert_success(net->ending.close_send(comm));
    assert_success(net->ending.close_listener(listener));
}
END_TEST

#define ROOT "/sys/devices/pci0000:00/"

START_TEST(rails_have_one_place_only_below_one_root_port)
{
    const char *card = ROOT "0000:00:01.0/0000:01:00.0/0000:02:00.0/0000:03:00.0";

    ck_assert(pci_share_root_port(card, card));
    ck_assert(pci_share_root_port(card, ROOT "0000:00:01.0/0000:01:00.0/0000:02:04.0/0000:04:00.1"));
    ck_assert(pci_share_root_port(ROOT "0000:00:05.0", ROOT "0000:00:05.0"));
    ck_assert(!pci_share_root_port(card, ROOT "0000:00:01.1/0000:05:00.0"));
    ck_assert(!pci_share_root_port(card, "/sys/devices/pci0000:80/0000:80:01.0/0000:81:00.0"));
    ck_assert(!pci_share_root_port(card, "") && !pci_share_root_port("", card));
    ck_assert(!pci_share_root_port("/sys/devices/virtual/net/eth0", "/sys/devices/virtual/net/eth0"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rails_have_one_place_only_below_one_root_port);
    tcase_add_loop_test(tests, properties_fill_the_struct_of_their_version_and_no_more, FIRST_VERSION,
                        LAST_VERSION + 1);
    tcase_add_test(tests, the_pool_lasts_from_the_first_init_to_the_last_finalize);
    tcase_add_test(tests, it_exports_nothing_of_the_library);
    tcase_add_loop_test(tests, settings_are_taken_over_or_refused_by_name, 0, LENGTH_OF(settings));
    tcase_add_test(tests, the_librarys_own_lines_reach_the_logger);
    tcase_add_test(tests, without_rdma_it_starts_only_if_told_to);
    tcase_add_test(tests, a_communicators_traffic_class_counts_unless_a_variable_sets_one);
}
