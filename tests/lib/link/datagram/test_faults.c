/* Bad datagrams, dead paths and a device that refuses. */
#include "tests/lib/link/datagram/bed.h"

enum damage {
    SHORTER_THAN_A_HEADER,
    TRUNCATED,
    OTHER_VERSION,
    UNKNOWN_FLAG,
    OTHER_KEY,
    UNALIGNED,
    GAPS_WITHOUT_A_MAP,
    BEYOND_THE_SPAN,
    ACKNOWLEDGES_THE_UNSENT,
    ECHOES_THE_UNSENT,
    PLAIN_COPY,
    FLAWS
};

struct copy {
    struct sim_datagram datagram;
    struct {
        struct datagram_header header;
        char rest[4096];
    } bytes;
};

static struct copy last_segment;
static enum damage flaw;
static uint64_t injected;

static void inject(struct copy *copy)
{
    copy->datagram.bytes = &copy->bytes;
    sim_inject_datagram(&copy->datagram);
    injected++;
}

static void resize(struct copy *copy, uint16_t length)
{
    copy->bytes.header.length = length;
    copy->datagram.length = (uint32_t)sizeof copy->bytes.header + length;
}

static void spoil(struct copy *copy)
{
    struct datagram_header *header = &copy->bytes.header;

    /* If it were taken, the records that it spoils would show that. */
    if (flaw != PLAIN_COPY)
        memset(copy->bytes.rest, 0xee, sizeof copy->bytes.rest);

    header->version += flaw == OTHER_VERSION;
    header->key += flaw == OTHER_KEY;
    header->flags |= flaw == UNKNOWN_FLAG ? 128 : 0;
    header->segment += flaw == BEYOND_THE_SPAN ? DATAGRAM_SPAN : 0;
    header->expected += flaw == ACKNOWLEDGES_THE_UNSENT;
    header->echo += flaw == ECHOES_THE_UNSENT ? 1000 : 0;
    copy->datagram.length -= flaw == TRUNCATED ? DATAGRAM_ALIGNMENT : 0;
    if (flaw == SHORTER_THAN_A_HEADER)
        copy->datagram.length = injected % sizeof *header;
    if (flaw == UNALIGNED)
        resize(copy, header->length - 1);
    if (flaw == GAPS_WITHOUT_A_MAP) {
        header->flags = DATAGRAM_GAPS;
        resize(copy, 0);
    }
}

static bool has_segment(const struct sim_datagram *datagram)
{
    return ((const struct datagram_header *)datagram->bytes)->flags & DATAGRAM_SEGMENT;
}

static bool remember(void *unused, const struct sim_datagram *datagram)
{
    (void)unused;
    if (has_segment(datagram)) {
        last_segment.datagram = *datagram;
        memcpy(&last_segment.bytes, datagram->bytes, datagram->length);
    }
    return true;
}

static bool precede_with_flawed_copy(void *unused, const struct sim_datagram *datagram)
{
    remember(unused, datagram);
    if (has_segment(datagram)) {
        spoil(&last_segment);
        inject(&last_segment);
    }
    return true;
}

START_TEST(a_flawed_datagram_is_dropped_and_counted)
{
    flaw = (enum damage)_i;
    injected = 0;
    bed_configure("mlx5");
    bed_start(2);
    sim_filter_datagrams(bed.sim, precede_with_flawed_copy, NULL);

    struct end *end = join(0, 1, 0);

    send_records(end, 100);
    deliver_all(end);
    pass_time(SECOND);

    ck_assert_uint_gt(injected, 200);
    ck_assert_uint_eq(bed.stations[1].tally.dropped, injected);
    ck_assert_uint_eq(bed.stations[0].tally.resent, 0);
    bed_stop();
}
END_TEST

/* Returns an end that has sent a packet, whose last segment is `last_segment`. */
static struct end *join_and_remember(void)
{
    struct end *end = join(0, 1, 0);

    sim_filter_datagrams(bed.sim, remember, NULL);
    send_records(end, 1);
    deliver_all(end);
    sim_filter_datagrams(bed.sim, NULL, NULL);
    return end;
}

START_TEST(a_stale_datagram_is_dropped_and_counted)
{
    bed_configure("mlx5");
    bed_start(2);

    struct end *old = join_and_remember();

    send_records(old, 200);
    deliver_all(old);
    inject(&last_segment);
    pass_time(10 * MILLISECOND);
    ck_assert_uint_eq(bed.stations[1].tally.dropped, 1);

    end_close(old);
    end_close(old->other);

    struct end *fresh = join(0, 1, 0);

    pass_time(MILLISECOND);
    inject(&last_segment);
    send_records(fresh, 10);
    deliver_all(fresh);
    ck_assert_uint_eq(bed.stations[1].tally.dropped, 2);
    bed_stop();
}
END_TEST

static void inject_later_segment(uint32_t distance)
{
    struct copy copy = last_segment;

    copy.bytes.header.segment += distance;
    copy.bytes.header.serial += distance;
    inject(&copy);
    pass_time(10 * MICROSECOND);
}

START_TEST(a_malformed_record_fails_the_channel)
{
    static const struct datagram_record records[] = {
        {DATAGRAM_RECORD_PACKET, DATAGRAM_PACKET_MAX + 1}, {DATAGRAM_RECORD_PACKET, UINT32_MAX}, {0, 0}};

    bed_configure("mlx5");
    bed_start(2);

    struct end *receiver = join_and_remember()->other;

    receiver->may_fail = true;
    memcpy(last_segment.bytes.rest, &records[_i], sizeof *records);
    inject_later_segment(2);
    inject_later_segment(3);
    inject_later_segment(1);
    ck_assert_str_eq(receiver->failure, "the peer sent a malformed record");
    bed_stop();
}
END_TEST

