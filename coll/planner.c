/* Chooses an algorithm by a model of its time, and cuts the call into segments. */
#include "coll/collective.h"

enum {
    LANES = 4
};

/* Times are in picoseconds. Only their ratios matter. */
struct link_model {
    uint64_t per_message;
    uint64_t per_byte;
    uint64_t per_byte_reduced;
    size_t piece;
};

/* A piece is one packet, and stays in the second-level cache between its copy and its reduction. */
static const struct link_model shared_memory = {400000, 50, 20, 64 * KIB};

/* A 100 Gb/s link. A piece is one grant. */
static const struct link_model network = {5000000, 80, 20, 256 * KIB};

static double time_of(const struct link_model *link, double messages, double bytes, double bytes_reduced)
{
    return messages * (double)link->per_message + bytes * (double)link->per_byte +
           bytes_reduced * (double)link->per_byte_reduced;
}

static const struct algorithm *choose_allreduce(const struct link_model *link, int size, size_t length)
{
    double bytes = (double)length;
    bool folds = size & (size - 1);
    double rounds = log2_down((uint64_t)size) + 2 * folds;
    double share = bytes * (size - 1) / size;

    return time_of(link, 2 * (size - 1), 2 * share, share) <
                   time_of(link, rounds, rounds * bytes, (rounds - folds) * bytes)
               ? &allreduce_ring
               : &allreduce_doubling;
}

static const struct algorithm *choose_broadcast(const struct link_model *link, int size, size_t length)
{
    double bytes = (double)length;
    double levels = log2_up((uint64_t)size);
    double first_piece = (double)smaller(length, link->piece);

    return time_of(link, size - 1, bytes + (size - 2) * first_piece, 0) <
                   time_of(link, levels, levels * bytes, 0)
               ? &broadcast_chain
               : &broadcast_tree;
}

static const struct algorithm *choose(const struct team *team, const struct link_model *link,
                                      const struct collective *collective)
{
    enum algorithm_name forced = team->algorithm;

    if (team->size == 1)
        return &alone_copy;

    switch (collective->signature.call) {
    case CALL_ALLREDUCE:
        if (forced == ALGO_RING || forced == ALGO_DOUBLING)
            return forced == ALGO_RING ? &allreduce_ring : &allreduce_doubling;
        return choose_allreduce(link, team->size, collective->bytes);
    case CALL_BROADCAST:
        if (forced == ALGO_CHAIN || forced == ALGO_TREE)
            return forced == ALGO_CHAIN ? &broadcast_chain : &broadcast_tree;
        return choose_broadcast(link, team->size, collective->bytes);
    case CALL_ALLTOALL:
        return &alltoall_pairwise;
    default:
        /* A barrier is an all-reduce of nothing. */
        return &allreduce_doubling;
    }
}

void plan_in_pieces(struct collective *collective, size_t piece, uint32_t connections)
{
    (void)connections;
    collective->segment_bytes = piece;
    /* An empty call still has one segment: its messages are what shows that the ranks agree. */
    collective->segments = collective->bytes <= piece ? 1 : divide_up(collective->bytes, piece);
    collective->lanes = (uint32_t)smaller(collective->segments, LANES);
}

void collective_plan(const struct team *team, struct collective *collective)
{
    const struct link_model *link = team->is_local ? &shared_memory : &network;

    collective->rank = team->rank;
    collective->size = team->size;
    collective->algorithm = choose(team, link, collective);
    collective->signature.algorithm = (uint8_t)collective->algorithm->name;
    collective->algorithm->plan(collective, link->piece, context_connections(&team->context, team->is_local));
}
