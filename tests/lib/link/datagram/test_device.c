/* Datagrams on Soft-RoCE, among the three hosts of tests/fabric/hosts. Host 1 has the smaller MTU. */
#include "tests/support/trial.h"

#include <stdio.h>

enum {
    HOSTS = 3
};

static void move_to_own_host(void)
{
    set_variable("PLAIT_HOST", "host%d", this_rank % HOSTS);
    set_variable("PLAIT_DEVICES", "=rxe_host%d", this_rank % HOSTS);
}

static void shape_ports(const char *how)
{
    char command[512];

    snprintf(command, sizeof command, "\"$SHAPE\" port0,port1,port2 %s", how);
    run_command(command);
}

static void be_exact_on_a_bad_network(plait_group *world)
{
    try_each_collective(world, 8);
    try_each_collective(world, 200000);
    ck_assert_uint_gt(process_counter("resent"), 0);
    ck_assert_uint_gt(process_counter("dropped"), 0);
    ck_assert_uint_eq(process_counter("breaks"), 0);
}

START_TEST(results_are_exact_under_loss_delay_and_reordering)
{
    shape_ports("loss 5% duplicate 5% delay 2ms reorder 10%");
    run_prepared_job(HOSTS, move_to_own_host, be_exact_on_a_bad_network);
    assert_no_rank_logged();
}
END_TEST

/* Rank 0 stays away until rank 1 has its result, so its background thread must send the repeats. */
static void call_and_go_away(plait_group *world)
{
    for (int32_t call = 0; call < 20; call++) {
        int32_t value = call;
        plait_request *request = NULL;
        int done = 0;

        assert_ok(
            plait_allreduce(world, &value, &value, 1, PLAIT_I32, PLAIT_SUM, this_rank ? NULL : &request));
        meet_other_ranks();
        if (!this_rank) {
            await_condition(plait_test(request, &done) != PLAIT_OK || done);
            assert_ok(plait_wait(request));
        }
        ck_assert_int_eq(value, 2 * (intmax_t)call);
    }
    ck_assert_uint_eq(process_counter("breaks"), 0);
}

START_TEST(losses_are_repaired_while_the_application_is_away)
{
    shape_ports("loss 25%");
    run_prepared_job(2, move_to_own_host, call_and_go_away);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, results_are_exact_under_loss_delay_and_reordering);
    tcase_add_test(tests, losses_are_repaired_while_the_application_is_away);
}
