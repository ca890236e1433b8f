/* What is open to WRITEs, and for how long, under each PLAIT_REMOTE_WRITE. */
#include "tests/qp/fixture.h"

#include "qp/supply.h"
#include "tests/qp/mistake.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MARGIN = 5000,
    LENGTH = 1000001,
    SPACE = MARGIN + LENGTH + MARGIN,
    SOFT_ROCE = SIM_PROFILES - 1
};

static char source[LENGTH];
static char *space; /* Rank 1 receives in the middle of it. */

static plait_group *receiver(void)
{
    return cluster->ranks[1].world;
}

static uint64_t exposed_bytes(void)
{
    return cluster->ranks[1].statistics->exposed_bytes;
}

static plait_request *post_receive(size_t length)
{
    plait_request *request;

    memset(space, 0, SPACE);
    assert_ok(plait_recv(receiver(), space + MARGIN, length, PLAIT_U8, 0, 0, NULL, &request));
    return request;
}

static plait_request *post_send(size_t length)
{
    plait_request *request;

    for (size_t index = 0; index < length; index++)
        source[index] = (char)(1 + index % 251);
    assert_ok(plait_send(cluster->ranks[0].world, source, length, PLAIT_U8, 1, 0, &request));
    return request;
}

static void let_a_moment_pass(void)
{
    cluster_advance(cluster, 2 * MICROSECOND);
    ck_assert_uint_lt(now(), 10 * SECOND);
}

/* Returns the most bytes that were open at once. */
static uint64_t move(size_t length)
{
    static const char zeros[MARGIN];
    plait_request *receive = post_receive(length);
    plait_request *send = post_send(length);
    uint64_t most = 0;

    while (is_pending(receive)) {
        most = larger(most, exposed_bytes());
        let_a_moment_pass();
    }
    assert_ok(await(receive));
    assert_ok(await(send));
    ck_assert(!memcmp(space + MARGIN, source, length));
    ck_assert(!memcmp(space, zeros, MARGIN) && !memcmp(space + MARGIN + length, zeros, MARGIN));
    return most;
}

static uint64_t received_in_place(void)
{
    return group_counter(receiver(), "zero_copy_bytes");
}

static void start_with_space(void)
{
    start();
    assert_ok(plait_alloc(receiver(), SPACE, (void **)&space));
}

START_TEST(only_the_range_of_a_receive_is_open_and_only_while_it_lasts)
{
    uint32_t rails = 1 + (uint32_t)_i % 2;

    configure(_i, 2);
    options.sim.fabric.rails = rails;
    start_with_space();
    ck_assert_uint_eq(exposed_bytes(), 0);
    ck_assert_uint_eq(move(LENGTH), rails * LENGTH);
    ck_assert_uint_eq(exposed_bytes(), 0);
    ck_assert_uint_eq(received_in_place(), LENGTH);
    assert_ok(plait_free(receiver(), space));
    stop();
}
END_TEST

START_TEST(a_receive_that_fails_leaves_nothing_open)
{
    configure(0, 2);
    start_with_space();

    plait_request *receive = post_receive(LENGTH);
    plait_request *send = post_send(LENGTH);

    /* Before its first byte, and in the middle. */
    while (!exposed_bytes() || received_in_place() < (size_t)_i * LENGTH / 2)
        let_a_moment_pass();
    assert_ok(plait_abort(receiver()));
    assert_fails(await(receive), PLAIT_ERROR_ABORTED, "plait_abort");
    ck_assert_uint_eq(exposed_bytes(), 0);
    await(send);
    cluster_advance(cluster, SECOND);
    assert_ok(plait_free(receiver(), space));
    stop_abruptly();
}
END_TEST

static void start_strictly_with_ordinary_space(void)
{
    static char ordinary[SPACE];

    set("PLAIT_REMOTE_WRITE", "strict");
    start();
    space = ordinary;
}

START_TEST(a_write_with_an_old_key_or_outside_the_grant_is_refused)
{
    enum mistake mistake = (enum mistake)(_i % NO_MISTAKE);
    bool is_strict = _i / NO_MISTAKE;
    size_t length = LANDING_BYTES - 3;

    configure(0, 2);
    if (is_strict)
        start_strictly_with_ordinary_space();
    else
        start_with_space();
    watch_writes(&cluster->ranks[0].runtime.engine);
    move(length);
    ck_assert_uint_eq(sim_violations(cluster->sim), 0);

    /* The refusal breaks the QP, and the replay then delivers the message. */
    spoil_next_write(mistake, length);
    move(length);
    ck_assert_uint_eq(sim_violations(cluster->sim), 1);
    assert_contains(sim_first_violation(cluster->sim),
                    mistake == OLD_KEY ? "key that no MR" : "outside the MR");
    if (!is_strict)
        assert_ok(plait_free(receiver(), space));
    cluster_destroy(cluster);
}
END_TEST

