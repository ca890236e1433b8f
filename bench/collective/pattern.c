#include "bench/collective/pattern.h"

#include <string.h>

/* A stretch of the buffer that is also one stretch of the table. */
struct stretch {
    const unsigned char *values;
    size_t bytes;
};

static size_t least_of(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Returns the slots that the buffer uses. */
static size_t begin(const struct problem *problem, size_t count, struct pattern *pattern)
{
    pattern->count = count;
    pattern->width = (size_t)problem->type->bits / 8;
    pattern->run = problem->run;
    return least_of(count, PATTERN_SLOTS);
}

static void store(struct pattern *pattern, size_t slot, uint64_t value)
{
    size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof value - pattern->width : 0;

    memcpy(pattern->table + slot * pattern->width, (const char *)&value + skipped, pattern->width);
}

void pattern_of_rank(const struct problem *problem, int rank, size_t count, struct pattern *out)
{
    size_t slots = begin(problem, count, out);

    for (size_t slot = 0; slot < slots; slot++)
        store(out, slot, value_of_rank(problem, rank, slot));
}

void pattern_of_reduction(const struct problem *problem, size_t count, struct pattern *out)
{
    size_t slots = begin(problem, count, out);

    for (size_t slot = 0; slot < slots; slot++)
        store(out, slot, value_of_reduction(problem, slot));
}

/* The longest stretch that starts `offset` bytes into the buffer; an empty one at its end. */
static struct stretch stretch_at(const struct pattern *pattern, size_t offset)
{
    size_t index = offset / pattern->width;
    size_t lap = index / PATTERN_SLOTS;
    size_t within_lap = index % PATTERN_SLOTS;

    /* The first lap is not rotated, because a short buffer's table is only partly filled. */
    size_t slot = (within_lap + (lap ? scramble(~pattern->run, lap) % PATTERN_SLOTS : 0)) % PATTERN_SLOTS;
    size_t count =
        least_of(pattern->count - index, least_of(PATTERN_SLOTS - slot, PATTERN_SLOTS - within_lap));

    return (struct stretch){pattern->table + slot * pattern->width, count * pattern->width};
}

void pattern_write(const struct pattern *pattern, void *buffer)
{
    struct stretch stretch;

    for (size_t offset = 0; (stretch = stretch_at(pattern, offset)).bytes; offset += stretch.bytes)
        memcpy((char *)buffer + offset, stretch.values, stretch.bytes);
}

void pattern_poison(const struct pattern *pattern, void *buffer)
{
    size_t bytes = least_of(pattern->count, PATTERN_SLOTS) * pattern->width;
    struct pattern complement;

    /* An initializer would clear the whole table for each short part. */
    memcpy(&complement, pattern, offsetof(struct pattern, table));
    for (size_t index = 0; index < bytes; index++)
        complement.table[index] = (unsigned char)~pattern->table[index];
    pattern_write(&complement, buffer);
}

uint64_t pattern_count_wrong(const struct pattern *pattern, const void *buffer)
{
    struct stretch stretch;
    uint64_t wrong = 0;

    for (size_t offset = 0; (stretch = stretch_at(pattern, offset)).bytes; offset += stretch.bytes) {
        const char *found = (const char *)buffer + offset;

        if (memcmp(found, stretch.values, stretch.bytes) == 0)
            continue;
        for (size_t at = 0; at < stretch.bytes; at += pattern->width)
            wrong += memcmp(found + at, stretch.values + at, pattern->width) != 0;
    }
    return wrong;
}
