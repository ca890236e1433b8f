#ifndef PLAIT_NCCL_PCI_H
#define PLAIT_NCCL_PCI_H

#include <stdbool.h>
#include <string.h>

/* Whether two resolved sysfs paths, such as /sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0, are of PCI
 * devices below one root port. Traffic between them and a GPU there does not pass through a CPU. */
static inline bool pci_share_root_port(const char *left, const char *right)
{
    const char *bus = strstr(left, "/pci");
    const char *port = bus ? strchr(bus + 1, '/') : NULL;

    if (!port)
        return false;

    size_t length = (size_t)(port + 1 - left) + strcspn(port + 1, "/");

    return !strncmp(left, right, length) && (right[length] == '/' || !right[length]);
}

#endif
