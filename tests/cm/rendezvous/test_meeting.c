/* Jobs that start, whatever else happens around them. */
#include "cm/rendezvous/dial.h"
#include "tests/cm/rendezvous/party.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    SIZE = 4,
    ROUNDS = 40,
    DESCRIPTORS_CHECKED = 64
};

static struct venue venue;
static struct member members[SIZE];

static void set_up(void)
{
    venue = venue_open();
    party_init(members, venue.root, SIZE);
}

static void finish_with_started_root(void)
{
    party_run(members + 1, SIZE - 1);
    member_join(&members[0]);
    assert_all_met(members, SIZE);
}

START_TEST(every_rank_learns_every_name)
{
    strcpy(members[2].offer.name.host, "odd\033[2Jname");
    party_run(members, SIZE);
    for (int rank = 0; rank < SIZE; rank++) {
        ck_assert_int_eq(members[rank].status, PLAIT_OK);
        ck_assert_str_eq(members[rank].result.names[2].host, "odd?[2Jname");
        ck_assert(IN6_ARE_ADDR_EQUAL(&members[rank].result.names[0].ip, &venue.address.sin6_addr));
    }
    assert_all_met(members, SIZE);
    ck_assert_uint_eq(members[0].result.strangers, 0);
}
END_TEST

START_TEST(a_small_job_is_answered_on_its_open_connection)
{
    struct hello hello = member_hello(&members[1], 1);
    struct process_name names[SIZE];
    struct reply reply;

    member_start(&members[0]);

    /* The second connection is the same rank trying again. */
    int abandoned = raw_call(&venue, &hello, sizeof hello);

    ck_assert_int_eq(raw_reply(abandoned).kind, REPLY_WAIT);

    int fd = raw_call(&venue, &hello, sizeof hello);

    ck_assert_int_eq(raw_reply(fd).kind, REPLY_WAIT);
    close(abandoned);
    party_run(members + 2, SIZE - 2);
    while ((reply = raw_reply(fd)).kind == REPLY_WAIT)
        continue;

    ck_assert_int_eq(reply.kind, REPLY_NAMES);
    ck_assert_int_eq(dial_receive(fd, names, sizeof names, 20 * SECOND, NEVER), 0);
    ck_assert_uint_eq(names[3].id, 103);
    ck_assert_int_eq(dial_send(fd, &(char){RECEIPT}, 1, NEVER), 0);
    member_join(&members[0]);
    assert_met(&members[0]);
    assert_all_met(members + 2, SIZE - 2);
}
END_TEST

static int call_with_flaw(int flaw)
{
    struct hello hello = member_hello(&members[1], 1);

    hello.name.id = 999;
    hello.greeting.length = flaw == 0 ? UINT32_MAX : flaw == 1 ? 8 : sizeof hello;
    hello.greeting.rank = flaw == 2 ? SIZE : flaw == 3 ? 0 : 1;
    hello.transport = flaw == 4 ? UINT8_MAX : 0;
    hello.name.fabric = flaw == 5 ? UINT8_MAX : 0;
    hello.problem = flaw == 6 ? UINT8_MAX : 0;
    return raw_call(&venue, &hello, sizeof hello);
}

START_TEST(strays_are_dropped_and_counted_and_take_no_place)
{
    const int flaws = 7;
    struct hello hello = member_hello(&members[1], 1);
    struct member outsider;
    uint64_t start = monotonic_now();

    member_start(&members[0]);
    close(raw_call(&venue, "", 0));

    int quiet = raw_call(&venue, "", 0);
    int halting = raw_call(&venue, &hello, sizeof hello / 2);

    assert_hung_up(raw_call(&venue, "GET /\r\n", 7));
    for (int flaw = 0; flaw < flaws; flaw++)
        assert_hung_up(call_with_flaw(flaw));

    member_init(&outsider, venue.root, 1, SIZE);
    member_set(&outsider, "PLAIT_TOKEN", "another job");
    member_meet(&outsider);
    assert_refused(&outsider, PLAIT_ERROR_MISMATCH, "PLAIT_TOKEN differs between rank 1 on node1 and rank 0");

    finish_with_started_root();
    ck_assert_uint_eq(members[0].result.strangers, 5 + flaws);
    ck_assert_uint_lt(monotonic_now() - start, silence_limit(&members[0].settings) / 2);
    assert_hung_up(quiet);
    assert_hung_up(halting);
}
END_TEST

