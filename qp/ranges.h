/* Which bytes of a message have arrived. Chunks may come in any order, and none may be applied twice. */
#ifndef PLAIT_QP_RANGES_H
#define PLAIT_QP_RANGES_H

#include <stdint.h>

struct interval {
    uint64_t start;
    uint64_t end;
};

struct ranges {
    uint64_t prefix;          /* Everything below this has arrived. */
    struct interval *islands; /* Beyond it, in order, and not touching. */
    uint32_t count;
};

enum range_verdict {
    RANGE_NEW,
    RANGE_DUPLICATE,
    RANGE_REFUSED, /* It is partly new, which no sender's chunks are. */
    RANGE_NO_MEMORY,
};

enum range_verdict ranges_add(struct ranges *ranges, uint64_t start, uint64_t length);
void ranges_clear(struct ranges *ranges);

#endif
