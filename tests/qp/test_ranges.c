/* The record of which bytes have arrived, against a bit for each byte. */
#include "qp/ranges.h"
#include "tests/qp/heap.h"
#include "tests/support/test.h"

enum {
    BYTES = 8
};

static unsigned bits_of(uint64_t start, uint64_t end)
{
    return (1U << end) - (1U << start);
}

/* Also asserts that the islands are in order, not empty and not touching. */
static unsigned bits_in(const struct ranges *ranges)
{
    unsigned bits = bits_of(0, ranges->prefix);
    uint64_t last_end = ranges->prefix;

    for (uint32_t index = 0; index < ranges->count; index++) {
        struct interval island = ranges->islands[index];

        ck_assert(last_end < island.start && island.start < island.end);
        bits |= bits_of(island.start, island.end);
        last_end = island.end;
    }
    return bits;
}

static void check_chunk(unsigned arrived, uint64_t start, uint64_t end)
{
    struct ranges ranges = {0};
    unsigned chunk = bits_of(start, end);
    enum range_verdict expected = RANGE_REFUSED;

    if (!(chunk & arrived))
        expected = RANGE_NEW;
    else if (!(chunk & ~arrived))
        expected = RANGE_DUPLICATE;

    /* A stride of 3 visits every byte, out of order. */
    for (unsigned step = 1; step <= BYTES; step++) {
        if (arrived >> (3 * step % BYTES) & 1)
            ck_assert_int_eq(ranges_add(&ranges, 3 * step % BYTES, 1), RANGE_NEW);
    }
    ck_assert_int_eq(ranges_add(&ranges, start, end - start), expected);
    ck_assert_uint_eq(bits_in(&ranges), expected == RANGE_NEW ? arrived | chunk : arrived);
    ranges_clear(&ranges);
}

START_TEST(every_chunk_gets_the_right_verdict_in_every_state)
{
    for (unsigned arrived = 0; arrived < 1U << BYTES; arrived++) {
        for (uint64_t start = 0; start < BYTES; start++) {
            for (uint64_t end = start + 1; end <= BYTES; end++)
                check_chunk(arrived, start, end);
        }
    }
    ck_assert_uint_eq(heap.bytes, 0);
}
END_TEST

START_TEST(chunks_in_order_need_no_memory_and_pass_4_gib)
{
    struct ranges ranges = {0};
    uint64_t length = UINT64_C(3) << 30;

    for (uint64_t index = 0; index < 4; index++)
        ck_assert_int_eq(ranges_add(&ranges, index * length, length), RANGE_NEW);
    ck_assert_int_eq(ranges_add(&ranges, 2 * length, length), RANGE_DUPLICATE);
    ck_assert_uint_eq(ranges.prefix, 4 * length);
    ck_assert_uint_eq(heap.calls, 0);
}
END_TEST

START_TEST(a_chunk_that_cannot_be_recorded_is_refused_and_changes_nothing)
{
    struct ranges ranges = {0};

    ck_assert_int_eq(ranges_add(&ranges, 6, 2), RANGE_NEW);
    heap.failing_call = heap.calls + 1;
    ck_assert_int_eq(ranges_add(&ranges, 2, 2), RANGE_NO_MEMORY);
    ck_assert_uint_eq(bits_in(&ranges), bits_of(6, 8));
    ck_assert_int_eq(ranges_add(&ranges, 2, 2), RANGE_NEW);

    ranges_clear(&ranges);
    ck_assert_uint_eq(bits_in(&ranges), 0);
    ck_assert_uint_eq(heap.bytes, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_chunk_gets_the_right_verdict_in_every_state);
    tcase_add_test(tests, chunks_in_order_need_no_memory_and_pass_4_gib);
    tcase_add_test(tests, a_chunk_that_cannot_be_recorded_is_refused_and_changes_nothing);
}
