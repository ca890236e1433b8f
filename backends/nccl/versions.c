/* The tables that NCCL looks up, and what differs between their versions. */
#include "backends/nccl/comm.h"
#include "backends/nccl/plugin.h"

#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
#define NAME "Plait"

enum {
    COMMS_MAX = 1 << 20, /* A stream costs no QP. */
    COLLECTIVE_MAX = 1 << 29
};

static nccl_result init_v10(nccl_logger *logger, void *profiler)
{
    (void)profiler;
    return net_start(logger);
}

/* A context is a copy of its communicator's config. */
static nccl_result init_v11(void **context, uint64_t communicator, struct nccl_config *config,
                            nccl_logger *logger, void *profiler)
{
    struct nccl_config *copy = malloc(sizeof *copy);
    nccl_result result = copy ? init_v10(logger, profiler) : NCCL_SYSTEM_ERROR;

    (void)communicator;
    if (result != NCCL_SUCCESS) {
        free(copy);
        return result;
    }

    copy->traffic_class = config ? config->traffic_class : NCCL_UNDEFINED;
    *context = copy;
    return NCCL_SUCCESS;
}

static nccl_result finalize(void *context)
{
    if (context)
        net_stop();
    free(context);
    return NCCL_SUCCESS;
}

/* Every connection may use every rail, so there is no choice to leave to NCCL. */
static nccl_result devices(int *count)
{
    *count = 1;
    return NCCL_SUCCESS;
}

static nccl_result check_device(int device)
{
    return device ? net_fail(NCCL_INTERNAL_ERROR, "There is no device %d, only device 0.", device)
                  : NCCL_SUCCESS;
}

static struct nccl_properties_v8 describe(void)
{
    const struct net_device *device = net_device();

    return (struct nccl_properties_v8){
        .identity = {.name = device->name,
                     .pci_path = *device->pci_path ? device->pci_path : NULL,
                     .guid = device->guid,
                     .memory_kinds = device->memory_kinds},
        .abilities = {.megabits = device->megabits,
                      .port = device->port,
                      .comms_max = COMMS_MAX,
                      .receives_max = NET_GROUP_MAX},
    };
}

/* On newer GPUs NCCL decides by where it takes the NIC to be, but one device stands for all rails. */
static bool forces_flush(void)
{
    return net_device()->memory_kinds != NCCL_MEMORY_HOST;
}

#define PROPERTIES_SINCE_V9                                                                                  \
    .identity = describe().identity, .abilities = describe().abilities, .forces_flush = forces_flush(),      \
    .member_count = 1, .message_max = NET_MESSAGE_MAX, .collective_max = COLLECTIVE_MAX

static nccl_result properties_v8(int device, void *out)
{
    *(struct nccl_properties_v8 *)out = describe();
    return check_device(device);
}

static nccl_result properties_v9(int device, void *out)
{
    *(struct nccl_properties_v9 *)out = (struct nccl_properties_v9){PROPERTIES_SINCE_V9};
    return check_device(device);
}

static nccl_result properties_v11(int device, void *out)
{
    *(struct nccl_properties_v11 *)out =
        (struct nccl_properties_v11){{PROPERTIES_SINCE_V9}, .multi_request_max = 1};
    return check_device(device);
}

static nccl_result properties_v12(int device, void *out)
{
    *(struct nccl_properties_v12 *)out = (struct nccl_properties_v12){
        PROPERTIES_SINCE_V9, .multi_request_max = 1, .rail = NCCL_UNDEFINED, .plane = NCCL_UNDEFINED};
    return check_device(device);
}

static nccl_result listen_v8(int device, void *handle, void **listener)
{
    nccl_result result = check_device(device);

    return result == NCCL_SUCCESS ? net_listen(handle, listener) : result;
}

static nccl_result listen_v11(void *context, int device, void *handle, void **listener)
{
    (void)context;
    return listen_v8(device, handle, listener);
}

static nccl_result connect_v10(int device, struct nccl_config *config, void *handle, void **comm,
                               void *offload)
{
    nccl_result result = check_device(device);

    (void)offload;
    return result == NCCL_SUCCESS ? net_connect(handle, config ? config->traffic_class : NCCL_UNDEFINED, comm)
                                  : result;
}

static nccl_result connect_v8(int device, void *handle, void **comm, void *offload)
{
    return connect_v10(device, NULL, handle, comm, offload);
}

static nccl_result connect_v11(void *context, int device, void *handle, void **comm, void *offload)
{
    return connect_v10(device, context, handle, comm, offload);
}

static nccl_result send_v8(void *comm, void *data, int size, int tag, void *memory, void **request)
{
    return net_send(comm, data, (size_t)size, tag, memory, request);
}

static nccl_result send_v10(void *comm, void *data, size_t size, int tag, void *memory, void *profile,
                            void **request)
{
    (void)profile;
    return net_send(comm, data, size, tag, memory, request);
}

static nccl_result receive_v8(void *comm, int count, void **data, int *sizes, int *tags, void **memories,
                              void **request)
{
    size_t wide[NET_GROUP_MAX] = {0};

    for (int index = 0; index < count && index < NET_GROUP_MAX; index++)
        wide[index] = (size_t)sizes[index];
    return net_receive(comm, count, data, wide, tags, memories, request);
}

static nccl_result receive_v10(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories,
                               void **profiles, void **request)
{
    (void)profiles;
    return net_receive(comm, count, data, sizes, tags, memories, request);
}

#define IN_EVERY_VERSION                                                                                     \
    .name = NAME, .devices = devices,                                                                        \
    .setup = {.accept = net_accept,                                                                          \
              .register_memory = net_register,                                                               \
              .register_dmabuf = net_register_dmabuf,                                                        \
              .deregister = net_deregister},                                                                 \
    .ending = {.flush = net_flush,                                                                           \
               .test = net_test,                                                                             \
               .close_send = net_close,                                                                      \
               .close_receive = net_close,                                                                   \
               .close_listener = net_close_listener}

#define SINCE_V11                                                                                            \
    IN_EVERY_VERSION, .init = init_v11, .listen = listen_v11, .connect = connect_v11, .send = send_v10,      \
                      .receive = receive_v10, .finalize = finalize

EXPORTED const struct nccl_net_v8 ncclNetPlugin_v8 = {
    IN_EVERY_VERSION,      .init = net_start, .properties = properties_v8, .listen = listen_v8,
    .connect = connect_v8, .send = send_v8,   .receive = receive_v8,
};

EXPORTED const struct nccl_net_v9 ncclNetPlugin_v9 = {
    IN_EVERY_VERSION,      .init = net_start, .properties = properties_v9, .listen = listen_v8,
    .connect = connect_v8, .send = net_send,  .receive = net_receive,
};

EXPORTED const struct nccl_net_v10 ncclNetPlugin_v10 = {
    IN_EVERY_VERSION,       .init = init_v10, .properties = properties_v9, .listen = listen_v8,
    .connect = connect_v10, .send = send_v10, .receive = receive_v10,
};

EXPORTED const struct nccl_net_v11 ncclNetPlugin_v11 = {SINCE_V11, .properties = properties_v11};
EXPORTED const struct nccl_net_v11 ncclNetPlugin_v12 = {SINCE_V11, .properties = properties_v12};
