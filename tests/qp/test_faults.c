/* Broken QPs, cut links, restarts, calls that fail half way, and counters that wrap. */
#include "tests/qp/fixture.h"

#include "bench/sim/turns.h"
#include "qp/connection.h"

enum {
    BULK_COUNT = 1 << 20,
    POISON = 0x5a
};

static void break_every_qp(int rank)
{
    while (sim_host_break_random_qp(cluster->ranks[rank].host))
        continue;
}

START_TEST(an_allreduce_in_place_survives_qp_errors)
{
    struct exercise exercise = {
        .kind = EXERCISE_ALLREDUCE, .count = BULK_COUNT, .in_place = true, .registered = _i >= SIM_PROFILES};

    configure(_i % SIM_PROFILES, 4);
    start();
    begin(&exercise, NULL);
    for (int fault = 0; fault < 8; fault++) {
        advance_until_received(2 * MIB);
        break_every_qp(fault % 4);
    }
    end(&exercise);

    ck_assert_uint_ge(cluster_total(cluster, COUNTER_BREAKS), 4);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    assert_contains(logged(), "Reconnecting");
    assert_nothing_came_twice();
    stop();
}
END_TEST

/* The moment sweeps over a short exchange, so that the error meets each packet, completion and
 * acknowledgement on its way. */
START_TEST(a_qp_may_fail_at_any_moment)
{
    bool was_over = false;

    for (int steps = 0; !was_over; steps++) {
        struct exercise calls[] = {{.kind = EXERCISE_MESSAGES, .count = EAGER_COUNT},
                                   {.kind = EXERCISE_ALLREDUCE, .count = 9000, .in_place = true}};

        configure(_i, 2);
        start();
        begin(&calls[0], NULL);
        begin(&calls[1], NULL);
        cluster_advance(cluster, 0);
        for (int step = 0; step < steps; step++)
            sim_step(cluster->sim);

        was_over = !is_pending(calls[1].requests[0]) && !is_pending(calls[1].requests[2]);
        break_every_qp(steps % 2);
        end(&calls[0]);
        end(&calls[1]);
        cluster_advance(cluster, 3 * SECOND);
        assert_nothing_came_twice();
        stop();
    }
}
END_TEST

START_TEST(zero_copy_resumes_after_a_break)
{
    struct exercise exercise = {.kind = EXERCISE_BROADCAST, .count = BULK_COUNT, .registered = true};

    configure(_i, 2);
    start();
    begin(&exercise, NULL);
    advance_until_received(MIB);
    break_every_qp(1);

    uint64_t before = group_counter(cluster->ranks[1].world, "zero_copy_bytes");

    end(&exercise);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_BREAKS), 0);
    /* Only what had been granted on the broken connection goes by copy. */
    ck_assert_uint_ge(group_counter(cluster->ranks[1].world, "zero_copy_bytes") - before, MIB);
    stop();
}
END_TEST

START_TEST(a_cut_costs_only_what_was_missing)
{
    static const uint64_t durations[] = {100 * MILLISECOND, 3 * SECOND, 20 * SECOND};
    static const enum sim_direction directions[] = {SIM_OUTBOUND, SIM_INBOUND, SIM_BOTH_WAYS};

    for (size_t cut = 0; cut < LENGTH_OF(durations) * LENGTH_OF(directions); cut++) {
        struct exercise exercise = {.kind = EXERCISE_ALLREDUCE, .count = BULK_COUNT / 2, .in_place = true};

        configure(_i, 3);
        start();
        begin(&exercise, NULL);
        advance_until_received(4 * MIB);
        sim_host_cut(cluster->ranks[1].host, directions[cut % 3]);
        cluster_advance(cluster, durations[cut / 3]);
        ck_assert(is_pending(exercise.requests[2]));

        sim_host_restore(cluster->ranks[1].host, SIM_BOTH_WAYS);
        end(&exercise);
        assert_nothing_came_twice();
        stop();
    }
}
END_TEST

START_TEST(a_cut_that_lasts_names_the_peer_and_not_the_mtu)
{
    struct exercise exercise = {.kind = EXERCISE_ALLREDUCE, .count = _i < SIM_PROFILES ? EAGER_COUNT : 2};

    configure(_i % SIM_PROFILES, 2);
    start();
    sim_host_cut(cluster->ranks[1].host, SIM_BOTH_WAYS);
    begin(&exercise, NULL);
    assert_fails(exercise_finish(&exercise, cluster), PLAIT_ERROR_PEER, "Check the link");
    assert_contains(plait_last_error(), "Lost rank");
    ck_assert_ptr_null(strstr(plait_last_error(), "Short packets arrive"));
    exercise_free(&exercise);
    stop_abruptly();
}
END_TEST

