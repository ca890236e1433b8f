/* One rank's part in one call, on guarded buffers, checked against a plain reference. It needs only the
 * group, so it serves real processes and simulated ones. */
#ifndef PLAIT_TESTS_TRIAL_H
#define PLAIT_TESTS_TRIAL_H

#include "tests/support/pattern.h"
#include "tests/support/ranks.h"

enum trial_kind {
    ALLREDUCE,
    BROADCAST,
    ALLTOALL,
    ALLTOALLV,
    ALLREDUCE_MANY,
    REDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    BARRIER,
    COLLECTIVE_KINDS,
    MESSAGES = COLLECTIVE_KINDS, /* Each rank sends to another, which receives from any source by the tag. */
    TRIAL_KINDS
};

struct kind_traits {
    const char *name;
    bool reduces;
    bool has_root;
    bool is_uneven;   /* Each part has a count of its own. */
    bool sends_parts; /* `send` has a part for each rank. */
    bool receives_parts;
};

extern const struct kind_traits kind_traits[TRIAL_KINDS];

enum side {
    SEND_SIDE,
    RECV_SIDE,
    SIDES
};

enum memory_source {
    FROM_MALLOC,
    FROM_PLAIT_ALLOC,
    FROM_PLAIT_REGISTER,
    MEMORY_SOURCES
};

/* The memory of one side. Whatever lies outside the parts is a guard. */
struct area {
    char *block;
    size_t bytes;
    struct area_part *parts;
    size_t part_count;
};

struct trial {
    enum trial_kind kind;
    size_t count; /* Of each part, or the most that an uneven one has. */
    plait_type type;
    plait_op op;
    int root;             /* For messages, how many ranks lie between sender and receiver. */
    uint64_t salt;        /* Varies the values and the uneven counts, and is a message's tag. */
    bool rounds;          /* As in struct reduction. */
    size_t buffer_count;  /* For ALLREDUCE_MANY. */
    const size_t *counts; /* If set, the uneven counts. For ALLTOALLV, a row for each sender. */

    /* These may differ by rank. */
    bool in_place;
    bool non_blocking;
    bool is_scattered;     /* Uneven parts lie in any order, with gaps. */
    bool gives_null;       /* For each buffer that is empty or not used. */
    bool from_plait_alloc; /* Overrides `memory` on both sides. */
    enum memory_source memory[SIDES];
    size_t misalignment;

    /* Set by trial_prepare and trial_call. */
    plait_group *group;
    plait_request *request;
    plait_request *receipt; /* The second request of MESSAGES. */
    struct area areas[SIDES];
};

/* Makes and fills the buffers. It fails only if Plait refuses the memory. */
plait_status trial_prepare(plait_group *group, struct trial *trial);
plait_status trial_call(struct trial *trial);
plait_status trial_wait(struct trial *trial);

/* The call, and the wait for it. */
plait_status trial_complete(struct trial *trial);

/* Checks the inputs, and after success the results. It then wipes both, so that trial_free, which checks the
 * guards, also sees whatever is written from now on. */
void trial_check(const struct trial *trial, plait_status status);
void trial_free(struct trial *trial);

/* The first two of those and the other three, for a call that must succeed. */
void trial_start(plait_group *group, struct trial *trial);
void trial_finish(struct trial *trial);
void trial_run(plait_group *group, struct trial trial);

/* Fails the test, and says what the call was. */
void trial_report(const struct trial *trial, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An all-reduce, a broadcast and an all-to-all of about that many bytes, and a barrier. */
void try_each_collective(plait_group *group, size_t bytes);

#endif
