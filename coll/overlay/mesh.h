/* The pairs that a wave may use: the fastest that join all of its ranks within the QP budget. */
#ifndef PLAIT_COLL_OVERLAY_MESH_H
#define PLAIT_COLL_OVERLAY_MESH_H

#include "coll/overlay/speeds.h"
#include "coll/overlay/wave.h"

/* A pair as one of its ends sees it. The arrays are by that end's side. */
struct edge {
    int peer;
    struct edge *twin; /* The other end's. */
    double pace[SIDES];
    double bytes[SIDES]; /* What has been planned on it. */
};

struct vertex {
    int degree;
    struct edge edges[NEIGHBOURS_MAX];
    double pace[SIDES];
    double bytes[SIDES];
    double owed[SIDES]; /* Bytes that it must yet carry, as the start of trees that are not yet planned. */
};

/* Returns a vertex for each rank, to be freed, or NULL when out of memory. `degree_max` is 2 or more. */
struct vertex *mesh_create(const struct speeds *speeds, const bool *is_present, int degree_max);

#endif
