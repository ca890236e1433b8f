#include "coll/overlay/mesh.h"

#include "lib/base/random.h"

#include <math.h>

static const double PORT_HOPE = 1.2;

struct candidate {
    float pace;
    uint32_t draw; /* Breaks ties, so that pairs of which nothing is known form a graph of short ways. */
    uint16_t ends[2];
};

struct builder {
    const struct speeds *speeds;
    double unknown_pace;
    struct vertex *vertices;
    struct candidate *candidates;
    size_t count;
    int *leaders; /* Of the parts that are joined already. */
};

/* The mean pace leans to the slow pairs, so data takes an unknown one only for want of better. */
static double guess_pace(const struct speeds *speeds)
{
    size_t pairs = (size_t)speeds->ranks * (size_t)speeds->ranks;
    size_t known = 0;
    double sum = 0;

    for (size_t index = 0; index < pairs; index++) {
        known += speeds->pairs[index].pace > 0;
        sum += speeds->pairs[index].pace;
    }
    return known ? sum / (double)known : 1;
}

static double pace_of(const struct builder *builder, int sender, int receiver)
{
    double pace = speed_of(builder->speeds, sender, receiver)->pace;

    return pace > 0 ? pace : builder->unknown_pace;
}

static int compare_candidates(const void *left_pointer, const void *right_pointer)
{
    const struct candidate *left = left_pointer;
    const struct candidate *right = right_pointer;

    if (left->pace != right->pace)
        return left->pace < right->pace ? -1 : 1;
    return (left->draw > right->draw) - (left->draw < right->draw);
}

static void list_candidates(struct builder *builder, const bool *is_present)
{
    for (int high = 0; high < builder->speeds->ranks; high++) {
        for (int low = 0; low < high && is_present[high]; low++) {
            if (is_present[low])
                builder->candidates[builder->count++] = (struct candidate){
                    .pace = (float)(pace_of(builder, low, high) + pace_of(builder, high, low)),
                    .draw = (uint32_t)hash_combine((uint64_t)low, (uint64_t)high),
                    .ends = {(uint16_t)low, (uint16_t)high}};
        }
    }
    qsort(builder->candidates, builder->count, sizeof *builder->candidates, compare_candidates);
}

static struct edge *add_edge(const struct builder *builder, int rank, int peer)
{
    struct vertex *vertex = &builder->vertices[rank];
    struct edge *edge = &vertex->edges[vertex->degree++];

    *edge = (struct edge){.peer = peer, .pace = {pace_of(builder, rank, peer), pace_of(builder, peer, rank)}};
    return edge;
}

static void join(const struct builder *builder, int low, int high)
{
    struct edge *up = add_edge(builder, low, high);
    struct edge *down = add_edge(builder, high, low);

    up->twin = down;
    down->twin = up;
}

static int leader_of(int *leaders, int rank)
{
    while (leaders[rank] != rank)
        rank = leaders[rank] = leaders[leaders[rank]];
    return rank;
}

/* Adds the fastest pairs that are left. As a forest, they cross every gap between sites, however slow. */
static void add_layer(struct builder *builder, int degree_max, bool is_forest)
{
    size_t left = 0;

    for (int rank = 0; rank < builder->speeds->ranks; rank++)
        builder->leaders[rank] = rank;

    for (size_t index = 0; index < builder->count; index++) {
        const uint16_t *ends = builder->candidates[index].ends;

        if (builder->vertices[ends[0]].degree >= degree_max ||
            builder->vertices[ends[1]].degree >= degree_max ||
            (is_forest && leader_of(builder->leaders, ends[0]) == leader_of(builder->leaders, ends[1]))) {
            builder->candidates[left++] = builder->candidates[index];
            continue;
        }

        builder->leaders[leader_of(builder->leaders, ends[0])] = leader_of(builder->leaders, ends[1]);
        join(builder, ends[0], ends[1]);
    }
    builder->count = left;
}

/* A port is at least as fast as its fastest pair, but a short transfer can make a pair seem faster than it
 * is.
 */
static void rate_ports(const struct builder *builder, int rank)
{
    struct vertex *vertex = &builder->vertices[rank];

    for (enum side side = 0; side < SIDES; side++) {
        double proven = builder->speeds->ports[rank][side].pace;

        vertex->pace[side] = proven > 0 ? proven : INFINITY;
        for (int index = 0; index < vertex->degree; index++)
            vertex->pace[side] = fmin(vertex->pace[side], vertex->edges[index].pace[side]);
        vertex->pace[side] = fmax(vertex->pace[side], proven / PORT_HOPE);
    }
}

struct vertex *mesh_create(const struct speeds *speeds, const bool *is_present, int degree_max)
{
    size_t ranks = (size_t)speeds->ranks;
    struct builder builder = {.speeds = speeds,
                              .unknown_pace = guess_pace(speeds),
                              .vertices = calloc(ranks, sizeof *builder.vertices),
                              .candidates = calloc(ranks * ranks / 2 + 1, sizeof *builder.candidates),
                              .leaders = calloc(ranks, sizeof *builder.leaders)};
    struct vertex *vertices =
        builder.vertices && builder.candidates && builder.leaders ? builder.vertices : NULL;

    if (vertices) {
        list_candidates(&builder, is_present);
        /* The first layer is a path through all the ranks. */
        for (int degree = 2; degree <= degree_max; degree += 2)
            add_layer(&builder, degree, true);
        add_layer(&builder, degree_max, false);
        for (int rank = 0; rank < speeds->ranks; rank++)
            rate_ports(&builder, rank);
    } else {
        free(builder.vertices);
    }
    free(builder.candidates);
    free(builder.leaders);
    return vertices;
}
