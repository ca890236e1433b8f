/* Memory that stays registered, so that RDMA needs no copy of it: plait_alloc's, and the caller's own. */
#include "runtime/calls.h"
#include "runtime/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct registrar *registrar_of(struct runtime *runtime)
{
    static struct registrar unregistered = {.numa_node = -1};
    struct link *verbs = runtime ? runtime->engine.carriers[LINK_VERBS].link : NULL;

    return verbs ? &verbs->registrar : &unregistered;
}

static plait_status hold_runtime(plait_group *group, const char *call, struct runtime **out)
{
    if (process_is_forked)
        return fail_forked();

    *out = process_hold(group ? group->runtime : NULL);
    return *out ? PLAIT_OK
                : fail(PLAIT_ERROR_ARGUMENT, "%s needs a group, or an open listener or stream.", call);
}

static void release_range(struct runtime *runtime, const struct region *region)
{
    runtime_enter(runtime);
    heap_release(&runtime->engine.allocations.heap, region);
    runtime_leave(runtime);
}

/* `runtime` is NULL for a region that has outlived its own. */
static void dispose(struct runtime *runtime, struct region *region)
{
    region_withdraw(registrar_of(runtime), region);
    if (region->is_in_heap) {
        heap_unmap(runtime ? &runtime->engine.allocations.heap : NULL, region);
        if (runtime)
            release_range(runtime, region);
    } else if (!region->is_callers) {
        munmap(region->base, region->size);
    }
}

static plait_status refuse_registration(const struct region *region, int error)
{
    if (region->is_dmabuf && error != ENOMEM)
        return fail(PLAIT_ERROR_DEVICE,
                    "The RDMA device refuses the dma-buf: %s. It may lack support for dma-bufs, or the "
                    "descriptor may not be one. The memory still works unregistered.",
                    strerror(error));
    if (error == EFAULT)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "Cannot register the %zu bytes at %p: the kernel cannot pin them for RDMA.", region->size,
                    (void *)region->base);
    return fail(PLAIT_ERROR_RESOURCE,
                "Cannot register %zu bytes of memory: %s. RDMA locks this memory: see `ulimit -l`. Ordinary "
                "memory has no such limit.",
                region->size, strerror(error));
}

/* Registers a mapped region and makes it known to the engine, or disposes of it. */
static plait_status adopt(struct runtime *runtime, struct region *region)
{
    bool is_wide = runtime->engine.environment.settings->remote_write == REMOTE_WRITE_WIDE;
    int error = region_enrol(registrar_of(runtime), region,
                             REGION_OF_USER | (is_wide ? REGION_REMOTELY_WRITABLE : 0));
    plait_status status = error ? refuse_registration(region, error) : PLAIT_OK;

    if (status == PLAIT_OK) {
        runtime_enter(runtime);
        status = allocations_add(&runtime->engine.allocations, region);
        runtime_leave(runtime);
    }
    if (status != PLAIT_OK)
        dispose(runtime, region);
    return status;
}

/* Where the heap has no room, the memory is private, which costs only the zero copy within the host. */
static plait_status map(struct runtime *runtime, struct region *region)
{
    struct shared_heap *heap = &runtime->engine.allocations.heap;
    int node = registrar_of(runtime)->numa_node;

    /* Simulated ranks share no memory, and thousands of them would use up the descriptors. */
    if (runtime->driver) {
        runtime_enter(runtime);
        heap_reserve(heap, region);
        runtime_leave(runtime);
    }

    int error = region->is_in_heap ? heap_map(heap, region, node) : region_map(region, node);

    if (!error)
        return PLAIT_OK;
    if (region->is_in_heap)
        release_range(runtime, region);
    return fail(PLAIT_ERROR_RESOURCE, "Cannot allocate %zu bytes of memory: %s.", region->size,
                strerror(error));
}

plait_status plait_alloc(plait_group *group, size_t bytes, void **out)
{
    struct region region = {.size = larger(bytes, 1)};
    struct runtime *runtime;
    plait_status status = hold_runtime(group, __func__, &runtime);

    if (status != PLAIT_OK)
        return status;

    status = out ? map(runtime, &region)
                 : fail(PLAIT_ERROR_ARGUMENT, "plait_alloc needs a place for the address, not NULL.");
    if (status == PLAIT_OK)
        status = adopt(runtime, &region);
    if (status == PLAIT_OK)
        *out = region.base;
    process_release(runtime);
    return status;
}

static plait_status check_mapped(const struct region *region, const char *call)
{
    size_t lead = (uintptr_t)region->base % (size_t)getpagesize();

    if (!region->base || !region->size)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs an address other than NULL, and at least 1 byte.", call);
    if (region->size > PTRDIFF_MAX || msync(region->base - lead, lead + region->size, MS_ASYNC) != 0)
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given %zu bytes at %p, which are not all mapped.", call,
                    region->size, (void *)region->base);
    return PLAIT_OK;
}

