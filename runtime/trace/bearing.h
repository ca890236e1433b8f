/* How this process's clock stands to rank 0's, so that the traces of a job fit on one timeline. Only a
 * process that is traced asks, and any answers. A state machine. */
#ifndef PLAIT_RUNTIME_TRACE_BEARING_H
#define PLAIT_RUNTIME_TRACE_BEARING_H

#include "runtime/runtime.h"

struct desk;

struct bearing {
    uint64_t due;
    uint64_t period;
    uint64_t taken_at; /* These two are of the latest that went into the trace. */
    uint64_t error;
};

void bearing_start(struct runtime *runtime, struct desk *desk);
void bearings_tick(struct runtime *runtime);

/* Takes a CONTROL_CLOCK. */
void bearings_hear(struct runtime *runtime, const struct control_message *message);

#endif
