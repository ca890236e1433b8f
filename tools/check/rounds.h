/* Rank 0 leads the others through the probes. They talk to it alone, over TCP, so that a fault of the fabric
 * or between two other ranks cannot stop the check. */
#ifndef PLAIT_TOOLS_CHECK_ROUNDS_H
#define PLAIT_TOOLS_CHECK_ROUNDS_H

#include "tools/check/prober.h"
#include "tools/check/record.h"

struct session {
    plait_group *world;
    struct prober prober;
    struct member self;
    double seconds; /* These two are as in a probe's order. Rank 0's count. */
    double patience;
};

/* For rank 0. After an error the record has what was measured until then. */
plait_status rounds_lead(struct session *session, struct record *record);

/* For rank 0, once it has reported: a launcher may end it as soon as another rank fails. */
plait_status rounds_dismiss(struct session *session, int exit_status);

/* For the others. */
plait_status rounds_follow(struct session *session, int *exit_status);

#endif
