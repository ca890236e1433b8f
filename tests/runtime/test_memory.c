/* plait_alloc, the counters, and the bounds on a rank's own memory. */
#include "tests/support/trial.h"

#include <sys/mman.h>
#include <unistd.h>

static void outlive_everything(void)
{
    static const char zeros[10000];
    plait_group *world;
    plait_group *child;
    void *memory;

    assert_fails(plait_alloc(NULL, 1, &memory), PLAIT_ERROR_ARGUMENT, "needs a group");
    assert_ok(plait_init(NULL, &world));
    assert_ok(plait_group_split(world, 0, 0, &child));
    assert_ok(plait_alloc(child, sizeof zeros, &memory));
    assert_ok(plait_group_free(child));
    ck_assert_uint_eq((uintptr_t)memory % (size_t)getpagesize(), 0);
    ck_assert(!memcmp(memory, zeros, sizeof zeros));
    assert_fails(plait_free(world, (char *)memory + 1), PLAIT_ERROR_ARGUMENT, "did not return");
    assert_fails(plait_alloc(world, SIZE_MAX, &memory), PLAIT_ERROR_RESOURCE, "Cannot allocate");

    for (uint64_t job = 0; job < 2; job++) {
        assert_ok(job ? plait_init(NULL, &world) : PLAIT_OK);
        pattern_fill(memory, sizeof zeros, job + (uint64_t)this_rank);
        assert_ok(plait_broadcast(world, memory, sizeof zeros, PLAIT_U8, 0, NULL));
        assert_ok(plait_finalize(world));
        assert_pattern(memory, sizeof zeros, job);
    }

    assert_ok(plait_free(NULL, memory));
    assert_fails(plait_free(NULL, memory), PLAIT_ERROR_ARGUMENT, "free already");
    assert_ok(plait_free(NULL, NULL));
}

START_TEST(allocated_memory_outlives_its_group_and_its_world)
{
    run_processes(2, outlive_everything);
}
END_TEST

static void use_allocated_memory(plait_group *world)
{
    for (enum trial_kind kind = ALLREDUCE; kind <= ALLTOALL; kind++) {
        for (int shape = 0; shape < 4; shape++)
            trial_run(world, (struct trial){kind, 100001, PLAIT_I32, .in_place = shape & 1,
                                            .from_plait_alloc = shape & 2 || this_rank == 1,
                                            .misalignment = (size_t)shape});
    }
}

START_TEST(allocated_and_ordinary_memory_mix)
{
    run_job(3, use_allocated_memory);
}
END_TEST

static void send_without_copies(plait_group *world)
{
    static const enum trial_kind kinds[] = {BROADCAST, ALLGATHER, GATHER, SCATTER,
                                            ALLTOALL,  ALLREDUCE, REDUCE, REDUCE_SCATTER};

    assert_ok(plait_barrier(world, NULL));
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        uint64_t sent = group_counter(world, "bytes_sent");
        uint64_t lent = group_counter(world, "zero_copy_bytes");
        uint64_t buffers = process_counter("buffer_bytes");

        trial_run(world, (struct trial){kinds[index], MIB, .from_plait_alloc = true});
        sent = group_counter(world, "bytes_sent") - sent;
        lent = group_counter(world, "zero_copy_bytes") - lent;
        ck_assert_msg(lent == sent && (sent >= MIB / 2 || kind_traits[kinds[index]].has_root),
                      "%s sent %ju bytes, and lent %ju", kind_traits[kinds[index]].name, sent, lent);
        /* The results of a sum may pass through the ranks' cells. */
        if (!kind_traits[kinds[index]].reduces)
            ck_assert_uint_le(process_counter("buffer_bytes"), buffers);
    }
}

START_TEST(a_hosts_ranks_read_allocated_memory_where_it_lies)
{
    /* Three ranks on fewer CPUs would reduce serially, where each reads its own input and none lends. */
    if (_i)
        set_variable("PLAIT_ALGO", _i == 1 ? "direct" : "sliced");
    run_job(_i ? 3 : 2, send_without_copies);
}
END_TEST

