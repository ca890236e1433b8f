/* The memory that plait_alloc has handed out, or that the caller has registered. This is no cache: entries
 * come and go only by the caller's word. */
#ifndef PLAIT_MEMORY_ALLOCATIONS_H
#define PLAIT_MEMORY_ALLOCATIONS_H

#include "lib/memory/heap.h"

struct allocations {
    struct region *regions; /* By rising address. */
    size_t count;
    struct shared_heap heap;
    uint64_t windows_resume_at; /* After a refusal, no part is opened to remote writes before this time. */
};

/* The file that holds the regions with `is_in_heap`, made if need be, or -1. The caller does not close it. */
static inline int allocations_heap(struct allocations *allocations)
{
    return heap_file(&allocations->heap);
}

/* Both fail if the region overlaps one that is there. */
plait_status allocations_check_vacant(const struct allocations *allocations, const struct region *region);
plait_status allocations_add(struct allocations *allocations, const struct region *region);

/* Takes out the region that starts at `base`, if there is one of that kind. */
bool allocations_remove(struct allocations *allocations, const void *base, bool is_callers,
                        struct region *out);

/* The region that holds all of the range, or NULL. Valid until the next change. */
const struct region *allocations_find(const struct allocations *allocations, const void *start,
                                      size_t length);

#endif
