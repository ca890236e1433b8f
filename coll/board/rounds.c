#include "coll/board/rounds.h"

#include "coll/board/loans.h"
#include "coll/board/room.h"

#include <string.h>

/* Of a cache that is larger, other work has the rest. */
#define CACHED_BYTES_MOST (16 * MIB)
#define SKEWED_BYTES_LEAST (2 * KIB)

enum {
    LOCAL_JOB_BYTES_LEAST = 16384
};

static inline bool lacks_note(const struct board *board, int rank, unsigned stage)
{
    uint64_t piece = board->done[stage];

    return atomic_load_explicit(&rounds_note(board, rank, piece)->stamp, memory_order_acquire) <
           2 * (board->round + piece) + stage;
}

/* Calls that differ may take different numbers of rounds. One rank is then at a later call already. */
static __attribute__((noinline)) void break_for_mismatch(struct board *board, int rank, uint32_t their_call)
{
    uint32_t our_call = board->team->calls_started;
    uint32_t call = (int32_t)(their_call - our_call) < 0 ? their_call : our_call;

    team_break_for_mismatch(board->team, rank, board_call(board, board->rank, call),
                            board_call(board, rank, call));
}

static inline void read_note(struct board *board, int rank, uint64_t piece)
{
    const struct collective *collective = board->collective;
    struct neighbour *writer = &board->neighbours[rank];
    struct note *note = rounds_note(board, rank, piece);
    bool has_payload = rounds_use_payload(board);
    size_t offset = has_payload ? 0 : note->cell;

    writer->cell = has_payload ? note->payload : writer->area + offset;
    writer->loan = has_payload ? (struct loan){0} : note->loan;
    if (note->call != board->team->calls_started ||
        memcmp(&note->signature, &collective->signature, sizeof note->signature) != 0) {
        break_for_mismatch(board, rank, note->call);
    } else if (offset + collective->plan.scratch_bytes > BOARD_AREA_BYTES &&
               (!writer->loan.kind || board->cells_come_back)) {
        team_break(board->team,
                   fail(PLAIT_ERROR_PEER, "Rank %d has named shared memory that it does not have.",
                        team_job_rank(board->team, rank)));
    } else if (writer->loan.kind) {
        loan_accept(board, rank);
    }
}

static inline bool is_due(const struct board *board, unsigned stage)
{
    const struct plan *plan = &board->collective->plan;

    if (stage)
        return board->done[stage] < board->done[stage - 1];
    return board->done[0] < (board->cells_come_back ? plan->lanes : plan->pieces);
}

static inline bool prepare(struct board *board, unsigned stage)
{
    if (!stage)
        return take_room(board, board->done[0]);

    for (uint64_t left = board->awaited[stage]; left; left &= left - 1) {
        if (lacks_note(board, __builtin_ctzll(left), stage))
            return false;
    }
    for (uint64_t left = board->awaited[stage]; left; left &= left - 1)
        read_note(board, __builtin_ctzll(left), board->done[stage]);
    return board->team->status == PLAIT_OK;
}

static inline void run_stage(struct board *board)
{
    unsigned stage = board->stage;
    uint64_t piece = board->done[stage];

    board->collective->algorithm->stages[stage](board, piece);
    board->done[stage] = piece + 1;
    if (stage + 1 == board->stages && piece + 1 < board->collective->plan.pieces)
        board_publish(board, &board_self(board)->seat->finished, board->round + piece + 1);
}

static void run_job(struct job *job)
{
    struct board *board = container_of(job, struct board, job);

    if (board->stage < board->stages)
        run_stage(board);
    streams_drain();
}

static __attribute__((noinline)) bool are_loans_sound(struct board *board)
{
    /* The reads of the loans come before the look at whether they still held. */
    atomic_thread_fence(memory_order_seq_cst);
    loans_check_reads(board);
    for (int rank = 0; rank < board->size; rank++) {
        if (loan_is_spoiled(board, rank))
            return false;
    }
    board->lenders = 0;
    return true;
}

static inline bool conclude(struct board *board)
{
    struct engine *engine = board->team->league->engine;
    _Atomic uint64_t *finished = &board_self(board)->seat->finished;
    uint64_t end = board->round + board->collective->plan.pieces;

    if (board->lenders && !are_loans_sound(board))
        return false;
    if (atomic_load_explicit(finished, memory_order_relaxed) != end)
        board_publish(board, finished, end);
    if (board->loan.kind && !have_all_finished(board, end))
        return false;

    count(engine, &board->team->context, COUNTER_BYTES_SENT, board->sent);
    count(engine, &board->team->context, COUNTER_BYTES_RECEIVED, board->received);
    if (board->loan.kind)
        count(engine, &board->team->context, COUNTER_ZERO_COPY_BYTES, board->sent);
    board->round = end;
    return true;
}

