#include "lib/link/sim/memory.h"

#include "lib/link/sim/gpu.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE_BYTES (4 * KIB)

/* An MR's two keys differ in this bit, so neither works in place of the other. */
#define REMOTE_KEY_BIT 0x80000000U

static void release_pd(struct sim_object *object)
{
    sim_context_of(container_of(object, struct sim_pd, object)->verbs.context)->users--;
}

struct ibv_pd *sim_alloc_pd(struct ibv_context *context)
{
    struct sim_pd *pd = sim_object_create(sim_device_of(context)->host, sizeof(*pd), release_pd);

    if (!pd)
        return NULL;

    pd->verbs.context = context;
    sim_context_of(context)->users++;
    return &pd->verbs;
}

int sim_dealloc_pd(struct ibv_pd *verbs)
{
    struct sim_pd *pd = sim_pd_of(verbs);

    if (pd->users > 0)
        return sim_refuse(pd->object.host, EBUSY,
                          "freed a PD that still has an MR, SRQ, QP or address handle");

    sim_object_destroy(&pd->object);
    return 0;
}

/* As if the memory began on a page, because a run must not depend on where the allocator put it. */
static uint64_t pages_of(size_t length)
{
    return divide_up(length, PAGE_BYTES);
}

static uint64_t exposed_bytes(const struct sim_mr *mr)
{
    return mr->access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)
               ? mr->verbs.length
               : 0;
}

static bool is_mapped(const struct ibv_mr *mr)
{
    size_t offset = (uintptr_t)mr->addr % (size_t)getpagesize();

    return msync((char *)mr->addr - offset, offset + mr->length, MS_ASYNC) == 0;
}

static void release_mr(struct sim_object *object)
{
    struct sim_mr *mr = container_of(object, struct sim_mr, object);
    struct sim_host *host = object->host;

    if (mr->is_dmabuf) {
        size_t lead = (uintptr_t)mr->bytes % (size_t)getpagesize();

        munmap(mr->bytes - lead, lead + mr->verbs.length);
    }
    table_remove(&host->mrs, &mr->entry);
    sim_pd_of(mr->verbs.pd)->users--;
    host->statistics.mrs--;
    host->statistics.exposed_bytes -= exposed_bytes(mr);
    host->statistics.pinned_bytes -= pages_of(mr->verbs.length) * PAGE_BYTES;
}

static int check_registration(const struct sim_device *device, size_t length, int access)
{
    struct sim_host *host = device->host;

    if (length == 0)
        return sim_refuse(host, EINVAL, "registered no bytes");
    if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE))
        return sim_refuse(host, EINVAL, "registered memory for remote writes without IBV_ACCESS_LOCAL_WRITE");
    if (device->is_dead)
        return EIO;
    if (length > device->profile.max_mr_size)
        return EINVAL;
    if (pages_of(length) > (host->lockable_memory - host->statistics.pinned_bytes) / PAGE_BYTES)
        return ENOMEM;
    return 0;
}

static struct ibv_mr *create_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    const struct sim_device *device = sim_device_of(pd->context);
    struct sim_host *host = device->host;
    struct sim_statistics *statistics = &host->statistics;
    int error = check_registration(device, length, access);

    if (error)
        return sim_no_object(error);

    struct sim_mr *mr = sim_object_create(host, sizeof(*mr), release_mr);
    uint32_t key = host->next_key++ & ~REMOTE_KEY_BIT;

    if (!mr)
        return NULL;

    mr->verbs = (struct ibv_mr){
        .context = pd->context,
        .pd = pd,
        .addr = address,
        .length = length,
        .lkey = key,
        .rkey = key ^ REMOTE_KEY_BIT,
    };
    mr->gpu = sim_gpu_find(host, (uintptr_t)address);
    mr->bytes = mr->gpu ? sim_gpu_bytes(mr->gpu, (uintptr_t)address, length) : address;
    mr->access = (unsigned)access;
    table_insert(&host->mrs, &mr->entry, key);
    sim_pd_of(pd)->users++;

    statistics->mrs++;
    statistics->exposed_bytes += exposed_bytes(mr);
    statistics->pinned_bytes += pages_of(length) * PAGE_BYTES;
    statistics->peak_pinned_bytes = larger(statistics->peak_pinned_bytes, statistics->pinned_bytes);
    statistics->cpu_time +=
        device->profile.register_time + pages_of(length) * device->profile.register_page_time;
    return &mr->verbs;
}

