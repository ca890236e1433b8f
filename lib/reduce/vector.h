/* The vector types of one instruction set, and the few primitives that its file supplies. That file defines
 * VECTOR_BYTES and TARGET (the attribute that enables the instructions) first. */
#ifndef PLAIT_REDUCE_VECTOR_H
#define PLAIT_REDUCE_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VECTOR_INLINE static inline TARGET

typedef int8_t i8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t u8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t i16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t i64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64_lanes __attribute__((vector_size(VECTOR_BYTES)));

/* Elements of any type. A cast between vector types keeps the bits. */
typedef u64_lanes vector;

/* A vector of 16-bit floats, widened. Which element goes where is up to the conversion. */
struct widened {
    f32_lanes first;
    f32_lanes second;
};

VECTOR_INLINE vector load(const char *from)
{
    vector value;

    memcpy(&value, from, sizeof value);
    return value;
}

VECTOR_INLINE void store(char *to, vector value)
{
    memcpy(to, &value, sizeof value);
}

/* Past the caches, where the CPU can. `to` is aligned to the vector. */
VECTOR_INLINE void stream(char *to, vector value);

/* These move fewer than VECTOR_BYTES, possibly none, and touch no other byte. Elements land in whole lanes,
 * and the store undoes whatever arrangement the load made. */
VECTOR_INLINE vector load_part(const char *from, size_t bytes);
VECTOR_INLINE void store_part(char *to, vector value, size_t bytes);

/* These keep the order: `first` is the lower half of the elements. */
VECTOR_INLINE struct widened f16_widen(vector halves);
VECTOR_INLINE vector f16_narrow(struct widened values);

#endif
