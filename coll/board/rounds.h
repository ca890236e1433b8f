/* Runs a collective on a board. Each piece is a round, which goes through the algorithm's stages. The first
 * waits for room, and stage k for a stamp of k in the notes of the ranks that it awaits. */
#ifndef PLAIT_COLL_BOARD_ROUNDS_H
#define PLAIT_COLL_BOARD_ROUNDS_H

#include "coll/board/board.h"

void rounds_init(struct board *board);

/* Returns whether the collective is over already. Otherwise collective_end follows. */
bool rounds_run(struct board *board, struct collective *collective);

/* The team has failed. */
void rounds_withdraw(struct board *board);

/* Whether the running call is held up by the rank. */
bool rounds_await(const struct board *board, int rank);

static inline struct note *rounds_note(const struct board *board, int rank, uint64_t piece)
{
    return &board->neighbours[rank].seat->notes[(board->round + piece) % BOARD_NOTES];
}

static inline bool rounds_use_payload(const struct board *board)
{
    return board->collective->plan.scratch_bytes <= NOTE_PAYLOAD && board->stages == 2;
}

/* For an algorithm's `enter`: there is nothing to do in the first stage, not even a note to write. */
static inline void rounds_skip_posts(struct board *board)
{
    board->ring.starts[board->round % BOARD_NOTES] = board->ring.head;
    board->done[0] = board->collective->plan.pieces;
}

/* The rest is for stages, and needs no lock. */

/* This rank's cell for the piece that the first stage is at, or for any piece if the cells come back. */
static inline char *rounds_cell(const struct board *board, uint64_t piece)
{
    const struct plan *plan = &board->collective->plan;
    size_t offset = (board->span & (board->ring.size - 1)) + board->skew;

    if (rounds_use_payload(board))
        return rounds_note(board, board->rank, piece)->payload;
    if (board->cells_come_back)
        offset += piece % plan->lanes * plan->scratch_bytes;
    return board->neighbours[board->rank].area + offset;
}

/* Says that this rank has done the first `stages` of the piece. */
static inline void rounds_stamp(struct board *board, uint64_t piece, unsigned stages)
{
    board_publish(board, &rounds_note(board, board->rank, piece)->stamp, 2 * (board->round + piece) + stages);
}

/* Writes the piece's note, with a stamp of 1. */
static inline void rounds_post(struct board *board, uint64_t piece, const char *cell)
{
    struct note *note = rounds_note(board, board->rank, piece);

    note->signature = board->collective->signature;
    note->call = board->team->calls_started;
    if (!rounds_use_payload(board)) {
        note->cell = (uint32_t)((size_t)(cell - (char *)board->head) % BOARD_AREA_BYTES);
        note->loan = board->loan;
    }
    rounds_stamp(board, piece, 1);
}

#endif
