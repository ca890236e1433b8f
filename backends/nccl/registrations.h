/* NCCL registers one buffer on many connections, and its buffers may overlap. Plait registers a byte once for
 * the whole process. A range that overlaps another stays unregistered, and is copied. */
#ifndef PLAIT_NCCL_REGISTRATIONS_H
#define PLAIT_NCCL_REGISTRATIONS_H

#include "backends/nccl/log.h"

struct net_range;

nccl_result net_range_hold(void *data, size_t size, struct net_range **out);

/* No transfer of this holder's may be using it. */
void net_range_release(struct net_range *range);

#endif
