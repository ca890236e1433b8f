/* What all of a process's communicators share: the settings, the pool, and the one device that stands for it.
 */
#ifndef PLAIT_NCCL_PLUGIN_H
#define PLAIT_NCCL_PLUGIN_H

#include "backends/nccl/device.h"

/* They count: the pool lives from the first start to the last stop. */
nccl_result net_start(nccl_logger *logger);
void net_stop(void);

/* It does not change between the first start and the last stop. */
const struct net_device *net_device(void);

nccl_result net_open_listener(plait_address *address, plait_listener **out);

/* `traffic_class` is the communicator's wish, or NCCL_UNDEFINED. */
nccl_result net_open_stream(const plait_address *address, int traffic_class, plait_stream **out);

#endif
