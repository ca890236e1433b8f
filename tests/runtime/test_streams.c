/* Listen, connect and accept, between processes that share no job. Process 0 listens. */
#include "tests/support/trial.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGE = 500000,
    STREAMS = 20,
    BEFORE_THE_BAR = 301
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

/* The listener is stopped before the call, so it never answers. */
static void abort_unanswered(void)
{
    plait_request *requests[2];

    set_variable("PLAIT_PEER_TIMEOUT", "1000");
    publish_address();
    if (!this_rank) {
        freeze();
        assert_ok(plait_listener_close(listener));
        return;
    }

    await_frozen(0);

    plait_stream *stream = open_stream();

    assert_ok(plait_stream_send(stream, buffer, LARGE - 1, 0, &requests[0]));
    assert_ok(plait_stream_recv(stream, buffer + LARGE - 1, 1, 0, NULL, &requests[1]));
    assert_ok(plait_stream_abort(stream));
    assert_fails(plait_wait(requests[0]), PLAIT_ERROR_ABORTED, "aborted the stream");
    assert_fails(plait_wait(requests[1]), PLAIT_ERROR_ABORTED, "aborted the stream");
    assert_ok(plait_stream_close(stream));
    thaw_rank(0);
}

START_TEST(an_aborted_stream_waits_for_nobody)
{
    run_callers(1, abort_unanswered);
}
END_TEST

static void call_self(void)
{
    plait_stream *caller;
    plait_request *sends[2];
    plait_envelope heard;

    /* Waiting for itself, a process must not count as silent. */
    set_variable("PLAIT_PEER_TIMEOUT", "0.5");
    set_variable("PLAIT_TIMEOUT", "1.2");
    publish_address();
    assert_ok(plait_connect(NULL, address, &caller));

    plait_stream *callee = open_stream();

    assert_ok(plait_stream_send(caller, "first", 6, 1, &sends[0]));
    assert_ok(plait_stream_send(caller, "second", 7, 2, &sends[1]));
    assert_fails(plait_stream_recv(callee, buffer, 6, 2, &heard, NULL), PLAIT_ERROR_ARGUMENT,
                 "has 7 elements");
    assert_ok(plait_stream_recv(callee, buffer, LARGE, 2, NULL, NULL));
    ck_assert_str_eq(buffer, "second");
    assert_ok(plait_stream_recv(callee, buffer, LARGE, PLAIT_ANY_TAG, &heard, NULL));
    ck_assert(heard.tag == 1 && heard.count == 6 && !strcmp(buffer, "first"));
    assert_ok(plait_wait(sends[0]));
    assert_ok(plait_wait(sends[1]));

    assert_fails(plait_stream_send(callee, buffer, 1, 0, NULL), PLAIT_ERROR_TIMEOUT, "PLAIT_TIMEOUT");
    assert_ok(plait_stream_close(callee));
    assert_fails(plait_stream_send(caller, buffer, 1, 0, NULL), PLAIT_ERROR_PEER, "closed the stream");
    assert_ok(plait_listener_close(listener));

    assert_ok(plait_connect(NULL, address, &callee));
    assert_fails(plait_stream_send(callee, buffer, 1, 0, NULL), PLAIT_ERROR_PEER, "has closed, or");
    assert_ok(plait_stream_close(callee));
    assert_ok(plait_stream_close(caller));
}

START_TEST(a_process_can_call_its_own_listener)
{
    run_callers(0, call_self);
}
END_TEST

static char *barred_page;
static volatile sig_atomic_t was_written_up_to_the_bar;

static void look_at_the_bar(int number)
{
    (void)number;
    was_written_up_to_the_bar = !memcmp(barred_page - BEFORE_THE_BAR, buffer, BEFORE_THE_BAR);
    mprotect(barred_page, 1, PROT_READ | PROT_WRITE);
}

/* The message has come before its receive, so this thread makes the copy, and a fault stops it half way. */
static void receive_across_a_bar(void)
{
    size_t length = 2 * BEFORE_THE_BAR;

    publish_address();
    pattern_fill(buffer, length, 1);

    plait_stream *stream = open_stream();

    if (this_rank) {
        assert_ok(plait_stream_send(stream, buffer, length, 0, NULL));
        assert_ok(plait_stream_send(stream, NULL, 0, 1, NULL));
    } else {
        barred_page = (char *)shared_memory(2 * (size_t)getpagesize()) + getpagesize();
        ck_assert_int_eq(mprotect(barred_page, 1, PROT_NONE), 0);
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = look_at_the_bar}, NULL);
        assert_ok(plait_stream_order_writes(stream));
        assert_ok(plait_stream_recv(stream, NULL, 0, 1, NULL, NULL));
        assert_ok(plait_stream_recv(stream, barred_page - BEFORE_THE_BAR, length, 0, NULL, NULL));
        ck_assert(was_written_up_to_the_bar);
        assert_pattern(barred_page - BEFORE_THE_BAR, length, 1);
        assert_ok(plait_listener_close(listener));
    }
    assert_ok(plait_stream_close(stream));
}

START_TEST(ordered_writes_go_by_rising_address)
{
    run_callers(1, receive_across_a_bar);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, streams_share_a_connection_and_outlive_their_listener);
    tcase_add_loop_test(tests, what_was_sent_before_a_close_arrives_and_then_calls_fail, 0, 2);
    tcase_add_test(tests, short_sends_to_a_closed_stream_do_not_go_on_succeeding);
    tcase_add_loop_test(tests, a_stream_to_a_closed_listener_fails, 0, LENGTH_OF(reasons_for_no_listener));
    tcase_add_test(tests, a_listener_with_no_caller_says_so);
    tcase_add_test(tests, an_aborted_stream_waits_for_nobody);
    tcase_add_test(tests, a_process_can_call_its_own_listener);
    tcase_add_test(tests, ordered_writes_go_by_rising_address);
}