static plait_request *post_byte(int from, int to)
{
    static const char byte = 1;
    plait_request *request;

    assert_ok(plait_send(cluster->ranks[from].world, &byte, 1, PLAIT_U8, to, 0, &request));
    return request;
}

static plait_request *expect_byte(int at, int from, char *byte)
{
    plait_request *request;

    assert_ok(plait_recv(cluster->ranks[at].world, byte, 1, PLAIT_U8, from, 0, NULL, &request));
    return request;
}

/* As if its peers had often been slow, so that their connects no longer give way. */
static void exhaust_giving_way(struct table_entry *entry, void *unused)
{
    (void)unused;
    container_of(entry, struct route, by_key)->silences = 10;
}

/* Connects to two frozen ranks fill the budget of the sender, or of the receiver. */
START_TEST(a_wait_for_a_slot_does_not_count_as_failing)
{
    struct exercise exercise = {.kind = EXERCISE_BROADCAST, .count = EAGER_COUNT};

    configure(0, 4);
    set("PLAIT_MAX_QPS", "2");
    start();

    struct members pair = create_group((int[]){0, 1}, 2, NULL, NULL);

    cluster->ranks[2].is_running = cluster->ranks[3].is_running = false;
    sim_host_cut(cluster->ranks[1].host, SIM_BOTH_WAYS);
    begin(&exercise, &pair);
    cluster_advance(cluster, SECOND);

    plait_request *doomed[] = {post_byte(_i, 2), post_byte(_i, 3)};

    table_visit(&cluster->ranks[_i].runtime.engine.routes, exhaust_giving_way, NULL);
    cluster_advance(cluster, 29 * SECOND);
    ck_assert_uint_le(cluster->ranks[0].runtime.engine.counters[COUNTER_BREAKS], 2);

    cluster_advance(cluster, 6 * SECOND);
    sim_host_restore(cluster->ranks[1].host, SIM_BOTH_WAYS);
    end(&exercise);
    for (size_t index = 0; index < LENGTH_OF(doomed); index++)
        assert_fails(await(doomed[index]), PLAIT_ERROR_PEER, "has not answered");
    free_group(&pair);
    cluster->ranks[2].is_running = cluster->ranks[3].is_running = true;
    stop_abruptly();
}
END_TEST

START_TEST(idle_time_after_a_cancelled_send_does_not_count_as_failing)
{
    struct exercise exercise = {.kind = EXERCISE_BROADCAST, .count = BULK_COUNT, .registered = true};
    char byte = 0;

    configure(0, 2);
    set("PLAIT_PATHS", "1");
    start();

    struct members doomed = create_group(NULL, 2, NULL, NULL);
    plait_request *keeper = expect_byte(0, 1, &byte);

    begin(&exercise, &doomed);
    cluster_advance(cluster, 0);
    while (cluster->ranks[0].runtime.engine.counters[COUNTER_BYTES_SENT] < MIB)
        sim_step(cluster->sim);
    sim_host_cut(cluster->ranks[1].host, SIM_BOTH_WAYS);

    /* Before the reconnect, which would turn the WRITEs into packets that outlive their call. */
    while (!cluster->ranks[0].runtime.engine.counters[COUNTER_BREAKS])
        ck_assert(sim_step(cluster->sim));
    assert_ok(plait_abort(doomed.of[0]));
    assert_fails(exercise_finish(&exercise, cluster), PLAIT_ERROR_ABORTED, "plait_abort");
    sim_host_restore(cluster->ranks[1].host, SIM_BOTH_WAYS);
    cluster_advance(cluster, 40 * SECOND);

    sim_host_fail_send(cluster->ranks[0].host, 1);
    run((struct exercise){.kind = EXERCISE_BROADCAST, .count = EAGER_COUNT}, NULL);
    assert_ok(await(post_byte(1, 0)));
    assert_ok(await(keeper));
    ck_assert_int_eq(byte, 1);
    exercise_free(&exercise);
    free_group(&doomed);
    stop_abruptly();
}
END_TEST

