/* For bench/pool: prints the MiB/s of one connection, in messages of 1 MiB. A first run opens its paths. */
#include "tests/nccl/proxy.h"

#include <stdio.h>

enum {
    MESSAGES = 48,
    WINDOW = 16
};

static uint64_t started;
static uint64_t ended;

static void read_clock(int step)
{
    if (!step) {
        meet_other_ranks();
        started = monotonic_now();
    }
    ended = monotonic_now();
}

static void measure(void)
{
    void *comm;
    struct proxy proxy = {.connections = 1,
                          .steps = 2,
                          .window = WINDOW,
                          .slot_bytes = MIB,
                          .fills_slots = true,
                          .before_step = read_clock};

    *(this_rank ? &proxy.send_comms : &proxy.receive_comms) = &comm;
    net_open_pair(1, &comm);
    proxy_run(&proxy);
    proxy.steps = MESSAGES;
    proxy.is_unchecked = true;
    proxy_run(&proxy);
    if (!this_rank)
        printf("%.2f\n", MESSAGES / to_seconds(ended - started));
    net_close(comm);
}

START_TEST(one_connection)
{
    run_with_plugin(LAST_VERSION, 2, NULL, measure);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_connection);
}
