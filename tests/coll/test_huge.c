/* Calls of more than 2^32 elements. The first 4 GiB of each buffer are one small window, mapped over and
 * over. Only the tail after them is memory of its own, which a 32-bit count or offset would miss. */
#include "tests/support/drawn_job.h"

#include <sys/mman.h>
#include <unistd.h>

#define BODY ((size_t)1 << 32)
#define WINDOW (4 * MIB)
#define TAIL (MIB + 6)
#define COUNT (BODY + TAIL)

struct contents {
    uint8_t body;
    uint8_t tail;
};

static uint8_t *input;
static uint8_t *output;

static uint8_t *map_buffer(void)
{
    uint8_t *buffer =
        mmap(NULL, COUNT + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int window = memfd_create("window", MFD_CLOEXEC);

    ck_assert(buffer != MAP_FAILED && ftruncate(window, WINDOW) == 0);
    for (size_t offset = 0; offset < BODY; offset += WINDOW) {
        if (mmap(buffer + offset, WINDOW, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
                 window, 0) == MAP_FAILED)
            ck_abort_msg("cannot map the window at %zu", offset);
    }
    close(window);
    return buffer;
}

static void fill(uint8_t *buffer, struct contents contents)
{
    memset(buffer, contents.body, WINDOW);
    memset(buffer + BODY, contents.tail, TAIL);
}

static void assert_output(struct contents contents)
{
    ck_assert(output[0] == contents.body && !memcmp(output, output + 1, WINDOW - 1));
    ck_assert(output[BODY] == contents.tail && !memcmp(output + BODY, output + BODY + 1, TAIL - 1));
    ck_assert_uint_eq(output[COUNT], 0);
    fill(output, (struct contents){0});
}

static void make_huge_calls(plait_group *world)
{
    static const enum algorithm_name algorithms[] = {ALGO_AUTO, ALGO_RING};
    size_t before = process_status("RssAnon") * KIB;

    input = map_buffer();
    output = map_buffer();
    fill(input, this_rank ? (struct contents){1, 2} : (struct contents){4, 8});

    for (size_t index = 0; index < LENGTH_OF(algorithms); index++) {
        plait_group *group =
            join_drawn_group(world, &(struct drawn_group){{0, 1}, 2, algorithms[index], false}, NULL);

        assert_ok(plait_allreduce(group, input, output, COUNT, PLAIT_U8, PLAIT_SUM, NULL));
        assert_output((struct contents){5, 10});
        ck_assert_uint_lt(process_status("RssAnon") * KIB, before + 32 * MIB);
        assert_ok(plait_group_free(group));
    }

    /* One part has such a count, and the other such an offset. */
    assert_ok(plait_gatherv(world, this_rank ? input : input + BODY, this_rank ? COUNT - 1 : 1, output,
                            (size_t[]){1, COUNT - 1}, (size_t[]){COUNT - 1, 0}, PLAIT_U8, 0, NULL));
    if (this_rank == 0) {
        ck_assert_uint_eq(output[COUNT - 1], 8);
        output[COUNT - 1] = 2;
        assert_output((struct contents){1, 2});
    }
    ck_assert_uint_lt(process_status("RssAnon") * KIB, before + 32 * MIB);
    ck_assert_uint_le(process_counter("buffer_bytes"), 32 * MIB);
}

START_TEST(more_than_four_billion_elements_take_bounded_memory)
{
    run_job(2, make_huge_calls);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, more_than_four_billion_elements_take_bounded_memory);
}
