/* UD QPs and address handles, and the means to spoil their traffic. */
#include "tests/lib/link/sim/ud.h"

#include <string.h>

enum {
    MTU = 4096, /* Of the default profile. */
    IPV4_SOURCE = 32
};

static struct pair default_pair(void)
{
    return ud_pair((struct sim_options){0});
}

START_TEST(a_full_datagram_lands_after_the_grh)
{
    const struct sim_profile *profile = sim_profile_at(_i);
    struct pair pair = ud_pair((struct sim_options){.profile = profile});
    uint32_t length = 128U << profile->mtu;

    fill(&pair.sender, 0, length);
    post_receive(&pair.receiver, 7, 0, GRH_BYTES + length);
    send_datagram(&pair.sender, &pair.receiver, 0, length);

    struct ibv_wc completion = expect_completion(&pair.receiver, 7, IBV_WC_SUCCESS);

    ck_assert_uint_eq(completion.byte_len & 0x3fff, GRH_BYTES + length);
    ck_assert_int_eq(completion.byte_len > 0x3fff, profile->soils_datagram_lengths);
    ck_assert_uint_eq(completion.src_qp, pair.sender.qp->qp_num);
    ck_assert_uint_eq(completion.wc_flags, profile->infiniband ? 0 : IBV_WC_GRH);
    ck_assert_mem_eq(pair.receiver.memory + GRH_BYTES, pair.sender.memory, length);
    if (profile->infiniband)
        ck_assert_uint_eq(completion.slid, pair.sender.port.lid);
    else
        ck_assert_mem_eq(pair.receiver.memory + IPV4_SOURCE, pair.sender.gid.gid.raw + 12, 4);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_list_leaves_in_order_with_inline_data_and_immediates)
{
    struct pair pair = default_pair();
    struct ibv_ah *handle = handle_to(&pair.sender, &pair.receiver, 1);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 1);
    struct ibv_send_wr request = datagram_request(handle, &pair.receiver, &entry);

    request.opcode = IBV_WR_SEND_WITH_IMM;
    for (uint32_t index = 0; index < DEPTH; index++) {
        request.imm_data = pair.sender.memory[0] = (unsigned char)index;
        request.send_flags = IBV_SEND_INLINE | (index == DEPTH - 1 ? IBV_SEND_SIGNALED : 0);
        post_receive(&pair.receiver, index, index * KIB, KIB);
        ck_assert_int_eq(post_request(&pair.sender, request), 0);
    }
    for (uint32_t index = 0; index < DEPTH; index++) {
        ck_assert_uint_eq(expect_completion(&pair.receiver, index, IBV_WC_SUCCESS).imm_data, index);
        ck_assert_uint_eq(pair.receiver.memory[index * KIB + GRH_BYTES], index);
    }
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    pair.sender.api->destroy_ah(handle);
    expect_clean(&pair);
}
END_TEST

START_TEST(without_a_receive_it_vanishes)
{
    struct pair pair = default_pair();

    send_datagram(&pair.sender, &pair.receiver, 0, 8);
    run(pair.sim);
    post_receive(&pair.receiver, 0, 0, KIB);
    run(pair.sim);

    expect_no_completion(&pair.receiver);
    ck_assert_uint_eq(pair.receiver.statistics->datagrams_without_receive, 1);
    expect_clean(&pair);
}
END_TEST

START_TEST(only_the_right_qkey_passes_and_the_top_bit_means_the_senders_own)
{
    static const uint32_t qkeys[] = {QKEY + 1, 0x80000000};
    struct pair pair = default_pair();
    struct ibv_ah *handle = handle_to(&pair.sender, &pair.receiver, 0);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_send_wr request = datagram_request(handle, &pair.receiver, &entry);

    request.wr.ud.remote_qkey = qkeys[_i];
    post_receive(&pair.receiver, 0, 0, KIB);
    ck_assert_int_eq(post_request(&pair.sender, request), 0);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    run(pair.sim);

    ck_assert_uint_eq(pair.receiver.statistics->datagrams_refused, !_i);
    ck_assert_uint_eq(pair.receiver.statistics->datagrams_received, _i);
    pair.sender.api->destroy_ah(handle);
    expect_clean(&pair);
}
END_TEST

