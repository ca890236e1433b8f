#include "lib/memory/allocations.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

/* How many regions start at or below `address`. */
static size_t count_up_to(const struct allocations *allocations, const void *address)
{
    size_t low = 0;
    size_t high = allocations->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if ((uintptr_t)allocations->regions[middle].base <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

plait_status allocations_check_vacant(const struct allocations *allocations, const struct region *region)
{
    size_t after = count_up_to(allocations, region->base + region->size - 1);
    const struct region *last = after ? &allocations->regions[after - 1] : NULL;

    if (!last || (uintptr_t)last->base + last->size <= (uintptr_t)region->base)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT, "The %zu bytes at %p overlap the %zu at %p, which %s.", region->size,
                (void *)region->base, last->size, (void *)last->base,
                last->is_callers ? "are registered until plait_deregister"
                                 : "come from plait_alloc and need no registration");
}

plait_status allocations_add(struct allocations *allocations, const struct region *region)
{
    plait_status status = allocations_check_vacant(allocations, region);

    if (status != PLAIT_OK)
        return status;

    size_t place = count_up_to(allocations, region->base);
    struct region *regions = reallocarray(allocations->regions, allocations->count + 1, sizeof *regions);

    if (!regions)
        return fail_out_of_memory();

    memmove(regions + place + 1, regions + place, (allocations->count - place) * sizeof *regions);
    regions[place] = *region;
    allocations->regions = regions;
    allocations->count++;
    return PLAIT_OK;
}

bool allocations_remove(struct allocations *allocations, const void *base, bool is_callers,
                        struct region *out)
{
    size_t after = count_up_to(allocations, base);
    struct region *regions = allocations->regions;

    if (!after || regions[after - 1].base != base || regions[after - 1].is_callers != is_callers)
        return false;

    *out = regions[after - 1];
    memmove(regions + after - 1, regions + after, (allocations->count - after) * sizeof *regions);
    allocations->count--;
    return true;
}

const struct region *allocations_find(const struct allocations *allocations, const void *start, size_t length)
{
    size_t after = count_up_to(allocations, start);

    if (!after)
        return NULL;

    const struct region *region = &allocations->regions[after - 1];
    size_t offset = (uintptr_t)start - (uintptr_t)region->base;

    return offset <= region->size && length <= region->size - offset ? region : NULL;
}
