/* What the plugin makes of devices that no test machine has. The library's calls that need one are mocks. */
#include "backends/nccl/comm.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/ports.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    VERSIONS = 5,
    DMABUF = 7,
    BYTES = 10000
};

extern const struct nccl_net_v8 ncclNetPlugin_v8;
extern const struct nccl_net_v9 ncclNetPlugin_v9;
extern const struct nccl_net_v10 ncclNetPlugin_v10;
extern const struct nccl_net_v11 ncclNetPlugin_v11;
extern const struct nccl_net_v11 ncclNetPlugin_v12;

static const void *const tables[VERSIONS] = {&ncclNetPlugin_v8, &ncclNetPlugin_v9, &ncclNetPlugin_v10,
                                             &ncclNetPlugin_v11, &ncclNetPlugin_v12};

static const struct offer {
    const char *remote_write;
    unsigned access;
    int kinds;
} offers[] = {
    {"wide", GPU_BY_DMABUF | GPU_BY_PEER_MEMORY, NCCL_MEMORY_HOST | NCCL_MEMORY_CUDA | NCCL_MEMORY_DMABUF},
    {"wide", GPU_BY_DMABUF, NCCL_MEMORY_HOST | NCCL_MEMORY_DMABUF},
    {"wide", GPU_BY_PEER_MEMORY, NCCL_MEMORY_HOST | NCCL_MEMORY_CUDA},
    {"wide", 0, NCCL_MEMORY_HOST},
    {"narrow", GPU_BY_DMABUF | GPU_BY_PEER_MEMORY, NCCL_MEMORY_HOST},
};

static const struct offer *offer;
static int registrations;
static struct registration {
    void *memory;
    size_t bytes;
    int fd;
    uint64_t offset;
} latest;

__typeof__(plait_inspect) __wrap_plait_inspect;
__typeof__(plait_listen) __wrap_plait_listen;
__typeof__(plait_gpu_register) __wrap_plait_gpu_register;
__typeof__(plait_gpu_deregister) __wrap_plait_gpu_deregister;

plait_status __wrap_plait_inspect(const plait_config *config, plait_fact_fn *report, void *user)
{
    (void)config;
    report(user, "port", "mock0:2", "GUID", "00000000000000ab");
    report(user, "port", "mock0:2", "rail", "yes");
    report(user, "choice", "between hosts", "choice", "RC over RoCE v2 on mock0:2");
    report(user, "choice", "GPU memory", "choice", gpu_access_name(offer->access));
    report(user, "setting", "PLAIT_REMOTE_WRITE", "value", offer->remote_write);
    return PLAIT_OK;
}

plait_status __wrap_plait_listen(const plait_config *config, plait_address *address, plait_listener **out)
{
    (void)config, (void)address;
    *out = NULL;
    return PLAIT_OK;
}

plait_status __wrap_plait_gpu_register(plait_group *group, void *memory, size_t bytes, int fd,
                                       uint64_t offset, plait_gpu_memory **out)
{
    (void)group;
    latest = (struct registration){memory, bytes, fd, offset};
    registrations++;
    *out = memory;
    return PLAIT_OK;
}

plait_status __wrap_plait_gpu_deregister(plait_gpu_memory *memory)
{
    ck_assert_ptr_eq(memory, latest.memory);
    registrations--;
    return PLAIT_OK;
}

static void check_registration(const struct nccl_net_v8 *net, bool by_dmabuf)
{
    uint64_t page = (uint64_t)getpagesize();
    void *address = (void *)(uintptr_t)(9 * page + 512);
    struct net_comm comm = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    void *handles[2];

    for (size_t index = 0; index < LENGTH_OF(handles); index++)
        ck_assert_int_eq(
            by_dmabuf ? net->setup.register_dmabuf(&comm, address, BYTES, NCCL_MEMORY_CUDA, page, DMABUF,
                                                   &handles[index])
                      : net->setup.register_memory(&comm, address, BYTES, NCCL_MEMORY_CUDA, &handles[index]),
            NCCL_SUCCESS);

    ck_assert(latest.memory == address && latest.bytes == BYTES);
    ck_assert_int_eq(latest.fd, by_dmabuf ? DMABUF : -1);
    ck_assert_uint_eq(latest.offset, by_dmabuf ? page + 512 : 0);
    for (size_t index = 0; index < LENGTH_OF(handles); index++) {
        ck_assert_int_eq(registrations, 1);
        ck_assert_int_eq(net->setup.deregister(&comm, handles[index]), NCCL_SUCCESS);
    }
    ck_assert_int_eq(registrations, 0);
}

START_TEST(it_offers_what_the_rails_take_and_registers_that)
{
    const struct nccl_net_v8 *net = tables[_i % VERSIONS];
    struct net_comm comm = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    void *refused;
    union {
        struct nccl_properties_v8 v8;
        struct nccl_properties_v12 v12;
    } properties;

    offer = &offers[_i / VERSIONS];
    ck_assert_int_eq(ncclNetPlugin_v8.init(NULL), NCCL_SUCCESS);
    ck_assert_int_eq(net->properties(0, &properties), NCCL_SUCCESS);
    ck_assert_int_eq(properties.v8.identity.memory_kinds, offer->kinds);
    ck_assert_str_eq(properties.v8.identity.name, "plait-mock0:2");
    ck_assert_uint_eq(properties.v8.identity.guid, 0xab);
    if (net != &ncclNetPlugin_v8)
        ck_assert_int_eq(properties.v12.forces_flush, offer->kinds != NCCL_MEMORY_HOST);

    if (offer->kinds & NCCL_MEMORY_DMABUF)
        check_registration(net, true);
    if (offer->kinds & NCCL_MEMORY_CUDA)
        check_registration(net, false);
    if (offer->kinds == NCCL_MEMORY_HOST)
        ck_assert_int_eq(net->setup.register_memory(&comm, &comm, 8, NCCL_MEMORY_CUDA, &refused),
                         NCCL_INTERNAL_ERROR);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_offers_what_the_rails_take_and_registers_that, 0,
                        VERSIONS * LENGTH_OF(offers));
}
