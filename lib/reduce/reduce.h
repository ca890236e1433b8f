/* Element types, operators, and the kernels that apply one to the other.
 *
 * Ranks with different CPUs must agree, so every set of kernels gives the same bits: a result that is NaN is
 * the positive quiet NaN with no payload, and -0 is less than +0. Half and bfloat16 are computed in float32
 * and rounded to nearest even. Arithmetic assumes the default rounding mode, with subnormals enabled. */
#ifndef PLAIT_REDUCE_REDUCE_H
#define PLAIT_REDUCE_REDUCE_H

#include <plait/plait.h>
#include <stdbool.h>

enum {
    TYPE_COUNT = PLAIT_F64 + 1,
    OP_COUNT = PLAIT_SCALED_SUM + 1
};

/* `out` may equal `left` or `right`, but must not overlap them otherwise. Any alignment will do. */
typedef void reduce_fn(void *out, const void *left, const void *right, size_t count);

/* The same, with the result in `echo` too unless that is NULL. `echo` may equal an input, but not `out`. With
 * `streams`, `out` is written past the caches, which saves reading it first; then call streams_drain. */
typedef void deliver_fn(void *out, void *echo, const void *left, const void *right, size_t count,
                        bool streams);

/* Copies `cell` to `out` and, unless it is NULL, `in` to `cell`, in one pass. `in` may equal `cell`, which
 * is then written back as it is. */
typedef void relay_fn(void *out, void *cell, const void *in, size_t bytes, bool streams);

/* The last step of an average, in place; integers round towards zero. `divisor` must not be 0. Floats of up
 * to 32 bits divide by its nearest float32, which is exact up to 2^24. */
typedef void divide_fn(void *data, size_t count, uint32_t divisor);

/* `out` may equal `in`. Types of up to 32 bits multiply in float32, by the factor's nearest float32. */
typedef void scale_fn(void *out, const void *in, size_t count, double factor);

/* To or from float32. The buffers must not overlap. */
typedef void convert_fn(void *out, const void *in, size_t count);

typedef void copy_fn(void *out, const void *in, size_t bytes);

struct reduce_kernels {
    const char *name;
    bool (*runs_here)(void);

    /* NULL for the bitwise operators on floats and the scaled sum on integers. The entries for PLAIT_AVG and
     * PLAIT_SCALED_SUM are the sum. */
    reduce_fn *combine[TYPE_COUNT][OP_COUNT];
    deliver_fn *deliver[TYPE_COUNT][OP_COUNT];
    divide_fn *divide[TYPE_COUNT];
    scale_fn *scale[TYPE_COUNT]; /* NULL for integers. */

    /* NULL but for half and bfloat16. */
    convert_fn *widen[TYPE_COUNT];
    convert_fn *narrow[TYPE_COUNT];

    /* Like memcpy, and faster where the bytes lie in memory or in another core's cache. */
    copy_fn *copy;
    relay_fn *relay;
};

/* Orders this thread's streamed stores before its later ones. */
static inline void streams_drain(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

/* The fastest set that this CPU runs. */
const struct reduce_kernels *reduce_kernels_best(void);

/* "scalar", "avx2", "avx512" or "neon"; NULL if this CPU does not run that set. */
const struct reduce_kernels *reduce_kernels_named(const char *name);

/* "float32", "sum" and so on; "unknown" for a value outside the enum. */
const char *type_name(plait_type type);
const char *op_name(plait_op op);

/* 0 if `type` is not a type. */
static inline size_t type_size(plait_type type)
{
    static const uint8_t sizes[TYPE_COUNT] = {
        [PLAIT_I8] = 1,  [PLAIT_U8] = 1,  [PLAIT_I32] = 4,  [PLAIT_U32] = 4, [PLAIT_I64] = 8,
        [PLAIT_U64] = 8, [PLAIT_F16] = 2, [PLAIT_BF16] = 2, [PLAIT_F32] = 4, [PLAIT_F64] = 8,
    };

    return (unsigned)type < TYPE_COUNT ? sizes[type] : 0;
}

#endif
