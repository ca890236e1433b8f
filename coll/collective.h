/* One call of a collective, from its arguments to its plan. A team runs them one at a time, in order. */
#ifndef PLAIT_COLL_COLLECTIVE_H
#define PLAIT_COLL_COLLECTIVE_H

#include "coll/call.h"
#include "coll/team.h"
#include "lib/base/numbers.h"

struct range {
    size_t start;
    size_t length;
};

/* One of the buffers of plait_allreduce_many. */
struct bucket {
    const char *send;
    char *recv;
    size_t end; /* The elements of this one and of all before it. */
};

/* How an algorithm cuts a call up. It goes through the pieces of `bytes` once in each round. */
struct plan {
    size_t bytes; /* All of the data, or the longest part. */
    size_t piece_bytes;
    uint64_t pieces;
    uint32_t rounds;
    uint32_t lanes;
    size_t scratch_bytes;          /* For each lane, or on a board for each piece. */
    const struct algorithm *inner; /* What a hierarchical one runs between the hosts. */
};

struct collective {
    struct request request;
    struct signature signature;
    const char *send;
    char *recv;

    /* These count elements. */
    size_t count;                   /* Of each part if they are even, and of a buffer that has no parts. */
    size_t longest;                 /* Of the parts. */
    size_t total;                   /* Of all the parts, or of the buffer. */
    const struct range *send_parts; /* By rank; NULL where they are even. */
    const struct range *recv_parts;

    const struct bucket *buckets; /* They stand in for `send` and `recv`. */
    size_t bucket_count;
    void *arrays; /* What the parts or buckets lie in. It is freed with the call's end. */

    double scale;
    void (*then)(struct team *team); /* For Plait's own calls. */

    /* Set when it starts. Algorithms count bytes of the working type, which may be wider than the caller's.
     */
    const struct shape *shape;
    const struct terrain *terrain;
    plait_type working_type;
    unsigned shift; /* The logarithm of its size. */
    bool is_plain;  /* The input can be used where it lies. */
    const struct algorithm *algorithm;
    struct plan plan;
};

/* Fill in the fields from `signature` to `arrays` first. */
void collective_start(struct team *team, struct collective *collective);

/* Puts one of Plait's own calls before the others. None may be running. */
void collective_insert(struct team *team, struct collective *collective);

/* The running collective is over, with the team's status. The next one starts. */
void collective_end(struct team *team);

/* A message's number, from the top: a zero, the call, the piece, and the step's tag. No sender gets far
 * enough ahead for the first two to wrap into each other. */
enum {
    CALL_BITS = 23,
    PIECE_BITS = 19,
    TAG_BITS = 21
};

static inline uint64_t collective_message(const struct team *team, uint64_t piece, uint32_t tag)
{
    uint64_t call = team->calls_started % (1U << CALL_BITS);

    return (call << PIECE_BITS | piece % (1U << PIECE_BITS)) << TAG_BITS | tag;
}

static inline struct collective *collective_in(const struct list *node)
{
    return container_of(node, struct collective, request.node);
}

static inline const struct reduce_kernels *kernels_of(const struct collective *collective)
{
    return collective->request.team->league->kernels;
}

static inline reduce_fn *combiner_of(const struct collective *collective)
{
    return kernels_of(collective)->combine[collective->working_type][collective->signature.op];
}

static inline bool rank_sends(const struct collective *collective, int rank)
{
    return !collective->shape->only_root_sends || (uint32_t)rank == collective->signature.root;
}

static inline bool rank_receives(const struct collective *collective, int rank)
{
    return !collective->shape->only_root_receives || (uint32_t)rank == collective->signature.root;
}

static inline struct range part_in_bytes(const struct collective *collective, const struct range *parts,
                                         size_t index)
{
    struct range part = parts ? parts[index] : (struct range){index * collective->count, collective->count};

    return (struct range){part.start << collective->shift, part.length << collective->shift};
}

/* What this rank has for `rank`, in bytes from `send`. */
static inline struct range part_for(const struct collective *collective, int rank)
{
    return part_in_bytes(collective, collective->send_parts,
                         collective->shape->sends_parts ? (size_t)rank : 0);
}

/* Where what `rank` has for this one goes, in bytes from `recv`. */
static inline struct range part_from(const struct collective *collective, int rank)
{
    return part_in_bytes(collective, collective->recv_parts,
                         collective->shape->receives_parts ? (size_t)rank : 0);
}

/* The piece of `whole` that `piece` names from its start. It may be empty. */
static inline struct range range_within(struct range whole, struct range piece)
{
    size_t start = smaller(piece.start, whole.length);

    return (struct range){whole.start + start, smaller(piece.length, whole.length - start)};
}

static inline struct range plan_piece(const struct plan *plan, uint64_t piece)
{
    return range_within((struct range){0, plan->bytes},
                        (struct range){piece * plan->piece_bytes, plan->piece_bytes});
}

#endif
