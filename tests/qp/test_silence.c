/* A budget that is full of connects to ranks that do not answer. */
#include "tests/qp/fixture.h"

enum {
    RANKS = 12,
    FIRST_SILENT = 2
};

static const char byte = 7;

static plait_request *post_byte(plait_group *from, int to)
{
    plait_request *request;

    assert_ok(plait_send(from, &byte, 1, PLAIT_U8, to, 0, &request));
    return request;
}

static void receive_byte(int at, int from)
{
    plait_request *request;
    char received = 0;

    assert_ok(plait_recv(cluster->ranks[at].world, &received, 1, PLAIT_U8, from, 0, NULL, &request));
    assert_ok(await(request));
    ck_assert_int_eq(received, byte);
}

static void set_running(bool is_running)
{
    for (int rank = FIRST_SILENT; rank < cluster->size; rank++)
        cluster->ranks[rank].is_running = is_running;
}

static void start_with_two_slots(int profile, int ranks)
{
    configure(profile, ranks);
    set("PLAIT_MAX_QPS", "2");
    start();
}

static void assert_the_pair_is_not_held_up(int root)
{
    struct members pair = create_group((int[]){0, 1}, 2, NULL, NULL);
    uint64_t start_time = now();

    ck_assert_uint_eq(cluster->ranks[0].runtime.engine.counters[COUNTER_QPS], 2);
    /* An early ticket would get a slot anyway. */
    cluster->ranks[1].runtime.engine.ticket_clock += 1000;
    run((struct exercise){.kind = EXERCISE_BROADCAST, .count = GRANTED_COUNT, .root = root}, &pair);
    ck_assert_uint_lt(now() - start_time, SECOND);
    ck_assert_uint_eq(cluster_peak_qps(cluster), 2);
    free_group(&pair);
}

static void send_to_frozen_ranks(plait_request *sends[RANKS])
{
    set_running(false);
    for (int rank = FIRST_SILENT; rank < RANKS; rank++)
        sends[rank] = post_byte(cluster->ranks[0].world, rank);
    cluster_advance(cluster, MILLISECOND);
}

START_TEST(connects_to_frozen_ranks_give_way_and_end_when_they_thaw)
{
    plait_request *sends[RANKS];

    start_with_two_slots(_i, RANKS);
    send_to_frozen_ranks(sends);
    assert_the_pair_is_not_held_up(_i % 2);

    cluster_advance(cluster, 20 * SECOND);
    set_running(true);

    uint64_t thawed_at = now();

    for (int rank = FIRST_SILENT; rank < RANKS; rank++) {
        receive_byte(rank, 0);
        assert_ok(await(sends[rank]));
    }
    ck_assert_uint_lt(now() - thawed_at, 2 * SECOND);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_BREAKS), 0);
    assert_nothing_came_twice();
    stop();
}
END_TEST

START_TEST(a_rank_whose_connect_gave_way_is_still_lost_in_time)
{
    plait_request *sends[RANKS];

    start_with_two_slots(0, RANKS);

    uint64_t frozen_at = now();

    send_to_frozen_ranks(sends);
    assert_the_pair_is_not_held_up(0);
    for (int rank = FIRST_SILENT; rank < RANKS; rank++)
        assert_fails(await(sends[rank]), PLAIT_ERROR_PEER, "has not answered");
    ck_assert_uint_ge(now() - frozen_at, (uint64_t)settings.peer_timeout);
    ck_assert_uint_lt(now() - frozen_at, (uint64_t)settings.peer_timeout + SECOND);
    set_running(true);
    stop_abruptly();
}
END_TEST

START_TEST(accepts_of_ranks_that_froze_after_asking_give_way)
{
    plait_request *sends[RANKS] = {NULL};

    start_with_two_slots(_i, 4);
    cluster->options.control.delay = 50 * MILLISECOND;
    for (int rank = FIRST_SILENT; rank < cluster->size; rank++)
        sends[rank] = post_byte(cluster->ranks[rank].world, 0);
    cluster_advance(cluster, 5 * MILLISECOND);
    set_running(false);
    cluster_advance(cluster, 60 * MILLISECOND);
    cluster->options.control.delay = 20 * MICROSECOND;
    assert_the_pair_is_not_held_up(_i % 2);

    set_running(true);
    for (int rank = FIRST_SILENT; rank < cluster->size; rank++) {
        receive_byte(0, rank);
        assert_ok(await(sends[rank]));
    }
    assert_nothing_came_twice();
    stop();
}
END_TEST

/* The last rank never runs for as long as a round trip, and the others always want rank 0's slots. */
START_TEST(a_rank_that_is_only_slow_gets_its_connection)
{
    static struct exercise churn[40];
    plait_request *receipt;
    char received = 0;

    start_with_two_slots(0, 5);
    cluster->options.control.delay = 200 * MILLISECOND;

    struct members others = create_group((int[]){0, 1, 2, 3}, 4, NULL, NULL);
    struct rank *slow = &cluster->ranks[4];

    for (size_t index = 0; index < LENGTH_OF(churn); index++) {
        churn[index] = (struct exercise){.kind = EXERCISE_ALLTOALL, .count = 64};
        begin(&churn[index], &others);
    }
    assert_ok(plait_recv(slow->world, &received, 1, PLAIT_U8, 0, 0, NULL, &receipt));

    plait_request *send = post_byte(cluster->ranks[0].world, slow->number);

    for (int spell = 0; spell < 12; spell++) {
        slow->is_running = false;
        cluster_advance(cluster, 1300 * MILLISECOND);
        slow->is_running = true;
        cluster_advance(cluster, 330 * MILLISECOND);
    }
    ck_assert_uint_gt(engine_counter(&slow->runtime.engine, COUNTER_CONNECTS), 0);

    cluster->options.control.delay = 20 * MICROSECOND;
    assert_ok(await(send));
    assert_ok(await(receipt));
    ck_assert_int_eq(received, byte);
    for (size_t index = 0; index < LENGTH_OF(churn); index++)
        end(&churn[index]);
    free_group(&others);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, connects_to_frozen_ranks_give_way_and_end_when_they_thaw);
    tcase_add_test(tests, a_rank_whose_connect_gave_way_is_still_lost_in_time);
    add_on_every_profile(tests, accepts_of_ranks_that_froze_after_asking_give_way);
    tcase_add_test(tests, a_rank_that_is_only_slow_gets_its_connection);
}
