#include "tests/support/trial.h"

enum {
    LARGEST = 600000,
    MESSAGE_COUNT = 12
};

static const size_t lengths[MESSAGE_COUNT] = {LARGEST, 0,  1,     70001, 16, 4096,
                                              8193,    17, 65536, 65537, 3,  262145};
static char outgoing[MESSAGE_COUNT][LARGEST];
static char incoming[MESSAGE_COUNT][LARGEST];
static plait_request *sends[MESSAGE_COUNT];

static uint64_t salt_of(int sender, int message)
{
    return (uint64_t)sender * MESSAGE_COUNT + (uint64_t)message;
}

static void start_sends(plait_group *world, int destination, bool with_one_tag)
{
    for (int index = 0; index < MESSAGE_COUNT; index++) {
        pattern_fill(outgoing[index], lengths[index], salt_of(this_rank, index));
        assert_ok(plait_send(world, outgoing[index], lengths[index], PLAIT_U8, destination,
                             with_one_tag ? INT32_MAX : index, &sends[index]));
    }
}

static void finish_sends(void)
{
    for (int index = 0; index < MESSAGE_COUNT; index++)
        assert_ok(plait_wait(sends[index]));
}

static void receive_in_reverse(plait_group *world)
{
    start_sends(world, !this_rank, false);
    for (int tag = MESSAGE_COUNT - 1; tag >= 0; tag--) {
        assert_ok(plait_recv(world, incoming[tag], lengths[tag], PLAIT_U8, !this_rank, tag, NULL, NULL));
        assert_pattern(incoming[tag], lengths[tag], salt_of(!this_rank, tag));
    }
    finish_sends();
}

START_TEST(both_ranks_send_first_and_receive_the_tags_in_reverse)
{
    run_job(2, receive_in_reverse);
    assert_no_rank_logged();
}
END_TEST

static void post_receives_first(plait_group *world)
{
    plait_request *receives[MESSAGE_COUNT];
    plait_envelope envelopes[MESSAGE_COUNT];

    for (int index = 0; index < MESSAGE_COUNT; index++)
        assert_ok(plait_recv(world, incoming[index], LARGEST, PLAIT_U8, !this_rank,
                             index % 2 ? PLAIT_ANY_TAG : INT32_MAX, &envelopes[index], &receives[index]));
    try_each_collective(world, 64);
    start_sends(world, !this_rank, true);

    for (int index = 0; index < MESSAGE_COUNT; index++) {
        assert_ok(plait_wait(receives[index]));
        ck_assert_int_eq(envelopes[index].tag, INT32_MAX);
        ck_assert_uint_eq(envelopes[index].count, lengths[index]);
        assert_pattern(incoming[index], lengths[index], salt_of(!this_rank, index));
    }
    finish_sends();
}

START_TEST(short_messages_do_not_overtake_long_ones)
{
    run_job(2, post_receives_first);
}
END_TEST

static void gather_from_anyone(plait_group *world)
{
    int next_tags[MOST_RANKS] = {0};

    if (this_rank) {
        start_sends(world, 0, false);
        finish_sends();
        return;
    }

    for (int left = MESSAGE_COUNT * (rank_count - 1); left; left--) {
        plait_envelope from;

        assert_ok(
            plait_recv(world, *incoming, LARGEST, PLAIT_U8, PLAIT_ANY_SOURCE, PLAIT_ANY_TAG, &from, NULL));
        ck_assert_int_eq(from.tag, next_tags[from.source]++);
        ck_assert_uint_eq(from.count, lengths[from.tag]);
        assert_pattern(*incoming, from.count, salt_of(from.source, from.tag));
    }
}

START_TEST(any_source_keeps_each_senders_order_after_the_senders_have_left)
{
    run_job(4, gather_from_anyone);
}
END_TEST

static void receive_misfits(plait_group *world)
{
    for (size_t count = 8; count < LARGEST; count *= 128) {
        plait_envelope envelope = {0};

        if (this_rank) {
            pattern_fill(*outgoing, count, count);
            assert_ok(plait_send(world, *outgoing, count, PLAIT_U8, 0, 5, NULL));
            continue;
        }

        assert_fails(plait_recv(world, *incoming, count - 1, PLAIT_U8, 1, 5, &envelope, NULL),
                     PLAIT_ERROR_ARGUMENT, "from rank 1 with tag 5");
        ck_assert_uint_eq(envelope.count, count);
        assert_fails(plait_recv(world, *incoming, count, PLAIT_I8, 1, 5, NULL, NULL), PLAIT_ERROR_ARGUMENT,
                     "uint8");
        assert_ok(plait_recv(world, *incoming, count, PLAIT_U8, 1, 5, NULL, NULL));
        assert_pattern(*incoming, count, count);
    }
    try_each_collective(world, 64);
}