START_TEST(an_rc_qp_and_a_port_with_a_smaller_mtu_ignore_it)
{
    struct pair pair = {.sim = sim_create(&(struct sim_options){0})};

    end_open(&pair.sender, pair.sim, NULL);
    end_open(&pair.receiver, pair.sim, &(struct sim_host_options){.mtu = IBV_MTU_1024});
    ud_start(&pair.sender);
    if (_i)
        ud_start(&pair.receiver);
    else
        bring_up(&pair.receiver, attributes_for(&pair.receiver, &pair.sender, 0));

    post_receive(&pair.receiver, 0, 0, 2 * MTU);
    send_datagram(&pair.sender, &pair.receiver, 0, _i ? 1025 : 8);
    run(pair.sim);
    ck_assert_uint_eq(pair.receiver.statistics->datagrams_refused, 1);
    expect_no_completion(&pair.receiver);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_send_above_the_mtu_fails)
{
    struct pair pair = default_pair();
    struct ibv_ah *handle = handle_to(&pair.sender, &pair.receiver, 0);
    struct ibv_sge entries[] = {entry_at(&pair.sender, 0, MTU), entry_at(&pair.sender, 0, MTU + 1)};

    for (int index = 0; index < 3; index++)
        post_request(&pair.sender, datagram_request(handle, &pair.receiver, &entries[index % 2]));
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    expect_completion(&pair.sender, 0, IBV_WC_LOC_LEN_ERR);
    expect_completion(&pair.sender, 0, IBV_WC_WR_FLUSH_ERR);
    expect_violation(&pair, "above the MTU");
}
END_TEST

START_TEST(a_receive_must_have_room_for_the_grh)
{
    struct pair pair = default_pair();

    post_receive(&pair.receiver, 0, 0, GRH_BYTES + 99);
    send_datagram(&pair.sender, &pair.receiver, 0, 100);
    expect_completion(&pair.receiver, 0, IBV_WC_LOC_LEN_ERR);
    expect_violation(&pair, "40-byte GRH");
}
END_TEST

START_TEST(a_handle_is_in_use_until_the_completion_is_polled)
{
    struct pair pair = default_pair();
    struct ibv_ah *handle = handle_to(&pair.sender, &pair.receiver, 0);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);

    ck_assert_int_eq(post_request(&pair.sender, datagram_request(handle, &pair.receiver, &entry)), 0);
    run(pair.sim);
    pair.sender.api->destroy_ah(handle);
    expect_violation(&pair, "destroyed the address handle");
}
END_TEST

START_TEST(a_send_needs_a_handle_and_cannot_write)
{
    struct pair pair = default_pair();
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_send_wr request = datagram_request(NULL, &pair.receiver, &entry);

    request.opcode = _i ? IBV_WR_RDMA_WRITE : IBV_WR_SEND;
    ck_assert_int_eq(post_request(&pair.sender, request), EINVAL);
    expect_violation(&pair, _i ? "WRITE to a UD QP" : "without an address handle");
}
END_TEST

START_TEST(init_takes_an_ordinary_qkey_and_no_access_flags)
{
    struct pair pair = pair_on((struct sim_options){0});
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = 0x80000001};

    ud_create(&pair.sender);
    ck_assert_int_eq(pair.sender.api->modify_qp(pair.sender.qp, &attributes, _i ? UD_INIT_MASK : INIT_MASK),
                     _i ? EPERM : EINVAL);
    expect_violation(&pair, _i ? "Q_Key" : "attribute mask");
}
END_TEST

static bool truncate_by_half(void *seen, const struct sim_datagram *datagram)
{
    struct sim_datagram shorter = *datagram;

    ++*(int *)seen;
    shorter.length /= 2;
    sim_inject_datagram(&shorter);
    return false;
}

START_TEST(a_filter_can_replace_a_datagram)
{
    struct pair pair = default_pair();
    int seen = 0;

    fill(&pair.sender, 0, 100);
    sim_filter_datagrams(pair.sim, truncate_by_half, &seen);
    post_receive(&pair.receiver, 1, 0, KIB);
    post_receive(&pair.receiver, 2, KIB, KIB);
    send_datagram(&pair.sender, &pair.receiver, 0, 100);
    run(pair.sim);

    struct ibv_wc completion = expect_completion(&pair.receiver, 1, IBV_WC_SUCCESS);

    ck_assert(seen == 1 && completion.byte_len == GRH_BYTES + 50);
    ck_assert_uint_eq(completion.src_qp, pair.sender.qp->qp_num);
    ck_assert_mem_eq(pair.receiver.memory + GRH_BYTES, pair.sender.memory, 50);
    expect_no_completion(&pair.receiver);
    expect_clean(&pair);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_full_datagram_lands_after_the_grh, 0, SIM_PROFILES);
    tcase_add_test(tests, a_list_leaves_in_order_with_inline_data_and_immediates);
    tcase_add_test(tests, without_a_receive_it_vanishes);
    tcase_add_loop_test(tests, only_the_right_qkey_passes_and_the_top_bit_means_the_senders_own, 0, 2);
    tcase_add_loop_test(tests, an_rc_qp_and_a_port_with_a_smaller_mtu_ignore_it, 0, 2);
    tcase_add_test(tests, a_send_above_the_mtu_fails);
    tcase_add_test(tests, a_receive_must_have_room_for_the_grh);
    tcase_add_test(tests, a_handle_is_in_use_until_the_completion_is_polled);
    tcase_add_loop_test(tests, a_send_needs_a_handle_and_cannot_write, 0, 2);
    tcase_add_loop_test(tests, init_takes_an_ordinary_qkey_and_no_access_flags, 0, 2);
    tcase_add_test(tests, a_filter_can_replace_a_datagram);
}
