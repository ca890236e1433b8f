/* ERR, RESET, reuse and destruction. */
#include "tests/lib/link/sim/fixture.h"

static void destroy_or_reset(struct end *end, bool destroy)
{
    if (!destroy) {
        set_state(end, IBV_QPS_RESET);
        return;
    }

    ck_assert_int_eq(end->api->destroy_qp(end->qp), 0);
    end->qp = NULL;
}

START_TEST(hardware_purges_completions_and_soft_roce_keeps_them)
{
    const struct sim_profile *profile = sim_profile_at(_i / 2);
    struct pair pair = pair_connect(profile);

    post_receive(&pair.receiver, 1, 0, 8);
    ck_assert_int_eq(post_send(&pair.sender, 2, 0, 8, IBV_SEND_SIGNALED), 0);
    run(pair.sim);
    destroy_or_reset(&pair.sender, _i % 2);
    destroy_or_reset(&pair.receiver, _i % 2);

    /* The buffers are free now, whatever is still in the CQ. */
    fill(&pair.sender, 0, 8);
    fill(&pair.receiver, 0, 8);

    if (profile->keeps_completions) {
        expect_completion(&pair.sender, 2, IBV_WC_SUCCESS);
        expect_completion(&pair.receiver, 1, IBV_WC_SUCCESS);
    }
    expect_no_completion(&pair.sender);
    expect_no_completion(&pair.receiver);
    ck_assert_uint_eq(pair.receiver.statistics->lost_receives,
                      pair.receiver.srq && !profile->keeps_completions);
    expect_clean(&pair);
}
END_TEST

START_TEST(err_flushes_late_and_leaves_an_srq_its_unused_receives)
{
    const struct sim_profile *profile = sim_profile_at(_i);
    struct pair pair = pair_connect(profile);
    struct end *end = &pair.receiver;
    struct ibv_async_event event;

    post_receive(end, 1, 0, 500000);
    post_receive(end, 2, 500000, 8);
    ck_assert_int_eq(post_send(&pair.sender, 3, 0, 500000, 0), 0);
    while (end->statistics->bytes_received == 0)
        ck_assert(sim_step(pair.sim));

    set_state(end, IBV_QPS_ERR);
    expect_no_completion(end);
    ck_assert(end->api->get_async_event(end->context, &event) == -1 && errno == EAGAIN);

    expect_completion(end, 1, IBV_WC_WR_FLUSH_ERR);
    if (!end->srq)
        expect_completion(end, 2, IBV_WC_WR_FLUSH_ERR);
    else if (!profile->lacks_last_wqe_event)
        expect_event(end, IBV_EVENT_QP_LAST_WQE_REACHED);

    expect_completion(&pair.sender, 3, IBV_WC_RETRY_EXC_ERR);
    expect_no_completion(end);
    ck_assert_int_eq(end->api->get_async_event(end->context, &event), -1);
    ck_assert_uint_eq(end->statistics->lost_receives, 0);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_reset_before_the_last_wqe_event_loses_a_receive)
{
    struct pair pair = pair_connect(NULL);

    post_receive(&pair.receiver, 1, 0, 500000);
    ck_assert_int_eq(post_send(&pair.sender, 2, 0, 500000, 0), 0);
    while (pair.receiver.statistics->bytes_received == 0)
        ck_assert(sim_step(pair.sim));

    set_state(&pair.receiver, IBV_QPS_ERR);
    expect_no_completion(&pair.receiver);
    set_state(&pair.receiver, IBV_QPS_RESET);
    run(pair.sim);

    expect_no_completion(&pair.receiver);
    ck_assert_uint_eq(pair.receiver.statistics->lost_receives, 1);
    expect_clean(&pair);
}
END_TEST

START_TEST(err_with_an_srq_is_a_violation_where_it_crashes)
{
    struct sim_profile profile = *sim_profile_at(0);

    profile.crashes_with_srq = true;

    struct pair pair = pair_open(&profile, NULL);
    struct ibv_srq_init_attr shared = {.attr = {.max_wr = 1, .max_sge = 1}};

    destroy_or_reset(&pair.sender, true);
    pair.sender.srq = pair.sender.api->create_srq(pair.sender.pd, &shared);
    pair.sender.qp = add_qp(&pair.sender);
    connect_ends(&pair.sender, &pair.receiver, 1);
    set_state(&pair.sender, IBV_QPS_ERR);
    expect_violation(&pair, "with an SRQ in ERR");
}
END_TEST

static void post_in_error(struct pair *pair, const struct sim_profile *profile)
{
    ck_assert_int_eq(post_send(&pair->sender, 1, 0, 0, 0), profile->refuses_sends_in_error ? EINVAL : 0);
    if (!profile->refuses_sends_in_error)
        expect_completion(&pair->sender, 1, IBV_WC_WR_FLUSH_ERR);
}

START_TEST(a_marker_after_err_is_a_violation)
{
    struct pair pair = pair_connect(sim_profile_at(_i));

    set_state(&pair.sender, IBV_QPS_ERR);
    run(pair.sim);
    post_in_error(&pair, sim_profile_at(_i));
    expect_violation(&pair, "after moving it to ERR");
}
END_TEST

START_TEST(a_post_that_races_with_an_error_is_not)
{
    struct pair pair = pair_connect(sim_profile_at(_i));

    ck_assert(sim_host_break_qp(pair.sender.host, pair.sender.qp->qp_num));
    run(pair.sim);
    post_in_error(&pair, sim_profile_at(_i));

    post_receive(&pair.sender, 2, 0, 8);
    if (!pair.sender.srq)
        expect_completion(&pair.sender, 2, IBV_WC_WR_FLUSH_ERR);
    expect_clean(&pair);
}
END_TEST

