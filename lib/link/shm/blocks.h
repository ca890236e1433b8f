/* The buffers that a shared-memory channel's long packets travel in.
 *
 * A block belongs to whichever end last received it, and that end sends its own next packet in it. Its lines
 * are then in the sender's cache already, and in no other, so filling it costs no traffic between cores. When
 * packets flow mostly one way, the receiver hands the surplus back. */
#ifndef PLAIT_LINK_SHM_BLOCKS_H
#define PLAIT_LINK_SHM_BLOCKS_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64,
    BLOCKS = 8,
    BLOCK_PAYLOAD = 64 * 1024,
    BLOCK_BYTES = BLOCK_PAYLOAD + 2 * CACHE_LINE,
    /* Over half, so that an even exchange never has to hand one back. */
    BLOCKS_KEPT = BLOCKS / 2 + 2,
};

struct block_returns {
    alignas(2 * CACHE_LINE) _Atomic uint32_t count;
    uint8_t blocks[BLOCKS];
};

struct shared_blocks {
    struct block_returns returns[2]; /* By the end that makes them. */
    char bytes[BLOCKS][BLOCK_BYTES];
};

/* One end's view. */
struct block_stock {
    struct shared_blocks *shared;
    bool end;
    uint32_t count;
    uint32_t returns_made;
    uint32_t returns_taken;
    uint8_t owned[BLOCKS]; /* The most recently received is last. */
};

static inline void blocks_init(struct block_stock *stock, struct shared_blocks *shared, bool end)
{
    *stock = (struct block_stock){.shared = shared, .end = end};
    for (; stock->count < BLOCKS / 2; stock->count++)
        stock->owned[stock->count] = (uint8_t)(end * BLOCKS / 2 + stock->count);
}

/* Returns a block's number, or BLOCKS while this end has none. */
static inline uint32_t blocks_take(struct block_stock *stock)
{
    const struct block_returns *returns = &stock->shared->returns[!stock->end];

    if (stock->count)
        return stock->owned[--stock->count];

    /* Orders the other end's reading of a block before our filling it. */
    if (atomic_load(&returns->count) == stock->returns_taken)
        return BLOCKS;
    return returns->blocks[stock->returns_taken++ % BLOCKS] % BLOCKS;
}

/* Takes over a block that has been read. Returns whether that made this end hand one back. */
static inline bool blocks_keep(struct block_stock *stock, uint32_t block)
{
    struct block_returns *returns = &stock->shared->returns[stock->end];
    /* Blocks handed back count as ours before we fetch them. Otherwise one end could come to have all. */
    uint32_t unfetched = atomic_load(&stock->shared->returns[!stock->end].count) - stock->returns_taken;

    if ((uint64_t)stock->count + unfetched < BLOCKS_KEPT) {
        stock->owned[stock->count++] = (uint8_t)block;
        return false;
    }

    returns->blocks[stock->returns_made++ % BLOCKS] = (uint8_t)block;
    /* Orders this before our look at whether the other end sleeps. */
    atomic_store(&returns->count, stock->returns_made);
    return true;
}

#endif