START_TEST(a_process_may_stop_with_a_send_on_a_cut_link)
{
    char byte = 0;

    configure(_i, 2);
    start();
    assert_ok(await(post_byte(0, 1)));
    assert_ok(await(expect_byte(1, 0, &byte)));

    struct exercise exercise = {.kind = EXERCISE_BROADCAST, .count = EAGER_COUNT};

    sim_host_cut(cluster->ranks[1].host, SIM_BOTH_WAYS);
    begin(&exercise, NULL);
    cluster_advance(cluster, 10 * MILLISECOND);
    assert_ok(plait_abort(cluster->ranks[1].world));
    assert_fails(exercise_finish(&exercise, cluster), PLAIT_ERROR_ABORTED, "plait_abort");
    exercise_free(&exercise);
    stop_abruptly();
}
END_TEST

START_TEST(a_fault_that_stays_is_retried_ever_more_slowly)
{
    struct exercise exercise = {.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT, .in_place = true};

    configure(_i, 2);
    start();
    begin(&exercise, NULL);

    /* Every new connection fails at its first send. */
    while (now() < 10 * SECOND) {
        sim_host_fail_send(cluster->ranks[0].host, 1);
        sim_host_fail_send(cluster->ranks[1].host, 1);
        cluster_advance(cluster, 100 * MICROSECOND);
    }
    ck_assert(is_pending(exercise.requests[0]));
    ck_assert_uint_gt(cluster->ranks[0].statistics->created_qps, 10);
    ck_assert_uint_lt(cluster->ranks[0].statistics->created_qps, 100);

    end(&exercise);
    assert_nothing_came_twice();
    stop();
}
END_TEST

static int tickets_spoiled;

static void spoil_first_tickets(void *from, const struct process_name *to,
                                const struct control_message *message, size_t bytes)
{
    struct control_message changed;
    struct handshake handshake;

    memcpy(&changed, message, bytes);
    memcpy(&handshake, changed.body, sizeof handshake);
    if (changed.header.kind == CONTROL_HANDSHAKE && handshake.step == HANDSHAKE_CONNECT &&
        tickets_spoiled < 2) {
        tickets_spoiled++;
        handshake.ticket = 0;
        memcpy(changed.body, &handshake, sizeof handshake);
    }
    datagram_transmit(from, to, &changed, bytes);
}

START_TEST(crossing_connects_that_both_ends_accept_are_made_again)
{
    configure(0, 2);
    start();
    for (int rank = 0; rank < 2; rank++)
        cluster->ranks[rank].runtime.engine.environment.control.transmit = spoil_first_tickets;
    run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT}, NULL);
    assert_contains(logged(), "both ends accepted it");
    stop();
}
END_TEST

START_TEST(a_restarted_peer_gets_nothing_that_was_meant_for_the_old_one)
{
    uint32_t stale[EAGER_COUNT] = {0};
    plait_request *request;

    configure(_i, 2);
    start();
    run_every_call(NULL, INLINE_COUNT);
    cluster_stop_rank(&cluster->ranks[1]);
    assert_ok(plait_send(cluster->ranks[0].world, stale, EAGER_COUNT, PLAIT_U32, 1, 0, &request));
    assert_ok(await(request));

    /* The device hands out the old QP's number again, while rank 0 is still sending to it. */
    assert_ok(cluster_start(cluster));
    for (int round = 0; round < 40; round++) {
        run((struct exercise){.kind = EXERCISE_MESSAGES, .count = EAGER_COUNT}, NULL);
        cluster_advance(cluster, SECOND);
    }

    ck_assert_uint_gt(cluster->ranks[0].statistics->timeouts, 0);
    ck_assert_uint_eq(cluster->ranks[1].runtime.engine.stash.count, 0);
    ck_assert_uint_eq(engine_counter(&cluster->ranks[1].runtime.engine, COUNTER_BREAKS), 0);
    stop();
}
END_TEST

START_TEST(every_qp_may_flush_at_once_with_full_queues)
{
    struct members groups[12];
    struct exercise exercises[LENGTH_OF(groups)];

    configure(_i, 5);
    options.host = (struct sim_host_options){.max_depth = 16, .max_cq_entries = 64};
    start();
    for (size_t index = 0; index < LENGTH_OF(groups); index++) {
        groups[index] = create_group(NULL, 0, NULL, NULL);
        exercises[index] =
            (struct exercise){.kind = EXERCISE_ALLTOALL, .count = index % 2 ? EAGER_COUNT : GRANTED_COUNT};
        begin(&exercises[index], &groups[index]);
    }

    /* On bnxt_re a post to a QP that has just failed is refused. */
    for (int fault = 0; fault < 6; fault++) {
        advance_until_received(MIB);
        for (int rank = 0; rank < cluster->size; rank++)
            break_every_qp(rank);
    }

    for (size_t index = 0; index < LENGTH_OF(groups); index++)
        end(&exercises[index]);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    assert_nothing_came_twice();
    for (size_t index = 0; index < LENGTH_OF(groups); index++)
        free_group(&groups[index]);
    stop();
}
END_TEST

