/* A board is memory that all ranks of a group on one host share. Each has a seat, which only it writes, and
 * an area for the cells that its data passes through. docs/protocol.md has the rules. */
#ifndef PLAIT_COLL_BOARD_LAYOUT_H
#define PLAIT_COLL_BOARD_LAYOUT_H

#include "lib/base/numbers.h"
#include "qp/wire.h"

#include <stdatomic.h>

#define BOARD_AREA_BYTES MIB

enum {
    BOARD_SEATS_MAX = 64,
    BOARD_NOTES = 128,
    BOARD_LINE = 64,
    /* CPUs fetch lines in pairs. */
    BOARD_APART = 2 * BOARD_LINE,
    NOTE_PAYLOAD = 32
};

enum loan_kind {
    LOAN_NONE,
    LOAN_HEAP,    /* The places are offsets in the lender's heap. */
    LOAN_PRIVATE, /* They are addresses in the lender's process. */
};

/* The caller's own buffers, for the other ranks to read until the call ends. */
struct loan {
    uint64_t kind;
    uint64_t send;
    uint64_t recv;
};

/* What a rank says about one round, which is one piece of one call. */
struct note {
    _Alignas(BOARD_LINE) _Atomic uint64_t stamp; /* Twice the round, plus the stages that it has done. */
    struct signature signature;
    uint32_t call;
    uint32_t cell; /* From the start of the area. */
    /* A note with a payload has no loan. */
    union {
        _Alignas(uint64_t) char payload[NOTE_PAYLOAD]; /* The cell, if it is this short. */
        struct loan loan;
    };
};

struct board_seat {
    _Alignas(BOARD_APART) _Atomic uint64_t finished;      /* It reads nothing of earlier rounds any more. */
    _Alignas(BOARD_APART) _Atomic uint32_t has_withdrawn; /* What it has lent may have changed. */
    _Alignas(BOARD_APART) struct note notes[BOARD_NOTES];
    struct signature calls[BOARD_NOTES]; /* The latest, by number, on the board or not. Only for errors. */
};

/* The areas follow, from the next multiple of their size. */
struct board_head {
    _Atomic uint64_t sleepers; /* A bit for each rank. */
    struct board_seat seats[];
};

_Static_assert(sizeof(struct note) == BOARD_LINE, "a short call costs one cache miss for each rank");
_Static_assert(sizeof(struct board_head) + BOARD_SEATS_MAX * sizeof(struct board_seat) <= BOARD_AREA_BYTES,
               "the head takes the place of one area");

#endif
