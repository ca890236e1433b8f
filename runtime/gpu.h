/* Registrations of GPU memory, and the checks that keep the CPU away from it. */
#ifndef PLAIT_RUNTIME_GPU_H
#define PLAIT_RUNTIME_GPU_H

#include "runtime/calls.h"

/* It holds a reference to the runtime. */
struct plait_gpu_memory {
    struct region region;
    struct runtime *runtime;
};

static inline unsigned gpu_access_of(const struct runtime *runtime)
{
    const struct link *verbs = runtime->engine.carriers[LINK_VERBS].link;

    return verbs ? verbs->gpu_access : 0;
}

/* gpu_spans.c. The first two take the lock themselves. */
plait_status gpu_spans_add(struct runtime *runtime, const struct region *region);
void gpu_spans_remove(struct runtime *runtime, const struct region *region);
bool gpu_spans_meet(const struct runtime *runtime, uintptr_t start, size_t bytes);

/* gpu_checks.c. The last two need the lock. */
plait_status gpu_check_registration(const struct runtime *runtime, const struct region *region,
                                    const char *call);
plait_status gpu_check_inside(const struct region *region, const void *buffer, size_t bytes,
                              const char *call);
plait_status gpu_check_letter(plait_group *group, const struct letter *letter, const char *call);
plait_status gpu_check_collective(const plait_group *group, const struct collective *collective);

#endif
