/* Runs a collective over streams. A few lanes each take one segment at a time through the algorithm's steps.
 * They do not wait for each other, which is what overlaps transfer with reduction. */
#ifndef PLAIT_COLL_LANES_H
#define PLAIT_COLL_LANES_H

#include "coll/collective.h"

/* Returns whether the collective is over already. Otherwise collective_end follows. */
bool lanes_run(struct team *team, struct collective *collective);

/* Call it at each sweep that finds the team idle. It frees scratch that has long been unused, and returns
 * whether any is left. */
bool lanes_age(struct team *team);

void lanes_free(struct team *team);

#endif
