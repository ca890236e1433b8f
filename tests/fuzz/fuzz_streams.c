/* TCP's introduction and frames, both ends of the rendezvous, and the rings of shared memory. */
#include "tests/fuzz/streams.h"

#include "lib/base/numbers.h"
#include "lib/link/shm/ring.h"
#include "tests/fuzz/input.h"

static void require_inside(const struct shared_channel *shared, const void *packet, uint32_t length)
{
    require(!packet || (uintptr_t)packet - (uintptr_t)shared <= sizeof *shared - length);
}

/* The other end may write anything to the slots and the counts. Packets must still lie in the mapping. */
static void fuzz_ring(void)
{
    static struct shared_channel shared;
    struct block_stock stock;
    struct ring_writer writer;
    struct ring_reader reader;

    ring_attach(&shared, false, &stock, &writer, &reader);
    while (!input_is_spent()) {
        struct ring_slot *slot = &reader.ring->slots[reader.taken % RING_SLOTS];
        struct block_returns *returns = &shared.blocks.returns[1];
        uint32_t length = choose(RING_PACKET_MAX + 1);

        shared.rings[0].consumed = choose(256);
        returns->count = choose(256);
        returns->blocks[stock.returns_taken % BLOCKS] = (uint8_t)choose(256);
        require_inside(&shared, ring_claim(&writer, length), length);

        slot->length = choose(2) ? choose(UINT64_C(1) << 32) : choose(RING_PACKET_MAX + 2);
        slot->bytes[0] = (char)choose(256);

        const void *packet = ring_take(&reader, &length);

        require_inside(&shared, packet, length);
        ring_release(&reader);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parts[])(void) = {fuzz_tcp_channel, fuzz_rendezvous_root, fuzz_rendezvous_rank,
                                          fuzz_ring};

    input_start(data, size);
    parts[choose(LENGTH_OF(parts))]();
    return 0;
}
