/* Carries out one rank's orders, with many pieces under way at once. */
#ifndef PLAIT_COLL_OVERLAY_WAVE_H
#define PLAIT_COLL_OVERLAY_WAVE_H

#include "coll/overlay/overlay.h"

enum {
    NEIGHBOURS_MAX = 16,
    DUTIES_MAX = STRIPES_MAX * (ROLES + 2 * NEIGHBOURS_MAX),
    PROBE_KIB_MAX = 1024
};

struct wave {
    struct overlay *overlay;
    struct orders *orders;
    uint32_t first_duty[STRIPES_MAX + 1]; /* By stripe. */
    uint64_t next_piece;
    uint32_t flights;
    size_t flight_bytes;
};

static inline size_t orders_bytes(size_t duties)
{
    return sizeof(struct orders) + duties * sizeof(struct duty);
}

bool wave_can_obey(const struct team *team, const struct orders *orders, size_t bytes);

/* Takes the orders. overlay_end_wave follows, perhaps before this returns. */
void wave_run(struct overlay *overlay, struct orders *orders, size_t bytes);

/* A flight that was left pending is over. */
void wave_land(struct wave *wave, size_t flight_bytes);

#endif
