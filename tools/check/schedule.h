/* Which wires there are, and when each is measured. */
#ifndef PLAIT_TOOLS_CHECK_SCHEDULE_H
#define PLAIT_TOOLS_CHECK_SCHEDULE_H

#include "tools/check/record.h"

struct schedule {
    struct record *record;
    uint64_t *tried; /* At a pair's first wire, a bit for each two of its ports that need no further try. */
    size_t next;     /* No wire before it is due. */
    size_t done;
    size_t total; /* It grows with the wires that are measured again. */
};

/* Makes the record's wires: for each pair, on the link that a job would take. */
void schedule_init(struct schedule *schedule, struct record *record);
void schedule_free(struct schedule *schedule);

/* Fills `round` with wires that share neither a rank nor a port, and returns their number, or 0 at the end.
 * The caller measures them, and counts the attempt. Those in trouble come again. */
int schedule_next_round(struct schedule *schedule, struct wire **round);

#endif