static inline bool pick_stage(struct board *board)
{
    for (unsigned stage = 0; stage < board->stages; stage++) {
        if (is_due(board, stage) && prepare(board, stage)) {
            board->stage = stage;
            return true;
        }
    }
    return false;
}

static inline bool has_stages_left(const struct board *board)
{
    return board->done[board->stages - 1] < board->collective->plan.pieces;
}

/* Returns whether the call is over. Otherwise it leaves the board to be polled, or with a job. */
static bool advance(struct board *board)
{
    struct engine *engine = board->team->league->engine;

    while (board->team->status == PLAIT_OK && has_stages_left(board) && pick_stage(board)) {
        if (board->collective->plan.piece_bytes * (size_t)(board->size - 1) >= LOCAL_JOB_BYTES_LEAST) {
            board->has_job = true;
            list_remove(&board->poller.polled);
            engine_queue_job(engine, &board->job);
            return false;
        }
        run_stage(board);
    }

    if (board->team->status == PLAIT_OK && (has_stages_left(board) || !conclude(board)) &&
        board->team->status == PLAIT_OK) {
        list_append_once(&engine->polled, &board->poller.polled);
        return false;
    }

    /* A failure that was found here has queued a job to end the call. */
    if (board->has_job)
        return false;
    list_remove(&board->poller.polled);
    board->collective = NULL;
    return true;
}

static void resume_after_job(struct job *job)
{
    struct board *board = container_of(job, struct board, job);

    board->has_job = false;
    if (advance(board))
        collective_end(board->team);
}

static bool poll(struct poller *poller)
{
    struct board *board = container_of(poller, struct board, poller);
    uint64_t done = board->done[0] + board->done[1] + board->done[2];

    if (!advance(board))
        return done != board->done[0] + board->done[1] + board->done[2];

    collective_end(board->team);
    return true;
}

void rounds_init(struct board *board)
{
    board->job = (struct job){.run = run_job, .finish = resume_after_job};
    board->poller.poll = poll;
    list_init(&board->poller.polled);
}

/* Output that is written in place has just been read, and so is in the caches. */
static inline bool should_stream(const struct board *board)
{
    const struct collective *collective = board->collective;
    const struct shape *shape = collective->shape;
    size_t all = collective->total << collective->shift;
    size_t sent =
        shape->receives_parts && !shape->sends_parts ? collective->longest << collective->shift : all;
    size_t received =
        shape->sends_parts && !shape->receives_parts ? collective->longest << collective->shift : all;

    if (shape->family == CALL_BROADCAST)
        sent = 0;
    else if (collective->send == collective->recv)
        return false;
    return (sent + received) > CACHED_BYTES_MOST / (size_t)board->size;
}

bool rounds_run(struct board *board, struct collective *collective)
{
    board->collective = collective;
    board->done[0] = board->done[1] = board->done[2] = 0;
    board->sent = board->received = 0;
    board->loan.kind = LOAN_NONE;
    board->streams = false;
    board->skew = collective->plan.bytes < SKEWED_BYTES_LEAST ? 0 : (uintptr_t)collective->send % BOARD_LINE;
    if (collective->plan.bytes >= LOAN_BYTES_LEAST) {
        board->unreadable = NOBODY;
        board->streams = should_stream(board);
    }
    collective->algorithm->enter(board);
    return advance(board);
}

void rounds_withdraw(struct board *board)
{
    atomic_store(&board_self(board)->seat->has_withdrawn, true);
    if (!board->collective || board->has_job)
        return;

    board->stage = board->stages;
    board->has_job = true;
    list_remove(&board->poller.polled);
    engine_queue_job(board->team->league->engine, &board->job);
}

bool rounds_await(const struct board *board, int rank)
{
    if (!board->collective || board->has_job)
        return false;
    if (!has_stages_left(board))
        return loan_is_spoiled(board, rank) ||
               (!board->lenders && board->loan.kind &&
                is_behind(board, rank, board->round + board->collective->plan.pieces));

    for (unsigned stage = 1; stage < board->stages; stage++) {
        if (is_due(board, stage) && board->awaited[stage] >> rank & 1 && lacks_note(board, rank, stage))
            return true;
    }
    return is_due(board, 0) && is_behind(board, rank, board->ring.oldest);
}
