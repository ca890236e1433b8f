/* Jobs and groups of real processes, drawn from the seed. */
#ifndef PLAIT_TESTS_DRAWN_JOB_H
#define PLAIT_TESTS_DRAWN_JOB_H

#include "tests/support/draw.h"

/* Draws the budgets and, where PLAIT_TRANSPORT is auto, the ranks' made-up hosts. */
void run_drawn_job(int size, void (*body)(plait_group *world));

/* NULL on a rank that is no member. `timeout` is the group's PLAIT_TIMEOUT, or NULL for the world's. */
plait_group *join_drawn_group(plait_group *world, const struct drawn_group *drawn, const char *timeout);

#endif