START_TEST(a_message_that_does_not_fit_stays_for_another_receive)
{
    run_job(2, receive_misfits);
}
END_TEST

static void send_large(plait_group *world)
{
    size_t bytes = scaled(80 * MIB, 6 * MIB) + 3;
    char *buffer = malloc(bytes);

    if (this_rank) {
        pattern_fill(buffer, bytes, 1);
        assert_ok(plait_send(world, buffer, bytes, PLAIT_U8, 0, 0, NULL));
    } else {
        assert_ok(plait_recv(world, buffer, bytes, PLAIT_U8, 1, 0, NULL, NULL));
    }
    assert_pattern(buffer, bytes, 1);
    free(buffer);
}

START_TEST(a_message_may_be_larger_than_every_buffer)
{
    set_variable("PLAIT_MAX_MEMORY", "2M");
    run_job(2, send_large);
}
END_TEST

static void lose_sender(plait_group *world)
{
    int32_t value = 42;

    if (this_rank == 1) {
        assert_ok(plait_send(world, &value, 1, PLAIT_I32, 0, 0, NULL));
        return;
    }
    if (this_rank == 2)
        die();

    await_exit(1);
    value = 0;
    assert_ok(plait_recv(world, &value, 1, PLAIT_I32, 1, 0, NULL, NULL));
    ck_assert_int_eq(value, 42);
    assert_fails(plait_recv(world, &value, 1, PLAIT_I32, PLAIT_ANY_SOURCE, 0, NULL, NULL), PLAIT_ERROR_PEER,
                 "Lost rank ");
}

START_TEST(a_receive_fails_once_nobody_is_left_to_send)
{
    set_variable("PLAIT_TIMEOUT", "15");
    run_job(3, lose_sender);
}
END_TEST

/* Rank 1 finalizes and rank 2 only exits, both without ever sending. Rank 3 sends late, and is then killed
 * while rank 4 lives on. */
static void wait_for_anyone(plait_group *world)
{
    plait_request *request;
    int32_t value = this_rank;

    if (this_rank == 1)
        return;
    if (this_rank == 2)
        exit(EXIT_SUCCESS);
    if (this_rank == 4) {
        await_exit(0);
        return;
    }

    await_exit(1);
    await_exit(2);
    if (this_rank == 3) {
        assert_ok(plait_recv(world, &value, 1, PLAIT_I32, 0, 0, NULL, NULL));
        assert_ok(plait_send(world, &value, 1, PLAIT_I32, 0, 0, NULL));
        assert_ok(plait_recv(world, &value, 1, PLAIT_I32, 0, 0, NULL, NULL));
        die();
    }

    /* A call that fails for the ranks that have left shows that their exits are known. */
    plait_group *witness = group_with_timeout(world, "15");

    assert_ok(plait_recv(world, &value, 1, PLAIT_I32, PLAIT_ANY_SOURCE, 0, NULL, &request));
    assert_fails(plait_recv(witness, &value, 1, PLAIT_I32, 2, 0, NULL, NULL), PLAIT_ERROR_PEER,
                 "Lost rank 2");
    assert_ok(plait_group_free(witness));
    assert_ok(plait_send(world, &(int32_t){7}, 1, PLAIT_I32, 3, 0, NULL));
    assert_ok(plait_wait(request));
    ck_assert_int_eq(value, 7);

    assert_ok(plait_send(world, &value, 1, PLAIT_I32, 3, 0, NULL));
    assert_fails(plait_recv(world, &value, 1, PLAIT_I32, PLAIT_ANY_SOURCE, 0, NULL, NULL), PLAIT_ERROR_PEER,
                 "Lost rank 3 on ");
}

START_TEST(any_source_fails_for_a_killed_rank_and_not_for_those_that_left)
{
    set_variable("PLAIT_TIMEOUT", "15");
    run_job(5, wait_for_anyone);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, both_ranks_send_first_and_receive_the_tags_in_reverse);
    tcase_add_test(tests, short_messages_do_not_overtake_long_ones);
    tcase_add_test(tests, any_source_keeps_each_senders_order_after_the_senders_have_left);
    tcase_add_test(tests, a_message_that_does_not_fit_stays_for_another_receive);
    tcase_add_test(tests, a_message_may_be_larger_than_every_buffer);
    tcase_add_test(tests, a_receive_fails_once_nobody_is_left_to_send);
    tcase_add_test(tests, any_source_fails_for_a_killed_rank_and_not_for_those_that_left);
}
