/* Takes one piece through a rank's duties. What arrives for it is reduced in the order of arrival. */
#ifndef PLAIT_COLL_OVERLAY_FLIGHT_H
#define PLAIT_COLL_OVERLAY_FLIGHT_H

#include "coll/overlay/wave.h"

/* Returns the most memory that the flight holds, and then wave_land follows, or 0 if it is over already. */
size_t flight_start(struct wave *wave, uint64_t piece, const struct duty *duties, const struct duty *end);

#endif
