/* The plugin's path for GPU memory, on Soft-RoCE, with host memory that the CPU faults on in its place. Rank
 * 1 sends, and rank 0 receives. A READ that fails is a warning, so each test also looks at the log. */
#include "tests/nccl/proxy.h"
#include "tests/support/pattern.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SLOT = 70000
};

static void *comms[2];
static int variant;

static void run_on_gpu(int version, int size, void (*body)(void))
{
    set_variable("PLAIT_GPU_MEMORY", "on");
    /* The ranks are on one host, so the plugin must keep them off shared memory. */
    set_variable("PLAIT_TRANSPORT", "auto");
    run_with_plugin(version, size, NULL, body);
}

static void check_properties(void)
{
    union {
        struct nccl_properties_v8 v8;
        struct nccl_properties_v12 v12;
    } properties;

    assert_success(net->properties(0, &properties));
    ck_assert_int_eq(properties.v8.identity.memory_kinds, NCCL_MEMORY_HOST | NCCL_MEMORY_CUDA);
    ck_assert_ptr_null(properties.v8.identity.pci_path);
    ck_assert_uint_ne(properties.v8.identity.guid, 0);
    assert_contains(properties.v8.identity.name, "plait-rxe");
    ck_assert(net_version == 8 || (properties.v12.forces_flush == 1 && properties.v12.abilities.port == 1));
}

/* Versions take turns at GPU to GPU, host to GPU, and GPU to host. */
static void move_steps(void)
{
    check_properties();
    proxy_run_pair((struct proxy){.connections = 2,
                                  .steps = 6,
                                  .window = 4,
                                  .slot_bytes = SLOT,
                                  .sends_from_gpu = net_version % 3 != 1,
                                  .receives_on_gpu = net_version != 11});
    ck_assert_str_eq(net_warnings(), "");
}

START_TEST(every_version_moves_and_flushes_gpu_memory)
{
    run_on_gpu(_i, 2, move_steps);
}
END_TEST

static void *run_proxy_on(void *comm)
{
    proxy_run(&(struct proxy){.connections = 1,
                              .send_comms = this_rank ? comm : NULL,
                              .receive_comms = this_rank ? NULL : comm,
                              .steps = 8,
                              .window = 4,
                              .slot_bytes = SLOT,
                              .sends_from_gpu = true,
                              .receives_on_gpu = true});
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[2];

    net_open_pair(2, comms);
    for (int index = 0; index < 2; index++)
        ck_assert_int_eq(pthread_create(&threads[index], NULL, run_proxy_on, &comms[index]), 0);
    for (int round = 0; round < 10; round++) {
        struct net_buffer other = net_buffer_create(comms[round % 2], SLOT, NCCL_MEMORY_CUDA);

        net_buffer_free(comms[round % 2], &other);
    }

    for (int index = 0; index < 2; index++) {
        pthread_join(threads[index], NULL);
        net_close(comms[index]);
    }
    ck_assert_str_eq(net_warnings(), "");
}

START_TEST(threads_transfer_flush_and_register_at_once)
{
    run_on_gpu(LAST_VERSION, 2, use_threads);
}
END_TEST

static void talk_to_self(void)
{
    static char unregistered[SLOT];
    void *receivers[2];

    net_open(0, 0, 2, comms, receivers);
    for (int kinds = 1; kinds <= 3; kinds++)
        proxy_run(&(struct proxy){.connections = 2,
                                  .send_comms = comms,
                                  .receive_comms = receivers,
                                  .steps = 5,
                                  .window = 4,
                                  .slot_bytes = SLOT,
                                  .sends_from_gpu = kinds & 1,
                                  .receives_on_gpu = kinds & 2});
    ck_assert_str_eq(net_warnings(), "");

    struct net_buffer from = net_buffer_create(comms[0], SLOT, NCCL_MEMORY_CUDA);
    struct net_buffer to = net_buffer_create(receivers[1], SLOT, NCCL_MEMORY_CUDA);

    net_send(comms[0], from.address, SLOT, 0, from.memory);
    assert_result(net_await(net_receive(receivers[0], unregistered, SLOT, 0, NULL), NULL), NCCL_SYSTEM_ERROR);
    assert_contains(net_warnings(), "registered memory");

    /* These are closed while the NIC copies. */
    from = net_buffer_create(comms[1], SLOT, NCCL_MEMORY_CUDA);
    net_send(comms[1], from.address, SLOT, 0, from.memory);
    net_receive(receivers[1], to.address, SLOT, 0, to.memory);
    for (int index = 0; index < 2; index++) {
        assert_success(net->ending.close_send(comms[index]));
        net_close(receivers[index]);
    }
}

START_TEST(one_thread_can_be_both_ends)
{
    run_on_gpu(LAST_VERSION, 1, talk_to_self);
}
END_TEST

