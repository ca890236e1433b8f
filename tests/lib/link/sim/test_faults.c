/* Injected faults, and that a seed replays a run full of them. */
#include "lib/base/random.h"
#include "tests/lib/link/sim/fixture.h"

enum {
    MESSAGES = 200,
    MESSAGE_MAX = 60000
};

START_TEST(a_broken_qp_flushes_and_may_work_again_after_a_reset)
{
    struct pair pair = pair_connect(sim_profile_at(_i));

    post_write(&pair.sender, &pair.receiver, 0, 8);
    ck_assert(!sim_host_break_qp(pair.sender.host, pair.sender.qp->qp_num + 1));
    ck_assert(sim_host_break_random_qp(pair.sender.host));
    ck_assert(!sim_host_break_random_qp(pair.sender.host));
    expect_event(&pair.sender, IBV_EVENT_QP_FATAL);
    expect_completion(&pair.sender, 0, IBV_WC_WR_FLUSH_ERR);

    set_state(&pair.sender, IBV_QPS_RESET);
    set_state(&pair.receiver, IBV_QPS_RESET);
    if (sim_profile_at(_i)->cannot_reuse_qps) {
        struct ibv_qp_attr initial = {.qp_state = IBV_QPS_INIT, .port_num = 1};
        int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;

        ck_assert_int_eq(pair.sender.api->modify_qp(pair.sender.qp, &initial, mask), EINVAL);
        expect_violation(&pair, "again after RESET");
        return;
    }

    connect_ends(&pair.sender, &pair.receiver, 5000);
    post_write(&pair.sender, &pair.receiver, 0, 8);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_cut_fails_a_send_that_may_have_arrived)
{
    struct pair pair = pair_connect(sim_profile_at(_i / 4));
    bool at_sender = _i & 1;
    bool data_passes = _i & 2;

    sim_host_cut(at_sender ? pair.sender.host : pair.receiver.host,
                 at_sender == data_passes ? SIM_INBOUND : SIM_OUTBOUND);
    post_receive(&pair.receiver, 1, 0, 8);
    post_receive(&pair.receiver, 2, 8, 8);
    ck_assert_int_eq(post_send(&pair.sender, 3, 0, 8, 0), 0);

    expect_completion(&pair.sender, 3, IBV_WC_RETRY_EXC_ERR);
    ck_assert_uint_eq(sim_now(pair.sim) / TIMEOUT_TIME, RETRIES + 1);
    if (data_passes)
        expect_completion(&pair.receiver, 1, IBV_WC_SUCCESS);
    expect_no_completion(&pair.receiver);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_cut_leaves_a_write_half_done_unless_it_heals)
{
    struct pair pair = pair_connect(sim_profile_at(_i / 2));
    bool heals = _i % 2;

    fill(&pair.sender, 0, MEMORY_BYTES);
    post_write(&pair.sender, &pair.receiver, 0, MEMORY_BYTES);
    while (pair.receiver.statistics->bytes_received < MEMORY_BYTES / 2)
        ck_assert(sim_step(pair.sim));

    sim_host_cut(pair.receiver.host, SIM_BOTH_WAYS);
    while (pair.sender.statistics->timeouts < RETRIES)
        ck_assert(sim_step(pair.sim));
    if (heals)
        sim_host_restore(pair.receiver.host, SIM_BOTH_WAYS);

    expect_completion(&pair.sender, 0, heals ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR);
    ck_assert_uint_ne(pair.receiver.memory[MEMORY_BYTES - 1], 0);
    ck_assert_int_eq(memcmp(pair.receiver.memory, pair.sender.memory, MEMORY_BYTES) == 0, heals);
    expect_clean(&pair);
}
END_TEST

START_TEST(seven_retries_never_run_out_on_soft_roce)
{
    struct pair pair = pair_open(sim_profile_at(_i), NULL);
    struct ibv_qp_attr attributes = attributes_for(&pair.sender, &pair.receiver, 1);

    attributes.retry_cnt = 7;
    bring_up(&pair.sender, attributes);
    post_write(&pair.sender, &pair.receiver, 0, 8);
    while (pair.sender.statistics->timeouts < 100 && sim_step(pair.sim))
        continue;

    ck_assert_uint_eq(pair.sender.statistics->timeouts, sim_profile_at(_i)->endless_retry ? 100 : 8);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_narrow_hop_drops_only_full_packets)
{
    struct pair pair = pair_connect(NULL);

    sim_host_limit_packets(_i ? pair.sender.host : pair.receiver.host, 2048);
    post_write(&pair.sender, &pair.receiver, 0, 2048);
    post_write(&pair.sender, &pair.receiver, 0, 4096);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    expect_completion(&pair.sender, 0, IBV_WC_RETRY_EXC_ERR);
    expect_clean(&pair);
}
END_TEST

