/* The calls that have a root, on a binomial tree: log2(n) steps reach every rank. Each subtree is a run of
 * distances from the root, so its parts travel as one message. */
#include "coll/algorithms/branch.h"

struct subtree {
    int own; /* This rank's distance from the root. */
    uint32_t size;
    struct branch branch;
};

/* A distance's lowest set bit leads to its parent, and each smaller bit to a child. */
static struct subtree subtree_of(const struct collective *collective)
{
    int own = distance_from_root(collective);
    int span = own & -own;
    uint64_t rest = ranks_of(collective) - (uint64_t)own;
    struct subtree tree = {own,
                           (uint32_t)(own ? smaller(span, rest) : rest),
                           {.parent = own ? rank_at_distance(collective, own, own - span) : NOBODY}};

    for (uint32_t child = 1; child < tree.size; child *= 2)
        tree.branch.children[tree.branch.child_count++] = rank_at_distance(collective, own, own + (int)child);
    return tree;
}

static bool step_vector(const struct collective *collective, struct segment *segment, struct step *out)
{
    struct subtree tree = subtree_of(collective);

    return branch_step(collective, &tree.branch, segment, out);
}

/* A rank sends to all its children at once, so each has its copy only when all have. The slowest path leads
 * through last children, and then into a subtree that is complete. */
static uint64_t copies_on_the_way_down(uint64_t ranks)
{
    uint64_t most = 0;

    for (uint64_t above = 0; ranks > 1;) {
        uint64_t children = log2_up(ranks);

        above += children;
        most = larger(most, above + (children - 1) * (larger(children, 2) - 2) / 2);
        ranks -= UINT64_C(1) << (children - 1);
    }
    return most;
}

static uint64_t cost_vector(const struct collective *collective)
{
    uint64_t levels = log2_up(ranks_of(collective));
    uint64_t copies = collective->shape->combines ? levels : copies_on_the_way_down(ranks_of(collective));

    return branch_cost(collective, log2_down(ranks_of(collective)), copies, levels, levels);
}

const struct algorithm rooted_tree = {ALGO_TREE, .takes_vector = true, .plan = plan_usual,
                                      .cost = cost_vector, .step = step_vector};

static bool plan_parts(struct collective *collective)
{
    plan_with_scratch(collective, ranks_of(collective));
    collective->plan.scratch_bytes = subtree_of(collective).size * collective->plan.piece_bytes;
    return true;
}

/* A gather copies its own part in, takes each child's subtree, and hands all to its parent or, at the root,
 * copies them out. A scatter makes the same moves backwards. */
static bool step_parts(const struct collective *collective, struct segment *segment, struct step *out)
{
    struct subtree tree = subtree_of(collective);
    bool gathers = collective->shape->only_root_receives;
    size_t length = segment->piece.length;
    uint32_t last_child = tree.branch.child_count;
    uint32_t moves = 1 + last_child + (tree.own ? 1 : tree.size);

    if (segment->index == moves)
        return false;

    uint32_t move = gathers ? segment->index : moves - 1 - segment->index;

    if (move == 0 || (move > last_child && !tree.own)) {
        uint32_t distance = move ? move - last_child - 1 : 0;
        int rank = rank_at_distance(collective, tree.own, tree.own + (int)distance);
        char *place = segment->scratch + distance * length;

        *out = gathers == !move ? load_step(collective, segment, rank, place)
                                : store_step(collective, segment, rank, place);
        return true;
    }

    bool is_child = move <= last_child;
    uint32_t first = is_child ? 1U << (move - 1) : 0;

    *out = copy_step(segment->scratch + first * length, segment->scratch + first * length,
                     (is_child ? smaller(first, tree.size - first) : tree.size) * length);
    out->source_bytes = out->target_bytes;
    *(gathers == is_child ? &out->from : &out->to) =
        is_child ? tree.branch.children[move - 1] : tree.branch.parent;
    return true;
}

static uint64_t cost_parts(const struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    uint64_t bytes = collective->plan.piece_bytes;
    bool is_granted = (ranks - 1) * bytes > log2_up(ranks) * collective->terrain->link->eager_most;
    uint64_t grants = collective->shape->only_root_receives ? 2 * log2_up(ranks) - log2_down(ranks) : 1;

    return cost_of(collective, (struct load){.steps = log2_down(ranks),
                                             .grants = grants * is_granted,
                                             .path_bytes = (ranks - 1) * bytes,
                                             .messages = log2_up(ranks),
                                             .bytes = (ranks - 1) * bytes,
                                             .copied = (ranks + 2) * bytes,
                                             .peers = log2_up(ranks),
                                             .is_one_way = true});
}

const struct algorithm parts_tree = {ALGO_TREE, .plan = plan_parts, .cost = cost_parts, .step = step_parts};
