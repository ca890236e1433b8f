/* GPU memory on streams. GPU_FIRST and GPU_SEEDS in the environment choose the random jobs. */
#include "tests/qp/gpu.h"
#include "tests/qp/schedule.h"

#include "lib/link/verbs/verbs.h"
#include "qp/connection.h"
#include "runtime/dial.h"

enum {
    PAIRS = MEMORY_KINDS * MEMORY_KINDS,
    LONG_BYTES = 3 * MIB + 77,
    USUAL_SEEDS = 60,
    LINES = 6,
    MESSAGES_AT_ONCE = 12
};

static struct message begin_message(struct line *line, int pair, size_t bytes)
{
    return message_create(line, pair / MEMORY_KINDS, pair % MEMORY_KINDS, bytes);
}

static void post_both(struct message *message)
{
    message_send(message);
    message_receive(message);
}

static void carry(struct line *line, int pair, size_t bytes)
{
    struct message message = begin_message(line, pair, bytes);

    post_both(&message);
    message_finish(&message);
}

static void finish_job(struct line *lines, int count)
{
    for (int line = 0; line < count; line++)
        line_close(&lines[line]);
    for (int rank = 0; rank < cluster->size; rank++)
        ck_assert_uint_eq(cluster->ranks[rank].statistics->unaligned_gpu_writes, 0);
    assert_nothing_came_twice();

    assert_ok(cluster_start(cluster));
    cluster_advance(cluster, 100 * SECOND);
    ck_assert_ptr_null(cluster->spinner);
    for (int rank = 0; rank < cluster->size; rank++)
        ck_assert_uint_eq(cluster->ranks[rank].runtime.engine.routes.count, 0);
    stop_abruptly();
}

START_TEST(every_kind_reaches_every_kind_at_every_size)
{
    static const size_t sizes[] = {0, 1, 128, 4097, 300001};

    configure_gpu(_i, 2);
    start();

    struct line line = line_open(0, 1);

    for (int pair = 0; pair < PAIRS; pair++) {
        for (size_t index = 0; index < LENGTH_OF(sizes); index++)
            carry(&line, pair, sizes[index]);
    }
    carry(&line, 0, 17 * MIB + 1);
    finish_job(&line, 1);
}
END_TEST

static void leave_first_without_gpu(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)host;
    if (rank == 0) {
        own->gpu_memory = GPU_MEMORY_OFF;
        own->remote_write = REMOTE_WRITE_NARROW;
    }
}

START_TEST(one_end_with_gpu_memory_is_enough)
{
    configure_gpu(0, 2);
    options.customize = leave_first_without_gpu;
    start();

    struct line lines[] = {line_open(0, 1), line_open(1, 0)};
    struct message early = message_create(&lines[0], MEMORY_ORDINARY, MEMORY_DMABUF, 8);

    message_send(&early);
    cluster_advance(cluster, SECOND);
    message_receive(&early);
    message_finish(&early);
    carry(&lines[1], MEMORY_DMABUF * MEMORY_KINDS + MEMORY_REGISTERED, LONG_BYTES);
    finish_job(lines, 2);
}
END_TEST

START_TEST(broken_qps_and_a_lost_rail_lose_nothing)
{
    configure_gpu(_i % SIM_PROFILES, 2);
    options.sim.fabric.rails = 2;
    options.sim.fabric.host_bits_per_second = 1000000000;
    start();

    struct line line = line_open(0, 1);
    struct message message = begin_message(&line, _i, LONG_BYTES);

    carry(&line, 0, LONG_BYTES);
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_PATHS), 0);
    post_both(&message);
    advance_until_received(LONG_BYTES / 8);
    sim_device_cut(cluster->ranks[0].host, (uint32_t)_i / 2 % 2, SIM_BOTH_WAYS);
    advance_until_received(LONG_BYTES / 8);
    ck_assert_uint_gt(engine_inject_qp_errors(&cluster->ranks[_i % 2].runtime.engine), 0);
    message_finish(&message);

    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    finish_job(&line, 1);
}
END_TEST

static void break_some_extras(void)
{
    list_for_each (node, &cluster->ranks[below(2)].runtime.engine.carriers[LINK_VERBS].holding) {
        struct connection *path = container_of(node, struct connection, in_pool);

        if (path->is_extra && path->state == CONNECTION_UP && one_in(4))
            verbs_channel_inject_error(path->channel);
    }
}

