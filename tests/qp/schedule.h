/* A job, its calls and its faults, all drawn from one seed. */
#ifndef PLAIT_TESTS_QP_SCHEDULE_H
#define PLAIT_TESTS_QP_SCHEDULE_H

#include "tests/qp/joint.h"

/* Few jobs are large, because many small ones find more in the same time. */
extern bool is_large_job;

/* Few ranks with small budgets, over RC, datagrams or both, on devices and networks that may be poor. */
void start_random_job(int seed);
struct members create_random_group(struct drawn_group *drawn);
struct trial draw_random_call(const struct drawn_group *group);

/* Faults that a job must hide: broken QPs, short cuts and refused allocations. */
void start_passing_faults(void);
void stop_passing_faults(void);

enum fate {
    FATE_KILLED,    /* Its host tells whoever sends to it that it has exited. */
    FATE_FROZEN,    /* Its NIC goes on, and it wakes when the others have given up. */
    FATE_CUT_OFF,   /* It runs, but nothing passes between it and the others. */
    FATE_TIMED_OUT, /* Nobody is lost: one group's calls time out on links that are suddenly slow. */
    FATE_ABORTED,   /* Nobody is lost: it aborts one group. */
    FATES
};

/* Befalls one rank at a random moment from now on. `group` is the victim's handle of the one to abort. */
void schedule_fate(enum fate fate, int victim, plait_group *group);

/* Lets a killed or frozen victim's calls end, so that their memory can be freed. A killed one stays unheard.
 */
void wake_victim(void);

/* Repairs the network. A killed victim is stopped, so its groups must be freed first. */
void lift_fate(void);

#endif
