/* Links on which a chunk takes longer than RC's usual timeout. */
#include "tests/qp/fixture.h"

#include "qp/connection.h"

enum {
    SLOW_RATE = 200000,
    FAST_RATE = 40000000,
    BULK_BYTES = 512 * KIB,
    SHORT_BYTES = 8 * KIB,
    SHORT_CALLS = 128
};

static void start_at(int profile, uint64_t bits_per_second)
{
    configure(profile, 2);
    options.sim.fabric.host_bits_per_second = bits_per_second;
    options.sim.fabric.queue_bytes = 16 * MIB;
}

/* The time taken, over what the link needs for the bytes alone. Both ranks send. */
static double slowdown_of(size_t bytes, int calls)
{
    uint64_t start_time = now();

    for (int call = 0; call < calls; call++)
        run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = bytes / sizeof(uint32_t)}, NULL);
    return to_seconds(now() - start_time) / ((double)bytes * calls * 8 / SLOW_RATE);
}

static uint64_t counted(const char *name)
{
    return group_counter(cluster->ranks[0].world, name) + group_counter(cluster->ranks[1].world, name);
}

static unsigned slow_peers(void)
{
    unsigned count = 0;

    for (int rank = 0; rank < 2; rank++) {
        const struct route *route = team_stream(&cluster->ranks[rank].world->team, !rank)->route;

        count += route->connection->wish.is_slow;
    }
    return count;
}

START_TEST(bulk_data_nearly_fills_a_slow_link)
{
    start_at(_i, SLOW_RATE);
    start();
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.8);
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.2);
    stop();
}
END_TEST

START_TEST(short_messages_come_to_fill_it_too)
{
    start_at(_i, SLOW_RATE);
    start();
    slowdown_of(SHORT_BYTES, SHORT_CALLS);

    uint64_t breaks = counted("breaks");

    ck_assert_double_lt(slowdown_of(SHORT_BYTES, SHORT_CALLS), 1.3);
    ck_assert_uint_eq(counted("breaks"), breaks);
    stop();
}
END_TEST

START_TEST(adaptive_expects_slow_links)
{
    start_at(_i, SLOW_RATE);
    set("PLAIT_ALGO", "adaptive");
    start();
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.2);
    ck_assert_uint_eq(counted("breaks"), 0);
    stop();
}
END_TEST

START_TEST(a_link_that_recovers_gets_the_short_timeout_back)
{
    start_at(_i, SLOW_RATE);
    start();
    slowdown_of(BULK_BYTES, 1);
    ck_assert_uint_gt(slow_peers(), 0);

    for (int rank = 0; rank < 2; rank++)
        sim_device_set_rate(cluster->ranks[rank].host, 0, FAST_RATE);
    for (uint64_t end_time = now() + 12 * SECOND; now() < end_time;)
        slowdown_of(BULK_BYTES, 1);
    ck_assert_uint_eq(slow_peers(), 0);
    stop();
}
END_TEST

START_TEST(auto_nearly_fills_a_slow_link)
{
    start_at(_i, SLOW_RATE);
    set("PLAIT_TRANSPORT", "auto");
    start();
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.8);
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.3);
    stop();
}
END_TEST

START_TEST(datagrams_nearly_fill_a_slow_link)
{
    start_at(_i, SLOW_RATE);
    set("PLAIT_TRANSPORT", "ud");
    start();
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.8);
    ck_assert_double_lt(slowdown_of(BULK_BYTES, 1), 1.3);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, bulk_data_nearly_fills_a_slow_link);
    add_on_every_profile(tests, short_messages_come_to_fill_it_too);
    add_on_every_profile(tests, adaptive_expects_slow_links);
    add_on_every_profile(tests, a_link_that_recovers_gets_the_short_timeout_back);
    add_on_every_profile(tests, auto_nearly_fills_a_slow_link);
    add_on_every_profile(tests, datagrams_nearly_fill_a_slow_link);
}
