/* A call that one rank of a group makes differently from the rest. */
#ifndef PLAIT_TESTS_DISPUTE_H
#define PLAIT_TESTS_DISPUTE_H

#include "tests/support/draw.h"

enum {
    DISPUTE_RANKS_MOST = 16
};

enum party {
    MAJORITY,
    DISSENTER,
    PARTIES
};

/* The calls point into it, so it must stay where it is. */
struct dispute {
    struct trial calls[PARTIES];
    int dissenter;
    size_t counts[PARTIES][DISPUTE_RANKS_MOST * DISPUTE_RANKS_MOST];
    size_t disputed_part; /* Where the uneven counts differ, if they do. */
};

/* The two calls differ in one thing: the collective, a count, the type, the operator or the root. */
void draw_dispute(const struct drawn_group *group, enum trial_kind kind, size_t most_bytes,
                  struct dispute *out);

struct trial dispute_call_of(const struct dispute *dispute, int rank);

/* Takes the outcome of a rank's call, and then that of a barrier after it, which frees the trial. Only a call
 * that need not hear from every rank may have succeeded, and only with the right data. */
void dispute_judge_call(const struct dispute *dispute, const struct trial *trial, plait_status status);
void dispute_judge_barrier(const struct dispute *dispute, struct trial *trial, plait_status status);

#endif
