/* One sparse anonymous file that holds plait_alloc's memory, so that the host's other ranks can map it.
 * All zeros is an empty heap. Its owner's lock covers every call but heap_map and heap_unmap. */
#ifndef PLAIT_MEMORY_HEAP_H
#define PLAIT_MEMORY_HEAP_H

#include "lib/memory/region.h"

struct shared_heap {
    struct heap_range *taken; /* By rising offset. */
    uint64_t size;            /* 0 while there is no file. It never changes after that. */
    int file;
    bool is_closed;
};

/* The file, made if need be, or -1. It is sealed against any change of size. */
int heap_file(struct shared_heap *heap);

/* Gives the region the lowest free range that holds its size, if there is one, and sets `is_in_heap`. */
void heap_reserve(struct shared_heap *heap, struct region *region);
void heap_release(struct shared_heap *heap, const struct region *region);

/* Maps a reserved range and allocates all its pages, so that no access can raise SIGBUS. Returns 0 or an
 * errno. */
int heap_map(const struct shared_heap *heap, struct region *region, int numa_node);

/* Gives the pages back to the system, and leaves zeros in the range. `heap` is NULL once it is closed. */
void heap_unmap(const struct shared_heap *heap, const struct region *region);

/* For good. What is mapped stays valid. */
void heap_close(struct shared_heap *heap);

#endif
