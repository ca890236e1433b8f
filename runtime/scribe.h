/* The thread that writes PLAIT_TRACE and PLAIT_COUNTERS, so that a slow disk holds up nothing else. A process
 * with neither setting has none. */
#ifndef PLAIT_RUNTIME_SCRIBE_H
#define PLAIT_RUNTIME_SCRIBE_H

#include "runtime/driver.h"

/* Call it before the runtime has a group or a background thread. */
plait_status scribe_start(struct driver *driver);

/* Writes what is left. The caller does not hold the lock. It may be called again, and without a scribe. */
void scribe_finish(struct driver *driver);

/* Once the runtime has stopped. */
void scribe_free(struct driver *driver);

#endif
