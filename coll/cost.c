/* The model of time by which algorithms are chosen. It uses only integers, so that all CPUs agree. */
#include "coll/algorithm.h"

enum {
    PER_BYTE_REDUCED = 20,
    PER_BYTE_COPIED = 20,
    CACHED_QPS = 512
};

struct cost cost_on(const struct link_model *link, uint32_t connections, struct load load)
{
    uint64_t own_work = load.reduced * PER_BYTE_REDUCED + load.copied * PER_BYTE_COPIED;
    uint64_t per_message = (load.grants ? link->per_message : link->per_eager_message) +
                           (load.peers > CACHED_QPS ? link->per_cache_miss : 0);
    uint64_t added = load.messages * per_message + load.bytes * link->per_byte + own_work;
    uint64_t path = (load.steps + load.grants) * link->latency + load.path_bytes * link->per_byte;
    /* Peers are used in turn, so with too few connections each has been evicted before it is needed again.
     * A rank that sits a round out still waits while the others connect. */
    uint64_t connects = load.peers > connections ? load.peers + load.has_rounds : 0;

    return (struct cost){.alone = larger(path + own_work, added),
                         .added = added,
                         .connects = connects * link->per_connect,
                         .connects_once = load.has_rounds};
}

uint64_t cost_of_plan(const struct plan *plan, struct cost segment, bool is_one_way)
{
    uint64_t added = larger(segment.added, is_one_way ? 0 : segment.alone / plan->lanes);
    uint64_t passes = segment.connects_once ? 1 : divide_up(plan->pieces, LANES);

    return segment.alone + (plan->pieces - 1) * added + passes * segment.connects;
}

uint64_t cost_of(const struct collective *collective, struct load load)
{
    const struct terrain *terrain = collective->terrain;

    return cost_of_plan(&collective->plan, cost_on(terrain->link, terrain->connections, load),
                        load.is_one_way);
}

uint64_t cost_among_all(const struct collective *collective)
{
    return cost_of(collective,
                   collective->algorithm->load_among(collective->terrain->link, ranks_of(collective),
                                                     collective->plan.piece_bytes));
}
