/* The kernels for AVX2 with F16C. */
#include "lib/reduce/sets.h"

#if defined(__x86_64__)

#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2,f16c,prfchw")))

#include "lib/reduce/vector_kernels.h"
#include "lib/reduce/vector_parts.h"

#include <cpuid.h>
#include <immintrin.h>

VECTOR_INLINE vector load_part(const char *from, size_t bytes)
{
    if (bytes <= SMALL_PART_BYTES)
        return load_small_part(from, bytes);

    return (vector)_mm256_loadu2_m128i((const void *)(from + bytes - sizeof(__m128i)), (const void *)from);
}

VECTOR_INLINE void store_part(char *to, vector value, size_t bytes)
{
    if (bytes <= SMALL_PART_BYTES)
        store_small_part(to, value, bytes);
    else
        _mm256_storeu2_m128i((void *)(to + bytes - sizeof(__m128i)), (void *)to, (__m256i)value);
}

VECTOR_INLINE void stream(char *to, vector value)
{
    _mm256_stream_si256((void *)to, (__m256i)value);
}

VECTOR_INLINE struct widened f16_widen(vector halves)
{
    return (struct widened){_mm256_cvtph_ps(_mm256_castsi256_si128((__m256i)halves)),
                            _mm256_cvtph_ps(_mm256_extracti128_si256((__m256i)halves, 1))};
}

VECTOR_INLINE vector f16_narrow(struct widened values)
{
    __m128i low = _mm256_cvtps_ph(values.first, _MM_FROUND_TO_NEAREST_INT);
    __m128i high = _mm256_cvtps_ph(values.second, _MM_FROUND_TO_NEAREST_INT);

    return (vector)_mm256_set_m128i(high, low);
}

/* Clang's __builtin_cpu_supports does not know this feature. */
static bool has_f16c(void)
{
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;

    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool runs_here(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && has_f16c();
}

const struct reduce_kernels avx2_kernels = {
    .name = "avx2",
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
