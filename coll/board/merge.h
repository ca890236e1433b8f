/* Reduces every rank's data in one pass, in the order that PLAIT_REPRODUCIBLE fixes. */
#ifndef PLAIT_COLL_BOARD_MERGE_H
#define PLAIT_COLL_BOARD_MERGE_H

#include "coll/board/board.h"

size_t merge_blocks_bytes(int ranks);

/* Reduces `range` of this rank's input with each other neighbour's `source`, and stores the result. With
 * `echoes` it also goes to their `echo`s, which may be the sources. It needs no lock. */
void board_merge(struct board *board, struct range range, bool echoes, bool streams);

/* Reduces `range` of this rank's input into `sum`. */
void board_accumulate(struct board *board, char *sum, struct range range);

#endif
