/* All that rank 0 knows: the ranks, and what was measured between them. */
#ifndef PLAIT_TOOLS_CHECK_RECORD_H
#define PLAIT_TOOLS_CHECK_RECORD_H

#include "tools/check/member.h"

#include <stdint.h>

/* A rank has a slot for each of its rails, and these two. */
enum {
    SLOT_TCP = PORTS_MAX,
    SLOT_SHM,
    SLOTS
};

/* Later ones explain earlier ones: a lossy link is slow too. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_SLOW,
    TROUBLE_STALL,
    TROUBLE_LOSS,
    TROUBLE_MTU,
    TROUBLE_SILENCE,
    TROUBLE_UNMET,
    TROUBLE_UNUSABLE,
    TROUBLE_WRONG_DATA,
};

/* What one end of a wire sent to the other. */
struct flow {
    double rate; /* Bytes a second, or 0. */
    uint64_t wrong_bytes;
    uint32_t datagrams;
    uint32_t lost;
    enum trouble failure; /* What stopped it. */
};

struct end {
    int rank;
    int slot;
};

/* One pair of ranks on one rail. `flows[i]` leaves `ends[i]`. */
struct wire {
    struct end ends[2];
    struct flow flows[2];
    int attempts; /* Those that have finished. */
    bool is_due;
    enum trouble worst_before;
};

struct record {
    int size;
    struct member *members;
    int *hosts;      /* For each rank, the lowest rank on its host. */
    int *host_ranks; /* For each rank, the number on its host. */
    int host_count;
    unsigned *unanswered; /* For each rank, a bit for each port that reached nothing at the first try. */
    char (*errors)[PROBLEM_BYTES]; /* For each rank, why it last could not start a probe. */

    struct wire *wires; /* Those of a pair lie together. */
    size_t wire_count;

    double least_share; /* Of the usual rate. */
    double least_rate;
};

/* Zeroed. It exits if memory runs out. */
void *record_allocate(size_t count, size_t bytes);

/* The caller then fills in the members, and calls record_find_hosts. */
void record_init(struct record *record, int size);
void record_find_hosts(struct record *record);
void record_free(struct record *record);

const char *end_device(const struct record *record, struct end end);
bool wire_is_local(const struct record *record, const struct wire *wire);

static inline bool wire_is_rdma(const struct wire *wire)
{
    return wire->ends[0].slot < PORTS_MAX;
}

#endif
