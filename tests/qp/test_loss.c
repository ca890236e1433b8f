/* Peers that fall silent. */
#include "tests/qp/fixture.h"

#include "coll/farewell.h"

/* A receive that has no message yet holds neither a transfer nor a connection: only inquiries go out. */
static plait_request *receive_from_a_stranger(int profile, int source)
{
    static uint32_t value;
    plait_request *request;

    configure(profile, 3);
    set("PLAIT_PEER_TIMEOUT", "3");
    start();
    assert_ok(plait_recv(cluster->ranks[0].world, &value, 1, PLAIT_U32, source, 0, NULL, &request));
    return request;
}

START_TEST(a_receive_from_a_silent_peer_that_was_never_connected_names_it)
{
    plait_request *request = receive_from_a_stranger(_i, 2);
    uint64_t start_time = now();

    cluster_stop_rank(&cluster->ranks[2]);
    assert_fails(await(request), PLAIT_ERROR_PEER, "Lost rank 2");
    ck_assert_uint_ge(now() - start_time, 3 * SECOND);
    ck_assert_uint_lt(now() - start_time, 4 * SECOND);
    stop_abruptly();
}
END_TEST

static void leave_in_good_order(struct rank *rank)
{
    farewell_begin(&rank->world->team);
    cluster_advance(cluster, SECOND);
    ck_assert(list_is_empty(&rank->runtime.league.farewells));
    cluster_stop_rank(rank);
}

START_TEST(a_receive_from_any_source_outlasts_all_but_the_last_rank_to_leave)
{
    plait_request *request = receive_from_a_stranger(_i, PLAIT_ANY_SOURCE);

    cluster->options.control.loss_percent = 40;
    leave_in_good_order(&cluster->ranks[1]);
    cluster_advance(cluster, 10 * SECOND);
    ck_assert(is_pending(request));

    leave_in_good_order(&cluster->ranks[2]);
    assert_fails(await(request), PLAIT_ERROR_PEER, "No rank is left");
    stop_abruptly();
}
END_TEST

/* Too many ranks to be asked in one round. */
START_TEST(a_receive_from_any_source_names_one_silent_rank_among_many)
{
    plait_request *request;
    uint32_t value;

    configure(0, 200);
    set("PLAIT_PEER_TIMEOUT", "3");
    start();
    assert_ok(plait_recv(cluster->ranks[0].world, &value, 1, PLAIT_U32, PLAIT_ANY_SOURCE, 0, NULL, &request));
    cluster_advance(cluster, SECOND);
    cluster_stop_rank(&cluster->ranks[150]);

    uint64_t start_time = now();

    assert_fails(await(request), PLAIT_ERROR_PEER, "Lost rank 150");
    ck_assert_uint_lt(now() - start_time, 4 * SECOND);
    stop_abruptly();
}
END_TEST

/* The news comes at each phase of the sweep that frees idle peers. */
START_TEST(an_exit_of_a_peer_that_was_never_connected_is_not_forgotten)
{
    for (uint64_t phase = 0; phase < SWEEP_PERIOD; phase += SWEEP_PERIOD / 10) {
        plait_request *request = receive_from_a_stranger(_i, 2);
        uint64_t process = cluster->ranks[2].runtime.engine.environment.control.self.id;

        cluster_advance(cluster, SECOND + phase);
        cluster_stop_rank(&cluster->ranks[2]);
        engine_peer_exited(&cluster->ranks[0].runtime.engine, process);
        assert_fails(await(request), PLAIT_ERROR_PEER, "it has exited");
        stop_abruptly();
    }
}
END_TEST

START_TEST(a_peer_that_is_no_longer_awaited_is_freed)
{
    plait_request *receive = receive_from_a_stranger(_i, 2);
    plait_request *send;
    uint32_t value = 1;

    cluster_advance(cluster, 10 * SECOND);
    ck_assert_uint_eq(cluster->ranks[0].runtime.engine.peers.count, 1);

    assert_ok(plait_send(cluster->ranks[2].world, &value, 1, PLAIT_U32, 0, 0, &send));
    assert_ok(await(send));
    assert_ok(await(receive));
    assert_returns_to_baseline();
    ck_assert_uint_eq(cluster->ranks[0].runtime.engine.peers.count, 0);
    stop_abruptly();
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, a_receive_from_a_silent_peer_that_was_never_connected_names_it);
    add_on_every_profile(tests, a_receive_from_any_source_outlasts_all_but_the_last_rank_to_leave);
    tcase_add_test(tests, a_receive_from_any_source_names_one_silent_rank_among_many);
    add_on_every_profile(tests, an_exit_of_a_peer_that_was_never_connected_is_not_forgotten);
    add_on_every_profile(tests, a_peer_that_is_no_longer_awaited_is_freed);
}
