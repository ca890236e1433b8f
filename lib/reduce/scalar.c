/* The kernels for any CPU, an element at a time. They define the bits that the vector sets must give. */
#include "lib/reduce/formats.h"

#include <stdatomic.h>

#define DEFINE_OPERATION(name, bits, result)                                                                 \
    static inline uint##bits##_t name(uint##bits##_t left, uint##bits##_t right)                             \
    {                                                                                                        \
        return (uint##bits##_t)(result);                                                                     \
    }

#define DEFINE_DIVISION(name, bits, result)                                                                  \
    static inline uint##bits##_t name(uint##bits##_t value, uint32_t divisor)                                \
    {                                                                                                        \
        return (uint##bits##_t)(result);                                                                     \
    }

#define DEFINE_INTEGER(bits)                                                                                 \
    DEFINE_OPERATION(sum_u##bits, bits, (left + right))                                                      \
    DEFINE_OPERATION(prod_u##bits, bits, (left * right))                                                     \
    DEFINE_OPERATION(min_u##bits, bits, left < right ? left : right)                                         \
    DEFINE_OPERATION(max_u##bits, bits, left < right ? right : left)                                         \
    DEFINE_OPERATION(min_i##bits, bits, (int##bits##_t)left < (int##bits##_t)right ? left : right)           \
    DEFINE_OPERATION(max_i##bits, bits, (int##bits##_t)left < (int##bits##_t)right ? right : left)           \
    DEFINE_OPERATION(band_u##bits, bits, (left & right))                                                     \
    DEFINE_OPERATION(bor_u##bits, bits, (left | right))                                                      \
    DEFINE_OPERATION(bxor_u##bits, bits, (left ^ right))                                                     \
    DEFINE_DIVISION(divide_u##bits, bits, value / divisor)                                                   \
    DEFINE_DIVISION(divide_i##bits, bits, (int##bits##_t)value / (int64_t)divisor)

static inline double minimum(double left, double right)
{
    if (isunordered(left, right))
        return NAN;
    if (left == right)
        return signbit(left) ? left : right;
    return left < right ? left : right;
}

static inline double maximum(double left, double right)
{
    return -minimum(-left, -right);
}

#define DEFINE_FLOAT(type, bits, real)                                                                       \
    DEFINE_OPERATION(sum_##type, bits, type##_encode(type##_decode(left) + type##_decode(right)))            \
    DEFINE_OPERATION(prod_##type, bits, type##_encode(type##_decode(left) * type##_decode(right)))           \
    DEFINE_OPERATION(min_##type, bits,                                                                       \
                     type##_encode((real)minimum(type##_decode(left), type##_decode(right))))                \
    DEFINE_OPERATION(max_##type, bits,                                                                       \
                     type##_encode((real)maximum(type##_decode(left), type##_decode(right))))                \
    DEFINE_DIVISION(divide_##type, bits, type##_encode(type##_decode(value) / (real)divisor))                \
    static inline uint##bits##_t scale_##type(uint##bits##_t value, double factor)                           \
    {                                                                                                        \
        return type##_encode(type##_decode(value) * (real)factor);                                           \
    }

DEFINE_INTEGER(8)
DEFINE_INTEGER(32)
DEFINE_INTEGER(64)
DEFINE_FLOAT(f16, 16, float)
DEFINE_FLOAT(bf16, 16, float)
DEFINE_FLOAT(f32, 32, float)
DEFINE_FLOAT(f64, 64, double)

static void copy(void *out, const void *in, size_t bytes)
{
    if (bytes > 0)
        memcpy(out, in, bytes);
}

#define DEFINE_COMBINE_KERNEL(operation, bits)                                                               \
    static void operation##_kernel(void *out, const void *left, const void *right, size_t count)             \
    {                                                                                                        \
        for (size_t i = 0; i < count; i++) {                                                                 \
            uint##bits##_t value;                                                                            \
            uint##bits##_t other;                                                                            \
                                                                                                             \
            memcpy(&value, (const char *)left + i * sizeof value, sizeof value);                             \
            memcpy(&other, (const char *)right + i * sizeof other, sizeof other);                            \
            value = operation(value, other);                                                                 \
            memcpy((char *)out + i * sizeof value, &value, sizeof value);                                    \
        }                                                                                                    \
    }                                                                                                        \
    static void operation##_delivery(void *out, void *echo, const void *left, const void *right,             \
                                     size_t count, bool streams)                                             \
    {                                                                                                        \
        (void)streams;                                                                                       \
        operation##_kernel(out, left, right, count);                                                         \
        if (echo)                                                                                            \
            copy(echo, out, (bits) / 8 * count);                                                             \
    }

/* Stores `result`, an expression in `value`, for each of `count` elements. */
#define MAP_ELEMENTS(out, out_bits, in, in_bits, count, result)                                              \
    for (size_t i = 0; i < (count); i++) {                                                                   \
        uint##in_bits##_t value;                                                                             \
                                                                                                             \
        memcpy(&value, (const char *)(in) + i * sizeof value, sizeof value);                                 \
        uint##out_bits##_t mapped = (result);                                                                \
        memcpy((char *)(out) + i * sizeof mapped, &mapped, sizeof mapped);                                   \
    }

#define DEFINE_DIVIDE_KERNEL(division, bits)                                                                 \
    static void division##_kernel(void *data, size_t count, uint32_t divisor)                                \
    {                                                                                                        \
        MAP_ELEMENTS(data, bits, data, bits, count, division(value, divisor))                                \
    }

#define DEFINE_SCALE_KERNEL(scaling, bits)                                                                   \
    static void scaling##_kernel(void *out, const void *in, size_t count, double factor)                     \
    {                                                                                                        \
        MAP_ELEMENTS(out, bits, in, bits, count, scaling(value, factor))                                     \
    }

#define DEFINE_CONVERT_KERNELS(type)                                                                         \
    static void widen_##type##_kernel(void *out, const void *in, size_t count)                               \
    {                                                                                                        \
        MAP_ELEMENTS(out, 32, in, 16, count, f32_encode(type##_decode(value)))                               \
    }                                                                                                        \
    static void narrow_##type##_kernel(void *out, const void *in, size_t count)                              \
    {                                                                                                        \
        MAP_ELEMENTS(out, 16, in, 32, count, type##_encode(f32_decode(value)))                               \
    }

EVERY_OPERATION(DEFINE_COMBINE_KERNEL)
EVERY_DIVISION(DEFINE_DIVIDE_KERNEL)
EVERY_SCALING(DEFINE_SCALE_KERNEL)
DEFINE_CONVERT_KERNELS(f16)
DEFINE_CONVERT_KERNELS(bf16)

static void relay(void *out, void *cell, const void *in, size_t bytes, bool streams)
{
    (void)streams;
    copy(out, cell, bytes);
    if (in && in != cell)
        copy(cell, in, bytes);
}

static bool runs_here(void)
{
    return true;
}

const struct reduce_kernels scalar_kernels = {
    .name = "scalar",
    .runs_here = runs_here,
    .combine = OPERATOR_TABLE(kernel),
    .deliver = OPERATOR_TABLE(delivery),
    .divide = DIVIDE_TABLE,
    .scale = SCALE_TABLE,
    .widen = CONVERT_TABLE(widen),
    .narrow = CONVERT_TABLE(narrow),
    .copy = copy,
    .relay = relay,
};
