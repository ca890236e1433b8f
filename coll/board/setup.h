/* The two calls over streams by which a group's ranks come to share a board, or agree to do without. */
#ifndef PLAIT_COLL_BOARD_SETUP_H
#define PLAIT_COLL_BOARD_SETUP_H

#include "coll/team.h"

/* Puts them before the group's first collective. */
void board_setup_begin(struct team *team);

#endif
