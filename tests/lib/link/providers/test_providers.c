/* Whole simulated jobs on devices that behave as real providers do, and not as the man pages suggest. */
#include "tests/qp/fixture.h"

#include "lib/link/verbs/internal.h"

#include <poll.h>
#include <unistd.h>

static const char *const transports[] = {"rc", "ud"};

static const struct exercise eager_call = {.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT};
static const struct exercise long_call = {.kind = EXERCISE_ALLREDUCE, .count = SEGMENTED_COUNT};

START_TEST(a_qp_is_closed_and_used_again_as_its_provider_allows)
{
    configure(_i, 8);
    set("PLAIT_TRANSPORT", "rc");
    set("PLAIT_MAX_QPS", "2");
    start();

    uint64_t before = cluster->ranks[0].statistics->created_qps;

    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = INLINE_COUNT}, NULL);
    ck_assert_int_eq(cluster->ranks[0].statistics->created_qps - before > 2,
                     options.sim.profile->cannot_reuse_qps);
    ck_assert_str_eq(logged(), "");
    stop();
}
END_TEST

START_TEST(inline_data_keeps_to_what_was_granted)
{
    struct sim_profile profile = *sim_profile_at(0);

    profile.max_inline = 32;
    profile.lowers_inline = true;
    configure(0, 2);
    options.sim.profile = &profile;
    set("PLAIT_TRANSPORT", transports[_i]);
    start();
    run_every_call(NULL, INLINE_COUNT);
    stop();
}
END_TEST

static struct verbs_link *first_link(void)
{
    return verbs_link_of(cluster->ranks[0].runtime.engine.carriers[LINK_VERBS].link);
}

START_TEST(a_job_outlives_one_of_two_nics)
{
    struct exercise call = long_call;

    configure(0, 2);
    options.sim.fabric.rails = 2;
    set("PLAIT_TRANSPORT", transports[_i % 2]);
    start();
    run(long_call, NULL);
    cluster_advance(cluster, 100 * MILLISECOND);
    begin(&call, NULL);
    advance_until_received(MIB / 2);
    sim_device_kill(cluster->ranks[_i / 4].host, _i / 2 % 2);
    end(&call);

    /* New connections, and memory that has yet to be registered. */
    cluster_advance(cluster, 5 * SECOND);
    run_every_call(NULL, GRANTED_COUNT);
    ck_assert_msg(!strstr(logged(), "Going on with a budget"), "%s", logged());
    for (int rank = 0; rank < 2; rank++)
        cluster->ranks[rank].receives_lost_in_stops = cluster->ranks[rank].statistics->lost_receives;
    stop_abruptly();
}
END_TEST

static int fail_to_poll(struct ibv_cq *cq, int capacity, struct ibv_wc *out)
{
    (void)cq, (void)capacity, (void)out;
    return -2;
}

START_TEST(a_cq_that_cannot_be_polled_fails_its_channels)
{
    configure(0, 2);
    set("PLAIT_TRANSPORT", "rc");
    start();
    run(eager_call, NULL);

    struct link *link = &first_link()->base;

    first_link()->device.context->ops.poll_cq = fail_to_poll;
    ck_assert(link->ops->poll(link));
    ck_assert(!list_is_empty(&first_link()->pending));
    assert_contains(logged(), "CQ error");
    cluster_destroy(cluster);
}
END_TEST

/* A pipe without a writer is as restless as the descriptors of a device that was removed. */
START_TEST(a_lost_device_wakes_nobody)
{
    struct pollfd watched[2];

    for (int index = 0; index < 2; index++) {
        int ends[2];

        ck_assert_int_eq(pipe(ends), 0);
        close(ends[1]);
        watched[index] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    }

    struct ibv_context context = {.async_fd = watched[0].fd};
    struct ibv_comp_channel channel = {.fd = watched[1].fd};
    struct device device = {.context = &context, .completion_channel = &channel};

    ck_assert_int_eq(poll(watched, 2, 0), 2);
    device_give_up(&device, "gone");
    ck_assert_int_eq(poll(watched, 2, 0), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, a_qp_is_closed_and_used_again_as_its_provider_allows);
    tcase_add_loop_test(tests, inline_data_keeps_to_what_was_granted, 0, 2);
    tcase_add_loop_test(tests, a_job_outlives_one_of_two_nics, 0, 8);
    tcase_add_test(tests, a_cq_that_cannot_be_polled_fails_its_channels);
    tcase_add_test(tests, a_lost_device_wakes_nobody);
}
