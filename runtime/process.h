/* The one runtime that all of a process's jobs, listeners and streams share. */
#ifndef PLAIT_RUNTIME_PROCESS_H
#define PLAIT_RUNTIME_PROCESS_H

#include "lib/base/error.h"
#include "runtime/runtime.h"

/* Set in the forked child of a process that had a runtime. */
extern bool process_is_forked;

#define fail_forked()                                                                                        \
    fail(PLAIT_ERROR_FORKED, "This process was forked from one that uses Plait, and cannot use it. Make "    \
                             "the call in the parent, or start the child with exec.")

/* Returns the runtime with a reference, and starts it if need be. */
plait_status process_acquire(const struct settings *settings, struct runtime **out);

/* Takes a reference to `runtime`, or if that is NULL to the process's. Returns NULL if there is none. */
struct runtime *process_hold(struct runtime *runtime);

/* The last reference stops the runtime, once what was sent is delivered. */
void process_release(struct runtime *runtime);

/* Takes out allocated or registered memory that has outlived its runtime, if `base` is such. */
bool process_take_orphan(const void *base, bool is_callers, struct region *out);

/* Fails if the region overlaps such memory. */
plait_status process_check_orphans(const struct region *region);

#endif
