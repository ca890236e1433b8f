/* Two pipelined binary trees, which take the pieces in turn. The inner ranks of one are leaves of the other,
 * so the load is nearly that of a chain while a piece crosses only log2(n) links. An all-reduce goes up a
 * tree and down again. */
#include "coll/algorithms/branch.h"

enum {
    ALLREDUCE_LANES = 8
};

/* A tree is a heap of nodes. The mirror image has them in reverse, apart from a root that is fixed. */
struct heap {
    const struct circle *circle;
    int root; /* The place of node 0. */
    int direction;
};

static struct branch branch_in(struct heap heap)
{
    const struct circle *circle = heap.circle;
    int node = circle_wrap(circle, (circle->place - heap.root) * heap.direction);
    struct branch branch = {.parent = node ? circle_rank(circle, heap.root + (node - 1) / 2 * heap.direction)
                                           : NOBODY};

    for (int child = 2 * node + 2; child > 2 * node; child--) {
        if (child < circle->size)
            branch.children[branch.child_count++] = circle_rank(circle, heap.root + child * heap.direction);
    }
    return branch;
}

static bool step_rooted(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct terrain *terrain = collective->terrain;
    struct branch branch =
        branch_in((struct heap){&terrain->by_host, terrain_place_of(terrain, collective->signature.root),
                                segment->number % 2 ? -1 : 1});

    return branch_step(collective, &branch, segment, out);
}

static uint64_t cost_rooted(const struct collective *collective)
{
    uint64_t depth = log2_down(ranks_of(collective));
    uint64_t width = smaller(ranks_of(collective) - 1, 2);
    bool ends_in_only_child = ranks_of(collective) == UINT64_C(1) << depth;

    return branch_cost(collective, depth, 2 * depth - ends_in_only_child, width,
                       collective->plan.pieces > 1 ? 4 : 3);
}

const struct algorithm rooted_binary = {ALGO_BINARY, .takes_vector = true, .plan = plan_usual,
                                        .cost = cost_rooted, .step = step_rooted};

static bool plan_allreduce(struct collective *collective)
{
    plan_usual(collective);
    collective->plan.lanes = (uint32_t)smaller(collective->plan.pieces, ALLREDUCE_LANES);
    return true;
}

static bool step_allreduce(const struct collective *collective, struct segment *segment, struct step *out)
{
    const struct circle *circle = &collective->terrain->by_host;
    struct branch branch =
        branch_in(segment->number % 2 ? (struct heap){circle, -1, -1} : (struct heap){circle, 0, 1});

    return branch_step_up(&branch, segment, segment->index, out) ||
           branch_step_down(&branch, segment, segment->index - branch_steps(&branch), out);
}

static uint64_t cost_allreduce(const struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    uint64_t bytes = collective->plan.piece_bytes;
    uint64_t depth = log2_down(ranks);
    uint64_t width = smaller(ranks - 1, 2);

    return cost_of(collective,
                   (struct load){.steps = 2 * depth,
                                 .grants = 2 * depth * needs_grant(collective->terrain->link, bytes),
                                 .path_bytes = 2 * depth * width * bytes,
                                 .messages = width,
                                 .bytes = width * bytes,
                                 .reduced = bytes,
                                 .peers = smaller(ranks - 1, collective->plan.pieces > 1 ? 4 : 3)});
}

const struct algorithm allreduce_binary = {ALGO_BINARY, .takes_vector = true, .plan = plan_allreduce,
                                           .cost = cost_allreduce, .step = step_allreduce};
