/* The loop of NCCL's progress thread: it takes turns among connections, keeps a window of steps under way on
 * each, and tests only the oldest. Every byte is checked, unless `is_unchecked`. */
#ifndef PLAIT_TESTS_NCCL_PROXY_H
#define PLAIT_TESTS_NCCL_PROXY_H

#include "tests/nccl/driver.h"

struct proxy {
    int connections;
    void **send_comms; /* NULL for a direction that this rank does not have. */
    void **receive_comms;
    int steps;
    int window;
    size_t slot_bytes;
    bool fills_slots; /* Otherwise lengths vary from 0 to a slot. */
    bool is_unchecked;
    bool sends_from_gpu;
    bool receives_on_gpu;          /* Each receive is then flushed. */
    void (*before_step)(int step); /* Optional. For the first connection, and once more at the end. */
};

void proxy_run(const struct proxy *proxy);

/* The same for connections from rank 1 to rank 0, which it opens and closes. */
void proxy_run_pair(struct proxy proxy);

#endif
