#include "runtime/extents.h"

#include "lib/base/numbers.h"

#include <stdlib.h>

static int compare_starts(const void *left, const void *right)
{
    uintptr_t first = ((const struct extent *)left)->start;
    uintptr_t second = ((const struct extent *)right)->start;

    return (first > second) - (first < second);
}

bool extents_collide(struct extent *extents, size_t count)
{
    uintptr_t used_end = 0;
    uintptr_t written_end = 0;

    qsort(extents, count, sizeof *extents, compare_starts);
    for (const struct extent *extent = extents; extent < extents + count; extent++) {
        if (!extent->bytes)
            continue;
        if (extent->start < (extent->is_written ? used_end : written_end))
            return true;

        used_end = larger(used_end, extent->start + extent->bytes);
        if (extent->is_written)
            written_end = extent->start + extent->bytes;
    }
    return false;
}
