/* Any reduction on a board, by one rank after another. The first puts a piece in its cell, each adds its own
 * there, and those that keep the result then copy it out. All ranks together move the fewest bytes, so it is
 * the fastest where they share CPUs. */
#include "coll/board/merge.h"
#include "coll/board/rounds.h"
#include "coll/operands.h"

#define PIECE_LEAST (32 * KIB)
#define PIECE_MOST (BOARD_AREA_BYTES / (CELLS_BUSY + 1) - CHUNK_UNIT)

enum {
    PIECES_WANTED = 2,
    CELLS_BUSY = 3 /* So no more ranks than this work at once. */
};

static bool plan(struct collective *collective)
{
    size_t share = round_up((collective->total << collective->shift) / PIECES_WANTED, CHUNK_UNIT);

    plan_pieces(collective, smaller(larger(share, PIECE_LEAST), PIECE_MOST));
    collective->plan.scratch_bytes = collective->plan.piece_bytes;
    return true;
}

static uint64_t cost(const struct collective *collective)
{
    const struct plan *plan = &collective->plan;
    uint64_t ranks = ranks_of(collective);
    uint64_t keepers = collective->shape->family == CALL_ALLREDUCE ? ranks : 1;
    uint64_t all = (2 * ranks + 3 * keepers) * plan->bytes;

    /* Each rank waits for one other, which on a shared CPU is half a wait for all. */
    return board_cost(collective, collective->shape->only_root_receives ? 0 : ranks / 2 + 1,
                      larger(5 * plan->bytes, all / smaller(plan->pieces, CELLS_BUSY)), all);
}

/* A root comes last, so that the others need not wait. */
static int last_rank(const struct board *board)
{
    const struct collective *collective = board->collective;

    return collective->shape->only_root_receives ? (int)collective->signature.root : board->size - 1;
}

static int first_rank(const struct board *board)
{
    return last_rank(board) + 1 == board->size ? 0 : last_rank(board) + 1;
}

static void enter(struct board *board)
{
    bool keeps = rank_receives(board->collective, board->rank);

    board->stages = 3;
    board->fills_cells = board->rank == first_rank(board);
    board->cells_come_back = false;
    board->awaited[1] = board->fills_cells ? 0 : UINT64_C(1) << board_rank_after(board, board->size - 1);
    board->awaited[2] = keeps ? UINT64_C(1) << last_rank(board) & board_others(board) : 0;
}

/* Every note names the place in the first rank's area. */
static char *sum_named_by(const struct board *board, int rank)
{
    const struct neighbour *writer = &board->neighbours[rank];

    return board->neighbours[first_rank(board)].area + (writer->cell - writer->area);
}

static void begin(struct board *board, uint64_t number)
{
    char *sum = rounds_cell(board, number);

    if (board->fills_cells) {
        input_copy(board->collective, sum, plan_piece(&board->collective->plan, number));
        rounds_post(board, number, sum);
    }
}

static void keep(struct board *board, char *sum, struct range piece)
{
    const struct collective *collective = board->collective;
    struct range window = output_window(collective);
    size_t start = larger(piece.start, window.start);
    size_t end = smaller(piece.start + piece.length, window.start + window.length);

    if (start >= end)
        return;

    struct range kept = {start, end - start};
    char *out = output_place(collective, kept);

    sum += start - piece.start;
    if (out)
        kernels_of(collective)->relay(out, sum, sum, kept.length, board->streams);
    else
        output_store(collective, sum, kept);
    board->received += kept.length;
}

static void add(struct board *board, uint64_t number)
{
    struct range piece = plan_piece(&board->collective->plan, number);

    board->sent += piece.length;
    if (board->fills_cells)
        return;

    char *sum = sum_named_by(board, board_rank_after(board, board->size - 1));

    board_accumulate(board, sum, piece);
    if (board->rank == last_rank(board))
        result_finish(board->collective, sum, piece.length);
    rounds_post(board, number, sum);
    if (board->rank == last_rank(board)) {
        rounds_stamp(board, number, 2);
        keep(board, sum, piece);
    }
}

static void collect(struct board *board, uint64_t number)
{
    if (board->awaited[2])
        keep(board, sum_named_by(board, last_rank(board)), plan_piece(&board->collective->plan, number));
}

const struct algorithm any_serial = {ALGO_SERIAL,  .takes_vector = true, .plan = plan,
                                     .cost = cost, .enter = enter,       .stages = {begin, add, collect}};
