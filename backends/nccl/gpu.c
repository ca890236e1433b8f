#include "backends/nccl/gpu.h"

#include <pthread.h>
#include <stdlib.h>

struct gpu_buffer {
    struct gpu_buffer *next;
    void *data;
    size_t size;
    unsigned holders;
    plait_gpu_memory *memory;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct gpu_buffer *buffers;

static nccl_result add(void *data, size_t size, int fd, uint64_t offset, struct gpu_buffer **out)
{
    struct gpu_buffer *buffer = malloc(sizeof *buffer);

    if (!buffer)
        return net_fail_out_of_memory();

    *buffer = (struct gpu_buffer){.next = buffers, .data = data, .size = size};

    nccl_result result = net_result(plait_gpu_register(NULL, data, size, fd, offset, &buffer->memory));

    if (result == NCCL_SUCCESS)
        *out = buffers = buffer;
    else
        free(buffer);
    return result;
}

nccl_result net_gpu_hold(void *data, size_t size, int fd, uint64_t offset, plait_gpu_memory **out)
{
    pthread_mutex_lock(&mutex);

    struct gpu_buffer *buffer = buffers;

    while (buffer && (buffer->data != data || buffer->size != size))
        buffer = buffer->next;

    nccl_result result = buffer ? NCCL_SUCCESS : add(data, size, fd, offset, &buffer);

    if (buffer) {
        buffer->holders++;
        *out = buffer->memory;
    }
    pthread_mutex_unlock(&mutex);
    return result;
}

void net_gpu_release(plait_gpu_memory *memory)
{
    pthread_mutex_lock(&mutex);

    struct gpu_buffer **place = &buffers;

    while ((*place)->memory != memory)
        place = &(*place)->next;

    struct gpu_buffer *buffer = *place;

    if (!--buffer->holders) {
        *place = buffer->next;
        net_result(plait_gpu_deregister(memory));
        free(buffer);
    }
    pthread_mutex_unlock(&mutex);
}
