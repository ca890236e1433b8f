/* Hashing, and a generator that a seed replays. Neither is for secrets. */
#ifndef PLAIT_BASE_RANDOM_H
#define PLAIT_BASE_RANDOM_H

#include <stdint.h>

/* Folds `value` into `hash` with the SplitMix64 finalizer. */
static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    uint64_t bits = hash * UINT64_C(0x9e3779b97f4a7c15) + value + 1;

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_combine(hash, (unsigned char)*text);
    return hash;
}

/* `*state` starts as the seed. */
static inline uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return hash_combine(0, *state);
}

/* From 0 up to, but not including, 1. */
static inline double random_fraction(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

#endif
