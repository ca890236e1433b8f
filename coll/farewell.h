/* How a rank that has left its job in good order is told from one that was killed. Only a receive from any
 * source needs to know: every other call knows which ranks it cannot do without. */
#ifndef PLAIT_COLL_FAREWELL_H
#define PLAIT_COLL_FAREWELL_H

#include "coll/team.h"

/* Every rank tells every other, which is too much for a larger job. */
enum {
    FAREWELL_RANKS_MAX = 4096
};

/* Tells the ranks of the team's job, and repeats it for a short while to those that do not answer. */
void farewell_begin(const struct team *team);

/* Whether the rank may have left in good order. */
bool farewell_may_have_left(const struct team *team, int rank);

void farewells_hear(struct league *league, const struct control_message *message);
void farewells_hear_exit(struct league *league, uint64_t process_id);
void farewells_tick(struct league *league);

/* Forgets who has left the job. */
void farewells_forget(struct league *league, const struct roster *roster);
void farewells_destroy(struct league *league);

#endif
