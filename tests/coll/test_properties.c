/* Random calls in random jobs of real processes, each checked against the reference.
 *
 * A test's index is its seed. PROPERTY_FIRST and PROPERTY_SEEDS choose others than the usual few. Where
 * PLAIT_TRANSPORT is auto, the ranks are spread over made-up hosts. */
#include "tests/support/drawn_job.h"

enum {
    GROUPS = 4,
    ROUNDS = 4,
    IN_FLIGHT_MOST = 4
};

/* The calls run in their order, whichever is awaited first. */
static void make_calls(plait_group *group, const struct drawn_group *drawn)
{
    struct trial trials[IN_FLIGHT_MOST];
    size_t count = 1 + below(IN_FLIGHT_MOST);
    size_t first_awaited = below(count);

    for (size_t index = 0; index < count; index++) {
        enum trial_kind kind = (enum trial_kind)below(COLLECTIVE_KINDS);
        size_t most_bytes = one_in(4) ? scaled(4 * MIB, 512 * KIB) : scaled(512 * KIB, 64 * KIB);

        trials[index] = as_made_by(draw_call(drawn, kind, most_bytes), plait_rank(group));
        if (group)
            trial_start(group, &trials[index]);
    }
    for (size_t index = 0; group && index < count; index++)
        trial_finish(&trials[(first_awaited + index) % count]);
}

static void use_groups(plait_group *world)
{
    for (size_t index = 0; index < scaled(GROUPS, GROUPS / 2); index++) {
        struct drawn_group drawn;

        draw_group(rank_count, 1, &drawn);

        plait_group *group = join_drawn_group(world, &drawn, NULL);

        for (int round = 0; round < ROUNDS; round++)
            make_calls(group, &drawn);
        if (group)
            assert_ok(plait_group_free(group));
    }
}

START_TEST(seed)
{
    draw_from_seed((uint64_t)_i);
    run_drawn_job(in_guest() ? 2 + _i % 3 : draw_size(MOST_RANKS), use_groups);
    if (!transport_is("auto"))
        assert_no_rank_logged();
}
END_TEST

void add_tests(TCase *tests)
{
    add_seeded_test(tests, seed, "PROPERTY", (int)scaled(transport_is("tcp") ? 15 : 40, 6));
}