static void use_registered_memory(plait_group *world)
{
    size_t bytes = MIB + 5;
    char *block = malloc(bytes + 2);
    char *memory = block + 1;

    assert_ok(plait_register(world, memory, bytes));
    pattern_fill(memory, bytes, (uint64_t)this_rank);
    assert_ok(this_rank ? plait_recv(world, memory, bytes, PLAIT_U8, 0, 0, NULL, NULL)
                        : plait_send(world, memory, bytes, PLAIT_U8, 1, 0, NULL));
    if (transport_is("rc"))
        ck_assert_uint_eq(process_counter("zero_copy_bytes"), bytes);
    assert_ok(plait_deregister(world, memory));
    assert_pattern(memory, bytes, 0);
    free(block);

    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pattern_fill(memory, bytes, (uint64_t)this_rank);
    if (this_rank == 1)
        ck_assert_int_eq(mprotect(memory, bytes, PROT_READ), 0);
    assert_ok(plait_register(world, memory, bytes));
    assert_ok(plait_broadcast(world, memory, bytes, PLAIT_U8, 1, NULL));
    assert_ok(plait_deregister(world, memory));
    assert_pattern(memory, bytes, 1);
}

START_TEST(the_callers_own_memory_can_be_registered_even_if_read_only)
{
    run_job(2, use_registered_memory);
}
END_TEST

static void misuse_registration(void)
{
    static char space[100];
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = memfd_create("short", 0);
    plait_group *world;
    void *allocated;

    assert_fails(plait_register(NULL, space, 1), PLAIT_ERROR_ARGUMENT, "needs a group");
    assert_ok(plait_init(NULL, &world));
    assert_ok(plait_alloc(world, 100, &allocated));
    assert_ok(plait_register(world, space + 10, 10));
    assert_ok(plait_register(NULL, space + 20, 10));

    assert_fails(plait_register(world, NULL, 1), PLAIT_ERROR_ARGUMENT, "other than NULL");
    assert_fails(plait_register(world, space, 0), PLAIT_ERROR_ARGUMENT, "at least 1 byte");
    assert_fails(plait_register(world, space, SIZE_MAX), PLAIT_ERROR_ARGUMENT, "not all mapped");
    ck_assert_int_eq(munmap(pages + page, page), 0);
    assert_fails(plait_register(world, pages + 1, page), PLAIT_ERROR_ARGUMENT, "not all mapped");
    assert_fails(plait_register(world, space, 11), PLAIT_ERROR_ARGUMENT, "overlap the 10");
    assert_fails(plait_register(world, space + 29, 2), PLAIT_ERROR_ARGUMENT, "overlap the 10");
    assert_fails(plait_register(world, space, sizeof space), PLAIT_ERROR_ARGUMENT, "overlap the 10");
    assert_fails(plait_register(world, allocated, 1), PLAIT_ERROR_ARGUMENT, "from plait_alloc");
    assert_fails(plait_free(world, space + 10), PLAIT_ERROR_ARGUMENT, "takes plait_deregister");
    assert_fails(plait_deregister(world, allocated), PLAIT_ERROR_ARGUMENT, "takes plait_free");
    assert_fails(plait_register_dmabuf(world, pages, 1, -1, 0), PLAIT_ERROR_ARGUMENT, "no open descriptor");
    assert_fails(plait_register_dmabuf(world, pages, 1, file, 1), PLAIT_ERROR_ARGUMENT, "equally far");
    assert_fails(plait_register_dmabuf(world, pages, 1, file, 0), PLAIT_ERROR_ARGUMENT, "has only 0");
    assert_ok(plait_deregister(world, space + 10));
    assert_fails(plait_deregister(world, space + 10), PLAIT_ERROR_ARGUMENT, "deregistered already");
    close(file);

    assert_ok(plait_finalize(world));
    assert_ok(plait_init(NULL, &world));
    assert_fails(plait_register(world, space + 20, 10), PLAIT_ERROR_ARGUMENT, "overlap the 10");
    assert_ok(plait_free(world, allocated));
    assert_ok(plait_finalize(world));
    assert_ok(plait_deregister(NULL, space + 20));
    assert_ok(plait_deregister(NULL, NULL));
}

START_TEST(a_wrong_registration_is_named)
{
    run_processes(2, misuse_registration);
}
END_TEST

