/* Spoils one RDMA WRITE of a test's own rank, on the simulated device or a real one. */
#ifndef PLAIT_TESTS_QP_MISTAKE_H
#define PLAIT_TESTS_QP_MISTAKE_H

#include "qp/engine.h"

enum mistake {
    OLD_KEY,
    BEFORE_THE_RANGE,
    AFTER_THE_RANGE,
    NO_MISTAKE
};

/* The engine must have one rail. */
void watch_writes(struct engine *engine);

/* The next WRITE must be the first of a grant of that length. */
void spoil_next_write(enum mistake mistake, size_t granted_bytes);

#endif