/* The lead's grants then stay good, and ranges that are granted again lie inside them. */
START_TEST(extras_that_keep_breaking_lose_nothing)
{
    draw_from_seed((uint64_t)_i);
    configure_gpu(0, 2);
    options.sim.seed = (uint64_t)_i;
    options.sim.fabric.host_bits_per_second = 100000000;
    options.control.jitter = 20 * MILLISECOND;
    set("PLAIT_PATHS", "16");
    start();

    struct line line = line_open(0, 1);

    for (int round = 0; round < 12; round++) {
        struct message message = begin_message(&line, (int)below(PAIRS), MIB / 2);

        post_both(&message);
        for (int strike = 0; strike < 20 && is_pending(message.receive); strike++) {
            cluster_advance(cluster, below(20 * MILLISECOND));
            break_some_extras();
        }
        message_finish(&message);
        cluster_advance(cluster, SECOND);
    }
    ck_assert_uint_gt(cluster_total(cluster, COUNTER_REPLAYS), 0);
    finish_job(&line, 1);
}
END_TEST

/* Collectives have left most of the peers on datagrams. */
START_TEST(it_waits_for_a_qp_where_others_take_datagrams)
{
    struct line lines[LINES];
    struct message messages[LINES];

    configure_gpu(_i, 1 + LINES);
    options.sim.fabric.host_bits_per_second = 100000000;
    set("PLAIT_TRANSPORT", "auto");
    set("PLAIT_MAX_QPS", "4");
    start();
    run((struct exercise){.kind = EXERCISE_ALLTOALL, .count = GRANTED_COUNT}, NULL);
    ck_assert_uint_gt(cluster->ranks[0].runtime.engine.carriers[LINK_DATAGRAM].held, 0);

    for (int index = 0; index < LINES; index++)
        lines[index] = index % 2 ? line_open(0, 1 + index) : line_open(1 + index, 0);
    for (int index = 0; index < LINES; index++) {
        messages[index] = begin_message(&lines[index], index, MIB);
        post_both(&messages[index]);
    }
    for (int index = 0; index < LINES; index++)
        message_finish(&messages[index]);

    ck_assert_uint_gt(cluster_total(cluster, COUNTER_EVICTIONS), 0);
    for (int index = 0; index < LINES; index++)
        line_close(&lines[index]);
    stop_abruptly();
}
END_TEST

START_TEST(an_abort_waits_for_no_peer)
{
    configure_gpu(0, 2);
    options.sim.fabric.host_bits_per_second = 1000000000;
    start();

    struct line line = line_open(0, 1);
    struct message message = begin_message(&line, _i, LONG_BYTES);

    post_both(&message);
    advance_until_received(LONG_BYTES / 4);
    sim_host_cut(cluster->ranks[0].host, SIM_BOTH_WAYS);
    cluster->options.control.loss_percent = 100;

    uint64_t aborted_at = now();

    assert_ok(plait_stream_abort(line.ends[0]));
    assert_ok(plait_stream_abort(line.ends[1]));
    ck_assert_int_eq(await(message.send), PLAIT_ERROR_ABORTED);
    ck_assert_int_eq(await(message.receive), PLAIT_ERROR_ABORTED);
    ck_assert_uint_lt(now() - aborted_at, 100 * MILLISECOND);
    message_free(&message);
    line_close(&line);
    stop_abruptly();
}
END_TEST

START_TEST(the_nic_copies_within_a_process)
{
    configure_gpu(_i, 2);
    options.sim.fabric.rails = 2;
    start();

    struct line line = line_open(0, 0);

    for (enum memory_kind from = 0; from < MEMORY_ORDINARY; from++) {
        for (enum memory_kind to = 0; to < MEMORY_ORDINARY; to++) {
            struct message first = message_create(&line, from, to, 300001);
            struct message second = message_create(&line, from, to, from == to ? 0 : 1);

            message_send(&first);
            message_receive(&second);
            message_receive(&first);
            message_send(&second);
            message_finish(&first);
            message_finish(&second);
        }
    }
    finish_job(&line, 1);
}
END_TEST

START_TEST(a_copy_that_cannot_be_made_fails_at_both_ends)
{
    bool is_cut = _i;
    plait_status expected = is_cut ? PLAIT_ERROR_DEVICE : PLAIT_ERROR_RESOURCE;

    configure_gpu(0, 2);
    start();

    struct line line = line_open(0, 0);
    struct message message = message_create(&line, MEMORY_DMABUF, is_cut ? MEMORY_PEER : MEMORY_ORDINARY, 8);

    if (is_cut)
        sim_device_cut(cluster->ranks[0].host, 0, SIM_BOTH_WAYS);
    post_both(&message);
    ck_assert_int_eq(await(message.send), expected);
    ck_assert_int_eq(await(message.receive), expected);
    message_free(&message);
    line_close(&line);
    stop_abruptly();
}
END_TEST

