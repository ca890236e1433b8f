/* The plugin between two of tests/fabric/hosts, with two rails. */
#include "tests/nccl/proxy.h"

#include <stdio.h>

enum {
    BUDGET = 4,
    RAILS = 2,
    STEPS = 24,
    STEP_BYTES = 256 * KIB
};

static bool on_gpu;

/* A rail that is cut stays down, so the tests of GPU memory have hosts of their own. */
static int host_of(int rank)
{
    return rank + 2 * on_gpu;
}

static void choose_host(void)
{
    set_variable("PLAIT_HOST", "host%d", host_of(this_rank));
    set_variable("NCCL_IB_HCA", "rxe_host%d", host_of(this_rank));
    /* As under NCCL, which gives no ranks. */
    unsetenv("PLAIT_RANK");
    set_variable("PLAIT_MAX_QPS", "%d", BUDGET);
    set_variable("PLAIT_GPU_MEMORY", on_gpu ? "on" : "auto");
}

/* Ends the plugin early, for the counters that it then logs. */
static void finalize(void)
{
    meet_other_ranks();
    net_finalize();
    net = NULL;
}

static void check_the_kernels_count(int step)
{
    char command[160];

    if (step != 2 || this_rank)
        return;
    snprintf(
        command, sizeof command,
        "count=$(rdma resource show qp | grep -c 'rxe_host%d.* type RC '); [ $count -ge %d ] && [ $count "
        "-le %d ]",
        host_of(0), on_gpu ? 1 + RAILS : 1, BUDGET);
    run_command(command);
}

static void open_many(void)
{
    struct nccl_properties_v12 properties;

    assert_success(net->properties(0, &properties));
    ck_assert_int_gt(properties.abilities.megabits, 0);
    ck_assert_int_eq(properties.identity.memory_kinds, NCCL_MEMORY_HOST | (on_gpu ? NCCL_MEMORY_CUDA : 0));
    proxy_run_pair((struct proxy){.connections = 64,
                                  .steps = 3,
                                  .window = 2,
                                  .slot_bytes = 32 * KIB,
                                  .sends_from_gpu = on_gpu,
                                  .receives_on_gpu = on_gpu,
                                  .before_step = check_the_kernels_count});
    finalize();
    ck_assert(net_counter("peak_qps") >= 1 && net_counter("peak_qps") <= BUDGET);
    ck_assert_uint_gt(net_counter("zero_copy_bytes"), 64 * 16 * KIB);
}

START_TEST(sixty_four_connections_fit_in_four_queue_pairs)
{
    on_gpu = _i;
    run_with_plugin(LAST_VERSION, 2, choose_host, open_many);
}
END_TEST

static const char *const rail_suffixes[RAILS] = {"", "r1"};

static uint64_t bytes_received_on(int rail)
{
    char text[64];

    snprintf(text, sizeof text, "/sys/class/net/host%d%s/statistics/rx_bytes", host_of(0),
             rail_suffixes[rail]);

    FILE *file = fopen(text, "re");

    ck_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text, NULL, 10);
}

static void cut_the_busier_rail(int step)
{
    static uint64_t at_start[RAILS];
    uint64_t carried[RAILS];
    char command[64];

    for (int rail = 0; rail < RAILS && !step; rail++)
        at_start[rail] = bytes_received_on(rail);
    if (step != STEPS / 2 || !this_rank)
        return;

    for (int rail = 0; rail < RAILS; rail++)
        carried[rail] = bytes_received_on(rail) - at_start[rail];

    int busier = carried[1] > carried[0];

    ck_assert_uint_gt(carried[busier], STEP_BYTES);
    snprintf(command, sizeof command, "ip link set host%d%s down", host_of(0), rail_suffixes[busier]);
    run_command(command);
}

static void lose_a_rail(void)
{
    proxy_run_pair((struct proxy){.connections = 1,
                                  .steps = STEPS,
                                  .window = 4,
                                  .slot_bytes = STEP_BYTES,
                                  .fills_slots = true,
                                  .sends_from_gpu = on_gpu,
                                  .receives_on_gpu = on_gpu,
                                  .before_step = cut_the_busier_rail});
}

START_TEST(a_rail_lost_in_mid_transfer_loses_nothing)
{
    on_gpu = _i;
    run_with_plugin(LAST_VERSION, 2, choose_host, lose_a_rail);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sixty_four_connections_fit_in_four_queue_pairs, 0, 2);
    tcase_add_loop_test(tests, a_rail_lost_in_mid_transfer_loses_nothing, 0, 2);
}
