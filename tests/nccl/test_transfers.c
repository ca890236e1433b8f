/* The plugin's data path, over the link that PLAIT_TRANSPORT names. Rank 1 sends, and rank 0 receives. */
#include "tests/nccl/proxy.h"
#include "tests/support/pattern.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    SLOT = 70000, /* More than a packet of RC or shared memory. */
    THREADS = 3
};

static void *comms[THREADS];
static char slots[REQUESTS_MAX][GROUP_MAX][200];

static void move_steps(void)
{
    proxy_run_pair((struct proxy){.connections = 2,
                                  .steps = (int)scaled(100, 10),
                                  .window = REQUESTS_MAX,
                                  .slot_bytes = scaled(300000, SLOT)});
}

START_TEST(every_version_moves_messages_of_any_length)
{
    run_with_plugin(_i, 2, NULL, move_steps);
}
END_TEST

static void talk_to_self(void)
{
    void *receivers[THREADS];

    net_open(0, 0, THREADS, comms, receivers);
    proxy_run(&(struct proxy){.connections = THREADS,
                              .send_comms = comms,
                              .receive_comms = receivers,
                              .steps = 20,
                              .window = 8,
                              .slot_bytes = SLOT});

    void *orphan = net_receive(receivers[0], slots, 1, 0, NULL);

    net_send(comms[0], slots, 1, 1, NULL);
    for (int index = 0; index < THREADS; index++)
        assert_success(net->ending.close_send(comms[index]));
    assert_result(net_await(orphan, NULL), NCCL_REMOTE_ERROR);
    for (int index = 0; index < THREADS; index++)
        net_close(receivers[index]);
}

START_TEST(one_thread_can_be_both_ends)
{
    run_with_plugin(LAST_VERSION, 1, NULL, talk_to_self);
}
END_TEST

/* Groups have eight tags, or one tag eight times, or two tags in turn. */
static int tag_of(int group, int index)
{
    const int tags[] = {index, 3, index % 2 * 1000};

    return tags[group % 3];
}

static size_t length_of(int group, int index)
{
    return (size_t)(group * GROUP_MAX + index) % sizeof **slots;
}

/* A whole tag at a time, from the highest: as far ahead of the other tags as a sender can be. */
static void send_groups(void *memory)
{
    void *requests[REQUESTS_MAX * GROUP_MAX];
    int count = 0;

    for (int tag = 1000; tag >= 0; tag--) {
        for (int place = 0; place < REQUESTS_MAX * GROUP_MAX; place++) {
            int group = place / GROUP_MAX;
            int index = place % GROUP_MAX;

            if (tag_of(group, index) != tag)
                continue;
            pattern_fill(slots[group][index], length_of(group, index), (uint64_t)place);
            requests[count++] = net_send(comms[0], slots[group][index], length_of(group, index), tag, memory);
        }
    }
    for (int index = 0; index < count; index++)
        assert_success(net_await(requests[index], NULL));
}

static void receive_groups(void *memory)
{
    void *requests[REQUESTS_MAX];
    void *data[GROUP_MAX];
    void *memories[GROUP_MAX];
    size_t room[GROUP_MAX];
    int tags[GROUP_MAX];
    int sizes[GROUP_MAX];

    for (int group = 0; group < REQUESTS_MAX; group++) {
        for (int index = 0; index < GROUP_MAX; index++) {
            data[index] = slots[group][index];
            memories[index] = memory;
            room[index] = sizeof **slots;
            tags[index] = tag_of(group, index);
        }
        requests[group] = net_receive_group(comms[0], GROUP_MAX, data, room, tags, memories);
    }

    for (int group = 0; group < REQUESTS_MAX; group++) {
        assert_success(net_await(requests[group], sizes));
        for (int index = 0; index < GROUP_MAX; index++) {
            ck_assert_uint_eq((size_t)sizes[index], length_of(group, index));
            assert_pattern(slots[group][index], length_of(group, index),
                           (uint64_t)group * GROUP_MAX + (uint64_t)index);
        }
    }
    assert_success(net->ending.flush(comms[0], GROUP_MAX, data, sizes, memories, requests));
    ck_assert_ptr_null(requests[0]);
}

