/* A trial on every rank of a simulated group. */
#ifndef PLAIT_TESTS_QP_JOINT_H
#define PLAIT_TESTS_QP_JOINT_H

#include "tests/qp/fixture.h"
#include "tests/support/draw.h"

struct joint {
    struct trial of[RANKS_MOST];
    int size;
};

/* `own` holds the settings that were not drawn. */
struct members create_drawn_group(const struct drawn_group *drawn, struct settings own);

/* Each rank makes the call in its own way, but none blocks. */
void joint_prepare(struct joint *joint, const struct members *group, struct trial call);
void joint_start_rank(struct joint *joint, int rank);
void joint_start(struct joint *joint);

/* Lets time pass until the call is over. It must be exact, and its buffers are freed. */
void joint_finish(struct joint *joint);

/* All three. */
void joint_run(const struct members *group, struct trial call);

#endif
