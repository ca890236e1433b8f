/* What takes rank 0's address to the other ranks of a job that has no PLAIT_ROOT. */
#ifndef PLAIT_BASE_COURIER_H
#define PLAIT_BASE_COURIER_H

#include <plait/plait.h>
#include <stdbool.h>

struct courier {
    plait_store_set_fn *set;
    plait_store_get_fn *get;
    plait_allgather_fn *allgather;
    void *user;

    /* Only Plait's own couriers have these, and their functions set plait_last_error. */
    plait_status (*broadcast)(void *user, void *data, size_t bytes); /* From rank 0. */
    void (*close)(void *user);
};

static inline bool courier_exists(const struct courier *courier)
{
    return courier->get || courier->allgather || courier->broadcast;
}

static inline void courier_close(struct courier *courier)
{
    if (courier->close)
        courier->close(courier->user);
    *courier = (struct courier){0};
}

#endif
