/* Listen, connect and accept, between processes that share no job. Process 0 listens. */
#include "tests/support/trial.h"

enum {
    LARGE = 500000,
    STREAMS = 20
};

static plait_address *address;
static plait_listener *listener;
static char buffer[LARGE];

static void run_callers(int callers, void (*body)(void))
{
    address = shared_memory(sizeof *address);
    set_variable("PLAIT_INTERFACE", "lo");
    run_processes(1 + callers, body);
}

static void publish_address(void)
{
    if (this_rank == 0)
        assert_ok(plait_listen(NULL, address, &listener));
    meet_other_ranks();
}

static plait_stream *open_stream(void)
{
    plait_stream *stream = NULL;

    assert_ok(this_rank ? plait_connect(NULL, address, &stream) : plait_accept(listener, &stream));
    return stream;
}

static size_t length_for(int tag)
{
    return tag % 5 ? (size_t)tag : LARGE;
}

static void echo(void)
{
    plait_stream *streams[2 * STREAMS];
    int count = this_rank ? STREAMS : 2 * STREAMS;

    publish_address();
    for (int index = 0; index < count; index++)
        streams[index] = open_stream();
    assert_ok(this_rank ? PLAIT_OK : plait_listener_close(listener));

    for (int index = 0; index < count; index++) {
        plait_envelope heard;
        int tag = this_rank * STREAMS + index;

        if (this_rank) {
            pattern_fill(buffer, length_for(tag), (uint64_t)tag);
            assert_ok(plait_stream_send(streams[index], buffer, length_for(tag), tag, NULL));
            memset(buffer, 0, length_for(tag));
        }
        assert_ok(plait_stream_recv(streams[index], buffer, LARGE, PLAIT_ANY_TAG, &heard, NULL));
        ck_assert(!this_rank || heard.tag == tag);
        assert_pattern(buffer, length_for(heard.tag), (uint64_t)heard.tag);
        if (!this_rank)
            assert_ok(plait_stream_send(streams[index], buffer, heard.count, heard.tag, NULL));
    }

    ck_assert_uint_eq(process_counter("connects"), this_rank ? 1 : 2);
    for (int index = 0; index < count; index++)
        assert_ok(plait_stream_close(streams[index]));
}

START_TEST(streams_share_a_connection_and_outlive_their_listener)
{
    run_callers(2, echo);
    assert_no_rank_logged();
}
END_TEST

static bool sender_exits;

static void close_at_once(void)
{
    plait_address unused;
    plait_stream *stream;

    publish_address();
    if (this_rank) {
        stream = open_stream();
        for (int tag = 0; tag < STREAMS; tag++) {
            pattern_fill(buffer, 100, (uint64_t)tag);
            assert_ok(plait_stream_send(stream, buffer, 100, tag, NULL));
        }
        if (!sender_exits)
            assert_ok(plait_listen(NULL, &unused, &listener));
        assert_ok(plait_stream_close(stream));
    }
    meet_other_ranks();

    if (this_rank == 0) {
        stream = open_stream();
        for (int tag = 0; tag < STREAMS; tag++) {
            assert_ok(plait_stream_recv(stream, buffer, LARGE, tag, NULL, NULL));
            assert_pattern(buffer, 100, (uint64_t)tag);
        }
        assert_fails(plait_stream_recv(stream, buffer, LARGE, 0, NULL, NULL), PLAIT_ERROR_PEER,
                     "process on ");
        assert_fails(plait_stream_send(stream, buffer, 1, 0, NULL), PLAIT_ERROR_PEER, "process on ");
        assert_ok(plait_stream_close(stream));
    }
    meet_other_ranks();
    assert_ok(listener ? plait_listener_close(listener) : PLAIT_OK);
}

START_TEST(what_was_sent_before_a_close_arrives_and_then_calls_fail)
{
    sender_exits = _i;
    run_callers(1, close_at_once);
}
END_TEST

static plait_status send_until_failure(plait_stream *stream)
{
    plait_status status;

    await_condition((status = plait_stream_send(stream, buffer, 1, 0, NULL)) != PLAIT_OK);
    return status;
}

static void close_on_a_sender(void)
{
    publish_address();

    plait_stream *stream = open_stream();
    uint64_t start = monotonic_now();

    if (this_rank) {
        assert_fails(send_until_failure(stream), PLAIT_ERROR_PEER, "has closed the stream");
        ck_assert_uint_lt(monotonic_now() - start, 10 * SECOND);
    }
    assert_ok(plait_stream_close(stream));
    meet_other_ranks();
    assert_ok(listener ? plait_listener_close(listener) : PLAIT_OK);
}

START_TEST(short_sends_to_a_closed_stream_do_not_go_on_succeeding)
{
    run_callers(1, close_on_a_sender);
}
END_TEST

static const char *const reasons_for_no_listener[] = {"has closed", "has exited"};
static int reason;

static void call_closed_listener(void)
{
    plait_listener *other = NULL;
    plait_address unused;

    publish_address();
    if (this_rank == 0) {
        assert_ok(reason ? PLAIT_OK : plait_listen(NULL, &unused, &other));
        assert_ok(plait_listener_close(listener));
    }
    meet_other_ranks();

    if (this_rank) {
        plait_stream *stream = open_stream();

        assert_fails(plait_stream_recv(stream, buffer, 1, 0, NULL, NULL), PLAIT_ERROR_PEER,
                     reasons_for_no_listener[reason]);
        assert_ok(plait_stream_close(stream));
    }
    meet_other_ranks();
    assert_ok(other ? plait_listener_close(other) : PLAIT_OK);
}

START_TEST(a_stream_to_a_closed_listener_fails)
{
    reason = _i;
    run_callers(1, call_closed_listener);
}
END_TEST

static void listen_in_vain(void)
{
    plait_stream *stream = (plait_stream *)buffer;

    set_variable("PLAIT_TIMEOUT", "0.1");
    publish_address();
    assert_ok(plait_try_accept(listener, &stream));
    ck_assert_ptr_null(stream);
    assert_fails(plait_accept(listener, &stream), PLAIT_ERROR_TIMEOUT, "Nobody connected");
    assert_fails(plait_join(NULL, address, &(plait_group *){NULL}), PLAIT_ERROR_ARGUMENT, "another process");
    assert_fails(plait_connect(NULL, &(plait_address){{0}}, &stream), PLAIT_ERROR_ARGUMENT, "no address");
    assert_ok(plait_listener_close(listener));

    set_variable("PLAIT_INTERFACE", "absent0");
    assert_fails(plait_listen(NULL, address, &listener), PLAIT_ERROR_ARGUMENT, "absent0");
}

START_TEST(a_listener_with_no_caller_says_so)
{
    run_callers(0, listen_in_vain);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, streams_share_a_connection_and_outlive_their_listener);
    tcase_add_loop_test(tests, what_was_sent_before_a_close_arrives_and_then_calls_fail, 0, 2);
    tcase_add_test(tests, short_sends_to_a_closed_stream_do_not_go_on_succeeding);
    tcase_add_loop_test(tests, a_stream_to_a_closed_listener_fails, 0, LENGTH_OF(reasons_for_no_listener));
    tcase_add_test(tests, a_listener_with_no_caller_says_so);
}