START_TEST(a_chained_post_may_fail_half_way)
{
    struct exercise exercises[20];

    configure(_i, 2);
    start();

    /* These wait for the connection, and then go in one list. They are too long to be bundled. */
    for (size_t index = 0; index < LENGTH_OF(exercises); index++) {
        exercises[index] =
            (struct exercise){.kind = EXERCISE_MESSAGES, .count = EAGER_COUNT / 4, .tag = (uint16_t)index};
        begin(&exercises[index], NULL);
    }
    sim_host_fail_send(cluster->ranks[0].host, 5);

    for (size_t index = 0; index < LENGTH_OF(exercises); index++)
        end(&exercises[index]);
    assert_contains(logged(), "a send was refused");
    assert_nothing_came_twice();
    stop();
}
END_TEST

static void poison(const struct exercise *exercise, int rank)
{
    memset(exercise->parts[rank].recv, POISON, exercise->count * sizeof(uint32_t));
}

static void assert_poisoned(const struct exercise *exercise, int rank)
{
    const unsigned char *bytes = (const unsigned char *)exercise->parts[rank].recv;

    ck_assert(bytes[0] == POISON && !memcmp(bytes, bytes + 1, exercise->count * sizeof(uint32_t) - 1));
}

/* The link is so slow that the call times out with WRITEs on their way. The simulator objects if a buffer
 * changes while a send may still read it. */
START_TEST(a_call_that_timed_out_is_not_touched_again_and_fails_no_other_group)
{
    struct exercise doomed = {.kind = _i / SIM_PROFILES % 2 ? EXERCISE_BROADCAST : EXERCISE_ALLREDUCE,
                              .count = BULK_COUNT,
                              .in_place = true,
                              .registered = _i < 2 * SIM_PROFILES};
    struct exercise bystander = {.kind = EXERCISE_ALLREDUCE, .count = BULK_COUNT, .in_place = true};
    int first = _i % 2;

    configure(_i % SIM_PROFILES, 2);
    options.sim.fabric.host_bits_per_second = 40000000;
    start();

    struct members hasty = create_group(NULL, 0, "PLAIT_TIMEOUT", "0.2");

    begin(&doomed, &hasty);
    begin(&bystander, NULL);
    for (int rank = first; rank < first + 2; rank++) {
        assert_fails(await(doomed.requests[2 * (rank % 2)]), PLAIT_ERROR_TIMEOUT, "PLAIT_TIMEOUT");
        poison(&doomed, rank % 2);
    }
    ck_assert_uint_gt(group_counter(hasty.of[1], "bytes_received"), 0);

    end(&bystander);
    cluster_advance(cluster, 5 * SECOND);
    assert_poisoned(&doomed, 0);
    assert_poisoned(&doomed, 1);
    exercise_free(&doomed);
    free_group(&hasty);
    stop();
}
END_TEST

static void start_counting_from(uint32_t first)
{
    for (int rank = 0; rank < cluster->size; rank++) {
        struct team *team = &cluster->ranks[rank].world->team;

        team->calls_started = first;
        for (int other = 0; other < cluster->size; other++)
            team->members[other] = (struct member){.messages_sent = first, .messages_heard = first};
    }
}

/* Packets, credit, generations, calls and messages all start at the same number. */
START_TEST(counters_wrap)
{
    static const unsigned bits[] = {16, 23, 24, 31, 32};
    struct exercise exercise = {.kind = EXERCISE_ALLREDUCE, .count = SEGMENTED_COUNT};

    configure(_i % SIM_PROFILES, 4);
    set("PLAIT_MAX_QPS", "2");
    options.first_sequence = (uint32_t)((UINT64_C(1) << bits[_i / SIM_PROFILES]) - 3);
    start();
    start_counting_from(options.first_sequence);
    run_every_call(NULL, GRANTED_COUNT);

    begin(&exercise, NULL);
    advance_until_received(MIB);
    break_every_qp(0);
    end(&exercise);
    assert_nothing_came_twice();
    stop();
}
END_TEST

