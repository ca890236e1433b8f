/* Contents that repeat, so that large buffers are quick to fill and to check. */
#ifndef PLAIT_TESTS_PATTERN_H
#define PLAIT_TESTS_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* In elements. A prime is no divisor of any piece's size. */
enum {
    PERIOD = 251
};

struct period {
    size_t bytes;
    char values[PERIOD * sizeof(uint64_t)];
};

void period_repeat(char *buffer, size_t bytes, const struct period *period);

/* Returns the place of the first wrong byte, or `bytes`. */
size_t period_find_difference(const char *buffer, size_t bytes, const struct period *period);

/* Bytes that depend on `salt` and on their place. */
void pattern_fill(void *buffer, size_t bytes, uint64_t salt);
void assert_pattern(const void *buffer, size_t bytes, uint64_t salt);

#endif
