/* One rank's view of its group's board. */
#ifndef PLAIT_COLL_BOARD_BOARD_H
#define PLAIT_COLL_BOARD_BOARD_H

#include "coll/algorithm.h"
#include "coll/board/layout.h"

#include <sys/types.h>

enum {
    WRITTEN_BACK_BYTES_LEAST = 256
};

struct neighbour {
    struct board_seat *seat;
    char *area;

    /* What its note says of the round whose stage is running. */
    char *cell;
    struct loan loan;

    const char *source; /* The arguments of board_merge. */
    char *echo;

    uint64_t doorbell;
    pid_t process;
    uint64_t id_address; /* Where its process keeps its id. */
    char *heap;          /* Mapped for reading, as far as its loans have reached. */
    size_t heap_mapped;
    size_t heap_size;
};

/* This rank's cells follow each other round the start of its area, which grows as calls need it. */
struct cell_ring {
    size_t size;
    uint64_t head;   /* These positions only rise. */
    uint64_t oldest; /* The rounds before it are given up to newer ones, once all have finished them. */
    uint64_t starts[BOARD_NOTES]; /* One that is left from an older round only gives its round up early. */
};

struct board {
    struct team *team;
    struct board_head *head;
    int rank;
    int size;
    uint64_t round;        /* The running call's first, or else the next call's. */
    uint64_t all_finished; /* No rank's `finished` is less. */

    struct collective *collective; /* NULL between calls. */
    /* The algorithm's `enter` sets these four. */
    unsigned stages;
    uint64_t awaited[STAGES_MAX]; /* A bit for each rank. */
    bool fills_cells;
    bool cells_come_back; /* The last stage then starts a later piece in them. */

    uint64_t done[STAGES_MAX]; /* Pieces, by stage. */
    unsigned stage;            /* The one that is running. */
    uint64_t span;             /* The position of the cell, or of the call's cells if they come back. */
    size_t
        skew; /* A long cell starts as far into its line as the caller's data, so both move in whole lines. */
    struct loan loan;
    bool streams; /* The output is too large to stay in the caches. */
    bool has_job;
    uint64_t lenders; /* A bit for each rank whose memory the call has read. */
    int unreadable;   /* A lender whose memory could not be read, or NOBODY. */
    int read_error;
    uint64_t sent; /* For the counters. */
    uint64_t received;

    unsigned cpus; /* That the ranks may run on, between them. */
    bool can_lend[LOAN_PRIVATE + 1];
    char *blocks; /* For board_merge. */
    struct poller poller;
    struct job job;
    struct cell_ring ring;
    struct neighbour neighbours[]; /* By rank, with this one. */
};

static inline size_t board_bytes(int ranks)
{
    return (1 + (size_t)ranks) * BOARD_AREA_BYTES;
}

/* A board's area counts against PLAIT_MAX_MEMORY from the start, since the ranks plan by its full size. */
bool board_reserve(struct engine *engine);
void board_unreserve(struct engine *engine);

/* Maps `file`. Returns NULL on failure. */
struct board *board_open(struct team *team, int file);
void board_free(struct board *board);

/* Makes sure of the pages at the start of this rank's area. Returns false if there are none to be had. */
bool board_grow(struct board *board, size_t ring_size);

void board_ring_sleepers(struct board *board);

/* Sets a word of this rank's seat, and wakes the ranks that may be waiting for it. It needs no lock. */
static inline void board_publish(struct board *board, _Atomic uint64_t *word, uint64_t value)
{
    atomic_store(word, value);
    if (atomic_load(&board->head->sleepers) & ~(UINT64_C(1) << board->rank))
        board_ring_sleepers(board);
}

static inline struct neighbour *board_self(struct board *board)
{
    return &board->neighbours[board->rank];
}

static inline struct signature *board_call(const struct board *board, int rank, uint32_t number)
{
    return &board->neighbours[rank].seat->calls[number % BOARD_NOTES];
}

static inline uint64_t board_others(const struct board *board)
{
    return (UINT64_MAX >> (64 - board->size)) ^ (UINT64_C(1) << board->rank);
}

/* The rank that comes `distance` after this one. Going round from there spreads the readers out. */
static inline int board_rank_after(const struct board *board, int distance)
{
    return board->rank + distance - (board->rank + distance >= board->size ? board->size : 0);
}

/* A cell with a slot for each other rank has `reader`'s here. */
static inline size_t slot_of(int reader, int writer, size_t slot_bytes)
{
    return (size_t)(reader - (reader > writer)) * slot_bytes;
}

/* Whether the readers of a cell write it back unchanged. Its lines then move from core to core and are never
 * shared, and the next writer need not hunt down their copies. On EPYC that can be ten times as fast. */
static inline bool is_written_back(const struct neighbour *writer, size_t bytes)
{
    return !writer->loan.kind && bytes >= WRITTEN_BACK_BYTES_LEAST;
}

/* The picoseconds that a plan takes, if it waits for other ranks `waits` times in a row. The rest are the
 * bytes that the busiest rank loads or stores, and that all do together. */
uint64_t board_cost(const struct collective *collective, uint64_t waits, uint64_t busiest, uint64_t all);

#endif