/* Puts a descriptor of our own in place of the caller's. */
static plait_status keep_dmabuf(struct region *region, const char *call)
{
    size_t page = (size_t)getpagesize();
    uint64_t offset = region->dmabuf_offset;
    struct stat file;

    if (fstat(region->dmabuf, &file) != 0)
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given %d, which is no open descriptor.", call,
                    region->dmabuf);
    if (offset % page != (uintptr_t)region->base % page)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s was given the address %p and the offset %" PRIu64
                    ", which must lie equally far into a page.",
                    call, (void *)region->base, offset);
    if (offset > (uint64_t)file.st_size || region->size > (uint64_t)file.st_size - offset)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s was given %zu bytes at the offset %" PRIu64 ", but the dma-buf has only %jd.", call,
                    region->size, offset, (intmax_t)file.st_size);

    region->dmabuf = fcntl(region->dmabuf, F_DUPFD_CLOEXEC, 0);
    region->owns_dmabuf = region->dmabuf >= 0;
    return region->owns_dmabuf ? PLAIT_OK : fail_errno("keep the dma-buf's descriptor");
}

static plait_status register_region(plait_group *group, struct region region, const char *call)
{
    struct runtime *runtime;
    plait_status status = hold_runtime(group, call, &runtime);

    if (status != PLAIT_OK)
        return status;

    region.is_callers = true;
    status = check_mapped(&region, call);
    if (status == PLAIT_OK)
        status = process_check_orphans(&region);
    if (status == PLAIT_OK && region.is_dmabuf)
        status = keep_dmabuf(&region, call);
    if (status == PLAIT_OK)
        status = adopt(runtime, &region);
    process_release(runtime);
    return status;
}

plait_status plait_register(plait_group *group, void *memory, size_t bytes)
{
    return register_region(group, (struct region){.base = memory, .size = bytes}, __func__);
}

plait_status plait_register_dmabuf(plait_group *group, void *memory, size_t bytes, int fd, uint64_t offset)
{
    struct region region = {
        .base = memory, .size = bytes, .is_dmabuf = true, .dmabuf = fd, .dmabuf_offset = offset};

    return register_region(group, region, __func__);
}

static plait_status enrol_gpu(struct runtime *runtime, struct region *region, const char *call)
{
    plait_status status = gpu_check_registration(runtime, region, call);

    if (status == PLAIT_OK && region->is_dmabuf)
        status = keep_dmabuf(region, call);
    if (status != PLAIT_OK)
        return status;

    int error = region_enrol(registrar_of(runtime), region, REGION_OF_USER | REGION_REMOTELY_WRITABLE);

    if (error)
        status = fail(error == ENOMEM ? PLAIT_ERROR_RESOURCE : PLAIT_ERROR_DEVICE,
                      "The RDMA device refuses the %zu bytes of GPU memory at %p as %s: %s.", region->size,
                      (void *)region->base, region->is_dmabuf ? "a dma-buf" : "peer memory", strerror(error));
    if (status == PLAIT_OK)
        status = gpu_spans_add(runtime, region);
    if (status != PLAIT_OK)
        dispose(runtime, region);
    return status;
}

plait_status plait_gpu_register(plait_group *group, void *memory, size_t bytes, int fd, uint64_t offset,
                                plait_gpu_memory **out)
{
    struct runtime *runtime;
    plait_status status =
        out ? hold_runtime(group, __func__, &runtime)
            : fail(PLAIT_ERROR_ARGUMENT, "plait_gpu_register needs a place for the handle, not NULL.");

    if (status != PLAIT_OK)
        return status;

    plait_gpu_memory *handle = malloc(sizeof *handle);

    if (handle)
        *handle = (plait_gpu_memory){.runtime = runtime,
                                     .region = {.base = memory,
                                                .size = bytes,
                                                .is_callers = true,
                                                .is_gpu = true,
                                                .is_dmabuf = fd != -1,
                                                .dmabuf = fd,
                                                .dmabuf_offset = offset}};
    status = handle ? enrol_gpu(runtime, &handle->region, __func__) : fail_out_of_memory();
    if (status == PLAIT_OK) {
        *out = handle;
        return PLAIT_OK;
    }

    free(handle);
    process_release(runtime);
    return status;
}

plait_status plait_gpu_deregister(plait_gpu_memory *memory)
{
    if (process_is_forked)
        return fail_forked();
    if (!memory)
        return PLAIT_OK;

    gpu_spans_remove(memory->runtime, &memory->region);
    dispose(memory->runtime, &memory->region);
    process_release(memory->runtime);
    free(memory);
    return PLAIT_OK;
}

/* Returns whether a region of that kind started at `memory`. */
static bool give_up(plait_group *group, const void *memory, bool is_callers)
{
    struct runtime *runtime = process_hold(group ? group->runtime : NULL);
    struct region region;
    bool is_live = false;

    if (runtime) {
        runtime_enter(runtime);
        is_live = allocations_remove(&runtime->engine.allocations, memory, is_callers, &region);
        runtime_leave(runtime);
    }

    bool found = is_live || process_take_orphan(memory, is_callers, &region);

    if (found)
        dispose(is_live ? runtime : NULL, &region);
    if (runtime)
        process_release(runtime);
    return found;
}

plait_status plait_free(plait_group *group, void *memory)
{
    if (process_is_forked)
        return fail_forked();
    if (!memory || give_up(group, memory, false))
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "plait_free was given %p, which plait_alloc did not return, or which is free already. Memory "
                "that was registered takes plait_deregister.",
                memory);
}

plait_status plait_deregister(plait_group *group, void *memory)
{
    if (process_is_forked)
        return fail_forked();
    if (!memory || give_up(group, memory, true))
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "plait_deregister was given %p, where no registration starts, or which is deregistered "
                "already. Memory from plait_alloc takes plait_free.",
                memory);
}
