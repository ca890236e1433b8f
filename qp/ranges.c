#include "qp/ranges.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void remove_island(struct ranges *ranges, uint32_t index)
{
    struct interval *island = &ranges->islands[index];

    memmove(island, island + 1, (--ranges->count - index) * sizeof *island);
}

static bool insert_island(struct ranges *ranges, uint32_t index, struct interval island)
{
    struct interval *islands = reallocarray(ranges->islands, ranges->count + 1, sizeof *islands);

    if (!islands)
        return false;

    memmove(islands + index + 1, islands + index, (ranges->count++ - index) * sizeof *islands);
    islands[index] = island;
    ranges->islands = islands;
    return true;
}

enum range_verdict ranges_add(struct ranges *ranges, uint64_t start, uint64_t length)
{
    uint64_t end = start + length;
    uint32_t next = 0;

    while (next < ranges->count && ranges->islands[next].start <= start)
        next++;

    uint64_t *end_before = next ? &ranges->islands[next - 1].end : &ranges->prefix;
    bool has_next = next < ranges->count;

    if (start < *end_before)
        return end <= *end_before ? RANGE_DUPLICATE : RANGE_REFUSED;
    if (has_next && end > ranges->islands[next].start)
        return RANGE_REFUSED;

    bool joins_next = has_next && end == ranges->islands[next].start;

    if (start == *end_before) {
        *end_before = joins_next ? ranges->islands[next].end : end;
        if (joins_next)
            remove_island(ranges, next);
    } else if (joins_next) {
        ranges->islands[next].start = start;
    } else if (!insert_island(ranges, next, (struct interval){start, end})) {
        return RANGE_NO_MEMORY;
    }
    return RANGE_NEW;
}

void ranges_clear(struct ranges *ranges)
{
    free(ranges->islands);
    *ranges = (struct ranges){0};
}
