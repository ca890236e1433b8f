/* GPU memory and its flush, between two simulated hosts that each join two rails. */
#include "lib/base/clock.h"
#include "lib/link/rails/rails.h"
#include "lib/link/sim/sim.h"
#include "lib/link/verbs/internal.h"
#include "tests/support/test.h"

#include <errno.h>
#include <unistd.h>

enum {
    RAILS = 2,
    PART = 4096,
    BYTES = RAILS * PART
};

struct end {
    struct sim_host *host;
    struct link *rails[RAILS];
    struct link *link;
    struct link_tally tally;
    struct channel *channels[RAILS];
    struct sim_gpu_memory *gpu;
    struct region region;
};

static struct sim *sim;
static struct settings settings;
static struct logger logger;
static struct end sender;
static struct end receiver;
static int writes;
static int flushes;

static void ignore_owner(void *owner)
{
    (void)owner;
}

static void ignore_count(void *owner, uint32_t count)
{
    (void)owner, (void)count;
}

static void count_write(void *owner, uint32_t immediate, uint32_t length)
{
    (void)owner, (void)immediate, (void)length;
    writes++;
}

static void count_flush(struct link_flush *flush)
{
    (void)flush;
    flushes++;
}

static void open_end(struct end *end, bool by_dmabuf)
{
    static const struct link_events events = {
        .up = ignore_owner, .sent = ignore_count, .written = count_write};
    struct port_survey survey;

    end->host = sim_host_add(sim, &(struct sim_host_options){.peer_memory = !by_dmabuf});
    assert_ok(port_survey_take(sim_host_verbs(end->host), &settings, 0, &survey));
    for (int rail = 0; rail < RAILS; rail++) {
        struct verbs_link_options options = {.api = sim_host_verbs(end->host),
                                             .port = &survey.ports[rail],
                                             .settings = &settings,
                                             .logger = &logger,
                                             .qps_max = RAILS,
                                             .lockable = SIZE_MAX,
                                             .max_memory = 8 * MIB,
                                             .gpu_access = port_survey_gpu_access(&survey, &settings)};

        assert_ok(verbs_link_create(&options, &end->rails[rail]));
    }
    port_survey_free(&survey);
    assert_ok(rails_join(end->rails, RAILS, 0, 8 * MIB, &end->link));
    ck_assert(end->link->gpu_access & (by_dmabuf ? GPU_BY_DMABUF : GPU_BY_PEER_MEMORY));
    end->link->events = &events;
    end->link->tally = &end->tally;

    end->gpu = sim_gpu_allocate(end->host, BYTES);
    end->region = (struct region){.base = sim_gpu_address(end->gpu),
                                  .size = BYTES,
                                  .is_callers = true,
                                  .is_gpu = true,
                                  .is_dmabuf = by_dmabuf,
                                  .dmabuf = sim_gpu_dmabuf(end->gpu)};
    ck_assert_int_eq(region_enrol(&end->link->registrar, &end->region, REGION_REMOTELY_WRITABLE), 0);
}

static void connect_rail(uint8_t rail)
{
    const struct link_ops *ops = sender.link->ops;
    struct end *ends[] = {&receiver, &sender};
    struct channel_address addresses[2];

    for (int side = 0; side < 2; side++) {
        struct end *end = ends[side];

        end->channels[rail] = ops->open(end->link, end, (struct channel_wish){.rail = rail});
        assert_ok(ops->prepare(end->channels[rail]));
        ops->describe(end->channels[rail], &addresses[side]);
    }
    for (int side = 0; side < 2; side++)
        ops->connect(ends[side]->channels[rail], &addresses[!side], NULL, side);
}

static void start(const struct sim_profile *profile, bool by_dmabuf)
{
    sim = sim_create(&(struct sim_options){.profile = profile, .fabric.rails = RAILS});
    settings_init(&settings);
    assert_ok(
        settings_set(&settings, "PLAIT_GPU_MEMORY", profile->lacks_dmabuf ? "on" : "auto", SOURCE_CONFIG));
    open_end(&sender, by_dmabuf);
    open_end(&receiver, by_dmabuf);
    for (int rail = 0; rail < RAILS; rail++)
        connect_rail((uint8_t)rail);
}