START_TEST(a_flush_needs_no_connection)
{
    char seen = 0;
    plait_request *flush;

    configure_gpu(0, 2);
    start();

    struct line line = line_open(0, 1);
    struct message message = begin_message(&line, 0, 4096);
    struct engine *engine = &cluster->ranks[1].runtime.engine;

    post_both(&message);
    assert_ok(await(message.send));
    assert_ok(await(message.receive));
    engine_inject_qp_errors(engine);
    cluster_advance(cluster, SECOND);
    ck_assert_uint_eq(engine->carriers[LINK_VERBS].held, 0);

    sim_gpu_read(message.to.gpu, 128, &seen, 1);
    ck_assert_int_eq(seen, 0);
    assert_ok(plait_stream_flush(line.ends[1], message.to.handle, message.to.base, &flush));
    assert_ok(await(flush));
    sim_gpu_read(message.to.gpu, 128, &seen, 1);
    ck_assert_int_ne(seen, 0);
    message_free(&message);
    finish_job(&line, 1);
}
END_TEST

static void assert_refused_by_host_calls(plait_stream *stream, char *gpu)
{
    plait_group *world = cluster->ranks[0].world;
    plait_request *request;
    char host[16];

    assert_fails(plait_stream_send(stream, gpu, 8, 0, &request), PLAIT_ERROR_ARGUMENT, "GPU memory");
    assert_fails(plait_recv(world, gpu, 8, PLAIT_U8, 1, 0, NULL, &request), PLAIT_ERROR_ARGUMENT,
                 "GPU memory");
    assert_fails(plait_allreduce(world, gpu, host, 8, PLAIT_U8, PLAIT_SUM, &request), PLAIT_ERROR_ARGUMENT,
                 "GPU memory");
    assert_fails(plait_allgatherv(world, host, gpu, (size_t[]){0, 4}, NULL, PLAIT_U8, &request),
                 PLAIT_ERROR_ARGUMENT, "GPU memory");
    assert_fails(plait_allreduce_many(world, (plait_buffer[]){{host, host, 4}, {host + 8, gpu, 4}}, 2,
                                      PLAIT_U8, PLAIT_SUM, &request),
                 PLAIT_ERROR_ARGUMENT, "GPU memory");
}

START_TEST(what_would_touch_it_is_refused_and_breaks_nothing)
{
    plait_gpu_memory *inner;
    plait_request *request;

    configure_gpu(0, 2);
    start();

    struct line lines[] = {line_open(0, 1), line_open(0, 0)};
    struct memory memory = memory_create(0, MEMORY_PEER, 64 * KIB);
    plait_stream *stream = lines[0].ends[0];

    assert_ok(plait_gpu_register(cluster->ranks[0].world, memory.base + 4096, 4096, -1, 0, &inner));
    assert_refused_by_host_calls(stream, memory.base + 32 * KIB);
    assert_fails(plait_stream_send_gpu(stream, inner, memory.base + 4096, 4097, 0, &request),
                 PLAIT_ERROR_ARGUMENT, "not inside");
    assert_fails(plait_stream_flush(stream, inner, memory.base, &request), PLAIT_ERROR_ARGUMENT,
                 "not inside");
    assert_refused_by_host_calls(lines[1].ends[0], memory.base);
    memory_free(0, &memory);
    assert_refused_by_host_calls(stream, memory.base + 4096);
    assert_ok(plait_gpu_deregister(inner));

    carry(&lines[0], 0, 8);
    run((struct exercise){.kind = EXERCISE_ALLREDUCE, .count = EAGER_COUNT}, NULL);
    finish_job(lines, 2);
}
END_TEST

static void keep_first_on_datagrams(int rank, struct sim_host_options *host, struct settings *own)
{
    leave_first_without_gpu(rank, host, own);
    own->transport = rank == 0 ? TRANSPORT_UD : TRANSPORT_AUTO;
}

