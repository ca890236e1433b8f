#include "tests/support/pattern.h"

#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "tests/support/test.h"

void period_repeat(char *buffer, size_t bytes, const struct period *period)
{
    for (size_t start = 0; start < bytes; start += period->bytes)
        memcpy(buffer + start, period->values, smaller(period->bytes, bytes - start));
}

size_t period_find_difference(const char *buffer, size_t bytes, const struct period *period)
{
    size_t place = 0;

    while (place < bytes && !memcmp(buffer + place, period->values, smaller(period->bytes, bytes - place)))
        place += period->bytes;
    while (place < bytes && buffer[place] == period->values[place % period->bytes])
        place++;
    return smaller(place, bytes);
}

static void make_noise(uint64_t salt, struct period *out)
{
    out->bytes = sizeof out->values;
    for (size_t place = 0; place < out->bytes; place += sizeof salt)
        memcpy(out->values + place, &(uint64_t){hash_combine(salt, place)}, sizeof salt);
}

void pattern_fill(void *buffer, size_t bytes, uint64_t salt)
{
    struct period period;

    make_noise(salt, &period);
    period_repeat(buffer, bytes, &period);
}

void assert_pattern(const void *buffer, size_t bytes, uint64_t salt)
{
    struct period period;

    make_noise(salt, &period);

    size_t place = period_find_difference(buffer, bytes, &period);

    if (place < bytes)
        ck_abort_msg("byte %zu of %zu is wrong", place, bytes);
}
