/* The one device that NCCL is shown, which stands for all rails. */
#ifndef PLAIT_NCCL_DEVICE_H
#define PLAIT_NCCL_DEVICE_H

#include "backends/nccl/log.h"

#include <limits.h>
#include <stdbool.h>

struct net_device {
    char name[80];
    char pci_path[PATH_MAX]; /* "" unless all rails are in one place. */
    uint64_t guid;           /* These two are the first rail's. */
    int port;
    int megabits; /* Of all rails together, or 0 if that is not known. */
    int memory_kinds;
};

/* Finds what the settings would choose, and changes them to suit GPU memory, or to do without it. */
nccl_result net_device_survey(plait_config *config, struct net_device *out);

#endif
