#include "lib/link/sim/gpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Its bytes are there twice: as the NICs have left them, and as the GPU sees them. */
struct sim_gpu_memory {
    struct list node;
    size_t size;
    char *address;
    int file;
    char *written;
    char *visible;
    uint8_t *writers; /* For each byte that is not visible yet, the bit of the device that wrote it last. */
    size_t unseen_from[SIM_DEVICES_MAX]; /* These two bound those of each device. */
    size_t unseen_to[SIM_DEVICES_MAX];
};

_Static_assert(SIM_DEVICES_MAX <= 8, "each needs a bit in a byte");

static void release(struct sim_gpu_memory *memory)
{
    if (memory->address != MAP_FAILED)
        munmap(memory->address, memory->size);
    if (memory->written != MAP_FAILED)
        munmap(memory->written, memory->size);
    if (memory->file >= 0)
        close(memory->file);
    list_remove(&memory->node);
    free(memory->visible);
    free(memory->writers);
    free(memory);
}

struct sim_gpu_memory *sim_gpu_allocate(struct sim_host *host, size_t size)
{
    struct sim_gpu_memory *memory = calloc(1, sizeof *memory);

    if (!memory)
        return NULL;

    list_append(&host->gpu_memories, &memory->node);
    memory->size = size;
    memory->address = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory->file = memfd_create("gpu", MFD_CLOEXEC);
    memory->written = ftruncate(memory->file, (off_t)size) == 0
                          ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->file, 0)
                          : MAP_FAILED;
    memory->visible = calloc(size, 1);
    memory->writers = calloc(size, 1);
    if (memory->address != MAP_FAILED && memory->written != MAP_FAILED && memory->visible && memory->writers)
        return memory;

    release(memory);
    return NULL;
}

void sim_gpu_free_all(struct sim_host *host)
{
    list_for_each (node, &host->gpu_memories)
        release(container_of(node, struct sim_gpu_memory, node));
}

void *sim_gpu_address(const struct sim_gpu_memory *memory)
{
    return memory->address;
}

int sim_gpu_dmabuf(const struct sim_gpu_memory *memory)
{
    return memory->file;
}

void sim_gpu_write(struct sim_gpu_memory *memory, size_t offset, const void *bytes, size_t length)
{
    memcpy(memory->written + offset, bytes, length);
    memcpy(memory->visible + offset, bytes, length);
}

void sim_gpu_read(const struct sim_gpu_memory *memory, size_t offset, void *bytes, size_t length)
{
    memcpy(bytes, memory->visible + offset, length);
}

static size_t offset_of(const struct sim_gpu_memory *memory, uint64_t address)
{
    return address - (uintptr_t)memory->address;
}

struct sim_gpu_memory *sim_gpu_find(struct sim_host *host, uint64_t address)
{
    list_for_each (node, &host->gpu_memories) {
        struct sim_gpu_memory *memory = container_of(node, struct sim_gpu_memory, node);

        if (offset_of(memory, address) < memory->size)
            return memory;
    }
    return NULL;
}

char *sim_gpu_bytes(const struct sim_gpu_memory *memory, uint64_t address, size_t length)
{
    size_t offset = offset_of(memory, address);

    return length <= memory->size - offset ? memory->written + offset : NULL;
}

void sim_gpu_note_write(struct sim_gpu_memory *memory, const struct sim_device *device, uint64_t address,
                        size_t length)
{
    size_t index = (size_t)(device - device->host->devices);
    size_t offset = offset_of(memory, address);

    memset(memory->writers + offset, 1 << index, length);
    memory->unseen_from[index] =
        memory->unseen_to[index] ? smaller(memory->unseen_from[index], offset) : offset;
    memory->unseen_to[index] = larger(memory->unseen_to[index], offset + length);
}

void sim_gpu_note_read(struct sim_gpu_memory *memory, const struct sim_device *device)
{
    size_t index = (size_t)(device - device->host->devices);

    for (size_t offset = memory->unseen_from[index]; offset < memory->unseen_to[index]; offset++) {
        if (memory->writers[offset] == 1 << index) {
            memory->visible[offset] = memory->written[offset];
            memory->writers[offset] = 0;
        }
    }
    memory->unseen_to[index] = 0;
}
