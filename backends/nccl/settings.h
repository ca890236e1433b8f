/* Plait's settings for a job of NCCL's: a PLAIT_ variable, else the NCCL_ one that means the same. */
#ifndef PLAIT_NCCL_SETTINGS_H
#define PLAIT_NCCL_SETTINGS_H

#include "backends/nccl/log.h"

#include <stdbool.h>

nccl_result net_settings_read(plait_config **out);

/* Whether a variable sets the traffic class. A communicator's own wish counts only if none does. */
bool net_settings_fix_traffic_class(void);

#endif
