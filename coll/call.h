/* The kinds of call, and who sends what to whom in each. */
#ifndef PLAIT_COLL_CALL_H
#define PLAIT_COLL_CALL_H

#include "qp/wire.h"

enum call {
    CALL_ALLREDUCE = 1,
    CALL_BROADCAST,
    CALL_BARRIER,
    CALL_ALLTOALL,
    CALL_MESSAGE,
    CALL_ALLREDUCE_MANY,
    CALL_REDUCE,
    CALL_REDUCE_SCATTER,
    CALL_ALLGATHER,
    CALL_GATHER,
    CALL_SCATTER,
    CALL_REDUCE_SCATTERV,
    CALL_ALLGATHERV,
    CALL_GATHERV,
    CALL_SCATTERV,
    CALL_ALLTOALLV,
    CALLS
};

enum {
    CALL_TEXT_MAX = 160,
    /* In a signature's `algorithm`: the reduction keeps the order of PLAIT_REPRODUCIBLE. */
    SIGNATURE_REPRODUCIBLE = 0x80,
    /* With COUNTS_SHARED, a signature's `count` has their sum in this many bits, and their digest above. */
    SIGNATURE_SUM_BITS = 40
};

/* With COUNTS_PRIVATE, the `count` of the call as a whole. Each message has that of its pair. */
#define SIGNATURE_NO_COUNT UINT64_MAX

enum counts {
    COUNTS_EVEN,
    COUNTS_SHARED,  /* They differ by rank, and every rank knows them all. */
    COUNTS_PRIVATE, /* Only the two ends of a pair know its count. */
};

struct shape {
    const char *name;
    enum call family; /* The plain call whose algorithms it has. */
    bool only_root_sends;
    bool only_root_receives;
    bool sends_parts;    /* `send` has a part for each rank. */
    bool receives_parts; /* `recv` has. */
    bool combines;
    enum counts counts;
};

extern const struct shape shapes[CALLS];

/* The signature may have come from the wire. */
const char *call_describe(const struct signature *signature, char text[CALL_TEXT_MAX]);

const char *call_name(const struct signature *signature);

/* A negative `peer` or `tag` stands for any. */
const char *message_describe(const struct signature *signature, bool is_send, int peer, int tag,
                             char text[CALL_TEXT_MAX]);

/* Only such a call can end on one rank before another has entered it. */
static inline bool call_has_root(unsigned call)
{
    return call < CALLS && (shapes[call].only_root_sends || shapes[call].only_root_receives);
}

#endif
