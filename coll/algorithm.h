/* What an algorithm is. Over streams it is a function from a segment and a step's number to what is sent and
 * received, which lanes.c runs. On a board it is a few stages, which board/rounds.c runs. On an
 * overlay it is a scheduler, which overlay/coordinator.c runs. */
#ifndef PLAIT_COLL_ALGORITHM_H
#define PLAIT_COLL_ALGORITHM_H

#include "coll/collective.h"

enum {
    LANES = 4,
    STAGES_MAX = 3,
    /* Pieces and blocks are whole cache lines, which also keeps every element whole. */
    BLOCK_ALIGNMENT = 64
};

/* For each lane, unless a group is so large that a cache line for each rank is more. */
#define SCRATCH_MOST (2 * MIB)

/* One piece in one round. */
struct segment {
    uint32_t round;
    uint64_t number; /* Of the piece. */
    struct range piece;
    const char *send; /* These two are the piece itself, for an algorithm that `takes_vector`. */
    char *recv;
    char *scratch;
    uint32_t phase; /* The algorithm's own. */
    uint32_t index; /* Of the step, within the phase. */
};

/* A step ends when both its send and its receive have. With neither, it copies `source` to `target`. */
struct step {
    int to; /* Either may be NOBODY. */
    int from;
    uint32_t tag; /* The same at both ends of a message, and unique for the pair and the piece. */
    const char *source;
    size_t source_bytes;
    char *target; /* It may be `source`. */
    size_t target_bytes;
    const char *operand; /* If set, `target` becomes its reduction with what arrives. */
    bool ends_reduction; /* `target` then holds every rank's part. */
};

/* What one segment asks of the links. */
struct load {
    uint64_t steps; /* These three are along its longest path. */
    uint64_t
        grants; /* The crossings that waiting for them adds. One for an idle receiver is there already. */
    uint64_t path_bytes;
    uint64_t messages; /* The rest are at its busiest rank. */
    uint64_t bytes;
    uint64_t reduced;
    uint64_t copied;
    uint64_t peers;
    bool is_one_way; /* No rank waits for its own data to come back. */
    bool has_rounds; /* Every segment for one peer goes before any for the next. */
};

/* An all-reduce of a segment among some ranks. It returns false past the last step. */
typedef bool circle_step_fn(const struct circle *circle, const struct segment *segment, struct step *out);

typedef void stage_fn(struct board *board, uint64_t piece);

struct algorithm {
    enum algorithm_name name;
    /* It sees the data as one run of bytes, and not as parts. An all-reduce of this kind serves any
     * reduction, since each rank can keep just what is its own. */
    bool takes_vector;
    bool keeps_order; /* It combines the ranks in the order that PLAIT_REPRODUCIBLE fixes. */

    /* Returns false if it cannot run the call. Only the plan's rounds and lanes may differ by rank. */
    bool (*plan)(struct collective *collective);
    /* The picoseconds that the plan would take. */
    uint64_t (*cost)(const struct collective *collective);

    /* Returns false past the segment's last step. */
    bool (*step)(const struct collective *collective, struct segment *segment, struct step *out);
    void (*enter)(struct board *board);
    stage_fn *stages[STAGES_MAX];
    const struct scheduler *scheduler;

    /* For the all-reduces that can run between the hosts. */
    circle_step_fn *step_among;
    struct load (*load_among)(const struct link_model *link, uint64_t ranks, uint64_t bytes);
    uint64_t (*pieces_among)(uint64_t ranks); /* How many of the link's pieces make one of its own. */
};

extern const struct algorithm alone_copy, alone_reduction, allreduce_doubling, allreduce_halving,
    allreduce_ring, reduce_scatter_ring, allgather_ring, rooted_tree, parts_tree, allreduce_binary,
    rooted_binary, rooted_chain, allgather_bruck, alltoall_bruck, any_pairwise, allreduce_hierarchical,
    allgather_hierarchical, alltoall_hierarchical, any_direct, allreduce_sliced, any_serial, broadcast_relay,
    any_adaptive, any_tsengine;

/* planner.c. Chooses from what every rank knows, so all choose the same. */
void collective_plan(struct team *team, struct collective *collective);

/* Plans one round, in pieces of the data or of each part. */
void plan_pieces(struct collective *collective, size_t piece_bytes);

/* The same, with the link's own size of piece. */
bool plan_usual(struct collective *collective);

/* The same, with scratch for a piece from each of `parts` ranks. */
void plan_with_scratch(struct collective *collective, size_t parts);

/* cost.c. The time of one segment alone, and what it adds to a stream of them. */
struct cost {
    uint64_t alone;
    uint64_t added;
    uint64_t connects; /* To make room for its peers. The segments that run together share it. */
    bool connects_once;
};
struct cost cost_on(const struct link_model *link, uint32_t connections, struct load load);
uint64_t cost_of_plan(const struct plan *plan, struct cost segment, bool is_one_way);
uint64_t cost_of(const struct collective *collective, struct load load);

/* The `plan`, `cost` and `step` of an all-reduce that can run between the hosts. */
bool plan_among_all(struct collective *collective);
uint64_t cost_among_all(const struct collective *collective);
bool step_among_all(const struct collective *collective, struct segment *segment, struct step *out);

static inline uint64_t ranks_of(const struct collective *collective)
{
    return (uint64_t)collective->terrain->by_rank.size;
}

/* Block number `block` of `length` bytes that are shared out among `blocks`. The last may be empty. */
static inline struct range block_of(size_t length, uint64_t blocks, uint64_t block)
{
    size_t full = round_up(divide_up(length, blocks), BLOCK_ALIGNMENT);

    return range_within((struct range){0, length}, (struct range){block * full, full});
}

static inline struct step copy_step(char *target, const char *source, size_t bytes)
{
    return (struct step){
        .to = NOBODY, .from = NOBODY, .source = source, .target = target, .target_bytes = bytes};
}

/* A step on the whole segment, with nobody yet to send it to or receive it from. Until the first receive,
 * what this rank has is its input. */
static inline struct step vector_step(const struct segment *segment, bool has_received)
{
    return (struct step){.to = NOBODY,
                         .from = NOBODY,
                         .source = has_received ? segment->recv : segment->send,
                         .source_bytes = segment->piece.length,
                         .target = segment->recv,
                         .target_bytes = segment->piece.length};
}

/* Copies the segment's piece of what this rank has for `rank`. */
static inline struct step load_step(const struct collective *collective, const struct segment *segment,
                                    int rank, char *target)
{
    struct range piece = range_within(part_for(collective, rank), segment->piece);

    return copy_step(target, collective->send + piece.start, piece.length);
}

/* Copies the segment's piece of what `rank` had for this one into its place. */
static inline struct step store_step(const struct collective *collective, const struct segment *segment,
                                     int rank, const char *source)
{
    struct range piece = range_within(part_from(collective, rank), segment->piece);

    return copy_step(collective->recv + piece.start, source, piece.length);
}

/* Copies the segment's piece of what this rank has for itself. */
static inline struct step keep_step(const struct collective *collective, const struct segment *segment)
{
    int rank = collective->terrain->by_rank.place;

    return store_step(collective, segment, rank, load_step(collective, segment, rank, NULL).source);
}

static inline void segment_next_phase(struct segment *segment)
{
    segment->phase++;
    segment->index = 0;
}

#endif