static void move_groups(void)
{
    net_open_pair(1, comms);
    (this_rank ? send_groups : receive_groups)(net_register(comms[0], slots, sizeof slots));
    net_close(comms[0]);
}

START_TEST(a_tag_picks_the_oldest_free_buffer_that_has_it)
{
    run_with_plugin(_i ? LAST_VERSION : FIRST_VERSION, 2, NULL, move_groups);
}
END_TEST

static void *run_proxy_on(void *comm)
{
    proxy_run(&(struct proxy){.connections = 1,
                              .send_comms = this_rank ? comm : NULL,
                              .receive_comms = this_rank ? NULL : comm,
                              .steps = (int)scaled(200, 10),
                              .window = 8,
                              .slot_bytes = SLOT});
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];
    void *stalled;

    net_open_pair(1, &stalled);
    net_open_pair(THREADS, comms);
    for (int index = 0; index < REQUESTS_MAX && this_rank; index++)
        net_send(stalled, slots, sizeof slots, 0, NULL);

    for (int index = 0; index < THREADS; index++)
        ck_assert_int_eq(pthread_create(&threads[index], NULL, run_proxy_on, &comms[index]), 0);
    for (int round = 0; round < 30; round++) {
        void *comm = comms[round % THREADS];
        static char other[SLOT];

        assert_success(net->setup.deregister(comm, net_register(comm, other, sizeof other)));
    }

    for (int index = 0; index < THREADS; index++) {
        pthread_join(threads[index], NULL);
        net_close(comms[index]);
    }
    net_close(stalled);
}

START_TEST(threads_transfer_and_register_at_once_beside_a_stalled_connection)
{
    run_with_plugin(LAST_VERSION, 2, NULL, use_threads);
}
END_TEST

static char *map_at(char *place, size_t bytes)
{
    char *mapped = mmap(place, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);

    ck_assert_ptr_ne(mapped, MAP_FAILED);
    return mapped;
}

static void move(void *comm, char *data, size_t bytes, void *memory, uint64_t salt)
{
    if (this_rank)
        pattern_fill(data, bytes, salt);
    assert_success(net_await((this_rank ? net_send : net_receive)(comm, data, bytes, 0, memory), NULL));
    assert_pattern(data, bytes, salt);
}

static void share_memory(void)
{
    size_t half = 128 * KIB;
    char *data = map_at(NULL, 2 * half);
    void *refused;

    net_open_pair(2, comms);

    void *first = net_register(comms[0], data, 2 * half);
    void *same = net_register(comms[1], data, 2 * half);
    void *inner = net_register(comms[1], data, half);

    assert_success(net->setup.deregister(comms[0], first));
    move(comms[1], data + 1, 2 * half - 1, same, 1);
    assert_success(net->setup.deregister(comms[1], same));
    move(comms[1], data, half, inner, 2);

    /* New pages at an old address must never be served by the old keys. */
    map_at(data + half, half);
    assert_result(net->setup.register_memory(comms[0], data + half, half, NCCL_MEMORY_HOST, &refused),
                  NCCL_INVALID_USAGE);
    assert_success(net->setup.deregister(comms[1], inner));
    move(comms[0], data + half, half, net_register(comms[0], data + half, half), 3);

    assert_result(net->setup.register_memory(comms[0], data, half, NCCL_MEMORY_CUDA, &refused),
                  NCCL_INTERNAL_ERROR);
    net_close(comms[0]);
    net_close(comms[1]);
}

START_TEST(registrations_may_repeat_and_overlap)
{
    run_with_plugin(LAST_VERSION, 2, NULL, share_memory);
}
END_TEST

static void overflow(void)
{
    static char data[SLOT];

    net_open_pair(1, comms);
    memset(data, this_rank, sizeof data);
    if (this_rank) {
        net_await(net_send(comms[0], data, SLOT, 0, NULL), NULL);
    } else {
        assert_result(net_await(net_receive(comms[0], data, SLOT - 1, 0, NULL), NULL), NCCL_INVALID_USAGE);
        assert_contains(net_warnings(), "at most 69999");
        ck_assert_ptr_null(memchr(data, 1, SLOT));
    }
    meet_other_ranks();
    net_close(comms[0]);
}