START_TEST(strict_opens_a_landing_buffer_only_for_its_grant)
{
    uint32_t rails = 1 + (uint32_t)_i % 2;

    configure(_i, 2);
    options.sim.fabric.rails = rails;
    start_strictly_with_ordinary_space();
    ck_assert_uint_eq(move(LENGTH / 10), rails * (LENGTH / 10));
    ck_assert_uint_eq(exposed_bytes(), 0);
    ck_assert_uint_le(move(LENGTH), rails * LENGTH);
    ck_assert_uint_eq(exposed_bytes(), 0);

    /* With no window to be had, the message comes as packets. */
    sim_host_fail_allocation(cluster->ranks[1].host, 1);
    ck_assert_uint_eq(move(LENGTH / 10), 0);
    stop();
}
END_TEST

START_TEST(landing_buffers_close_after_an_idle_second_though_the_connection_stays)
{
    configure(0, 2);
    start_with_space();
    for (int round = 0; round < 2; round++) {
        for (int message = 0; message < 3; message++) {
            move(LENGTH / 10);
            cluster_advance(cluster, 800 * MILLISECOND);
            ck_assert_uint_eq(exposed_bytes(), LANDING_BYTES);
        }
        cluster_advance(cluster, 400 * MILLISECOND);
        ck_assert_uint_eq(exposed_bytes(), 0);
    }
    ck_assert_uint_eq(cluster_most(cluster, COUNTER_CONNECTS), 1);
    assert_ok(plait_free(receiver(), space));
    stop();
}
END_TEST

START_TEST(wide_keeps_the_callers_memory_open_and_adds_no_window)
{
    uint32_t rails = 1 + (uint32_t)_i;

    configure(0, 2);
    options.sim.fabric.rails = rails;
    set("PLAIT_REMOTE_WRITE", "wide");
    start_with_space();
    ck_assert_uint_eq(move(LENGTH), rails * SPACE);
    ck_assert_uint_eq(move(LENGTH / 10), rails * SPACE);
    ck_assert_uint_eq(received_in_place(), LENGTH + LENGTH / 10);
    assert_ok(plait_free(receiver(), space));
    ck_assert_uint_eq(exposed_bytes(), 0);
    stop();
}
END_TEST

START_TEST(a_short_message_and_a_refused_window_land_in_buffers)
{
    configure(0, 2);
    start_with_space();
    move(LENGTH / 10);
    ck_assert_uint_eq(received_in_place(), 0);

    sim_host_fail_allocation(cluster->ranks[1].host, 1);
    move(LENGTH);
    ck_assert_uint_eq(received_in_place(), 0);

    cluster_advance(cluster, 2 * SECOND);
    move(LENGTH);
    ck_assert_uint_eq(received_in_place(), LENGTH);
    assert_ok(plait_free(receiver(), space));
    stop();
}
END_TEST

START_TEST(a_dmabuf_is_written_in_place_or_refused_by_name)
{
    size_t offset = 3 * (size_t)getpagesize() + 7;
    int file = memfd_create("dma-buf", 0);

    ck_assert_int_eq(ftruncate(file, (off_t)(offset + SPACE)), 0);

    char *mapping = mmap(NULL, offset + SPACE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int next_descriptor = dup(file);

    close(next_descriptor);
    space = mapping + offset;
    configure(_i, 2);
    options.sim.fabric.rails = 1 + (uint32_t)_i % 2;
    start();

    plait_status status = plait_register_dmabuf(receiver(), space, SPACE, file, offset);

    if (_i == SOFT_ROCE) {
        assert_fails(status, PLAIT_ERROR_DEVICE, "refuses the dma-buf");
        assert_contains(plait_last_error(), strerror(EOPNOTSUPP));
    } else {
        assert_ok(status);
    }
    close(file);
    move(LENGTH);
    move(LENGTH);
    ck_assert_uint_eq(received_in_place(), status == PLAIT_OK ? 2 * LENGTH : 0);
    ck_assert_int_eq(plait_deregister(receiver(), space), _i == SOFT_ROCE ? PLAIT_ERROR_ARGUMENT : PLAIT_OK);
    ck_assert_int_eq(close(next_descriptor), -1);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, only_the_range_of_a_receive_is_open_and_only_while_it_lasts);
    tcase_add_loop_test(tests, a_receive_that_fails_leaves_nothing_open, 0, 2);
    tcase_add_loop_test(tests, a_write_with_an_old_key_or_outside_the_grant_is_refused, 0, 2 * NO_MISTAKE);
    add_on_every_profile(tests, strict_opens_a_landing_buffer_only_for_its_grant);
    tcase_add_test(tests, landing_buffers_close_after_an_idle_second_though_the_connection_stays);
    tcase_add_loop_test(tests, wide_keeps_the_callers_memory_open_and_adds_no_window, 0, 2);
    tcase_add_test(tests, a_short_message_and_a_refused_window_land_in_buffers);
    tcase_add_loop_test(tests, a_dmabuf_is_written_in_place_or_refused_by_name, 0, SIM_PROFILES);
}
