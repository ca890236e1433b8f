/* What the calls of plait/sharing.h have in common. */
#ifndef PLAIT_SHARING_SHARER_H
#define PLAIT_SHARING_SHARER_H

#include "runtime/calls.h"
#include "runtime/sharing/meter.h"
#include "runtime/sharing/placement.h"

#include <plait/sharing.h>

struct neighbour {
    uint64_t process_id;
    struct price link; /* A measured cost takes the place of PLAIT_MEASURED. */
};

struct progress {
    uint64_t steps;
    uint64_t averages;
    double unaveraged; /* Samples. */
};

/* One rank's part of a plan. */
struct share {
    uint64_t group_id;
    uint64_t digest;
    int rank;
    int size;
    uint64_t collected;
    uint64_t processed;
    double compute_cost;
    double figures[PLAN_FIGURES];

    /* By rank. What it keeps, it sends itself. */
    double *link_costs;
    uint64_t *sent;
    size_t *send_bytes;
    size_t *send_offsets;
    size_t *receive_bytes;
};

struct plait_sharer {
    size_t sample_bytes;
    uint64_t period;
    struct price compute;
    plait_error_term term;
    double error_weight;
    bool may_discard;

    /* Of the latest group, by rank. */
    uint64_t group_id;
    int size;
    struct neighbour *neighbours;
    struct statement *statements;

    struct share *share; /* NULL before the first plan. */
    struct progress progress;
    struct meter meter;
    uint64_t work_began;
    void *sum; /* A failed all-reduce leaves anything in its buffer, so that cannot be the model. */
    size_t sum_bytes;
};

/* Checks the sharer, and lays out its links for the group, which is not NULL. */
plait_status sharer_adopt(plait_sharer *sharer, const plait_group *group, const char *call);

/* For `count` elements of `size` bytes that the CPU will touch. */
plait_status sharer_check_buffer(plait_group *group, const void *buffer, size_t count, size_t size,
                                 const char *call, const char *role);

/* Ends a collective. What follows is the caller's work. Returns `status`. */
static inline plait_status sharer_leave(plait_sharer *sharer, plait_status status)
{
    if (sharer)
        sharer->work_began = monotonic_now();
    return status;
}

void share_free(struct share *share);

/* probe.c: a collective that measures the links whose cost is not known, with about `count` samples. */
plait_status probe_links(plait_sharer *sharer, plait_group *group, size_t count);

static inline bool wants_probe(const plait_sharer *sharer, const plait_group *group, int rank)
{
    const struct price *link = &sharer->neighbours[rank].link;

    return rank != group->team.rank && link->capacity && link->cost == PLAIT_MEASURED;
}

#endif
