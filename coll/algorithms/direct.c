/* Any collective on a board, in one step: each rank shows what it has for the others, and each takes or
 * reduces its own from all of them. It has the fewest waits. */
#include "coll/board/loans.h"
#include "coll/board/merge.h"
#include "coll/board/rounds.h"
#include "coll/operands.h"

/* A call's readers start when its first piece is there, so even a short one has several. */
#define CELL_MOST (BOARD_AREA_BYTES / 8)

static bool plan(struct collective *collective)
{
    size_t slots = collective->shape->sends_parts ? ranks_of(collective) - 1 : 1;

    plan_pieces(collective, slots == 1 ? CELL_MOST : round_down(2 * CELL_MOST / slots, BLOCK_ALIGNMENT));
    collective->plan.scratch_bytes = slots * collective->plan.piece_bytes;
    return true;
}

static uint64_t cost(const struct collective *collective)
{
    uint64_t ranks = ranks_of(collective);
    uint64_t bytes = collective->plan.bytes;
    uint64_t shown = (collective->shape->sends_parts ? ranks - 1 : 1) * bytes * 2;
    uint64_t reduced = (3 * (ranks - 1) + 1) * bytes;

    if (collective->shape->only_root_receives)
        return board_cost(collective, 0, reduced, (ranks - 1) * shown + reduced);
    return board_cost(collective, 1, shown + reduced, ranks * (shown + reduced));
}

static void enter(struct board *board)
{
    const struct collective *collective = board->collective;
    uint64_t senders =
        collective->shape->only_root_sends ? UINT64_C(1) << collective->signature.root : UINT64_MAX;

    board->stages = 2;
    board->awaited[1] = rank_receives(collective, board->rank) ? senders & board_others(board) : 0;
    board->fills_cells = !(collective->shape->only_root_receives && board->awaited[1]);
    board->cells_come_back = false;
    if (!rank_sends(collective, board->rank))
        rounds_skip_posts(board);
    else if (board->fills_cells && collective->plan.bytes >= LOAN_BYTES_LEAST)
        loan_offer(board);
}

static inline void show(struct board *board, char *place, struct range range)
{
    board->sent += range.length;
    if (!board->loan.kind)
        input_copy(board->collective, place, range);
}

static inline void copy_out(const struct board *board, char *out, const char *in, size_t bytes,
                            bool writes_back)
{
    if (writes_back || board->streams)
        kernels_of(board->collective)->relay(out, (char *)in, writes_back ? in : NULL, bytes, board->streams);
    else
        memcpy(out, in, bytes);
}

static void post(struct board *board, uint64_t number)
{
    const struct collective *collective = board->collective;
    const struct shape *shape = collective->shape;
    struct range piece = plan_piece(&collective->plan, number);
    bool receives = rank_receives(collective, board->rank);
    char *cell = rounds_cell(board, number);

    for (int distance = 1; shape->sends_parts && distance < board->size; distance++) {
        int rank = board_rank_after(board, distance);

        show(board, cell + slot_of(rank, board->rank, collective->plan.piece_bytes),
             range_within(part_for(collective, rank), piece));
    }
    if (!shape->sends_parts && board->fills_cells)
        show(board, cell, range_within(part_for(collective, board->rank), piece));
    if (board->fills_cells)
        rounds_post(board, number, cell);

    if (receives && !shape->combines) {
        struct step own = keep_step(collective, &(struct segment){.piece = piece});

        if (own.source != own.target)
            copy_out(board, own.target, own.source, own.target_bytes, false);
    }
}

static void collect(struct board *board, uint64_t number)
{
    const struct collective *collective = board->collective;
    const struct shape *shape = collective->shape;
    struct range piece = plan_piece(&collective->plan, number);
    struct range own = range_within(part_for(collective, board->rank), piece);
    size_t offset = shape->sends_parts ? own.start : piece.start;

    if (!rank_receives(collective, board->rank))
        return;

    for (int distance = 1; distance < board->size; distance++) {
        int rank = board_rank_after(board, distance);
        struct neighbour *writer = &board->neighbours[rank];
        struct range target = range_within(part_from(collective, rank), piece);

        if (!rank_sends(collective, rank) || !target.length)
            continue;

        board->received += target.length;
        if (writer->loan.kind == LOAN_PRIVATE) {
            loan_read(board, rank, collective->recv + target.start, (struct range){offset, target.length});
            continue;
        }

        writer->source =
            writer->loan.kind
                ? writer->heap + writer->loan.send + offset
                : writer->cell +
                      (shape->sends_parts ? slot_of(board->rank, rank, collective->plan.piece_bytes) : 0);
        if (!shape->combines)
            copy_out(board, collective->recv + target.start, writer->source, target.length,
                     is_written_back(writer, target.length));
    }
    if (shape->combines)
        board_merge(board, own, false, board->streams);
}

const struct algorithm any_direct = {ALGO_DIRECT,  .keeps_order = true, .plan = plan,
                                     .cost = cost, .enter = enter,      .stages = {post, collect}};