/* More packets than an acknowledgement can number, and more grants than have a generation. */
START_TEST(one_connection_outlives_its_short_counters)
{
    struct exercise exercise = {.kind = EXERCISE_MESSAGES, .count = 2100};

    configure(_i, 2);
    set("PLAIT_PATHS", "1");
    start();
    assert_ok(exercise_prepare(&exercise, cluster, NULL));
    for (int round = 0; round < 24000; round++) {
        exercise.parts[round % 2].recv[0] = 0;
        assert_ok(exercise_start(&exercise));
        assert_ok(exercise_finish(&exercise, cluster));
        if (!exercise.parts[round % 2].recv[0])
            ck_abort_msg("round %d received nothing", round);
    }
    end(&exercise);

    ck_assert_uint_gt(cluster->ranks[0].statistics->work_requests, 1 << 16);
    ck_assert_uint_eq(cluster_total(cluster, COUNTER_CONNECTS), 2);
    stop();
}
END_TEST

static struct control_message held_accept;
static size_t held_bytes;
static bool loses_ready = true;

static void hold_accept(void *from, const struct process_name *to, const struct control_message *message,
                        size_t bytes)
{
    struct handshake handshake = {0};

    if (message->header.kind == CONTROL_HANDSHAKE)
        memcpy(&handshake, message->body, sizeof handshake);

    if (handshake.step == HANDSHAKE_ACCEPT && loses_ready) {
        memcpy(&held_accept, message, held_bytes = bytes);
    } else if (handshake.step == HANDSHAKE_READY && loses_ready) {
        loses_ready = false;
    } else {
        datagram_transmit(from, to, message, bytes);
    }
}

/* Rank 0 then has a connection that rank 1 has forgotten, and nothing to send that would show it. */
START_TEST(an_accept_may_arrive_after_its_connection_has_closed)
{
    struct exercise exercise = {.kind = EXERCISE_BROADCAST, .count = EAGER_COUNT, .root = 1};

    configure(0, 2);
    start();
    for (int rank = 0; rank < cluster->size; rank++)
        cluster->ranks[rank].runtime.engine.environment.control.transmit = hold_accept;
    assert_ok(exercise_prepare(&exercise, cluster, NULL));
    assert_ok(exercise_start_rank(&exercise, 0));
    for (cluster_advance(cluster, 0); !held_bytes;)
        ck_assert(sim_step(cluster->sim));

    break_every_qp(1);
    while (cluster->ranks[1].runtime.engine.connections.count)
        ck_assert(sim_step(cluster->sim));
    datagram_transmit(&cluster->ranks[1], &cluster->ranks[0].runtime.engine.environment.control.self,
                      &held_accept, held_bytes);
    cluster_advance(cluster, 50 * MILLISECOND);
    ck_assert(!loses_ready);

    assert_ok(exercise_start_rank(&exercise, 1));
    end(&exercise);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_allreduce_in_place_survives_qp_errors, 0, 2 * SIM_PROFILES);
    add_on_every_profile(tests, a_qp_may_fail_at_any_moment);
    add_on_every_profile(tests, zero_copy_resumes_after_a_break);
    add_on_every_profile(tests, a_cut_costs_only_what_was_missing);
    tcase_add_loop_test(tests, a_cut_that_lasts_names_the_peer_and_not_the_mtu, 0, 2 * SIM_PROFILES);
    tcase_add_loop_test(tests, a_wait_for_a_slot_does_not_count_as_failing, 0, 2);
    tcase_add_test(tests, idle_time_after_a_cancelled_send_does_not_count_as_failing);
    add_on_every_profile(tests, a_process_may_stop_with_a_send_on_a_cut_link);
    add_on_every_profile(tests, a_fault_that_stays_is_retried_ever_more_slowly);
    tcase_add_test(tests, crossing_connects_that_both_ends_accept_are_made_again);
    add_on_every_profile(tests, a_restarted_peer_gets_nothing_that_was_meant_for_the_old_one);
    add_on_every_profile(tests, every_qp_may_flush_at_once_with_full_queues);
    add_on_every_profile(tests, a_chained_post_may_fail_half_way);
    tcase_add_loop_test(tests, a_call_that_timed_out_is_not_touched_again_and_fails_no_other_group, 0,
                        4 * SIM_PROFILES);
    tcase_add_test(tests, an_accept_may_arrive_after_its_connection_has_closed);
    tcase_add_loop_test(tests, counters_wrap, 0, 5 * SIM_PROFILES);
    add_on_every_profile(tests, one_connection_outlives_its_short_counters);
}
