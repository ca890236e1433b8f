/* A broadcast whose root deals the pieces out, and each rank passes its own on to all the others. Every pair
 * carries a little, so it suits links that are slower than the ports at their ends. */
#include "coll/algorithms/branch.h"

enum {
    PIECES_PER_RELAY = 8,
    LANES_MAX = 256
};

static bool plan(struct collective *collective)
{
    uint64_t pieces = PIECES_PER_RELAY * (ranks_of(collective) - 1);
    size_t piece = round_down((collective->total << collective->shift) / pieces, CHUNK_UNIT);

    plan_pieces(collective, smaller(larger(piece, CHUNK_UNIT), collective->terrain->link->piece));
    collective->plan.lanes = (uint32_t)smaller(collective->plan.pieces, smaller(2 * pieces, LANES_MAX));
    /* The cost model knows of no limit on a pair. */
    return collective->request.team->algorithm == ALGO_RELAY;
}

static bool step(const struct collective *collective, struct segment *segment, struct step *out)
{
    int relays = (int)ranks_of(collective) - 1;
    int relay = 1 + (int)(segment->number % (uint64_t)relays);
    int own = distance_from_root(collective);
    int index = (int)segment->index;

    if (index >= (own == relay ? relays : 1))
        return false;

    *out = vector_step(segment, true);
    if (!own)
        out->to = rank_at_distance(collective, own, relay);
    else if (!index)
        out->from = rank_at_distance(collective, own, own == relay ? 0 : relay);
    else
        out->to = rank_at_distance(collective, own, 1 + (relay - 1 + index) % relays);
    return true;
}

const struct algorithm broadcast_relay = {ALGO_RELAY, .takes_vector = true, .plan = plan, .step = step};
