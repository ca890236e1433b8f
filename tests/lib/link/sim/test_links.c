/* Rails, the rates and cuts of single links, and which of them a packet takes. */
#include "tests/lib/link/sim/ud.h"

#include <string.h>

enum {
    RAILS = 3,
    SPINES = 4,
    LABELS = 32,
    WIRE_BYTES = MEMORY_BYTES + 256 * 82, /* Of 1 MiB. */
    MEBIBYTE_TIME = WIRE_BYTES * 8 / 100
};

#define QUARTER_RATE UINT64_C(25000000000)

static uint32_t device_on(const struct sim_host *host, uint32_t rail)
{
    uint32_t device = 0;

    while (sim_device_rail(host, device) != rail)
        device++;
    return device;
}

static struct pair across_rails(const char *profile, uint64_t seed, uint32_t from, uint32_t to)
{
    struct sim_options options = {.seed = seed,
                                  .profile = sim_profile_named(profile),
                                  .fabric = {.rails = RAILS, .spines = 1, .hosts_per_leaf = 1}};
    struct pair pair = {.sim = sim_create(&options)};
    struct sim_host *one = sim_host_add(pair.sim, &(struct sim_host_options){.shuffles_devices = true});
    struct sim_host *other = sim_host_add(pair.sim, &(struct sim_host_options){.shuffles_devices = true});

    end_open_device(&pair.sender, pair.sim, one, device_on(one, from));
    end_open_device(&pair.receiver, pair.sim, other, device_on(other, to));
    return pair;
}

START_TEST(a_device_reaches_its_own_rail_alone_and_its_gid_says_which)
{
    bool infiniband = _i / (RAILS * RAILS);
    uint32_t from = _i % RAILS;
    uint32_t to = _i / RAILS % RAILS;
    struct pair pair = across_rails(infiniband ? "infiniband" : "mlx5", _i, from, to);
    struct ibv_qp_attr attributes = attributes_for(&pair.sender, &pair.receiver, 1);

    ck_assert_int_eq(memcmp(pair.sender.gid.gid.raw, pair.receiver.gid.gid.raw, infiniband ? 8 : 15) == 0,
                     from == to);
    if (from != to && !infiniband) {
        set_state(&pair.sender, IBV_QPS_INIT);
        ck_assert_int_eq(move_to(&pair.sender, &attributes, IBV_QPS_RTR), ETIMEDOUT);
        ck_assert(!handle_to(&pair.sender, &pair.receiver, 0) && errno == ETIMEDOUT);
    } else {
        connect_ends(&pair.sender, &pair.receiver, 1);
        post_write(&pair.sender, &pair.receiver, 0, 8);
        expect_completion(&pair.sender, 0, from == to ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR);
        for (uint32_t rail = 0; rail < RAILS; rail++)
            ck_assert_int_eq(sim_spine_traffic(pair.sender.host, rail, 0, SIM_OUTBOUND)->bytes > 0,
                             rail == from);
    }
    expect_clean(&pair);
}
END_TEST

START_TEST(devices_are_in_rail_order_unless_rotated_or_shuffled)
{
    struct sim *sim = sim_create(&(struct sim_options){.fabric.rails = RAILS});
    struct sim_host *plain = sim_host_add(sim, NULL);
    struct sim_host *rotated = sim_host_add(sim, &(struct sim_host_options){.first_rail = 2});
    unsigned first_rails = 0;

    for (uint32_t device = 0; device < RAILS; device++) {
        ck_assert_uint_eq(sim_device_rail(plain, device), device);
        ck_assert_uint_eq(sim_device_rail(rotated, device), (device + 2) % RAILS);
    }
    for (int host = 0; host < 32; host++)
        first_rails |=
            1U << sim_device_rail(sim_host_add(sim, &(struct sim_host_options){.shuffles_devices = true}), 0);

    ck_assert_uint_eq(first_rails, (1U << RAILS) - 1);
    ck_assert_ptr_null(sim_create(&(struct sim_options){.fabric.rails = SIM_DEVICES_MAX + 1}));
    sim_destroy(sim);
}
END_TEST

START_TEST(cutting_a_device_spares_the_others)
{
    struct pair pair = across_rails("mlx5", 1, 1, 1);
    uint32_t device = device_on(pair.receiver.host, _i);

    connect_ends(&pair.sender, &pair.receiver, 1);
    sim_device_cut(pair.receiver.host, device, SIM_BOTH_WAYS);
    post_write(&pair.sender, &pair.receiver, 0, 1);
    expect_completion(&pair.sender, 0, _i == 1 ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS);
    ck_assert_uint_eq(sim_device_traffic(pair.receiver.host, device, SIM_INBOUND)->dropped_packets,
                      _i == 1 ? RETRIES + 1 : 0);
    expect_clean(&pair);
}
END_TEST

enum slow_link {
    SENDER_BY_OPTION,
    RECEIVER_BY_CALL,
    SPINE_BY_OPTION,
    SPINE_BY_CALL,
    SLOW_LINKS
};

