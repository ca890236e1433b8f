/* Each part goes straight to its rank. A root takes the others in turn. Without a root, in round k rank r
 * exchanges with rank k - r, and that rank with r, over one connection. Only a wave of rounds runs at once,
 * small enough for the budget, so the pool does not thrash. */
#include "coll/algorithm.h"

enum {
    WAVE_MOST = 32,
    LANES_FOR_PIECES = 8
};

/* The other half is for the next wave's connects, and for ranks that are ahead of this one. */
static uint64_t wave_within(uint32_t connections)
{
    return smaller(larger(connections / 2, 1), WAVE_MOST);
}

static bool plan(struct collective *collective)
{
    const struct terrain *terrain = collective->terrain;
    struct plan *plan = &collective->plan;
    uint64_t wave = wave_within(context_connections(&collective->request.team->context, terrain->is_local));
    bool is_leaf = call_has_root(collective->signature.call) &&
                   collective->signature.root != (uint32_t)terrain->by_rank.place;

    plan_pieces(collective, collective->shape->counts == COUNTS_PRIVATE ? SIZE_MAX : terrain->link->piece);
    plan->rounds = is_leaf ? 1 : (uint32_t)ranks_of(collective);
    plan->lanes = (uint32_t)smaller(plan->pieces > 1 ? smaller(wave * plan->pieces, LANES_FOR_PIECES) : wave,
                                    plan->pieces * plan->rounds);
    return true;
}

static int partner_in(const struct collective *collective, uint32_t round)
{
    const struct circle *circle = &collective->terrain->by_rank;
    int root = (int)collective->signature.root;

    if (!call_has_root(collective->signature.call))
        return circle_wrap(circle, (int)round - circle->place);
    return circle->place == root ? circle_wrap(circle, root + 1 + (int)round) : root;
}

static bool step(const struct collective *collective, struct segment *segment, struct step *out)
{
    int rank = collective->terrain->by_rank.place;
    int partner = partner_in(collective, segment->round);
    /* Ends that disagree on a count could each wait for the other, so a short head, which never waits for a
     * grant that is not asked for, goes first. */
    bool has_head = collective->shape->counts == COUNTS_PRIVATE && partner != rank;
    struct segment cut = *segment;

    if (segment->index > has_head)
        return false;
    if (has_head)
        cut.piece = segment->index ? (struct range){CHUNK_UNIT, SIZE_MAX} : (struct range){0, CHUNK_UNIT};
    if (partner == rank) {
        *out = keep_step(collective, segment);
        return true;
    }

    *out = (struct step){.to = NOBODY, .from = NOBODY, .tag = segment->index};
    if (rank_sends(collective, rank) && rank_receives(collective, partner)) {
        struct step sent = load_step(collective, &cut, partner, NULL);

        out->to = !segment->index || sent.target_bytes ? partner : NOBODY;
        out->source = sent.source;
        out->source_bytes = sent.target_bytes;
    }
    if (rank_sends(collective, partner) && rank_receives(collective, rank)) {
        struct step received = store_step(collective, &cut, partner, NULL);

        out->from = !segment->index || received.target_bytes ? partner : NOBODY;
        out->target = received.target;
        out->target_bytes = received.target_bytes;
    }
    return out->to != NOBODY || out->from != NOBODY;
}

static uint64_t cost(const struct collective *collective)
{
    uint64_t peers = ranks_of(collective) - 1;
    uint64_t bytes = collective->plan.piece_bytes;
    bool has_root = call_has_root(collective->signature.call);
    uint64_t waves = has_root ? 1 : divide_up(peers, wave_within(collective->terrain->connections));

    return cost_of(collective,
                   (struct load){.steps = waves,
                                 .grants = waves * needs_grant(collective->terrain->link, bytes),
                                 .path_bytes = peers * bytes,
                                 .messages = peers,
                                 .bytes = peers * bytes,
                                 .copied = collective->shape->family == CALL_BROADCAST ? 0 : bytes,
                                 .peers = peers,
                                 .is_one_way = true,
                                 .has_rounds = true});
}

const struct algorithm any_pairwise = {ALGO_PAIRWISE, .plan = plan, .cost = cost, .step = step};
