/* Who holds a job up. A rank in a ring waits for its neighbour, who waits for the next, so the answer is at
 * the end of such chains. docs/observing.md gives the rules. */
#ifndef PLAIT_RUNTIME_STATUS_BLAME_H
#define PLAIT_RUNTIME_STATUS_BLAME_H

#include "runtime/status/survey.h"

/* Ranks answer at different moments, so a younger call proves nothing. */
#define LONG_CALL (500 * MILLISECOND)

enum finding {
    FINDING_RUNNING,
    FINDING_HELD_UP,
    FINDING_DEADLOCK,
    FINDING_SLOW, /* Calls take long, and no rank is missing from them. */
    FINDING_FAILED
};

struct blame {
    enum finding finding;
    bool *is_blamed; /* By rank. The caller frees it. */
};

plait_status blame_for_holdup(const struct survey *survey, struct blame *out);

#endif