/* Polls, and lets no timer of the links run out. */
static void run(void)
{
    while (sender.link->ops->poll(sender.link) | receiver.link->ops->poll(receiver.link) || sim_step(sim))
        continue;
}

static void stop(void)
{
    struct end *ends[] = {&receiver, &sender};

    for (int side = 0; side < 2; side++) {
        const struct sim_statistics *statistics = sim_host_statistics(ends[side]->host);

        region_withdraw(&ends[side]->link->registrar, &ends[side]->region);
        ends[side]->link->ops->destroy(ends[side]->link);
        ck_assert_uint_eq(statistics->objects, 0);
        ck_assert_uint_eq(statistics->peak_qps, 2 * RAILS);
    }
    ck_assert_str_eq(sim_first_violation(sim), "");
    sim_destroy(sim);
}

/* Each rail has its own part of the memory. */
static void write_on(int rail, char value)
{
    size_t offset = (size_t)rail * PART;
    struct link_send send = {.data = sender.region.base + offset,
                             .length = PART,
                             .local_key = sender.region.rail_keys->local[rail],
                             .remote_address = (uintptr_t)receiver.region.base + offset,
                             .remote_key = receiver.region.rail_keys->remote[rail]};
    int before = writes;
    char bytes[PART];

    memset(bytes, value, PART);
    sim_gpu_write(sender.gpu, offset, bytes, PART);
    sender.link->ops->post(sender.channels[rail], &send, 1);
    run();
    ck_assert_int_eq(writes, before + 1);
}

static void assert_gpu_sees(int rail, char value)
{
    char expected[PART];
    char seen[PART];

    memset(expected, value, PART);
    sim_gpu_read(receiver.gpu, (size_t)rail * PART, seen, PART);
    ck_assert_mem_eq(seen, expected, PART);
}

static bool begin_flush(struct link *link, struct link_flush *flush)
{
    flush->done = count_flush;
    return link->ops->flush(link, flush, &receiver.region, receiver.region.base + 1);
}

static uint32_t flusher_of(int rail)
{
    return verbs_link_of(receiver.rails[rail])->flusher.qp->qp_num;
}

START_TEST(the_gpu_sees_a_write_only_once_its_rail_is_flushed)
{
    const struct sim_profile *profile = sim_profile_at((size_t)_i / 2);
    struct link_flush flush;

    start(profile, _i % 2 && !profile->lacks_dmabuf);
    ck_assert(!begin_flush(receiver.link, &flush));
    write_on(0, 1);
    write_on(1, 2);
    assert_gpu_sees(0, 0);

    ck_assert(begin_flush(receiver.rails[0], &flush));
    run();
    assert_gpu_sees(0, 1);
    assert_gpu_sees(1, 0);

    write_on(0, 3);
    ck_assert(begin_flush(receiver.link, &flush));
    run();
    ck_assert_int_eq(flushes, 2);
    assert_gpu_sees(0, 3);
    assert_gpu_sees(1, 2);
    stop();
}
END_TEST

START_TEST(flushes_queue_and_need_no_network)
{
    static struct link_flush many[3 * LINK_DEPTH];

    start(sim_profile_at(0), true);
    write_on(1, 1);
    sim_host_cut(receiver.host, SIM_BOTH_WAYS);
    for (size_t index = 0; index < LENGTH_OF(many); index++)
        ck_assert(begin_flush(receiver.link, &many[index]));
    run();
    ck_assert_int_eq(flushes, LENGTH_OF(many));
    ck_assert_uint_eq(sim_host_statistics(receiver.host)->flush_reads, LENGTH_OF(many));
    assert_gpu_sees(1, 1);
    stop();
}
END_TEST

START_TEST(a_qp_that_breaks_before_or_during_a_flush_is_connected_again)
{
    struct link_flush flush;

    start(sim_profile_at((size_t)_i), false);
    for (char round = 1; round <= 4; round++) {
        write_on(0, round);
        ck_assert(round % 2 || sim_host_break_qp(receiver.host, flusher_of(0)));
        ck_assert(begin_flush(receiver.link, &flush));
        ck_assert(round % 2 == 0 || sim_host_break_qp(receiver.host, flusher_of(0)));
        run();
        ck_assert_int_eq(flushes, round);
        assert_gpu_sees(0, round);
    }
    stop();
}
END_TEST

