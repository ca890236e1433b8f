/* What the ranks and their coordinator say to each other. WIRE_VERSION covers it. */
#ifndef PLAIT_COLL_OVERLAY_WIRE_H
#define PLAIT_COLL_OVERLAY_WIRE_H

#include <stdint.h>

enum {
    COORDINATOR = 0,
    /* The coordinator's table, and its work for each call, grow with the square of this. */
    OVERLAY_RANKS_MAX = 1024,
    STRIPES_MAX = 32
};

/* What one peer's transfers have shown since the last report. A report is an array of these. */
struct sample {
    uint32_t sender;
    float bytes;
    float busy_seconds; /* While any of the bytes was on its way. */
    float span_seconds; /* From the start of the first transfer to the end of the last. */
};

/* What a rank does with each piece of a stripe, in this order. The piece's *value* passes through them. */
enum role {
    ROLE_TAKE_INPUT,
    ROLE_TAKE_KEPT,
    ROLE_GATHER_FROM, /* Reduces the peer's value into it. */
    ROLE_FINISH,      /* It now has every rank's part. */
    ROLE_GATHER_TO,
    ROLE_SPREAD_FROM, /* Replaces it. */
    ROLE_KEEP,        /* In the output, if this rank has one. */
    ROLE_SPREAD_TO,
    ROLES
};

struct duty {
    uint8_t stripe;
    uint8_t role;
    uint16_t peer; /* 0 for a role that has none. */
};

/* Padding that is sent only to be timed. */
struct probe {
    uint16_t peer;
    uint16_t kib; /* 0 if there is none. */
};

/* One rank's share of a wave. Piece p belongs to stripe p modulo `stripes`. */
struct orders {
    uint16_t wave; /* Ranks that exchange anything get the same number. */
    uint8_t stripes;
    uint8_t is_last; /* Of this call, so no report follows. */
    struct probe probe_to;
    struct probe probe_from;
    struct duty duties[]; /* By rising duty_order. */
};

static inline uint32_t duty_order(struct duty duty)
{
    return (uint32_t)duty.stripe << 24 | (uint32_t)duty.role << 16 | duty.peer;
}

#endif