START_TEST(a_peer_without_rc_is_a_clear_error)
{
    plait_gpu_memory *handle;
    plait_request *request;

    configure_gpu(0, 2);
    options.customize = keep_first_on_datagrams;
    start();

    struct line line = line_open(1, 0);
    struct memory memory = memory_create(1, MEMORY_PEER, 4096);

    assert_fails(plait_gpu_register(cluster->ranks[0].world, memory.base, 4096, -1, 0, &handle),
                 PLAIT_ERROR_DEVICE, "PLAIT_GPU_MEMORY");
    carry(&line, PAIRS - 1, 8);
    assert_fails(plait_stream_send_gpu(line.ends[0], memory.handle, memory.base, 8, 0, &request),
                 PLAIT_ERROR_ARGUMENT, "only over RC");
    memory_free(1, &memory);
    line_close(&line);
    stop_abruptly();
}
END_TEST

static void vary_host(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)rank;
    own->max_qps = 2 + options.sim.fabric.rails + (int64_t)below(one_in(2) ? 2 : 10);
    if (one_in(4))
        own->max_memory = 2 * MIB;
    host->no_srq = one_in(8);
    host->shuffles_devices = one_in(2);
}

static void start_random_gpu_job(int seed)
{
    draw_from_seed((uint64_t)seed);
    configure_gpu(seed % SIM_PROFILES, 2 + (int)below(4));
    settings.transport = one_in(3) ? TRANSPORT_AUTO : TRANSPORT_RC;
    settings.policy = one_in(4) ? POLICY_DEDICATED : POLICY_SHARED;
    options.sim.seed = (uint64_t)seed;
    options.sim.fabric.rails = 1 + (uint32_t)below(2);
    options.sim.fabric.host_bits_per_second = one_in(4) ? 0 : 100000000 << below(5);
    options.customize = vary_host;
    options.time_limit = 200 * SECOND;
    if (one_in(2))
        options.control = (struct control_network){.jitter = of_any_magnitude(10, 22),
                                                   .loss_percent = (unsigned)below(20),
                                                   .duplicate_percent = (unsigned)below(20)};
    start();
}

static void run_random_round(struct line *lines)
{
    struct message messages[MESSAGES_AT_ONCE];

    for (int index = 0; index < MESSAGES_AT_ONCE; index++)
        messages[index] =
            begin_message(&lines[below(LINES)], (int)below(PAIRS), of_any_magnitude(one_in(2) ? 17 : 0, 21));

    start_passing_faults();
    for (int index = 0; index < MESSAGES_AT_ONCE; index++) {
        message_send(&messages[index]);
        message_receive(&messages[MESSAGES_AT_ONCE - 1 - index]);
        if (one_in(4))
            cluster_advance(cluster, of_any_magnitude(10, 23));
    }
    for (int index = 0; index < MESSAGES_AT_ONCE; index++)
        message_finish(&messages[index]);
    stop_passing_faults();
    for (int rank = 0; rank < cluster->size; rank++)
        sim_host_fail_allocation(cluster->ranks[rank].host, 0);
}

START_TEST(random_faults_are_hidden)
{
    struct line lines[LINES];

    start_random_gpu_job(_i);
    for (int index = 0; index < LINES; index++) {
        int caller = (int)below((uint64_t)cluster->size);

        lines[index] =
            line_open(caller, (caller + 1 + (int)below((uint64_t)cluster->size - 1)) % cluster->size);
    }
    run_random_round(lines);
    run_random_round(lines);
    finish_job(lines, LINES);
}
END_TEST

void add_tests(TCase *tests)
{
    add_on_every_profile(tests, every_kind_reaches_every_kind_at_every_size);
    tcase_add_test(tests, one_end_with_gpu_memory_is_enough);
    tcase_add_loop_test(tests, broken_qps_and_a_lost_rail_lose_nothing, 0, PAIRS);
    add_on_every_profile(tests, it_waits_for_a_qp_where_others_take_datagrams);
    tcase_add_loop_test(tests, extras_that_keep_breaking_lose_nothing, 0, 12);
    tcase_add_loop_test(tests, an_abort_waits_for_no_peer, 0, PAIRS);
    add_on_every_profile(tests, the_nic_copies_within_a_process);
    tcase_add_loop_test(tests, a_copy_that_cannot_be_made_fails_at_both_ends, 0, 2);
    tcase_add_test(tests, a_flush_needs_no_connection);
    tcase_add_test(tests, what_would_touch_it_is_refused_and_breaks_nothing);
    tcase_add_test(tests, a_peer_without_rc_is_a_clear_error);
    add_seeded_test(tests, random_faults_are_hidden, "GPU", USUAL_SEEDS);
}
