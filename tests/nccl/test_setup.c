/* Loading the plugin, its properties, its settings and its log. */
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

START_TEST(the_pool_lasts_from_the_first_init_to_the_last_finalize)
{
    char handle[NCCL_HANDLE_BYTES];
    size_t threads = process_status("Threads");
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
    {"NCCL_IB_GID_INDEX", "-1", "Between hosts", NCCL_SUCCESS},
    {"NCCL_IB_TC", "0x68", "sets PLAIT_TRAFFIC_CLASS to 104.", NCCL_SUCCESS},
    {"NCCL_IB_SL", "5", "sets PLAIT_SERVICE_LEVEL to 5.", NCCL_SUCCESS},
    {"NCCL_IB_PKEY", "1", "sets PLAIT_PKEY_INDEX to 1.", NCCL_SUCCESS},
    {"NCCL_IB_DISABLE", "0", "PLAIT_TRANSPORT overrides NCCL_IB_DISABLE.", NCCL_SUCCESS},
    {"NCCL_IB_TIMEOUT", "22", "NCCL_IB_TIMEOUT has no effect", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "absent, l", "sets PLAIT_INTERFACE to lo.", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "^=l", "sets PLAIT_INTERFACE to ", NCCL_SUCCESS},
    {"NCCL_SOCKET_IFNAME", "=l", "NCCL_SOCKET_IFNAME is \"=l\"", NCCL_INVALID_USAGE},
    {"NCCL_IB_SL", "16", "NCCL_IB_SL stands for PLAIT_SERVICE_LEVEL", NCCL_INVALID_USAGE},
    {"NCCL_IB_TC", "high", "NCCL_IB_TC is \"high\"", NCCL_INVALID_USAGE},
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

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, properties_fill_the_struct_of_their_version_and_no_more, FIRST_VERSION,
                        LAST_VERSION + 1);
    tcase_add_test(tests, the_pool_lasts_from_the_first_init_to_the_last_finalize);
    tcase_add_test(tests, it_exports_nothing_of_the_library);
    tcase_add_loop_test(tests, settings_are_taken_over_or_refused_by_name, 0, LENGTH_OF(settings));
    tcase_add_test(tests, the_librarys_own_lines_reach_the_logger);
    tcase_add_test(tests, without_rdma_it_starts_only_if_told_to);
    tcase_add_test(tests, a_communicators_traffic_class_counts_unless_a_variable_sets_one);
}
