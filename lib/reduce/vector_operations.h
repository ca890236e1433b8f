/* Every operation, division, scaling and conversion on one vector of elements. */
#ifndef PLAIT_REDUCE_VECTOR_OPERATIONS_H
#define PLAIT_REDUCE_VECTOR_OPERATIONS_H

#include "lib/reduce/sets.h"
#include "lib/reduce/vector.h"

/* C has no ?: for vectors. */
#define BLEND(mask, yes, no) (((mask) & (yes)) | (~(mask) & (no)))

#define DEFINE_OPERATION(name, type, result)                                                                 \
    VECTOR_INLINE vector name(vector left_bits, vector right_bits)                                           \
    {                                                                                                        \
        type##_lanes left = (type##_lanes)left_bits;                                                         \
        type##_lanes right = (type##_lanes)right_bits;                                                       \
                                                                                                             \
        return (vector)(result);                                                                             \
    }

#define DEFINE_INTEGER_ORDER(type)                                                                           \
    DEFINE_OPERATION(min_##type, type, BLEND((type##_lanes)(left < right), left, right))                     \
    DEFINE_OPERATION(max_##type, type, BLEND((type##_lanes)(left > right), left, right))

#define DEFINE_INTEGER(bits)                                                                                 \
    DEFINE_OPERATION(sum_u##bits, u##bits, (left + right))                                                   \
    DEFINE_OPERATION(prod_u##bits, u##bits, (left * right))                                                  \
    DEFINE_OPERATION(band_u##bits, u##bits, (left & right))                                                  \
    DEFINE_OPERATION(bor_u##bits, u##bits, (left | right))                                                   \
    DEFINE_OPERATION(bxor_u##bits, u##bits, (left ^ right))                                                  \
    DEFINE_INTEGER_ORDER(u##bits)                                                                            \
    DEFINE_INTEGER_ORDER(i##bits)

DEFINE_INTEGER(8)
DEFINE_INTEGER(32)
DEFINE_INTEGER(64)

/* Read as signed integers, floats are in order, -0 below +0, except that two negative ones are reversed.
 * The CPUs' own minimum instructions disagree about zeros and NaN. */
#define DEFINE_FLOAT_ORDER(type, bits, infinity, nan)                                                        \
    VECTOR_INLINE i##bits##_lanes type##_pick(i##bits##_lanes left, i##bits##_lanes right, bool lesser)      \
    {                                                                                                        \
        i##bits##_lanes below = (left < right) ^ ((left & right) < 0);                                       \
        i##bits##_lanes picked = lesser ? BLEND(below, left, right) : BLEND(below, right, left);             \
        i##bits##_lanes unordered =                                                                          \
            ((left & INT##bits##_MAX) > (infinity)) | ((right & INT##bits##_MAX) > (infinity));              \
                                                                                                             \
        return BLEND(unordered, nan, picked);                                                                \
    }                                                                                                        \
    DEFINE_OPERATION(min_##type, i##bits, type##_pick(left, right, true))                                    \
    DEFINE_OPERATION(max_##type, i##bits, type##_pick(left, right, false))

DEFINE_FLOAT_ORDER(f16, 16, F16_INFINITY, F16_NAN)
DEFINE_FLOAT_ORDER(bf16, 16, BF16_INFINITY, BF16_NAN)
DEFINE_FLOAT_ORDER(f32, 32, F32_INFINITY, F32_NAN)
DEFINE_FLOAT_ORDER(f64, 64, F64_INFINITY, F64_NAN)

/* CPUs differ in the sign and payload of the NaN that arithmetic yields. */
VECTOR_INLINE f32_lanes f32_canonical(f32_lanes values)
{
    return (f32_lanes)BLEND(values != values, F32_NAN, (i32_lanes)values);
}

VECTOR_INLINE f64_lanes f64_canonical(f64_lanes values)
{
    return (f64_lanes)BLEND((i64_lanes)(values != values), F64_NAN, (i64_lanes)values);
}

DEFINE_OPERATION(sum_f32, f32, f32_canonical((left + right)))
DEFINE_OPERATION(prod_f32, f32, f32_canonical((left * right)))
DEFINE_OPERATION(sum_f64, f64, f64_canonical((left + right)))
DEFINE_OPERATION(prod_f64, f64, f64_canonical((left * right)))

VECTOR_INLINE vector divide_f32(vector values, uint32_t divisor)
{
    return (vector)f32_canonical((f32_lanes)values / (float)divisor);
}

VECTOR_INLINE vector divide_f64(vector values, uint32_t divisor)
{
    return (vector)f64_canonical((f64_lanes)values / (double)divisor);
}

VECTOR_INLINE vector scale_f32(vector values, double factor)
{
    return (vector)f32_canonical((f32_lanes)values * (float)factor);
}

VECTOR_INLINE vector scale_f64(vector values, double factor)
{
    return (vector)f64_canonical((f64_lanes)values * factor);
}

/* Splitting into even and odd elements needs no shuffle. */
VECTOR_INLINE struct widened bf16_widen(vector values)
{
    u32_lanes pairs = (u32_lanes)values;

    return (struct widened){(f32_lanes)(pairs << 16), (f32_lanes)(pairs & 0xffff0000)};
}

/* Leaves the result in each lane's upper half. AVX-512's own conversion would flush subnormals. */
VECTOR_INLINE u32_lanes bf16_round(f32_lanes values)
{
    u32_lanes bits = (u32_lanes)values;

    return bits + 0x7fff + (bits >> 16 & 1);
}

VECTOR_INLINE vector bf16_narrow(struct widened values)
{
    return (vector)(bf16_round(values.first) >> 16 | (bf16_round(values.second) & 0xffff0000));
}

#define DEFINE_THROUGH_F32(operation, type)                                                                  \
    VECTOR_INLINE vector operation##_##type(vector left, vector right)                                       \
    {                                                                                                        \
        struct widened values = type##_widen(left);                                                          \
        struct widened others = type##_widen(right);                                                         \
                                                                                                             \
        values.first = (f32_lanes)operation##_f32((vector)values.first, (vector)others.first);               \
        values.second = (f32_lanes)operation##_f32((vector)values.second, (vector)others.second);            \
        return type##_narrow(values);                                                                        \
    }

#define DEFINE_MAP_THROUGH_F32(map, type, operand_type)                                                      \
    VECTOR_INLINE vector map##_##type(vector narrow, operand_type operand)                                   \
    {                                                                                                        \
        struct widened values = type##_widen(narrow);                                                        \
                                                                                                             \
        values.first = (f32_lanes)map##_f32((vector)values.first, operand);                                  \
        values.second = (f32_lanes)map##_f32((vector)values.second, operand);                                \
        return type##_narrow(values);                                                                        \
    }

#define DEFINE_NARROW_FLOAT(type)                                                                            \
    DEFINE_THROUGH_F32(sum, type)                                                                            \
    DEFINE_THROUGH_F32(prod, type)                                                                           \
    DEFINE_MAP_THROUGH_F32(divide, type, uint32_t)                                                           \
    DEFINE_MAP_THROUGH_F32(scale, type, double)

DEFINE_NARROW_FLOAT(f16)
DEFINE_NARROW_FLOAT(bf16)

typedef uint32_t u32_pair __attribute__((vector_size(2 * VECTOR_BYTES)));

union widened_bits {
    u32_pair whole;
    u32_lanes halves[2];
};

VECTOR_INLINE struct widened bf16_widen_in_order(vector values)
{
    union widened_bits bits = {.whole = __builtin_convertvector((u16_lanes)values, u32_pair)};

    return (struct widened){(f32_lanes)(bits.halves[0] << 16), (f32_lanes)(bits.halves[1] << 16)};
}

VECTOR_INLINE vector bf16_narrow_in_order(struct widened values)
{
    union widened_bits bits = {.halves = {bf16_round(values.first) >> 16, bf16_round(values.second) >> 16}};

    return (vector) __builtin_convertvector(bits.whole, u16_lanes);
}

/* Each converts one vector of 16-bit floats, which is two of float32. */
#define DEFINE_CONVERSIONS(type, widen, narrow)                                                              \
    VECTOR_INLINE void widen_##type(char *to, const char *from)                                              \
    {                                                                                                        \
        struct widened values = widen(load(from));                                                           \
                                                                                                             \
        store(to, (vector)f32_canonical(values.first));                                                      \
        store(to + VECTOR_BYTES, (vector)f32_canonical(values.second));                                      \
    }                                                                                                        \
    VECTOR_INLINE void narrow_##type(char *to, const char *from)                                             \
    {                                                                                                        \
        store(to, narrow((struct widened){f32_canonical((f32_lanes)load(from)),                              \
                                          f32_canonical((f32_lanes)load(from + VECTOR_BYTES))}));            \
    }

DEFINE_CONVERSIONS(f16, f16_widen, f16_narrow)
DEFINE_CONVERSIONS(bf16, bf16_widen_in_order, bf16_narrow_in_order)

/* No instruction set divides integer lanes. A float whose fraction holds the dividend gives the exact
 * quotient once truncated. */
VECTOR_INLINE vector divide_bytes(vector values, uint32_t divisor, bool is_signed)
{
    u32_lanes quotients = {0};

#pragma GCC unroll 4
    for (unsigned shift = 0; shift < 32; shift += 8) {
        u32_lanes on_top = (u32_lanes)values << (24 - shift);
        i32_lanes bytes = is_signed ? (i32_lanes)on_top >> 24 : (i32_lanes)(on_top >> 24);
        f32_lanes exact = __builtin_convertvector(bytes, f32_lanes) / (float)divisor;

        quotients |= ((u32_lanes) __builtin_convertvector(exact, i32_lanes) & 0xff) << shift;
    }
    return (vector)quotients;
}

VECTOR_INLINE vector divide_i8(vector values, uint32_t divisor)
{
    return divide_bytes(values, divisor, true);
}

VECTOR_INLINE vector divide_u8(vector values, uint32_t divisor)
{
    return divide_bytes(values, divisor, false);
}

typedef double f64_pair __attribute__((vector_size(2 * VECTOR_BYTES)));

VECTOR_INLINE vector divide_i32(vector values, uint32_t divisor)
{
    f64_pair exact = __builtin_convertvector((i32_lanes)values, f64_pair) / (double)divisor;

    return (vector) __builtin_convertvector(exact, i32_lanes);
}

VECTOR_INLINE vector divide_u32(vector values, uint32_t divisor)
{
    f64_pair exact = __builtin_convertvector((u32_lanes)values, f64_pair) / (double)divisor;

    return (vector) __builtin_convertvector(exact, u32_lanes);
}

/* No float holds these, so the compiler divides lane by lane. */
VECTOR_INLINE vector divide_i64(vector values, uint32_t divisor)
{
    return (vector)((i64_lanes)values / (int64_t)divisor);
}

VECTOR_INLINE vector divide_u64(vector values, uint32_t divisor)
{
    return values / (uint64_t)divisor;
}

#endif
