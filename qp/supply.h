/* A carrier's buffers. Taking one never blocks: an empty pool starts to grow, and the taker tries again. */
#ifndef PLAIT_QP_SUPPLY_H
#define PLAIT_QP_SUPPLY_H

#include "qp/engine.h"

enum {
    SMALL_BYTES = 512,
    STAGING_BYTES = 128 * 1024,
    LANDING_BYTES = 256 * 1024
};

/* Makes the packet buffers, without which nothing could be sent. The rest only speed things up. */
plait_status supplies_start(struct carrier *carrier);

/* Frees the landing buffers once they have gone unused for a while, so that their keys no longer work. */
void supplies_sweep(struct carrier *carrier);

/* Returns the pools to the size that they started with, from which they may grow again. */
void supplies_trim(struct carrier *carrier);
void supplies_destroy(struct carrier *carrier);

void supply_grow(struct carrier *carrier, enum buffer_use use);

static inline struct buffer *supply_take(struct carrier *carrier, enum buffer_use use)
{
    struct buffer *buffer = buffer_take(&carrier->supplies[use].pool);

    if (!buffer)
        supply_grow(carrier, use);
    return buffer;
}

#endif