/* Leaves a WRITE on its way from a connection whose QPs have both been reset. */
static struct pair pair_with_stale_write(const struct sim_profile *profile)
{
    struct sim_profile reusing = *profile;

    reusing.cannot_reuse_qps = false;

    struct pair pair = pair_open(&reusing, NULL);

    connect_ends(&pair.sender, &pair.receiver, 100);
    fill(&pair.sender, 0, 2);
    post_write(&pair.sender, &pair.receiver, 0, 1);
    while (pair.sender.statistics->bytes_sent == 0)
        ck_assert(sim_step(pair.sim));

    set_state(&pair.sender, IBV_QPS_RESET);
    set_state(&pair.receiver, IBV_QPS_RESET);
    return pair;
}

START_TEST(stale_traffic_lands_only_if_the_psn_is_used_again)
{
    for (uint32_t psn = 50; psn <= 150; psn += 50) {
        struct pair pair = pair_with_stale_write(sim_profile_at(_i));

        connect_ends(&pair.sender, &pair.receiver, psn);
        run(pair.sim);
        ck_assert_int_eq(pair.receiver.memory[0] != 0, psn == 100);

        if (psn != 100) {
            post_write(&pair.sender, &pair.receiver, 1, 1);
            expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
            ck_assert_uint_eq(pair.receiver.memory[1], pair.sender.memory[1]);
        }
        expect_clean(&pair);
    }
}
END_TEST

START_TEST(a_qp_hears_only_its_peer)
{
    struct pair pair = pair_with_stale_write(sim_profile_at(_i));
    struct ibv_qp *first = pair.sender.qp;

    pair.sender.qp = add_qp(&pair.sender);
    connect_ends(&pair.sender, &pair.receiver, 100);
    run(pair.sim);

    ck_assert_uint_eq(pair.receiver.memory[0], 0);
    ck_assert_int_eq(pair.sender.api->destroy_qp(first), 0);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_qp_number_comes_back_at_once)
{
    struct pair pair = pair_open(NULL, NULL);
    uint32_t number = pair.sender.qp->qp_num;

    destroy_or_reset(&pair.sender, true);
    pair.sender.qp = add_qp(&pair.sender);
    ck_assert_uint_eq(pair.sender.qp->qp_num, number);
    expect_clean(&pair);
}
END_TEST

START_TEST(an_event_that_was_read_must_be_acknowledged_once)
{
    struct pair pair = pair_connect(NULL);
    struct end *end = &pair.sender;
    struct ibv_async_event event;

    ck_assert(sim_host_break_random_qp(end->host));
    run(pair.sim);
    ck_assert_int_eq(end->api->get_async_event(end->context, &event), 0);
    ck_assert_int_eq(end->api->destroy_qp(end->qp), EBUSY);

    end->api->ack_async_event(&event);
    ck_assert_uint_eq(sim_violations(pair.sim), 1);
    end->api->ack_async_event(&event);
    ck_assert_uint_eq(sim_violations(pair.sim), 2);

    /* The last-WQE event was never read, so it goes with its QP. */
    destroy_or_reset(end, true);
    ck_assert_int_eq(end->api->get_async_event(end->context, &event), -1);
    expect_violation(&pair, "unacknowledged event");
}
END_TEST

START_TEST(objects_in_use_cannot_be_destroyed)
{
    struct pair pair = pair_open(NULL, NULL);
    struct end *end = &pair.sender;

    ck_assert_int_eq(end->api->destroy_cq(end->cq), EBUSY);
    ck_assert_int_eq(end->api->destroy_srq(end->srq), EBUSY);
    ck_assert_int_eq(end->api->dealloc_pd(end->pd), EBUSY);
    ck_assert_int_eq(end->api->close_device(end->context), -1);
    ck_assert_uint_eq(sim_violations(pair.sim), 4);
    expect_violation(&pair, "Host 0 destroyed a CQ that a QP still uses.");
}
END_TEST

START_TEST(a_simulation_can_be_destroyed_at_any_step)
{
    bool finished = false;

    for (int steps = 0; !finished; steps++) {
        struct pair pair = pair_connect(sim_profile_at(_i));

        post_receive(&pair.receiver, 1, 0, 40000);
        ck_assert_int_eq(post_send(&pair.sender, 2, 0, 40000, IBV_SEND_SIGNALED), 0);
        for (int step = 0; step < steps; step++)
            finished = !sim_step(pair.sim);

        ck_assert_uint_eq(sim_violations(pair.sim), 0);
        free(pair.sender.memory);
        free(pair.receiver.memory);
        sim_destroy(pair.sim);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, hardware_purges_completions_and_soft_roce_keeps_them, 0, 2 * SIM_PROFILES);
    tcase_add_loop_test(tests, err_flushes_late_and_leaves_an_srq_its_unused_receives, 0, SIM_PROFILES);
    tcase_add_test(tests, a_reset_before_the_last_wqe_event_loses_a_receive);
    tcase_add_loop_test(tests, a_marker_after_err_is_a_violation, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, a_post_that_races_with_an_error_is_not, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, stale_traffic_lands_only_if_the_psn_is_used_again, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, a_qp_hears_only_its_peer, 0, SIM_PROFILES);
    tcase_add_test(tests, err_with_an_srq_is_a_violation_where_it_crashes);
    tcase_add_test(tests, a_qp_number_comes_back_at_once);
    tcase_add_test(tests, an_event_that_was_read_must_be_acknowledged_once);
    tcase_add_test(tests, objects_in_use_cannot_be_destroyed);
    tcase_add_loop_test(tests, a_simulation_can_be_destroyed_at_any_step, 0, SIM_PROFILES);
}