START_TEST(a_rail_that_cannot_read_is_waited_out_once)
{
    struct link_flush first;
    struct link_flush second;

    start(sim_profile_at(0), true);
    write_on(0, 1);
    ck_assert(sim_host_break_qp(receiver.host, flusher_of(0)));
    sim_host_fail_send(receiver.host, 2);
    ck_assert(begin_flush(receiver.link, &first));
    run();

    struct link *link = receiver.link;
    uint64_t due = sim_now(sim) + VERBS_SETTLING_TIME;

    ck_assert_uint_eq(link->ops->service(link, sim_now(sim)), due);

    /* A WRITE from after the failure has not been waited for, so its flush must read. */
    if (_i)
        write_on(0, 2);
    ck_assert(begin_flush(link, &second));
    run();
    link->ops->service(link, due - 1);
    ck_assert_int_eq(flushes, 0);
    link->ops->service(link, due);
    ck_assert_int_eq(flushes, _i ? 1 : 2);
    run();
    ck_assert_int_eq(flushes, 2);
    if (_i)
        assert_gpu_sees(0, 2);
    else
        ck_assert(!begin_flush(link, &first));
    stop();
}
END_TEST

START_TEST(a_flush_ends_though_its_nic_dies)
{
    struct link_flush flush;

    start(sim_profile_at(0), true);
    write_on(0, 1);

    struct link *link = receiver.link;

    ck_assert(begin_flush(link, &flush));
    sim_device_kill(receiver.host, 0);

    uint64_t due = link->ops->service(link, sim_now(sim));

    ck_assert_uint_eq(due, sim_now(sim) + VERBS_SETTLING_TIME);
    link->ops->service(link, due);
    ck_assert_int_eq(flushes, 1);
    stop();
}
END_TEST

/* In three WRITEs. With `_i` the rail gives up. */
START_TEST(a_copy_within_the_process_is_flushed_like_any_write)
{
    struct sim_profile profile = *sim_profile_at(0);
    struct link_flush work = {.done = count_flush};
    char bytes[PART];

    profile.max_message = PART / 2 - 1;
    start(&profile, true);
    memset(bytes, 5, PART);
    sim_gpu_write(receiver.gpu, 0, bytes, PART);

    struct link *link = receiver.link;
    struct region *region = &receiver.region;

    ck_assert(!_i || sim_host_break_qp(receiver.host, flusher_of(0)));
    sim_host_fail_send(receiver.host, 2);
    link->ops->copy(link, &work, region, region->base + PART, region, region->base, PART);
    run();
    link->ops->service(link, link->ops->service(link, sim_now(sim)));
    ck_assert(flushes == 1 && work.has_failed == _i);
    assert_gpu_sees(1, 0);

    ck_assert_int_eq(begin_flush(link, &work), !_i);
    run();
    assert_gpu_sees(1, _i ? 0 : 5);
    ck_assert_uint_eq(sim_host_statistics(receiver.host)->unaligned_gpu_writes, 0);
    stop();
}
END_TEST

START_TEST(without_peer_memory_the_address_alone_is_refused)
{
    start(sim_profile_at(0), true);

    struct region region = {.base = receiver.region.base, .size = PART, .is_callers = true, .is_gpu = true};

    ck_assert_int_eq(region_enrol(&receiver.link->registrar, &region, 0), EFAULT);
    stop();
}
END_TEST

START_TEST(the_cpu_cannot_touch_it)
{
    int ends[2];

    start(sim_profile_at(0), true);
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert(write(ends[1], receiver.region.base, 1) == -1 && errno == EFAULT);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_sees_a_write_only_once_its_rail_is_flushed, 0, 2 * SIM_PROFILES);
    tcase_add_test(tests, flushes_queue_and_need_no_network);
    tcase_add_loop_test(tests, a_qp_that_breaks_before_or_during_a_flush_is_connected_again, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, a_rail_that_cannot_read_is_waited_out_once, 0, 2);
    tcase_add_loop_test(tests, a_copy_within_the_process_is_flushed_like_any_write, 0, 2);
    tcase_add_test(tests, without_peer_memory_the_address_alone_is_refused);
    tcase_add_test(tests, a_flush_ends_though_its_nic_dies);
    tcase_add_test(tests, the_cpu_cannot_touch_it);
}