START_TEST(one_slow_link_sets_the_pace_and_each_counts_the_bytes)
{
    struct sim_fabric fabric = {.spines = 1, .hosts_per_leaf = 1, .slow_spines = _i == SPINE_BY_OPTION};
    struct sim_host_options host = {.devices[0].bits_per_second = _i == SENDER_BY_OPTION ? QUARTER_RATE : 0};
    struct pair pair = {.sim = sim_create(&(struct sim_options){.fabric = fabric})};

    end_open(&pair.sender, pair.sim, &host);
    end_open(&pair.receiver, pair.sim, NULL);
    if (_i == RECEIVER_BY_CALL)
        sim_device_set_rate(pair.receiver.host, 0, QUARTER_RATE);
    if (_i == SPINE_BY_CALL)
        sim_spine_set_rate(pair.sim, 0, 0, QUARTER_RATE);

    connect_ends(&pair.sender, &pair.receiver, 1);
    post_write(&pair.sender, &pair.receiver, 0, MEMORY_BYTES);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);

    ck_assert_uint_eq(sim_now(pair.sim) / MEBIBYTE_TIME, 4);
    ck_assert_uint_eq(sim_device_traffic(pair.sender.host, 0, SIM_OUTBOUND)->bytes, WIRE_BYTES);
    ck_assert_uint_eq(sim_spine_traffic(pair.sender.host, 0, 0, SIM_OUTBOUND)->bytes, WIRE_BYTES);
    ck_assert_uint_eq(sim_spine_traffic(pair.receiver.host, 0, 0, SIM_INBOUND)->bytes, WIRE_BYTES);
    ck_assert_uint_eq(sim_device_traffic(pair.receiver.host, 0, SIM_INBOUND)->bytes, WIRE_BYTES);
    ck_assert_uint_eq(sim_device_traffic(pair.sender.host, 0, SIM_INBOUND)->bytes, 0);
    expect_clean(&pair);
}
END_TEST

static int spines_used(const struct pair *pair)
{
    int used = 0;

    for (uint32_t spine = 0; spine < SPINES; spine++)
        used += sim_spine_traffic(pair->sender.host, 0, spine, SIM_OUTBOUND)->bytes > 0;
    return used;
}

/* On hardware, then on Soft-RoCE; with one label, with a label each, then with none. */
START_TEST(a_pairs_rate_holds_one_way)
{
    struct pair pair = pair_connect(NULL);

    sim_pair_set_rate(_i ? pair.sender.host : pair.receiver.host, _i ? pair.receiver.host : pair.sender.host,
                      QUARTER_RATE);
    post_write(&pair.sender, &pair.receiver, 0, MEMORY_BYTES);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    ck_assert_uint_eq(sim_now(pair.sim) / MEBIBYTE_TIME, _i ? 4 : 1);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_datagram_follows_its_handles_label)
{
    static const int expected[] = {1, SPINES, SPINES, 1, 1, 1};
    struct pair pair = ud_pair((struct sim_options){
        .profile = sim_profile_named(_i / 3 ? "soft_roce" : "mlx5"), .fabric.spines = SPINES});

    for (uint32_t label = 1; label <= LABELS; label++)
        send_datagram(&pair.sender, &pair.receiver, (uint32_t[]){7, label, 0}[_i % 3], 8);
    run(pair.sim);
    ck_assert_int_eq(spines_used(&pair), expected[_i]);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_connection_follows_its_qps_label)
{
    struct pair pair = pair_on((struct sim_options){.fabric.spines = SPINES});

    for (uint32_t label = 1; label <= LABELS; label++) {
        struct ibv_qp_attr attributes = attributes_for(&pair.sender, &pair.receiver, 1);

        attributes.ah_attr.grh.flow_label = _i ? label : 7;
        bring_up(&pair.sender, attributes);
        bring_up(&pair.receiver, attributes_for(&pair.receiver, &pair.sender, 1));
        post_write(&pair.sender, &pair.receiver, 0, 8);
        expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
        set_state(&pair.sender, IBV_QPS_RESET);
        set_state(&pair.receiver, IBV_QPS_RESET);
    }
    ck_assert_int_eq(spines_used(&pair), _i ? SPINES : 1);
    expect_clean(&pair);
}
END_TEST

START_TEST(a_cut_spine_loses_its_share_until_it_is_restored)
{
    struct pair pair = ud_pair((struct sim_options){.fabric.spines = SPINES});
    const struct sim_traffic *traffic = sim_spine_traffic(pair.sender.host, 0, 2, SIM_OUTBOUND);

    sim_spine_cut(pair.sim, 0, 2);
    for (int round = 0; round < 2; round++) {
        for (uint32_t label = 1; label <= LABELS; label++)
            send_datagram(&pair.sender, &pair.receiver, label, 10);
        run(pair.sim);
        sim_spine_restore(pair.sim, 0, 2);
    }

    ck_assert(traffic->dropped_packets > 0 && traffic->dropped_packets < LABELS);
    ck_assert_uint_eq(traffic->bytes, traffic->dropped_packets * (10 + 90));
    ck_assert_uint_eq(pair.receiver.statistics->datagrams_without_receive + traffic->dropped_packets,
                      UINT64_C(2) * LABELS);
    expect_clean(&pair);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_device_reaches_its_own_rail_alone_and_its_gid_says_which, 0,
                        2 * RAILS * RAILS);
    tcase_add_test(tests, devices_are_in_rail_order_unless_rotated_or_shuffled);
    tcase_add_loop_test(tests, cutting_a_device_spares_the_others, 0, RAILS);
    tcase_add_loop_test(tests, one_slow_link_sets_the_pace_and_each_counts_the_bytes, 0, SLOW_LINKS);
    tcase_add_loop_test(tests, a_pairs_rate_holds_one_way, 0, 2);
    tcase_add_loop_test(tests, a_datagram_follows_its_handles_label, 0, 6);
    tcase_add_loop_test(tests, a_connection_follows_its_qps_label, 0, 2);
    tcase_add_test(tests, a_cut_spine_loses_its_share_until_it_is_restored);
}
