/* The sets of kernels, and the list of functions that each defines. */
#ifndef PLAIT_REDUCE_SETS_H
#define PLAIT_REDUCE_SETS_H

#include "lib/reduce/reduce.h"

extern const struct reduce_kernels scalar_kernels;
extern const struct reduce_kernels avx2_kernels;
extern const struct reduce_kernels avx512_kernels;
extern const struct reduce_kernels neon_kernels;

#define F16_NAN 0x7e00
#define BF16_NAN 0x7fc0
#define F32_NAN 0x7fc00000
#define F64_NAN INT64_C(0x7ff8000000000000)

#define F16_INFINITY 0x7c00
#define BF16_INFINITY 0x7f80
#define F32_INFINITY 0x7f800000
#define F64_INFINITY INT64_C(0x7ff0000000000000)

/* Each list calls X(operation, bits in an element). Signed integers borrow the unsigned operations that
 * give the same bits, which also wrap without undefined behaviour. */
/* clang-format off */
#define INTEGER_OPERATIONS(X, bits) \
    X(sum_u##bits, bits) X(prod_u##bits, bits) \
    X(min_u##bits, bits) X(max_u##bits, bits) X(min_i##bits, bits) X(max_i##bits, bits) \
    X(band_u##bits, bits) X(bor_u##bits, bits) X(bxor_u##bits, bits)

#define FLOAT_OPERATIONS(X, type, bits) \
    X(sum_##type, bits) X(prod_##type, bits) X(min_##type, bits) X(max_##type, bits)

#define EVERY_OPERATION(X) \
    INTEGER_OPERATIONS(X, 8) INTEGER_OPERATIONS(X, 32) INTEGER_OPERATIONS(X, 64) \
    FLOAT_OPERATIONS(X, f16, 16) FLOAT_OPERATIONS(X, bf16, 16) \
    FLOAT_OPERATIONS(X, f32, 32) FLOAT_OPERATIONS(X, f64, 64)

#define EVERY_DIVISION(X) \
    X(divide_i8, 8) X(divide_i32, 32) X(divide_i64, 64) \
    X(divide_u8, 8) X(divide_u32, 32) X(divide_u64, 64) \
    X(divide_f16, 16) X(divide_bf16, 16) X(divide_f32, 32) X(divide_f64, 64)

#define EVERY_SCALING(X) X(scale_f16, 16) X(scale_bf16, 16) X(scale_f32, 32) X(scale_f64, 64)
/* clang-format on */

/* The initializers of the tables, for a set that has made an OPERATION_kernel from each. */
#define INTEGER_ROW(type, bits, kind)                                                                        \
    {                                                                                                        \
        [PLAIT_SUM] = sum_u##bits##_##kind, [PLAIT_PROD] = prod_u##bits##_##kind,                            \
        [PLAIT_MIN] = min_##type##_##kind, [PLAIT_MAX] = max_##type##_##kind,                                \
        [PLAIT_AVG] = sum_u##bits##_##kind, [PLAIT_BAND] = band_u##bits##_##kind,                            \
        [PLAIT_BOR] = bor_u##bits##_##kind, [PLAIT_BXOR] = bxor_u##bits##_##kind,                            \
    }

#define FLOAT_ROW(type, kind)                                                                                \
    {                                                                                                        \
        [PLAIT_SUM] = sum_##type##_##kind, [PLAIT_PROD] = prod_##type##_##kind,                              \
        [PLAIT_MIN] = min_##type##_##kind, [PLAIT_MAX] = max_##type##_##kind,                                \
        [PLAIT_AVG] = sum_##type##_##kind, [PLAIT_SCALED_SUM] = sum_##type##_##kind,                         \
    }

#define OPERATOR_TABLE(kind)                                                                                 \
    {                                                                                                        \
        [PLAIT_I8] = INTEGER_ROW(i8, 8, kind), [PLAIT_U8] = INTEGER_ROW(u8, 8, kind),                        \
        [PLAIT_I32] = INTEGER_ROW(i32, 32, kind), [PLAIT_U32] = INTEGER_ROW(u32, 32, kind),                  \
        [PLAIT_I64] = INTEGER_ROW(i64, 64, kind), [PLAIT_U64] = INTEGER_ROW(u64, 64, kind),                  \
        [PLAIT_F16] = FLOAT_ROW(f16, kind), [PLAIT_BF16] = FLOAT_ROW(bf16, kind),                            \
        [PLAIT_F32] = FLOAT_ROW(f32, kind), [PLAIT_F64] = FLOAT_ROW(f64, kind),                              \
    }

#define DIVIDE_TABLE                                                                                         \
    {                                                                                                        \
        [PLAIT_I8] = divide_i8_kernel, [PLAIT_U8] = divide_u8_kernel, [PLAIT_I32] = divide_i32_kernel,       \
        [PLAIT_U32] = divide_u32_kernel, [PLAIT_I64] = divide_i64_kernel, [PLAIT_U64] = divide_u64_kernel,   \
        [PLAIT_F16] = divide_f16_kernel, [PLAIT_BF16] = divide_bf16_kernel, [PLAIT_F32] = divide_f32_kernel, \
        [PLAIT_F64] = divide_f64_kernel,                                                                     \
    }

#define SCALE_TABLE                                                                                          \
    {                                                                                                        \
        [PLAIT_F16] = scale_f16_kernel, [PLAIT_BF16] = scale_bf16_kernel, [PLAIT_F32] = scale_f32_kernel,    \
        [PLAIT_F64] = scale_f64_kernel,                                                                      \
    }

#define CONVERT_TABLE(way)                                                                                   \
    {                                                                                                        \
        [PLAIT_F16] = way##_f16_kernel, [PLAIT_BF16] = way##_bf16_kernel,                                    \
    }

#endif