struct ibv_mr *sim_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    struct sim_host *host = sim_device_of(pd->context)->host;
    const struct sim_gpu_memory *gpu = sim_gpu_find(host, (uintptr_t)address);

    if (gpu && !(host->has_peer_memory && sim_gpu_bytes(gpu, (uintptr_t)address, length)))
        return sim_no_object(EFAULT);
    return create_mr(pd, address, length, access);
}

/* Any file that can be mapped stands in for a dma-buf. The device reaches it by a mapping of its own, so a
 * wrong offset shows as wrong bytes. */
struct ibv_mr *sim_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t address, int fd,
                                 int access)
{
    const struct sim_device *device = sim_device_of(pd->context);
    size_t page = (size_t)getpagesize();
    size_t lead = offset % page;
    struct stat file;

    if (device->profile.lacks_dmabuf)
        return sim_no_object(EOPNOTSUPP);
    if (address % page != lead)
        return sim_no_object(
            sim_refuse(device->host, EINVAL, "registered a dma-buf at an address whose page offset differs"));
    if (fstat(fd, &file) != 0)
        return NULL;
    if (offset > (uint64_t)file.st_size || length > (uint64_t)file.st_size - offset)
        return sim_no_object(EINVAL);

    struct ibv_mr *verbs = create_mr(pd, (void *)(uintptr_t)address, length, access);

    if (!verbs)
        return NULL;

    struct sim_mr *mr = container_of(verbs, struct sim_mr, verbs);
    int protection = PROT_READ | (access & IBV_ACCESS_LOCAL_WRITE ? PROT_WRITE : 0);
    char *pages = mmap(NULL, lead + length, protection, MAP_SHARED, fd, (off_t)(offset - lead));

    if (pages == MAP_FAILED) {
        sim_object_destroy(&mr->object);
        return sim_no_object(EINVAL);
    }

    mr->bytes = pages + lead;
    mr->is_dmabuf = true;
    return verbs;
}

int sim_dereg_mr(struct ibv_mr *verbs)
{
    struct sim_mr *mr = container_of(verbs, struct sim_mr, verbs);

    if (mr->users > 0)
        sim_violate(mr->object.host,
                    "deregistered memory of a work request whose completion it had not polled");
    if (!mr->is_dmabuf && !is_mapped(verbs))
        sim_violate(mr->object.host, "unmapped memory before deregistering it, so the MR kept stale pages");

    sim_object_destroy(&mr->object);
    return 0;
}

void sim_mr_write(const struct sim_mr *mr, uint64_t address, const char *bytes, size_t length)
{
    memcpy(sim_mr_bytes(mr, address), bytes, length);
    if (mr->gpu)
        sim_gpu_note_write(mr->gpu, sim_device_of(mr->verbs.context), address, length);
}

struct sim_mr *sim_mr_find_local(struct ibv_pd *pd, uint32_t key)
{
    struct table_entry *entry = table_find(&sim_pd_of(pd)->object.host->mrs, key);
    struct sim_mr *mr = entry ? container_of(entry, struct sim_mr, entry) : NULL;

    return mr && mr->verbs.pd == pd ? mr : NULL;
}

struct sim_mr *sim_mr_find_remote(struct ibv_pd *pd, uint32_t key)
{
    return sim_mr_find_local(pd, key ^ REMOTE_KEY_BIT);
}
