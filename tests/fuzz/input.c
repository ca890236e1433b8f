#include "tests/fuzz/input.h"

#include "lib/base/numbers.h"

#include <plait/plait.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANGES_MOST = 4,
    GAP_MOST = 64,
    HEAD_BYTES = 256 /* Most fields lie within it. */
};

enum change {
    CHANGE_NUDGE,
    CHANGE_OVERWRITE,
    CHANGE_OVERWRITE_FAR,
    CHANGE_FILL,
    CHANGE_LENGTH,
    CHANGES
};

static const uint8_t *next;
static size_t left;
static uint32_t gap;

void input_start(const uint8_t *data, size_t size)
{
    next = data;
    left = size;
    gap = choose(GAP_MOST);
}

bool input_is_spent(void)
{
    return !left;
}

size_t take_bytes(void *out, size_t length)
{
    length = smaller(length, left);
    if (length) {
        memcpy(out, next, length);
        next += length;
        left -= length;
    }
    return length;
}

uint32_t choose(uint64_t bound)
{
    uint32_t value = 0;

    take_bytes(&value, divide_up(log2_up(bound), 8));
    return (uint32_t)(value % bound);
}

static void change_bytes(enum change change, uint8_t *bytes, size_t length)
{
    size_t offset = choose(change == CHANGE_OVERWRITE_FAR ? length : smaller(length, HEAD_BYTES));
    size_t count = (size_t)1 << choose(4);

    count = smaller(count, length - offset);
    if (change == CHANGE_NUDGE)
        bytes[offset] += (uint8_t)(choose(9) - 4);
    else if (change == CHANGE_FILL)
        memset(bytes + offset, choose(2) ? 0xff : 0, count);
    else
        take_bytes(bytes + offset, count);
}

void corrupt(void *bytes, size_t *length, size_t capacity)
{
    for (uint32_t changes = 1 + choose(CHANGES_MOST); changes; changes--) {
        enum change change = (enum change)choose(CHANGES);

        if (change == CHANGE_LENGTH) {
            size_t wanted = choose(capacity + 1);

            if (wanted > *length)
                memset((char *)bytes + *length, 0, wanted - *length);
            *length = wanted;
        } else if (*length) {
            change_bytes(change, bytes, *length);
        }
    }
}

bool is_chosen(void)
{
    if (!left || gap--)
        return false;
    gap = choose(GAP_MOST);
    return true;
}

void require_at(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: `%s` does not hold. The last error was: %s\n", file, line, condition,
            plait_last_error());
    abort();
}
