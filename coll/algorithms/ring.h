/* The laps of a ring, for algorithms that run one among some of the ranks. */
#ifndef PLAIT_COLL_ALGORITHMS_RING_H
#define PLAIT_COLL_ALGORITHMS_RING_H

#include "coll/algorithm.h"

/* Step `index` of an all-reduce whose segment has a block for each of the first `blocks` places. After the
 * first lap each place has reduced its own block, and after the second it has them all. */
struct step ring_reduce_step(const struct circle *circle, const struct segment *segment, uint32_t blocks,
                             uint32_t index);

/* Step `index` of an all-gather's one lap. Each place starts with the part of that place's rank in `owners`.
 */
struct step ring_gather_step(const struct collective *collective, const struct segment *segment,
                             const struct circle *circle, const struct circle *owners, uint32_t index);

/* One lap with blocks of this size. */
static inline struct load ring_load(const struct link_model *link, uint64_t ranks, uint64_t bytes)
{
    return (struct load){.steps = ranks - 1,
                         .grants = (ranks - 1) * needs_grant(link, bytes),
                         .path_bytes = (ranks - 1) * bytes,
                         .messages = ranks - 1,
                         .bytes = (ranks - 1) * bytes,
                         .peers = smaller(ranks - 1, 2)};
}

#endif
