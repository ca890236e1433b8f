/* The plugin between two simulated hosts, whose GPUs see a WRITE only after a flush on its rail. The calls
 * that need a real process are sent to the simulated ones. Rank 0 sends, and rank 1 receives. */
#include "tests/nccl/driver.h"
#include "tests/qp/gpu.h"
#include "tests/support/pattern.h"

#include "lib/link/verbs/ports.h"

#include <unistd.h>

#define DIVERTED(call) __attribute__((visibility("default"))) __typeof__(call) __wrap_##call

enum {
    VERSIONS = LAST_VERSION - FIRST_VERSION + 1,
    BYTES = 2 * MIB + 77,
    INTO_PAGE = 512
};

static struct line line;
static int registrant;
static plait_config *plugins_config;

static struct side {
    void *comm;
    struct sim_gpu_memory *gpu;
    size_t offset;
    void *data;
    void *memory;
} ends[2];

DIVERTED(plait_inspect);
DIVERTED(plait_listen);
DIVERTED(plait_listener_close);
DIVERTED(plait_connect);
DIVERTED(plait_try_accept);
DIVERTED(plait_stream_close);
DIVERTED(plait_gpu_register);

plait_status __wrap_plait_inspect(const plait_config *config, plait_fact_fn *report, void *user)
{
    plugins_config = (plait_config *)config;
    report(user, "choice", "GPU memory", "choice", gpu_access_name(GPU_BY_DMABUF | GPU_BY_PEER_MEMORY));
    report(user, "setting", "PLAIT_REMOTE_WRITE", "value", "wide");
    return PLAIT_OK;
}

plait_status __wrap_plait_listen(const plait_config *config, plait_address *address, plait_listener **out)
{
    (void)config, (void)address;
    *out = (plait_listener *)&line;
    return PLAIT_OK;
}

plait_status __wrap_plait_listener_close(plait_listener *listener)
{
    (void)listener;
    return PLAIT_OK;
}

plait_status __wrap_plait_connect(const plait_config *config, const plait_address *address,
                                  plait_stream **out)
{
    (void)config, (void)address;
    *out = line.ends[0];
    return PLAIT_OK;
}

plait_status __wrap_plait_try_accept(plait_listener *listener, plait_stream **out)
{
    (void)listener;
    *out = line.ends[1];
    return PLAIT_OK;
}

plait_status __wrap_plait_stream_close(plait_stream *stream)
{
    (void)stream;
    return PLAIT_OK;
}

plait_status __wrap_plait_gpu_register(plait_group *group, void *memory, size_t bytes, int fd,
                                       uint64_t offset, plait_gpu_memory **out)
{
    (void)group;
    return plait_gpu_register(cluster->ranks[registrant].world, memory, bytes, fd, offset, out);
}

/* The buffer starts inside the allocation's second page, and NCCL gives the offset of that page. */
static void register_buffer(int rank, bool by_dmabuf)
{
    struct side *side = &ends[rank];
    size_t page = (size_t)getpagesize();

    registrant = rank;
    side->offset = page + INTO_PAGE;
    side->gpu = sim_gpu_allocate(cluster->ranks[rank].host, side->offset + BYTES);
    ck_assert_ptr_nonnull(side->gpu);
    side->data = (char *)sim_gpu_address(side->gpu) + side->offset;
    if (!by_dmabuf) {
        assert_success(
            net->setup.register_memory(side->comm, side->data, BYTES, NCCL_MEMORY_CUDA, &side->memory));
        return;
    }

    int fd = dup(sim_gpu_dmabuf(side->gpu));

    assert_success(
        net->setup.register_dmabuf(side->comm, side->data, BYTES, NCCL_MEMORY_CUDA, page, fd, &side->memory));
    close(fd);
}

static void complete(void *request, int *sizes)
{
    uint64_t deadline = now() + 60 * SECOND;

    ck_assert_ptr_nonnull(request);
    while (!net_is_done(request, sizes)) {
        ck_assert_uint_lt(now(), deadline);
        cluster_advance(cluster, MILLISECOND);
    }
}

static void move(uint64_t salt, bool loses_a_rail)
{
    static char sent[BYTES];
    static char seen[BYTES];
    int size = 0;

    pattern_fill(sent, BYTES, salt);
    sim_gpu_write(ends[0].gpu, ends[0].offset, sent, BYTES);

    void *receive = net_receive(ends[1].comm, ends[1].data, BYTES, 0, ends[1].memory);
    void *send = net_send(ends[0].comm, ends[0].data, BYTES, 0, ends[0].memory);

    if (loses_a_rail) {
        advance_until_received(BYTES / 8);
        ck_assert(!net_is_done(receive, NULL));
        sim_device_cut(cluster->ranks[0].host, 0, SIM_BOTH_WAYS);
    }
    complete(send, NULL);
    complete(receive, &size);
    ck_assert_int_eq(size, BYTES);
    sim_gpu_read(ends[1].gpu, ends[1].offset, seen, BYTES);
    ck_assert_msg(memcmp(seen, sent, BYTES) != 0, "the GPU saw it all without a flush");

    complete(net_flush(ends[1].comm, 1, &ends[1].data, &size, &ends[1].memory), NULL);
    sim_gpu_read(ends[1].gpu, ends[1].offset, seen, BYTES);
    assert_pattern(seen, BYTES, salt);
}

START_TEST(the_gpu_sees_a_message_after_the_flush_even_if_a_rail_is_lost)
{
    bool by_dmabuf = _i / VERSIONS;
    char handle[NCCL_HANDLE_BYTES];

    configure_gpu(0, 2);
    options.host.peer_memory = !by_dmabuf;
    options.sim.fabric.rails = 2;
    options.sim.fabric.host_bits_per_second = 1000000000;
    start();
    line = line_open(0, 1);
    net_load(FIRST_VERSION + _i % VERSIONS);
    assert_success(net_init(NCCL_UNDEFINED));

    void *listener = net_listen(handle);

    ends[0].comm = net_try_connect(handle);
    ends[1].comm = net_try_accept(listener);
    assert_success(net->ending.close_listener(listener));
    for (int rank = 0; rank < 2; rank++)
        register_buffer(rank, by_dmabuf);

    move(1, false);
    move(2, true);

    for (int rank = 0; rank < 2; rank++)
        assert_success(net->setup.deregister(ends[rank].comm, ends[rank].memory));
    assert_success(net->ending.close_send(ends[0].comm));
    assert_success(net->ending.close_receive(ends[1].comm));
    net_finalize();
    /* These versions have no finalize, and the fixture counts what is left on the heap. */
    if (net_version < 11)
        plait_config_free(plugins_config);
    line_close(&line);
    stop_abruptly();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_sees_a_message_after_the_flush_even_if_a_rail_is_lost, 0,
                        2 * VERSIONS);
}
