#include "lib/memory/heap.h"

#include "lib/base/numbers.h"
#include "lib/topology/numa.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A signal undoes the whole of an fallocate, so a long one might never finish under a profiler's timer. */
#define ALLOCATION_STEP MIB

enum {
    /* The file's size over the host's memory, which leaves room for gaps. */
    SPARSENESS = 4
};

struct heap_range {
    struct heap_range *next;
    uint64_t start;
    uint64_t end;
};

static uint64_t host_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
}

static uint64_t span_of(const struct region *region)
{
    return round_up(region->size, (uint64_t)getpagesize());
}

/* To pass the limit on a file's size would raise SIGXFSZ. */
static uint64_t choose_size(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return 0;
    return round_down(smaller(SPARSENESS * host_memory(), limit.rlim_cur), (uint64_t)getpagesize());
}

int heap_file(struct shared_heap *heap)
{
    if (heap->size)
        return heap->file;

    uint64_t size = heap->is_closed ? 0 : choose_size();
    int file = size ? memfd_create("plait-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;

    if (file < 0)
        return -1;
    if (ftruncate(file, (off_t)size) != 0 ||
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        close(file);
        return -1;
    }

    heap->file = file;
    heap->size = size;
    return file;
}

void heap_reserve(struct shared_heap *heap, struct region *region)
{
    /* The kernel would not refuse more than it has, but kill for it page by page. */
    if (region->size > host_memory() || heap_file(heap) < 0)
        return;

    struct heap_range **place = &heap->taken;
    uint64_t span = span_of(region);
    uint64_t start = 0;

    for (; *place && (*place)->start - start < span; place = &(*place)->next)
        start = (*place)->end;

    struct heap_range *range = span <= heap->size - start ? malloc(sizeof *range) : NULL;

    if (!range)
        return;

    *range = (struct heap_range){.next = *place, .start = start, .end = start + span};
    *place = range;
    region->is_in_heap = true;
    region->heap_offset = start;
}

static void forget_range(struct heap_range **place)
{
    struct heap_range *range = *place;

    *place = range->next;
    free(range);
}

void heap_release(struct shared_heap *heap, const struct region *region)
{
    struct heap_range **place = &heap->taken;

    while ((*place)->start != region->heap_offset)
        place = &(*place)->next;
    forget_range(place);
}

int heap_map(const struct shared_heap *heap, struct region *region, int numa_node)
{
    uint64_t span = span_of(region);
    char *base = mmap(NULL, span, PROT_READ | PROT_WRITE, MAP_SHARED, heap->file, (off_t)region->heap_offset);

    if (base == MAP_FAILED)
        return errno;

    /* The policy of a shared mapping belongs to the file's range, so fallocate follows it. */
    region->base = base;
    numa_place(base, span, numa_node);

    for (uint64_t done = 0; done < span;) {
        uint64_t step = smaller(span - done, ALLOCATION_STEP);

        if (fallocate(heap->file, 0, (off_t)(region->heap_offset + done), (off_t)step) == 0) {
            done += step;
        } else if (errno != EINTR) {
            int error = errno;

            heap_unmap(heap, region);
            return error;
        }
    }
    return 0;
}

void heap_unmap(const struct shared_heap *heap, const struct region *region)
{
    uint64_t span = span_of(region);

    /* madvise needs no descriptor, but refuses memory that the program has locked. */
    if (heap)
        fallocate(heap->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)region->heap_offset,
                  (off_t)span);
    else
        madvise(region->base, span, MADV_REMOVE);
    munmap(region->base, span);
}

void heap_close(struct shared_heap *heap)
{
    while (heap->taken)
        forget_range(&heap->taken);
    if (heap->size)
        close(heap->file);
    *heap = (struct shared_heap){.is_closed = true};
}