/* Eight channels each get all of their span but the first segment, which is eight times PLAIT_MAX_MEMORY. */
START_TEST(segments_that_come_early_take_bounded_memory)
{
    bed_configure("mlx5");
    bed.settings.max_memory = 2 * MIB;
    bed_start(2);

    for (int channel = 0; channel < 8; channel++) {
        join_and_remember();
        resize(&last_segment, 4096 - sizeof(struct datagram_header));
        for (uint32_t distance = 2; distance <= DATAGRAM_SPAN; distance++)
            inject_later_segment(distance);
    }
    ck_assert_uint_gt(bed.stations[1].tally.dropped, 7 * (uint64_t)DATAGRAM_SPAN);

    struct end *end = join(0, 1, 0);

    sim_set_noise(bed.sim, (struct sim_noise){.loss = 0.03});
    send_records(end, 300);
    deliver_all(end);
    ck_assert_uint_le(bed.stations[1].peak_bytes, 2 * MIB / 16 * 7);
    bed_stop();
}
END_TEST

START_TEST(packets_in_pieces_take_bounded_memory)
{
    struct end *ends[100];

    bed_configure("mlx5");
    bed.settings.max_memory = 2 * MIB;
    bed_start(1 + LENGTH_OF(ends));
    for (size_t index = 0; index < LENGTH_OF(ends); index++) {
        ends[index] = join((int)index + 1, 0, 0);
        send_records(ends[index], 20);
    }
    for (size_t index = 0; index < LENGTH_OF(ends); index++)
        deliver_all(ends[index]);

    ck_assert_uint_gt(bed.stations[0].tally.dropped, 0);
    ck_assert_uint_le(bed.stations[0].peak_bytes, 2 * MIB / 16 * 7);
    bed_stop();
}
END_TEST

START_TEST(a_dead_path_fails_after_four_seconds)
{
    bed_configure("mlx5");
    bed_start(3);

    struct end *end = join_and_remember();
    struct end *healthy = join(0, 2, 0);

    pass_time(10 * SECOND);
    if (_i == 2)
        sim_host_limit_packets(bed.stations[1].host, 1024);
    else
        sim_host_cut(bed.stations[1].host, _i ? SIM_INBOUND : SIM_OUTBOUND);
    send_records(end, 100);
    pass_time(3900 * MILLISECOND);
    ck_assert_uint_lt(bed.stations[0].statistics->datagrams_sent, 300);

    end->may_fail = true;
    pass_time(400 * MILLISECOND);
    assert_contains(end->failure, _i == 2 ? "MTU" : "no datagram was acknowledged for 4 s");
    send_records(healthy, 100);
    deliver_all(healthy);
    bed_stop();
}
END_TEST

START_TEST(a_broken_qp_fails_its_channels_and_is_replaced)
{
    bed_configure(sim_profile_at((size_t)_i / 2)->name);
    bed_start(2);

    struct end *busy = join_and_remember();
    struct end *idle = join(0, 1, 0);
    struct end *unconnected = end_open(0, 0);

    busy->may_fail = idle->may_fail = unconnected->may_fail = true;
    send_records(busy, 1000);
    pass_time(20 * MICROSECOND);
    if (_i % 2)
        sim_host_fail_send(bed.stations[0].host, 2);
    else
        ck_assert(sim_host_break_random_qp(bed.stations[0].host));
    pass_time(10 * MILLISECOND);
    end_connect(unconnected, &idle->other->address);

    struct end *fresh = join(0, 1, 0);

    send_records(fresh, 100);
    deliver_all(fresh);
    assert_contains(busy->failure, "the queue pair failed");
    assert_contains(idle->failure, "the queue pair failed");
    assert_contains(unconnected->failure, "the queue pair failed");
    bed_stop();
}
END_TEST

START_TEST(a_malformed_address_fails_the_channel)
{
    bed_configure("mlx5");
    bed_start(1);

    struct end *end = end_open(0, 0);

    end->may_fail = true;
    end_connect(end, &(struct channel_address){0});
    pass_time(1);
    assert_contains(end->failure, "malformed");
    bed_stop();
}
END_TEST

/* The first four objects are the CQ and the three kinds of buffer. */
START_TEST(a_refusal_leaves_nothing_half_made)
{
    bed_configure("mlx5");
    bed_start(2);

    const struct station *station = &bed.stations[0];
    const struct link_ops *ops = station->link->ops;
    uint64_t objects = station->statistics->objects;
    struct end owner = {0};
    struct channel *channel = ops->open(station->link, &owner, (struct channel_wish){0});

    sim_host_fail_allocation(station->host, (uint64_t)_i + 1);
    ck_assert_int_eq(ops->prepare(channel), PLAIT_ERROR_RESOURCE);
    ck_assert_uint_eq(station->statistics->objects, objects);
    ops->close(channel, false);
    join_and_remember();
    bed_stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_flawed_datagram_is_dropped_and_counted, 0, FLAWS);
    tcase_add_test(tests, a_stale_datagram_is_dropped_and_counted);
    tcase_add_loop_test(tests, a_malformed_record_fails_the_channel, 0, 3);
    tcase_add_test(tests, segments_that_come_early_take_bounded_memory);
    tcase_add_test(tests, packets_in_pieces_take_bounded_memory);
    tcase_add_loop_test(tests, a_dead_path_fails_after_four_seconds, 0, 3);
    tcase_add_loop_test(tests, a_broken_qp_fails_its_channels_and_is_replaced, 0, 2 * SIM_PROFILES);
    tcase_add_test(tests, a_malformed_address_fails_the_channel);
    tcase_add_loop_test(tests, a_refusal_leaves_nothing_half_made, 0, 4);
}
