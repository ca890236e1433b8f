/* Times what one peer sends. It needs no common clock: a hop's head is queued right before its body, so the
 * link was busy from the arrival of the one to that of the other. */
#ifndef PLAIT_COLL_OVERLAY_GAUGE_H
#define PLAIT_COLL_OVERLAY_GAUGE_H

#include "coll/overlay/wire.h"
#include "lib/base/clock.h"
#include "lib/base/numbers.h"

struct gauge {
    uint64_t bytes;
    uint64_t busy;
    uint64_t first_start;
    uint64_t last_end;
};

static inline void gauge_add(struct gauge *gauge, uint64_t bytes, uint64_t start, uint64_t end)
{
    if (!gauge->bytes)
        *gauge = (struct gauge){.first_start = start, .last_end = start};

    gauge->bytes += bytes;
    gauge->busy += end - larger(start, gauge->last_end);
    gauge->last_end = end;
}

/* Empties the gauges, and returns the number of samples. */
static inline size_t gauges_read(struct gauge *gauges, size_t count, struct sample *out)
{
    size_t samples = 0;

    for (uint32_t sender = 0; sender < count; sender++) {
        struct gauge *gauge = &gauges[sender];

        if (gauge->bytes)
            out[samples++] = (struct sample){sender, (float)gauge->bytes, (float)to_seconds(gauge->busy),
                                             (float)to_seconds(gauge->last_end - gauge->first_start)};
        gauge->bytes = 0;
    }
    return samples;
}

#endif
