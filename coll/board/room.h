/* Finds a round its note and its cell, once every rank has finished with what was there before. */
#ifndef PLAIT_COLL_BOARD_ROOM_H
#define PLAIT_COLL_BOARD_ROOM_H

#include "coll/board/rounds.h"
#include "lib/base/error.h"

#define RING_LEAST (64 * KIB)

static inline bool is_behind(const struct board *board, int rank, uint64_t round)
{
    return rank != board->rank &&
           atomic_load_explicit(&board->neighbours[rank].seat->finished, memory_order_acquire) < round;
}

static inline bool have_all_finished(struct board *board, uint64_t round)
{
    uint64_t least = UINT64_MAX;

    if (board->all_finished >= round)
        return true;

    for (int distance = 1; distance < board->size && least >= round; distance++)
        least = smaller(
            least, atomic_load_explicit(&board->neighbours[board_rank_after(board, distance)].seat->finished,
                                        memory_order_acquire));
    if (least >= round)
        board->all_finished = least;
    return least >= round;
}

static inline size_t room_for(const struct board *board, uint64_t piece)
{
    const struct plan *plan = &board->collective->plan;

    if (board->cells_come_back)
        return piece ? 0 : plan->lanes * plan->scratch_bytes + BOARD_LINE;
    if (rounds_use_payload(board) || board->loan.kind || !board->fills_cells)
        return 0;
    return round_up(board->skew + plan->scratch_bytes, BOARD_LINE);
}

/* The cells start again at the front, so the earlier rounds must be over. */
static inline __attribute__((cold)) bool grow_ring(struct board *board, uint64_t round, size_t wanted)
{
    board->ring.oldest = round;
    if (!have_all_finished(board, round))
        return false;
    if (board_grow(board, (size_t)1 << log2_up(larger(wanted, RING_LEAST)))) {
        board->ring.head = round_up(board->ring.head, board->ring.size);
        return true;
    }
    team_break(board->team, fail_errno("allocate shared memory"));
    return false;
}

static inline bool take_room(struct board *board, uint64_t piece)
{
    struct cell_ring *ring = &board->ring;
    uint64_t round = board->round + piece;
    size_t bytes = room_for(board, piece);
    size_t wanted = board->cells_come_back ? bytes : smaller(BOARD_NOTES * bytes, BOARD_AREA_BYTES);

    if (wanted > ring->size && !grow_ring(board, round, wanted))
        return false;

    uint64_t start = ring->head;

    if ((start & (ring->size - 1)) + bytes > ring->size)
        start = round_up(start, ring->size);
    while (ring->oldest < round && (round - ring->oldest >= BOARD_NOTES ||
                                    ring->starts[ring->oldest % BOARD_NOTES] + ring->size < start + bytes))
        ring->oldest++;
    if (ring->oldest > board->round + board->done[board->stages - 1] ||
        !have_all_finished(board, ring->oldest))
        return false;

    /* Cells that come back are free when the call ends, and the next call finds them in its cache. */
    board->span = ring->starts[round % BOARD_NOTES] = start;
    ring->head = board->cells_come_back ? start : start + bytes;
    return true;
}

#endif