START_TEST(the_nth_allocation_fails_once)
{
    struct pair pair = pair_open(NULL, NULL);
    struct end *end = &pair.sender;
    struct ibv_qp_init_attr options = qp_options(end);
    uint64_t objects = end->statistics->objects;

    sim_host_fail_allocation(end->host, _i + 1);

    const void *made[8];

    made[0] = end->api->get_device_list(end->api, NULL);
    made[1] = end->api->open_device(end->context->device);
    made[2] = end->api->alloc_pd(end->context);
    made[3] = end->api->reg_mr(end->pd, end->memory, 8, 0);
    made[4] = end->api->create_comp_channel(end->context);
    made[5] = end->api->create_cq(end->context, 1, NULL, NULL, 0);
    made[6] = end->api->create_srq(end->pd, &(struct ibv_srq_init_attr){.attr.max_wr = 1});
    made[7] = end->api->create_qp(end->pd, &options);

    for (int index = 0; index < 8; index++)
        ck_assert_int_eq(made[index] == NULL, index == _i);
    ck_assert_uint_eq(end->statistics->objects, objects + 7);
    ck_assert_uint_eq(sim_violations(pair.sim), 0);

    sim_destroy(pair.sim);
    free(pair.sender.memory);
    free(pair.receiver.memory);
}
END_TEST

/* Loses a few bursts or answers, but never so many that the retries run out. */
static void flap(struct pair *pair, uint64_t *random)
{
    enum sim_direction direction = (enum sim_direction)(1 + random_next(random) % SIM_BOTH_WAYS);
    uint64_t timeouts = pair->sender.statistics->timeouts;

    for (uint64_t steps = random_next(random) % 30; steps > 0; steps--)
        sim_step(pair->sim);

    sim_host_cut(pair->receiver.host, direction);
    for (uint64_t steps = random_next(random) % 8; steps > 0 && pair->sender.statistics->timeouts == timeouts;
         steps--)
        sim_step(pair->sim);
    sim_host_restore(pair->receiver.host, direction);
}

/* Checks every message of a run with losses, and returns a hash of all that the program saw. */
static uint64_t trace_of(const struct sim_profile *profile, uint64_t seed)
{
    struct pair pair = {.sim = sim_create(&(struct sim_options){
                            .seed = seed, .profile = profile, .fabric.hosts_per_leaf = 1})};
    uint64_t random = 1;
    uint64_t trace = 0;

    end_open(&pair.sender, pair.sim, NULL);
    end_open(&pair.receiver, pair.sim, NULL);
    connect_ends(&pair.sender, &pair.receiver, 0xffff00);
    fill(&pair.sender, 0, MESSAGES + MESSAGE_MAX);

    for (uint64_t id = 0; id < MESSAGES; id++) {
        uint32_t length = random_next(&random) % MESSAGE_MAX;

        ck_assert_int_eq(post_send(&pair.sender, id, id, length, IBV_SEND_SIGNALED), 0);
        if (id % 4 == 0)
            flap(&pair, &random);
        post_receive(&pair.receiver, id, 0, MESSAGE_MAX);
        if (id % 4 != 0)
            flap(&pair, &random);

        struct ibv_wc received = expect_completion(&pair.receiver, id, IBV_WC_SUCCESS);
        struct ibv_wc sent = expect_completion(&pair.sender, id, IBV_WC_SUCCESS);

        ck_assert_uint_eq(received.byte_len, length);
        ck_assert(memcmp(pair.receiver.memory, pair.sender.memory + id, length) == 0);
        trace = hash_combine(hash_combine(trace, sim_now(pair.sim)), sent.byte_len ^ received.qp_num);
    }

    ck_assert(pair.sender.statistics->timeouts > 0 && pair.sender.statistics->rnr_waits > 0);
    expect_clean(&pair);
    return trace;
}

START_TEST(a_seed_replays_a_lossy_run_wherever_its_memory_is)
{
    uint64_t first = trace_of(sim_profile_at(_i), 7);
    struct pair displacement = pair_connect(NULL);

    ck_assert_uint_eq(trace_of(sim_profile_at(_i), 7), first);
    ck_assert_uint_ne(trace_of(sim_profile_at(_i), 8), first);
    expect_clean(&displacement);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_broken_qp_flushes_and_may_work_again_after_a_reset, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, a_cut_fails_a_send_that_may_have_arrived, 0, 4 * SIM_PROFILES);
    tcase_add_loop_test(tests, a_cut_leaves_a_write_half_done_unless_it_heals, 0, 2 * SIM_PROFILES);
    tcase_add_loop_test(tests, seven_retries_never_run_out_on_soft_roce, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, a_narrow_hop_drops_only_full_packets, 0, 2);
    tcase_add_loop_test(tests, the_nth_allocation_fails_once, 0, 8);
    tcase_add_loop_test(tests, a_seed_replays_a_lossy_run_wherever_its_memory_is, 0, SIM_PROFILES);
}
