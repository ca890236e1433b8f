/* What takes rank 0's address to the other ranks of a job that has no PLAIT_ROOT: a store or an all-gather.
 */
#ifndef PLAIT_BASE_COURIER_H
#define PLAIT_BASE_COURIER_H

#include <plait/plait.h>
#include <stdbool.h>

struct courier {
    plait_store_set_fn *set;
    plait_store_get_fn *get;
    plait_allgather_fn *allgather;
    void *user;
    bool explains_errors; /* The functions are Plait's own, and set plait_last_error. */
};

static inline bool courier_exists(const struct courier *courier)
{
    return courier->get || courier->allgather;
}

#endif
