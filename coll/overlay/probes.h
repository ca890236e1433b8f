/* Exploration: beside its data, each rank may send one probe in a call and receive one. */
#ifndef PLAIT_COLL_OVERLAY_PROBES_H
#define PLAIT_COLL_OVERLAY_PROBES_H

#include "coll/overlay/coordinator.h"
#include "coll/overlay/mesh.h"

/* Adds them to the drafts of all ranks, for the pairs that most need measuring and carry no data. Each is
 * short enough to arrive within the `seconds` that the data should take. */
void probes_add(struct coordinator *coordinator, const struct vertex *mesh, double seconds);

#endif