/* Two registrations and host memory in one group, and an empty message. */
static void move_a_group(void)
{
    net_open_pair(1, comms);

    struct net_buffer buffers[] = {net_buffer_create(comms[0], 2 * SLOT, NCCL_MEMORY_CUDA),
                                   net_buffer_create(comms[0], SLOT, NCCL_MEMORY_HOST),
                                   net_buffer_create(comms[0], SLOT, NCCL_MEMORY_CUDA)};
    void *data[] = {buffers[0].address, buffers[1].address, buffers[2].address, buffers[0].address + SLOT};
    char *views[] = {buffers[0].view, buffers[1].view, buffers[2].view, buffers[0].view + SLOT};
    void *memories[] = {buffers[0].memory, buffers[1].memory, buffers[2].memory, buffers[0].memory};
    size_t room[] = {SLOT, SLOT, SLOT, SLOT};
    size_t lengths[] = {0, 300, 1, SLOT};
    int tags[] = {0, 1, 2, 3};
    int sizes[4];

    for (int index = 3; index >= 0 && this_rank; index--) {
        pattern_fill(views[index], lengths[index], (uint64_t)index);
        assert_success(
            net_await(net_send(comms[0], data[index], lengths[index], index, memories[index]), NULL));
    }
    if (!this_rank) {
        assert_success(net_await(net_receive_group(comms[0], 4, data, room, tags, memories), sizes));
        ck_assert_ptr_null(net_flush(comms[0], 2, data, sizes, memories));
        assert_success(net_await(net_flush(comms[0], 4, data, sizes, memories), NULL));
        for (int index = 0; index < 4; index++) {
            ck_assert_uint_eq((size_t)sizes[index], lengths[index]);
            assert_pattern(views[index], lengths[index], (uint64_t)index);
        }
    }
    ck_assert_str_eq(net_warnings(), "");
    net_close(comms[0]);
}

START_TEST(a_group_may_mix_kinds_of_memory)
{
    run_on_gpu(LAST_VERSION, 2, move_a_group);
}
END_TEST

static void move(void *comm, const struct net_buffer *buffer, void *memory, uint64_t salt)
{
    if (this_rank)
        pattern_fill(buffer->view, SLOT, salt);
    assert_success(
        net_await((this_rank ? net_send : net_receive)(comm, buffer->address, SLOT, 0, memory), NULL));
    assert_pattern(buffer->view, SLOT, salt);
}

static void share_memory(void)
{
    void *same;
    void *inner;
    void *refused;

    net_open_pair(2, comms);

    struct net_buffer buffer = net_buffer_create(comms[0], 2 * SLOT, NCCL_MEMORY_CUDA);

    /* The kernel would refuse to pin these pages again, so this must share the first registration. */
    assert_success(
        net->setup.register_memory(comms[1], buffer.address, buffer.size, NCCL_MEMORY_CUDA, &same));
    ck_assert_int_eq(mprotect(buffer.address, buffer.size, PROT_READ | PROT_WRITE), 0);
    assert_success(net->setup.register_memory(comms[0], buffer.address, SLOT, NCCL_MEMORY_CUDA, &inner));
    ck_assert_int_eq(mprotect(buffer.address, buffer.size, PROT_NONE), 0);

    assert_success(net->setup.deregister(comms[0], buffer.memory));
    move(comms[1], &buffer, same, 1);
    assert_success(net->setup.deregister(comms[1], same));
    move(comms[0], &buffer, inner, 2);
    ck_assert_str_eq(net_warnings(), "");

    /* Soft-RoCE has no dma-buf. After a refusal NCCL tries peer memory, or stages, so the comm must live. */
    int file = memfd_create("dma-buf", MFD_CLOEXEC);

    ck_assert_int_eq(ftruncate(file, 2 * SLOT), 0);
    ck_assert_int_ne(
        net->setup.register_dmabuf(comms[0], buffer.address + 8, SLOT, NCCL_MEMORY_CUDA, 0, file, &refused),
        NCCL_SUCCESS);
    assert_contains(net_warnings(), "dma-buf");
    close(file);
    move(comms[0], &buffer, inner, 3);
    net_close(comms[0]);
    net_close(comms[1]);
}

START_TEST(registrations_may_repeat_overlap_and_be_refused)
{
    run_on_gpu(LAST_VERSION, 2, share_memory);
}
END_TEST

/* The peer is stopped, so any wait for it would outlast the job's limit. */
static void quit_in_flight(void)
{
    int size = SLOT;

    net_open_pair(1, comms);

    struct net_buffer buffer = net_buffer_create(comms[0], SLOT, NCCL_MEMORY_CUDA);
    void *data = buffer.address;

    move(comms[0], &buffer, buffer.memory, 1);
    meet_other_ranks();
    if (this_rank == variant) {
        await_frozen(!variant);
        for (int index = 0; index < REQUESTS_MAX / 2; index++) {
            (this_rank ? net_send : net_receive)(comms[0], data, SLOT, 0, buffer.memory);
            if (!this_rank)
                net_flush(comms[0], 1, &data, &size, &buffer.memory);
        }
        net_buffer_free(comms[0], &buffer);
        net_close(comms[0]);
        ck_assert_ptr_null(strstr(net_warnings(), "flush"));
        thaw_rank(!variant);
    } else {
        freeze();
        net_close(comms[0]);
    }
    meet_other_ranks();
}

START_TEST(deregistering_and_closing_in_flight_wait_for_nobody)
{
    variant = _i;
    set_variable("PLAIT_PEER_TIMEOUT", "1000");
    set_variable("PLAIT_TIMEOUT", "1000");
    run_on_gpu(LAST_VERSION, 2, quit_in_flight);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_version_moves_and_flushes_gpu_memory, FIRST_VERSION, LAST_VERSION + 1);
    tcase_add_test(tests, threads_transfer_flush_and_register_at_once);
    tcase_add_test(tests, one_thread_can_be_both_ends);
    tcase_add_test(tests, a_group_may_mix_kinds_of_memory);
    tcase_add_test(tests, registrations_may_repeat_overlap_and_be_refused);
    tcase_add_loop_test(tests, deregistering_and_closing_in_flight_wait_for_nobody, 0, 2);
}
