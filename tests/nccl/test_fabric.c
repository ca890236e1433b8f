/* The plugin between two of tests/fabric/hosts, with two rails. */
#include "tests/nccl/proxy.h"

#include <stdio.h>

enum {
    BUDGET = 4,
    STEPS = 24,
    STEP_BYTES = 256 * KIB
};

static void choose_host(void)
{
    set_variable("PLAIT_HOST", "host%d", this_rank);
    set_variable("NCCL_IB_HCA", "rxe_host%d", this_rank);
    /* As under NCCL, which gives no ranks. Both then connect over the first rail. */
    unsetenv("PLAIT_RANK");
    set_variable("PLAIT_MAX_QPS", "%d", BUDGET);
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
    snprintf(command, sizeof command,
             "count=$(rdma resource show qp | grep -c 'rxe_host0.* type RC '); [ $count -ge 1 ] && [ $count "
             "-le %d ]",
             BUDGET);
    run_command(command);
}

static void open_many(void)
{
    struct nccl_properties_v12 properties;

    assert_success(net->properties(0, &properties));
    ck_assert_int_gt(properties.abilities.megabits, 0);
    proxy_run_pair((struct proxy){.connections = 64,
                                  .steps = 3,
                                  .window = 2,
                                  .slot_bytes = 32 * KIB,
                                  .before_step = check_the_kernels_count});
    finalize();
    ck_assert(net_counter("peak_qps") >= 1 && net_counter("peak_qps") <= BUDGET);
    ck_assert_uint_gt(net_counter("zero_copy_bytes"), 64 * 16 * KIB);
}

START_TEST(sixty_four_connections_fit_in_four_queue_pairs)
{
    run_with_plugin(LAST_VERSION, 2, choose_host, open_many);
}
END_TEST

static uint64_t bytes_on_first_rail(void)
{
    FILE *file = fopen("/sys/class/net/host0/statistics/rx_bytes", "re");
    char text[32];

    ck_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text, NULL, 10);
}

static void cut_a_rail(int step)
{
    static uint64_t at_start;

    if (!step)
        at_start = bytes_on_first_rail();
    if (step == STEPS / 2 && this_rank) {
        ck_assert_uint_gt(bytes_on_first_rail() - at_start, STEP_BYTES / 4);
        run_command("ip link set host0 down");
    }
}

static void lose_a_rail(void)
{
    proxy_run_pair((struct proxy){.connections = 1,
                                  .steps = STEPS,
                                  .window = 4,
                                  .slot_bytes = STEP_BYTES,
                                  .fills_slots = true,
                                  .before_step = cut_a_rail});
}

START_TEST(a_rail_lost_in_mid_transfer_loses_nothing)
{
    run_with_plugin(LAST_VERSION, 2, choose_host, lose_a_rail);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sixty_four_connections_fit_in_four_queue_pairs);
    tcase_add_test(tests, a_rail_lost_in_mid_transfer_loses_nothing);
}
