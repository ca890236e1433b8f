#include "coll/board/merge.h"

#include "coll/operands.h"

/* The partial results of a block stay in the first-level cache. */
#define BLOCK_BYTES (4 * KIB)

enum {
    LEVELS_MAX = 6,
    BLOCK_INPUT = 0,
    BLOCK_FIRST_PARTIAL
};

_Static_assert(BOARD_SEATS_MAX <= 1 << LEVELS_MAX, "a partial result for each level");

struct operands {
    const char *left;
    const char *right;
};

size_t merge_blocks_bytes(int ranks)
{
    return (BLOCK_FIRST_PARTIAL + 1 + log2_down((uint64_t)ranks)) * BLOCK_BYTES;
}

static char *partial(const struct board *board, unsigned depth)
{
    return board->blocks + (BLOCK_FIRST_PARTIAL + depth) * BLOCK_BYTES;
}

/* Does all but the last operation. As in recursive doubling, the first ranks pair up until a power of two is
 * left, and those are the leaves of a binary tree. */
static struct operands fold(const struct board *board, const char *own, size_t offset, size_t count)
{
    reduce_fn *combine = combiner_of(board->collective);
    unsigned leaves = 1U << log2_down((uint64_t)board->size);
    unsigned pairs = (unsigned)board->size - leaves;
    const char *stack[LEVELS_MAX + 2] = {0};
    unsigned depth = 0;

    for (unsigned rank = 0;; rank++) {
        unsigned leaf = rank < 2 * pairs ? rank / 2 : rank - pairs;
        bool is_paired = leaf < pairs;

        stack[depth++] = rank == (unsigned)board->rank ? own : board->neighbours[rank].source + offset;
        if (is_paired && rank % 2 == 0)
            continue;

        for (int merges = is_paired + __builtin_ctz(leaf + 1); merges; merges--, depth--) {
            if (depth == 2 && leaf + 1 == leaves)
                return (struct operands){stack[0], stack[1]};
            combine(partial(board, depth - 2), stack[depth - 2], stack[depth - 1], count);
            stack[depth - 2] = partial(board, depth - 2);
        }
    }
}

static void write_back(const struct board *board, size_t offset, size_t bytes)
{
    for (int distance = 1; distance < board->size; distance++) {
        const struct neighbour *writer = &board->neighbours[board_rank_after(board, distance)];
        volatile char *source = (char *)writer->source + offset;

        for (size_t line = 0; line < bytes && is_written_back(writer, bytes); line += BOARD_LINE)
            source[line] = source[line];
    }
}

static inline void deliver(const struct board *board, char *out, char *echo, struct operands operands,
                           size_t bytes, bool streams)
{
    const struct collective *collective = board->collective;
    size_t count = bytes >> collective->shift;

    if (echo || streams)
        kernels_of(collective)
            ->deliver[collective->working_type][collective->signature.op](out, echo, operands.left,
                                                                          operands.right, count, streams);
    else
        combiner_of(collective)(out, operands.left, operands.right, count);
}

static const char *input_block(const struct board *board, struct range block)
{
    const char *place = input_place(board->collective, block);
    char *loaded = board->blocks + BLOCK_INPUT * BLOCK_BYTES;

    if (place)
        return place;
    input_load(board->collective, loaded, block);
    return loaded;
}

void board_accumulate(struct board *board, char *sum, struct range range)
{
    const struct collective *collective = board->collective;
    size_t step = collective->is_plain ? range.length : BLOCK_BYTES;

    for (size_t offset = 0; offset < range.length; offset += step) {
        struct range block = range_within(range, (struct range){offset, step});

        kernels_of(collective)
            ->deliver[collective->working_type][collective->signature.op](
                sum + offset, NULL, input_block(board, block), sum + offset,
                block.length >> collective->shift, false);
    }
}

static void merge_block(const struct board *board, struct range block, size_t offset, bool echoes,
                        bool streams)
{
    const struct collective *collective = board->collective;
    const struct reduce_kernels *kernels = kernels_of(collective);
    char *out = output_place(collective, block);
    char *result = echoes ? board->neighbours[board_rank_after(board, 1)].echo + offset : NULL;

    struct operands operands =
        fold(board, input_block(board, block), offset, block.length >> collective->shift);

    if (out && collective->signature.op != PLAIT_AVG) {
        deliver(board, out, result, operands, block.length, streams);
    } else {
        result = result ? result : partial(board, 0);
        deliver(board, result, NULL, operands, block.length, false);
        result_finish(collective, result, block.length);
        if (out)
            kernels->relay(out, result, NULL, block.length, streams);
        else
            output_store(collective, result, block);
    }

    if (!echoes)
        write_back(board, offset, block.length);
    for (int distance = 2; echoes && distance < board->size; distance++)
        kernels->relay(board->neighbours[board_rank_after(board, distance)].echo + offset, result, NULL,
                       block.length, false);
}

void board_merge(struct board *board, struct range range, bool echoes, bool streams)
{
    const struct collective *collective = board->collective;

    if (!range.length)
        return;

    if (board->size == 2 && collective->signature.op != PLAIT_AVG) {
        const struct neighbour *other = &board->neighbours[!board->rank];
        const char *own = input_place(collective, range);
        char *out = output_place(collective, range);

        if (own && out) {
            /* A sole reader may leave anything in a cell. */
            char *echo = echoes                                 ? other->echo
                         : is_written_back(other, range.length) ? (char *)other->source
                                                                : NULL;

            deliver(board, out, echo, (struct operands){own, other->source}, range.length, streams);
            return;
        }
    }

    for (size_t offset = 0; offset < range.length; offset += BLOCK_BYTES)
        merge_block(board, range_within(range, (struct range){offset, BLOCK_BYTES}), offset, echoes, streams);
}
