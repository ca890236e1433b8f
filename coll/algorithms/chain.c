/* Broadcast and reduce along a pipeline. Every rank sends each byte once, so a long message goes at one
 * link's full rate. */
#include "coll/algorithms/branch.h"

static bool step(const struct collective *collective, struct segment *segment, struct step *out)
{
    int own = distance_from_root(collective);
    struct branch branch = {.parent = own ? rank_at_distance(collective, own, own - 1) : NOBODY,
                            .child_count = (uint64_t)own + 1 < ranks_of(collective),
                            .children = {rank_at_distance(collective, own, own + 1)}};

    return branch_step(collective, &branch, segment, out);
}

static uint64_t cost(const struct collective *collective)
{
    uint64_t links = ranks_of(collective) - 1;

    return branch_cost(collective, links, links, 1, 2);
}

const struct algorithm rooted_chain = {ALGO_CHAIN, .takes_vector = true, .plan = plan_usual, .cost = cost,
                                       .step = step};
