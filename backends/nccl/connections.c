/* Opening and closing connections, and the memory that is registered on them. */
#include "backends/nccl/comm.h"
#include "backends/nccl/gpu.h"
#include "backends/nccl/plugin.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(plait_address) <= NCCL_HANDLE_BYTES, "it must fit");

nccl_result net_listen(void *handle, void **listener)
{
    plait_listener *opened = NULL;

    memset(handle, 0, NCCL_HANDLE_BYTES);

    nccl_result result = net_open_listener(handle, &opened);

    *listener = opened;
    return result;
}

nccl_result net_close_listener(void *listener)
{
    return net_result(plait_listener_close(listener));
}

static nccl_result wrap(plait_stream *stream, bool was_accepted, void **out)
{
    struct net_comm *comm = malloc(sizeof *comm);

    if (!comm) {
        plait_stream_abort(stream);
        plait_stream_close(stream);
        return net_fail_out_of_memory();
    }

    *comm =
        (struct net_comm){.mutex = PTHREAD_MUTEX_INITIALIZER, .stream = stream, .has_history = was_accepted};
    /* In the LL and LL128 protocols the GPU polls a receive buffer, and not every version says when. */
    plait_stream_order_writes(stream);
    *out = comm;
    return NCCL_SUCCESS;
}

nccl_result net_connect(const void *handle, int traffic_class, void **comm)
{
    plait_stream *stream;
    nccl_result result = net_open_stream(handle, traffic_class, &stream);

    *comm = NULL;
    return result == NCCL_SUCCESS ? wrap(stream, false, comm) : result;
}

nccl_result net_accept(void *listener, void **comm, void *offload)
{
    plait_stream *stream = NULL;
    nccl_result result = net_result(plait_try_accept(listener, &stream));

    (void)offload;
    *comm = NULL;
    return stream ? wrap(stream, true, comm) : result;
}

static nccl_result hold(void *data, size_t size, int kind, uint64_t offset, int fd, struct net_memory *memory)
{
    if (kind == NCCL_MEMORY_HOST)
        return net_range_hold(data, size, &memory->range);
    if (kind != NCCL_MEMORY_CUDA || net_device()->memory_kinds == NCCL_MEMORY_HOST)
        return net_fail(NCCL_INTERNAL_ERROR, "The plugin's properties do not offer memory of type %d.", kind);

    /* NCCL's offset is that of the page which holds the address. */
    if (fd >= 0)
        offset += (uintptr_t)data % (size_t)getpagesize();
    return net_gpu_hold(data, size, fd, offset, &memory->gpu);
}

nccl_result net_register_dmabuf(void *comm, void *data, size_t size, int kind, uint64_t offset, int fd,
                                void **memory)
{
    struct net_comm *self = comm;
    struct net_memory *added = calloc(1, sizeof *added);
    nccl_result result = added ? hold(data, size, kind, offset, fd, added) : net_fail_out_of_memory();

    if (result != NCCL_SUCCESS) {
        free(added);
        return result;
    }

    pthread_mutex_lock(&self->mutex);
    LIST_INSERT_HEAD(&self->memories, added, node);
    pthread_mutex_unlock(&self->mutex);
    *memory = added;
    return NCCL_SUCCESS;
}

nccl_result net_register(void *comm, void *data, size_t size, int kind, void **memory)
{
    return net_register_dmabuf(comm, data, size, kind, 0, -1, memory);
}

static void free_memory(struct net_memory *memory)
{
    if (memory->gpu)
        net_gpu_release(memory->gpu);
    else
        net_range_release(memory->range);
    free(memory);
}

/* On an abort NCCL frees a buffer once this returns, and closes the connection only later. */
nccl_result net_deregister(void *comm, void *memory)
{
    struct net_comm *self = comm;
    struct net_memory *removed = memory;

    if (!removed)
        return NCCL_SUCCESS;

    pthread_mutex_lock(&self->mutex);
    if (net_requests_use(self, removed))
        net_requests_cancel(self);
    LIST_REMOVE(removed, node);
    pthread_mutex_unlock(&self->mutex);

    free_memory(removed);
    return NCCL_SUCCESS;
}

nccl_result net_close(void *comm)
{
    struct net_comm *self = comm;

    if (!self)
        return NCCL_SUCCESS;

    /* Otherwise the close would wait for a listener that has not answered yet. */
    if (!self->has_history)
        plait_stream_abort(self->stream);
    net_requests_free(self);
    for (struct net_memory *memory = LIST_FIRST(&self->memories), *next; memory; memory = next) {
        next = LIST_NEXT(memory, node);
        free_memory(memory);
    }

    nccl_result result = net_result(plait_stream_close(self->stream));

    pthread_mutex_destroy(&self->mutex);
    free(self);
    return result;
}
