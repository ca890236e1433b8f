/* All-reduce on a board, in two steps. A piece has a slice for each rank. That rank reduces it from the
 * others' cells, and leaves the result in them. Each writer then takes the results out and puts a later piece
 * in, in one pass, so a cache line crosses between two cores once each way. It moves the fewest bytes. */
#include "coll/board/loans.h"
#include "coll/board/merge.h"
#include "coll/board/rounds.h"
#include "coll/operands.h"

enum {
    DEPTH = 4
};

static bool plan(struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    struct plan *plan = &collective->plan;

    plan_pieces(collective,
                ranks * round_down((BOARD_AREA_BYTES - BOARD_LINE) / DEPTH / (ranks - 1), BLOCK_ALIGNMENT));
    plan->lanes = (uint32_t)smaller(plan->pieces, DEPTH);
    plan->scratch_bytes = (ranks - 1) * round_up(divide_up(plan->piece_bytes, ranks), BLOCK_ALIGNMENT);
    return true;
}

static uint64_t cost(const struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    uint64_t moved = (6 * ranks - 4) * collective->plan.bytes;

    return board_cost(collective, 2, moved / ranks, moved);
}

static void enter(struct board *board)
{
    board->stages = 3;
    board->awaited[1] = board->awaited[2] = board_others(board);
    board->fills_cells = board->cells_come_back = true;
    if (board->collective->plan.bytes >= LOAN_BYTES_LEAST)
        loan_offer(board);
}

static struct range slice_of(const struct collective *collective, uint64_t number, int rank)
{
    size_t bytes = collective->plan.scratch_bytes / (ranks_of(collective) - 1);

    return range_within(plan_piece(&collective->plan, number), (struct range){(size_t)rank * bytes, bytes});
}

static char *slot_in(const struct board *board, char *cell, int reader, int writer)
{
    return cell + slot_of(reader, writer, board->collective->plan.scratch_bytes / (size_t)(board->size - 1));
}

static void post(struct board *board, uint64_t number)
{
    char *cell = rounds_cell(board, number);

    for (int distance = 1; distance < board->size && !board->loan.kind; distance++) {
        int rank = board_rank_after(board, distance);

        input_copy(board->collective, slot_in(board, cell, rank, board->rank),
                   slice_of(board->collective, number, rank));
    }
    rounds_post(board, number, cell);
}

static void reduce(struct board *board, uint64_t number)
{
    struct range slice = slice_of(board->collective, number, board->rank);

    for (int distance = 1; distance < board->size; distance++) {
        int rank = board_rank_after(board, distance);
        struct neighbour *writer = &board->neighbours[rank];

        writer->echo = slot_in(board, writer->cell, board->rank, rank);
        writer->source = writer->loan.kind ? writer->heap + writer->loan.send + slice.start : writer->echo;
    }

    /* A lender's results are read from its output, so they stay in the cache. */
    bool echoes = !loan_has_results(board, &board->loan);

    board_merge(board, slice, echoes, board->streams && echoes);
    rounds_stamp(board, number, 2);

    board->sent +=
        plan_piece(&board->collective->plan, number).length + (size_t)(board->size - 2) * slice.length;
    board->received = board->sent;
}

/* Takes `rank`'s result out of its slot, and puts `next` in. */
static void turn_over(struct board *board, int rank, char *slot, struct range slice, struct range next)
{
    const struct collective *collective = board->collective;
    const struct neighbour *owner = &board->neighbours[rank];
    const char *result =
        loan_has_results(board, &owner->loan) ? owner->heap + owner->loan.recv + slice.start : slot;
    char *out = slice.length ? output_place(collective, slice) : NULL;
    const char *in =
        next.length == slice.length && out && result == slot ? input_place(collective, next) : NULL;

    if (out)
        kernels_of(collective)->relay(out, (char *)result, in, slice.length, board->streams);
    else
        output_store(collective, result, slice);
    if (!in)
        input_copy(collective, slot, next);
}

static void collect(struct board *board, uint64_t number)
{
    const struct collective *collective = board->collective;
    uint64_t later = number + collective->plan.lanes;
    bool goes_on = later < collective->plan.pieces;
    char *cell = rounds_cell(board, number);

    for (int distance = 1; distance < board->size; distance++) {
        int rank = board_rank_after(board, distance);

        turn_over(board, rank, slot_in(board, cell, rank, board->rank), slice_of(collective, number, rank),
                  goes_on && !board->loan.kind ? slice_of(collective, later, rank) : (struct range){0});
    }
    if (goes_on) {
        rounds_post(board, later, cell);
        board->done[0] = later + 1;
    }
}

const struct algorithm allreduce_sliced = {ALGO_SLICED,
                                           .takes_vector = true,
                                           .keeps_order = true,
                                           .plan = plan,
                                           .cost = cost,
                                           .enter = enter,
                                           .stages = {post, reduce, collect}};
