/* The link over reliable-connected queue pairs of one RDMA port. */
#ifndef PLAIT_LINK_VERBS_H
#define PLAIT_LINK_VERBS_H

#include "lib/base/numbers.h"
#include "lib/link/link.h"
#include "lib/link/verbs/ports.h"

/* How long a closed QP waits for the device to say that it takes no more receives. */
#define VERBS_FENCE_WAIT (500 * MILLISECOND)

/* How long a rail that cannot read a GPU's memory is given for its last WRITEs to get there. */
#define VERBS_SETTLING_TIME SECOND

struct verbs_link_options {
    const struct verbs_api *api;
    const struct port *port;
    const struct settings *settings; /* These two must outlive the link. */
    const struct logger *logger;
    uint64_t seed;
    uint64_t qps_max; /* Its shares of the budget, of the locked-memory limit and of PLAIT_MAX_MEMORY. */
    size_t lockable;
    size_t max_memory;
    unsigned gpu_access; /* With any, it keeps one QP beyond `qps_max`, to flush with. */
};

#define NO_QP_LIMIT UINT64_MAX /* The link then chooses a budget that suits its device. */
#define VERBS_LOCKABLE_LEAST (2 * MIB)

/* How much a link may register. A NIC pins its own queues too, and the application may pin memory. */
static inline size_t verbs_memory_bound(size_t max_memory, size_t lockable)
{
    return smaller(max_memory, lockable - lockable / 4);
}

plait_status verbs_link_create(const struct verbs_link_options *options, struct link **out);

/* Moves the QP of a connected channel to the error state behind the link's back, as a NIC does at a fault. */
void verbs_channel_inject_error(struct channel *channel);

#endif
