#include "lib/memory/region.h"

#include "lib/base/error.h"
#include "lib/topology/numa.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool registrar_has_room(const struct registrar *registrar, size_t size)
{
    return !registrar->has_refused && registrar->used + size <= registrar->bound;
}

int region_map(struct region *region, int numa_node)
{
    region->base = mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region->base == MAP_FAILED)
        return errno;

    numa_place(region->base, region->size, numa_node);
    return 0;
}

int region_enrol(struct registrar *registrar, struct region *region, unsigned flags)
{
    return registrar->enrol ? registrar->enrol(registrar, region, flags & REGION_REMOTELY_WRITABLE) : 0;
}

plait_status region_create(struct registrar *registrar, size_t size, unsigned flags, struct region *out)
{
    struct region region = {.size = size};
    int error = region_map(&region, registrar->numa_node);

    if (error)
        goto refused;

    /* A fork would otherwise copy every pinned page for a child that may not use them. */
    if (!(flags & REGION_OF_USER))
        madvise(region.base, size, MADV_DONTFORK);

    error = region_enrol(registrar, &region, flags);
    if (error)
        goto unmap;

    if (!(flags & REGION_OF_USER))
        registrar->used += size;
    *out = region;
    return PLAIT_OK;

unmap:
    munmap(region.base, size);
refused:
    if (!(flags & REGION_OF_USER))
        registrar->has_refused = true;
    return fail(PLAIT_ERROR_RESOURCE, "Cannot %s %zu bytes of memory: %s.",
                region.base == MAP_FAILED ? "allocate" : "register", size, strerror(error));
}

struct region region_part(const struct region *whole, char *start, size_t size)
{
    return (struct region){.base = start,
                           .size = size,
                           .is_gpu = whole->is_gpu,
                           .is_dmabuf = whole->is_dmabuf,
                           .dmabuf = whole->dmabuf,
                           .dmabuf_offset = whole->dmabuf_offset + (size_t)(start - whole->base)};
}

void region_withdraw(struct registrar *registrar, struct region *region)
{
    if (region->registration)
        registrar->withdraw(registrar, region);
    if (region->owns_dmabuf)
        close(region->dmabuf);
    region->owns_dmabuf = false;
    region->registration = NULL;
    region->rail_keys = NULL;
}

void region_destroy(struct registrar *registrar, unsigned flags, struct region *region)
{
    region_withdraw(registrar, region);
    munmap(region->base, region->size);

    if (!(flags & REGION_OF_USER))
        registrar->used -= region->size;
}
