/* A rank's part in any tree: data flows down it as a broadcast, or up it as a reduction. */
#ifndef PLAIT_COLL_ALGORITHMS_BRANCH_H
#define PLAIT_COLL_ALGORITHMS_BRANCH_H

#include "coll/algorithm.h"

enum {
    CHILDREN_MAX = 20,
    TAG_UP = 0,
    TAG_DOWN = 1
};

_Static_assert(RANKS_MAX <= 1 << CHILDREN_MAX, "a binomial tree's root has a child for each bit");

struct branch {
    int parent; /* NOBODY at the root. */
    uint32_t child_count;
    int children[CHILDREN_MAX]; /* The smallest subtree first. */
};

static inline uint32_t branch_steps(const struct branch *branch)
{
    return branch->child_count + (branch->parent != NOBODY);
}

static inline bool branch_step_down(const struct branch *branch, const struct segment *segment,
                                    uint32_t index, struct step *out)
{
    if (index >= branch_steps(branch))
        return false;

    *out = vector_step(segment, true);
    out->tag = TAG_DOWN;
    if (branch->parent != NOBODY && index == 0)
        out->from = branch->parent;
    else
        out->to = branch->children[branch_steps(branch) - 1 - index];
    return true;
}

static inline bool branch_step_up(const struct branch *branch, const struct segment *segment, uint32_t index,
                                  struct step *out)
{
    if (index >= branch_steps(branch))
        return false;

    *out = vector_step(segment, index);
    out->tag = TAG_UP;
    if (index == branch->child_count) {
        out->to = branch->parent;
    } else {
        out->from = branch->children[index];
        out->operand = out->source;
        out->ends_reduction = branch->parent == NOBODY && index + 1 == branch->child_count;
    }
    return true;
}

/* A step of a broadcast or a reduce. */
static inline bool branch_step(const struct collective *collective, const struct branch *branch,
                               const struct segment *segment, struct step *out)
{
    return collective->shape->combines ? branch_step_up(branch, segment, segment->index, out)
                                       : branch_step_down(branch, segment, segment->index, out);
}

/* The time of a broadcast or a reduce, where a segment crosses `depth` links and no rank handles more than
 * `width` copies of it. */
static inline uint64_t branch_cost(const struct collective *collective, uint64_t depth, uint64_t path_copies,
                                   uint64_t width, uint64_t peers)
{
    uint64_t bytes = collective->plan.piece_bytes;
    /* A parent grants one child only when it has the last one's data, so each copy takes a round trip. */
    uint64_t grants = collective->shape->combines && width > 1 ? 2 * path_copies - depth : 1;

    return cost_of(collective, (struct load){.steps = depth,
                                             .grants = grants * needs_grant(collective->terrain->link, bytes),
                                             .path_bytes = path_copies * bytes,
                                             .messages = width,
                                             .bytes = width * bytes,
                                             .reduced = collective->shape->combines ? width * bytes : 0,
                                             .peers = smaller(peers, ranks_of(collective) - 1),
                                             .is_one_way = true});
}

/* How many places this rank comes after the root, round the circle by host. */
static inline int distance_from_root(const struct collective *collective)
{
    const struct circle *circle = &collective->terrain->by_host;

    return circle_wrap(circle,
                       circle->place - terrain_place_of(collective->terrain, collective->signature.root));
}

/* The rank that comes `distance` places after the root, given this rank's own. */
static inline int rank_at_distance(const struct collective *collective, int own, int distance)
{
    const struct circle *circle = &collective->terrain->by_host;

    return circle_rank(circle, circle->place - own + distance);
}

#endif