START_TEST(a_quiet_stray_is_dropped_in_time_while_a_waiting_rank_stays)
{
    for (int rank = 0; rank < SIZE; rank++)
        member_set(&members[rank], "PLAIT_PEER_TIMEOUT", "0.5");
    member_start(&members[0]);
    member_start(&members[1]);
    assert_hung_up(raw_call(&venue, "", 0));

    party_run(members + 2, SIZE - 2);
    member_join(&members[1]);
    member_join(&members[0]);
    assert_all_met(members, SIZE);
    ck_assert_uint_eq(members[0].result.strangers, 1);
}
END_TEST

static uint64_t job_ids[SIZE][ROUNDS];

static void *meet_repeatedly(void *user)
{
    struct member *member = user;

    for (int round = 0; round < ROUNDS; round++) {
        member->offer.name.token[0] = (uint64_t)round;
        member_meet(member);
        for (int rank = 0; rank < SIZE && member->status == PLAIT_OK; rank++)
            ck_assert_uint_eq(member->result.names[rank].token[0], round);
        job_ids[member->settings.rank][round] = member->result.job_id;
        assert_met(member);
    }
    return NULL;
}

static void hold_meetings(void)
{
    for (int rank = 0; rank < SIZE; rank++)
        ck_assert_int_eq(pthread_create(&members[rank].thread, NULL, meet_repeatedly, &members[rank]), 0);

    /* Leaves the timer's signals to the ranks. */
    sigset_t timer;

    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timer, NULL);

    for (int rank = 0; rank < SIZE; rank++)
        member_join(&members[rank]);
    for (int rank = 1; rank < SIZE; rank++)
        ck_assert_mem_eq(job_ids[rank], job_ids[0], sizeof job_ids[0]);
    ck_assert_uint_ne(job_ids[0][0], job_ids[0][1]);
}

START_TEST(meetings_follow_each_other_on_one_port)
{
    hold_meetings();
}
END_TEST

static _Atomic int interruptions;

static void count_interruption(int signal)
{
    (void)signal;
    interruptions++;
}

START_TEST(timer_signals_do_no_harm)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_interruption}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    hold_meetings();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    ck_assert_int_gt(interruptions, 0);
}
END_TEST

/* Rank 0 must have seen the rank go, or the job could be formed with it. */
static void withdraw(int fd)
{
    ck_assert_int_eq(shutdown(fd, SHUT_WR), 0);
    assert_hung_up(fd);
}

START_TEST(ranks_that_hang_up_raise_no_signal)
{
    struct hello hello = member_hello(&members[1], 1);

    member_start(&members[0]);
    for (int count = 0; count < 50; count++)
        close(raw_call(&venue, &hello, sizeof hello));

    int last = raw_call(&venue, &hello, sizeof hello);

    ck_assert_int_eq(raw_reply(last).kind, REPLY_WAIT);
    withdraw(last);
    finish_with_started_root();
}
END_TEST

START_TEST(descriptors_are_close_on_exec_and_none_is_left)
{
    struct hello hello = member_hello(&members[1], 1);
    bool was_open[DESCRIPTORS_CHECKED];
    int opened = 0;

    for (int fd = 0; fd < DESCRIPTORS_CHECKED; fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;

    member_start(&members[0]);

    int waiting = raw_call(&venue, &hello, sizeof hello);

    ck_assert_int_eq(raw_reply(waiting).kind, REPLY_WAIT);
    for (int fd = 0; fd < DESCRIPTORS_CHECKED; fd++)
        opened += !was_open[fd] && fcntl(fd, F_GETFD) == FD_CLOEXEC;
    ck_assert_int_eq(opened, 3);

    withdraw(waiting);
    finish_with_started_root();
    for (int fd = 0; fd < DESCRIPTORS_CHECKED; fd++)
        ck_assert_int_eq(fcntl(fd, F_GETFD) >= 0, was_open[fd]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, every_rank_learns_every_name);
    tcase_add_test(tests, a_small_job_is_answered_on_its_open_connection);
    tcase_add_test(tests, strays_are_dropped_and_counted_and_take_no_place);
    tcase_add_test(tests, a_quiet_stray_is_dropped_in_time_while_a_waiting_rank_stays);
    tcase_add_test(tests, meetings_follow_each_other_on_one_port);
    tcase_add_test(tests, timer_signals_do_no_harm);
    tcase_add_test(tests, ranks_that_hang_up_raise_no_signal);
    tcase_add_test(tests, descriptors_are_close_on_exec_and_none_is_left);
}