START_TEST(a_send_that_is_too_long_is_an_error_and_writes_nothing)
{
    run_with_plugin(LAST_VERSION, 2, NULL, overflow);
}
END_TEST

static int quitter;

/* The peer is stopped, so any wait for it would outlast the job's limit. */
static void quit_in_flight(void)
{
    size_t bytes = 4 * SLOT;
    char *data = map_at(NULL, bytes);
    void *request = NULL;

    net_open_pair(1, comms);

    void *memory = net_register(comms[0], data, bytes);

    move(comms[0], data, bytes, memory, 1);
    for (int index = 0; index < REQUESTS_MAX - (this_rank != quitter) * REQUESTS_MAX / 2; index++)
        request = (this_rank ? net_send : net_receive)(comms[0], data, bytes, 0, memory);

    if (this_rank == quitter) {
        await_frozen(!quitter);
        assert_success(net->setup.deregister(comms[0], memory));
        ck_assert_int_eq(mprotect(data, bytes, PROT_NONE), 0);
        net_close(comms[0]);
        thaw_rank(!quitter);
    } else {
        freeze();
        while (net_await(request, NULL) == NCCL_SUCCESS)
            request = (this_rank ? net_send : net_receive)(comms[0], data, bytes, 0, memory);
        assert_contains(net_warnings(), "the stream");
        net_close(comms[0]);
    }
    meet_other_ranks();
}

START_TEST(deregistering_and_closing_in_flight_wait_for_nobody)
{
    quitter = _i;
    set_variable("PLAIT_PEER_TIMEOUT", "1000");
    set_variable("PLAIT_TIMEOUT", "1000");
    run_with_plugin(LAST_VERSION, 2, NULL, quit_in_flight);
}
END_TEST

static void lose_the_sender(void)
{
    net_open_pair(1, comms);
    if (this_rank)
        die();
    assert_result(net_await(net_receive(comms[0], slots, 1, 0, NULL), NULL), NCCL_REMOTE_ERROR);
    assert_contains(net_warnings(), "NET/Plait : ");
    net_close(comms[0]);
}

START_TEST(a_dead_peer_is_a_remote_error)
{
    run_with_plugin(LAST_VERSION, 2, NULL, lose_the_sender);
}
END_TEST

static void move_the_longest(void)
{
    size_t bytes = 1024 * MIB;
    char *data = map_at(NULL, bytes);
    int size;

    net_open_pair(1, comms);
    madvise(data, bytes, MADV_HUGEPAGE);
    data[bytes - 1] = (char)this_rank;
    assert_success(net_await((this_rank ? net_send : net_receive)(comms[0], data, bytes, 0, NULL), &size));
    ck_assert((size_t)size == bytes && data[bytes - 1] == 1);
    net_close(comms[0]);
}

START_TEST(a_message_may_have_a_gibibyte)
{
    run_with_plugin(FIRST_VERSION, 2, NULL, move_the_longest);
}
END_TEST

void add_tests(TCase *tests)
{
    /* The versions differ in nothing that depends on the link, and the guest is slow. */
    tcase_add_loop_test(tests, every_version_moves_messages_of_any_length,
                        in_guest() ? LAST_VERSION : FIRST_VERSION, LAST_VERSION + 1);
    tcase_add_loop_test(tests, a_tag_picks_the_oldest_free_buffer_that_has_it, in_guest(), 2);
    tcase_add_test(tests, threads_transfer_and_register_at_once_beside_a_stalled_connection);
    tcase_add_test(tests, registrations_may_repeat_and_overlap);
    tcase_add_loop_test(tests, deregistering_and_closing_in_flight_wait_for_nobody, 0, 2);
    if (in_guest())
        return;

    tcase_add_test(tests, one_thread_can_be_both_ends);
    tcase_add_test(tests, a_send_that_is_too_long_is_an_error_and_writes_nothing);
    tcase_add_test(tests, a_dead_peer_is_a_remote_error);
    if (transport_is("shm"))
        tcase_add_test(tests, a_message_may_have_a_gibibyte);
}