static void count_traffic(plait_group *world)
{
    plait_group *child;
    uint64_t value;

    assert_ok(plait_group_split(world, 0, 0, &child));
    assert_ok(plait_barrier(child, NULL));

    uint64_t set_up = group_counter(child, "bytes_sent");

    trial_run(child, (struct trial){BROADCAST, .count = MIB});
    ck_assert_uint_eq(group_counter(child, "bytes_sent") - set_up, this_rank ? 0 : MIB);
    ck_assert_uint_eq(group_counter(child, "bytes_received") - set_up, this_rank ? MIB : 0);
    ck_assert_uint_eq(group_counter(child, "connects"), 0);
    ck_assert_uint_eq(process_counter("bytes_sent"),
                      group_counter(world, "bytes_sent") + group_counter(child, "bytes_sent"));
    ck_assert_uint_eq(process_counter("connects"), 1);
    ck_assert_uint_eq(process_counter("peak_qps"), transport_is("rc"));
    ck_assert_uint_eq(process_counter("breaks"), 0);
    ck_assert_uint_gt(process_counter("buffer_bytes"), 0);

    for (size_t index = 0; plait_counter_name(index); index++)
        ck_assert_uint_le(group_counter(child, plait_counter_name(index)),
                          process_counter(plait_counter_name(index)));
    assert_fails(plait_group_counter(child, "bytes", &value), PLAIT_ERROR_ARGUMENT, "no counter \"bytes\"");

    /* A rank that left would close the connection, and take its buffers from the count. */
    meet_other_ranks();
    assert_ok(plait_group_free(child));
}

START_TEST(counters_show_each_groups_share)
{
    uint64_t value;

    assert_fails(plait_process_counter("qps", &value), PLAIT_ERROR_ARGUMENT, "needs a job");
    run_job(2, count_traffic);
}
END_TEST

static void reduce_a_huge_buffer(plait_group *world)
{
    size_t bytes = scaled(256 * MIB, 8 * MIB);
    size_t before = process_status("VmRSS") * KIB;

    trial_run(world, (struct trial){ALLREDUCE, bytes / sizeof(float), PLAIT_F32, .in_place = true});

    size_t peak = process_status("VmHWM") * KIB;

#ifdef __SANITIZE_ADDRESS__
    bytes += bytes / 8; /* The buffer's shadow. */
#endif
    ck_assert_uint_lt(peak, before + bytes + 64 * MIB);
    ck_assert_uint_le(process_counter("buffer_bytes"), 32 * MIB);
}

START_TEST(a_ranks_own_memory_does_not_grow_with_the_message)
{
    run_job(2, reduce_a_huge_buffer);
}
END_TEST

/* Dedicated groups have connections of their own, so few ranks need many. */
static void exceed_the_channels(plait_group *world)
{
    plait_group *groups[8];
    struct trial trials[LENGTH_OF(groups)];
    size_t count = scaled(LENGTH_OF(groups), 2);

    for (size_t index = 0; index < count; index++)
        assert_ok(plait_group_split(world, 0, 0, &groups[index]));
    for (size_t round = 0; round < 2; round++) {
        for (size_t index = 0; index < count; index++) {
            trials[index] =
                (struct trial){ALLTOALL, round ? 70000 : 10, .in_place = index % 2, .non_blocking = true};
            trial_start(groups[index], &trials[index]);
        }
        for (size_t index = 0; index < count; index++)
            trial_finish(&trials[index]);
    }
    try_each_collective(world, 100000);

    uint64_t evictions = process_counter("evictions");

    assert_ok(plait_allreduce(world, &evictions, &evictions, 1, PLAIT_U64, PLAIT_SUM, NULL));
    ck_assert_uint_gt(evictions, 0);
    ck_assert_uint_le(process_counter("buffer_bytes"), 2 * MIB);
    for (size_t index = 0; index < count; index++)
        assert_ok(plait_group_free(groups[index]));
}

START_TEST(more_peers_than_channels_take_turns)
{
    set_variable("PLAIT_MAX_MEMORY", "2M");
    set_variable("PLAIT_MAX_QPS", "2");
    set_variable("PLAIT_GROUP_POLICY", _i ? "dedicated" : "shared");
    run_job((int)scaled(_i ? 6 : MOST_RANKS, 4), exceed_the_channels);
    assert_no_rank_logged();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, allocated_memory_outlives_its_group_and_its_world);
    tcase_add_test(tests, allocated_and_ordinary_memory_mix);
    if (transport_is("shm"))
        tcase_add_loop_test(tests, a_hosts_ranks_read_allocated_memory_where_it_lies, 0, 3);
    tcase_add_test(tests, the_callers_own_memory_can_be_registered_even_if_read_only);
    tcase_add_test(tests, a_wrong_registration_is_named);
    tcase_add_test(tests, counters_show_each_groups_share);
    tcase_add_test(tests, a_ranks_own_memory_does_not_grow_with_the_message);
    tcase_add_loop_test(tests, more_peers_than_channels_take_turns, 0, 2);
}
