/* One group's traffic, or its neglect, does not hold up another's on the same QP. */
#include "tests/qp/fixture.h"

enum {
    FLOOD_LETTERS = 4000,
    SMALL_CALLS = 100
};

static uint64_t time_small_allreduce(void)
{
    uint64_t start_time = now();

    run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = 2}, NULL);
    return now() - start_time;
}

/* At 40 Mb/s a mebibyte takes 210 ms. */
START_TEST(a_small_call_does_not_wait_for_bulk_data)
{
    size_t bytes = _i < SIM_PROFILES ? MIB : 10 * MIB;
    uint64_t slowest = 0;
    int calls = 0;

    configure(_i % SIM_PROFILES, 2);
    options.sim.fabric.host_bits_per_second = 40000000;
    start();

    struct members bulk = create_group(NULL, 0, NULL, NULL);

    while (calls < SMALL_CALLS) {
        struct exercise transfer = {.kind = EXERCISE_MESSAGES, .count = bytes / sizeof(uint32_t)};
        uint64_t start_time = now();

        for (begin(&transfer, &bulk); is_pending(transfer.requests[1]); calls++) {
            slowest = larger(slowest, time_small_allreduce());
            cluster_advance(cluster, MILLISECOND);
        }
        end(&transfer);
        /* The price of that must not be an idle link. */
        ck_assert_uint_lt(now() - start_time, bytes / MIB * 280 * MILLISECOND);
    }

    ck_assert_uint_lt(slowest, 50 * MILLISECOND);
    ck_assert_uint_eq(cluster->ranks[0].runtime.engine.routes.count, 1);
    free_group(&bulk);
    stop();
}
END_TEST

START_TEST(a_flood_for_a_sleeping_receiver_is_bounded_and_delays_nobody)
{
    static uint32_t values[FLOOD_LETTERS + EAGER_COUNT];
    static plait_request *sends[FLOOD_LETTERS];

    configure(_i, 2);
    start();

    struct members flooded = create_group(NULL, 0, NULL, NULL);

    time_small_allreduce();

    uint64_t usual_time = time_small_allreduce();
    size_t memory_before = heap.bytes + heap.mapped;

    for (uint32_t index = 0; index < LENGTH_OF(values); index++)
        values[index] = index;
    for (int index = 0; index < FLOOD_LETTERS; index++)
        assert_ok(plait_send(flooded.of[0], &values[index], EAGER_COUNT, PLAIT_U32, 1, 0, &sends[index]));
    cluster_advance(cluster, SECOND);

    /* The flood is 23 MiB. The bound includes the sender's own requests. */
    ck_assert(is_pending(sends[FLOOD_LETTERS - 1]));
    ck_assert_uint_lt(heap.bytes + heap.mapped - memory_before, 6 * MIB);
    ck_assert_uint_lt(time_small_allreduce(), 5 * usual_time);
    run_every_call(NULL, GRANTED_COUNT);

    for (int index = 0; index < FLOOD_LETTERS; index++) {
        uint32_t letter[EAGER_COUNT];
        plait_request *request;

        assert_ok(plait_recv(flooded.of[1], letter, EAGER_COUNT, PLAIT_U32, 0, 0, NULL, &request));
        assert_ok(await(request));
        assert_ok(await(sends[index]));
        ck_assert(!memcmp(letter, &values[index], sizeof letter));
    }
    free_group(&flooded);
    stop();
}
END_TEST

/* Lengths that need every padding, and now and then one too long for a bundle. */
static size_t short_length(int letter)
{
    return letter % 100 ? (size_t)letter % 23 : 1025;
}

START_TEST(queued_short_messages_share_packets_and_survive_a_broken_qp)
{
    static uint8_t text[FLOOD_LETTERS + 1025];
    static plait_request *sends[FLOOD_LETTERS];

    configure(_i, 2);
    start();
    time_small_allreduce();

    struct rank *sender = &cluster->ranks[0];
    uint64_t requests_before = sender->statistics->work_requests;

    for (size_t index = 0; index < sizeof text; index++)
        text[index] = (uint8_t)(index % 251);
    for (int index = 0; index < FLOOD_LETTERS; index++)
        assert_ok(
            plait_send(sender->world, &text[index], short_length(index), PLAIT_U8, 1, 0, &sends[index]));

    for (int index = 0; index < FLOOD_LETTERS; index++) {
        uint8_t letter[1025];
        plait_envelope envelope;
        plait_request *request;

        assert_ok(
            plait_recv(cluster->ranks[1].world, letter, sizeof letter, PLAIT_U8, 0, 0, &envelope, &request));
        assert_ok(await(request));
        assert_ok(await(sends[index]));
        ck_assert_uint_eq(envelope.count, short_length(index));
        ck_assert(!memcmp(letter, &text[index], envelope.count));
        if (index == FLOOD_LETTERS / 10)
            ck_assert_uint_eq(engine_inject_qp_errors(&cluster->ranks[1].runtime.engine), 1);
    }

    ck_assert_uint_lt(sender->statistics->work_requests - requests_before, FLOOD_LETTERS / 4);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    stop();
}
END_TEST

/* Their grants take every place to land, and their senders never come. */
START_TEST(receives_that_wait_in_vain_starve_no_other_group)
{
    struct members groups[20];
    struct exercise waiting[LENGTH_OF(groups)];

    configure(_i, 2);
    set("PLAIT_MAX_MEMORY", "2M");
    start();
    for (size_t index = 0; index < LENGTH_OF(groups); index++) {
        groups[index] = create_group(NULL, 0, NULL, NULL);
        waiting[index] =
            (struct exercise){.kind = EXERCISE_BROADCAST, .count = SEGMENTED_COUNT, .registered = index % 8};
        assert_ok(exercise_prepare(&waiting[index], cluster, groups[index].of));
        assert_ok(exercise_start_rank(&waiting[index], 1));
    }
    cluster_advance(cluster, SECOND);
    run_every_call(NULL, SEGMENTED_COUNT);

    for (size_t index = LENGTH_OF(groups); index--;) {
        assert_ok(exercise_start_rank(&waiting[index], 0));
        end(&waiting[index]);
        free_group(&groups[index]);
    }
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_small_call_does_not_wait_for_bulk_data, 0, 2 * SIM_PROFILES);
    add_on_every_profile(tests, a_flood_for_a_sleeping_receiver_is_bounded_and_delays_nobody);
    add_on_every_profile(tests, queued_short_messages_share_packets_and_survive_a_broken_qp);
    add_on_every_profile(tests, receives_that_wait_in_vain_starve_no_other_group);
}
