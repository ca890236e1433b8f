/* Grows one stripe's tree on a mesh, around the load of the trees before it. */
#ifndef PLAIT_COLL_OVERLAY_TREE_H
#define PLAIT_COLL_OVERLAY_TREE_H

#include "coll/overlay/mesh.h"

/* A rank's place in the tree. */
struct bud {
    bool is_start; /* These two are set by the caller. */
    bool is_wanted;

    struct edge *edge; /* Its own, to its parent; NULL for a start, and for a rank that is left out. */
    bool is_reached;
    int children;
    double score;
    double delay;   /* Of one piece, between it and the start. */
    double backlog; /* The longest time that anything on that way needs for the earlier trees. */
};

struct tree {
    struct vertex *mesh;
    int ranks;
    enum side side; /* What a parent does: it sends to spread, and receives to gather. */
    double piece_bytes;
    double stripe_bytes;
    struct bud *buds;
};

/* Joins every wanted rank to a start, through others where that is faster, and adds the tree's load to the
 * mesh. Returns the seconds until it should be done. */
double tree_grow(const struct tree *tree);

#endif
