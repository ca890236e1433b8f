/* The kernels for NEON, which every 64-bit Arm CPU has. */
#include "lib/reduce/sets.h"

#if defined(__AARCH64EL__)

#define VECTOR_BYTES 16
#define TARGET

#include "lib/reduce/vector_kernels.h"
#include "lib/reduce/vector_parts.h"

#include <arm_neon.h>
#include <stdatomic.h>

VECTOR_INLINE vector load_part(const char *from, size_t bytes)
{
    return load_small_part(from, bytes);
}

VECTOR_INLINE void store_part(char *to, vector value, size_t bytes)
{
    store_small_part(to, value, bytes);
}

/* Arm's cores notice by themselves that whole lines are being written. */
VECTOR_INLINE void stream(char *to, vector value)
{
    store(to, value);
}

VECTOR_INLINE struct widened f16_widen(vector halves)
{
    return (struct widened){vcvt_f32_f16(vget_low_f16((float16x8_t)halves)),
                            vcvt_high_f32_f16((float16x8_t)halves)};
}

VECTOR_INLINE vector f16_narrow(struct widened values)
{
    return (vector)vcvt_high_f16_f32(vcvt_f16_f32(values.first), values.second);
}

static bool runs_here(void)
{
    return true;
}

const struct reduce_kernels neon_kernels = {
    .name = "neon",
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

#endif
