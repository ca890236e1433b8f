#include "coll/overlay/tree.h"

#include <math.h>

/* Speeds are uncertain, so load that is no bottleneck yet still counts a little. */
static const double CAUTION = 0.4;

static enum side other(enum side side)
{
    return side == SIDE_SENDING ? SIDE_RECEIVING : SIDE_SENDING;
}

/* The time that an edge, and the port of its parent, need for all but the last piece if they take the stripe.
 */
static double edge_backlog(const struct tree *tree, const struct edge *down)
{
    return (down->bytes[tree->side] + tree->stripe_bytes - tree->piece_bytes) * down->pace[tree->side];
}

static double port_backlog(const struct tree *tree, const struct vertex *parent, double owed)
{
    return (parent->bytes[tree->side] + owed + tree->stripe_bytes - tree->piece_bytes) *
           parent->pace[tree->side];
}

static double score_of(const struct tree *tree, int parent, const struct edge *down)
{
    const struct bud *bud = &tree->buds[parent];
    const struct vertex *vertex = &tree->mesh[parent];
    double on_edge = edge_backlog(tree, down);
    double on_port = port_backlog(tree, vertex, vertex->owed[tree->side]);

    return bud->delay + tree->piece_bytes * down->pace[tree->side] +
           fmax(bud->backlog, fmax(on_edge, on_port)) + CAUTION * (on_edge + on_port);
}

/* The first copy should go to a rank that can pass it on, or the start has to send another. */
static double onward_score(const struct tree *tree, int rank)
{
    const struct vertex *vertex = &tree->mesh[rank];
    double best = INFINITY;

    for (const struct edge *edge = vertex->edges; edge < vertex->edges + vertex->degree; edge++) {
        if (!tree->buds[edge->peer].is_reached)
            best = fmin(best, score_of(tree, rank, edge));
    }
    return isinf(best) ? 0 : best;
}

static void choose_parent(const struct tree *tree, int rank, bool looks_onward)
{
    struct bud *bud = &tree->buds[rank];
    struct vertex *vertex = &tree->mesh[rank];

    bud->score = INFINITY;
    for (struct edge *edge = vertex->edges; edge < vertex->edges + vertex->degree; edge++) {
        double score = tree->buds[edge->peer].is_reached ? score_of(tree, edge->peer, edge->twin) : INFINITY;

        if (score < bud->score) {
            bud->score = score;
            bud->edge = edge;
        }
    }
    if (looks_onward && bud->edge)
        bud->score = fmax(bud->score, onward_score(tree, rank));
}

static void reconsider_around(const struct tree *tree, int rank)
{
    const struct vertex *vertex = &tree->mesh[rank];

    for (const struct edge *edge = vertex->edges; edge < vertex->edges + vertex->degree; edge++) {
        if (!tree->buds[edge->peer].is_reached)
            choose_parent(tree, edge->peer, false);
    }
}

/* `count` is 1 to add the rank's edge, and -1 to take it away. */
static void charge(const struct tree *tree, int rank, int count)
{
    struct edge *up = tree->buds[rank].edge;
    double bytes = count * tree->stripe_bytes;

    up->twin->bytes[tree->side] += bytes;
    up->bytes[other(tree->side)] += bytes;
    tree->mesh[up->peer].bytes[tree->side] += bytes;
    tree->mesh[rank].bytes[other(tree->side)] += bytes;
    tree->buds[up->peer].children += count;
}

static void attach(const struct tree *tree, int rank)
{
    struct bud *bud = &tree->buds[rank];
    const struct edge *down = bud->edge->twin;
    int parent = bud->edge->peer;

    bud->is_reached = true;
    bud->delay = tree->buds[parent].delay + tree->piece_bytes * down->pace[tree->side];
    bud->backlog = fmax(tree->buds[parent].backlog,
                        fmax(edge_backlog(tree, down), port_backlog(tree, &tree->mesh[parent], 0)));
    charge(tree, rank, 1);
    reconsider_around(tree, parent);
    reconsider_around(tree, rank);
}

static int best_unreached(const struct tree *tree)
{
    int best = NOBODY;

    for (int rank = 0; rank < tree->ranks; rank++) {
        const struct bud *bud = &tree->buds[rank];

        if (!bud->is_reached && bud->edge && (best == NOBODY || bud->score < tree->buds[best].score))
            best = rank;
    }
    return best;
}

/* Takes away the rank if it relays to nobody, and so on upwards. */
static void prune(const struct tree *tree, int rank)
{
    for (struct bud *bud = &tree->buds[rank]; bud->edge && !bud->is_wanted && !bud->children;
         bud = &tree->buds[rank]) {
        int parent = bud->edge->peer;

        charge(tree, rank, -1);
        bud->edge = NULL;
        rank = parent;
    }
}

double tree_grow(const struct tree *tree)
{
    int missing = 0;
    double seconds = 0;

    for (struct bud *bud = tree->buds; bud < tree->buds + tree->ranks; bud++) {
        *bud =
            (struct bud){.is_start = bud->is_start, .is_wanted = bud->is_wanted, .is_reached = bud->is_start};
        missing += bud->is_wanted && !bud->is_start;
    }
    for (int rank = 0; rank < tree->ranks; rank++) {
        if (!tree->buds[rank].is_start)
            choose_parent(tree, rank, missing > 1);
    }

    while (missing) {
        int rank = best_unreached(tree);

        attach(tree, rank);
        if (tree->buds[rank].is_wanted) {
            missing--;
            seconds = fmax(seconds, tree->buds[rank].delay + tree->buds[rank].backlog);
        }
    }

    for (struct bud *bud = tree->buds; bud < tree->buds + tree->ranks; bud++) {
        if (!bud->is_reached)
            bud->edge = NULL;
    }
    for (int rank = 0; rank < tree->ranks; rank++)
        prune(tree, rank);
    return seconds;
}
