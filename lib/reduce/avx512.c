/* The kernels for AVX-512, as Skylake servers and everything later have it. */
#include "lib/reduce/sets.h"

#if defined(__x86_64__)

#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,prfchw")))

#include "lib/reduce/vector_kernels.h"
#include "lib/reduce/vector_parts.h"

#include <immintrin.h>

static inline __mmask64 first_bytes(size_t bytes)
{
    return (UINT64_C(1) << bytes) - 1;
}

/* The smallest parts go without a mask, because a masked store is not forwarded to the load that follows. */
VECTOR_INLINE vector load_part(const char *from, size_t bytes)
{
    if (bytes <= SMALL_PART_BYTES)
        return load_small_part(from, bytes);

    return (vector)_mm512_maskz_loadu_epi8(first_bytes(bytes), from);
}

VECTOR_INLINE void store_part(char *to, vector value, size_t bytes)
{
    if (bytes <= SMALL_PART_BYTES)
        store_small_part(to, value, bytes);
    else
        _mm512_mask_storeu_epi8(to, first_bytes(bytes), (__m512i)value);
}

VECTOR_INLINE void stream(char *to, vector value)
{
    _mm512_stream_si512((void *)to, (__m512i)value);
}

VECTOR_INLINE struct widened f16_widen(vector halves)
{
    return (struct widened){_mm512_cvtph_ps(_mm512_castsi512_si256((__m512i)halves)),
                            _mm512_cvtph_ps(_mm512_extracti64x4_epi64((__m512i)halves, 1))};
}

VECTOR_INLINE vector f16_narrow(struct widened values)
{
    __m256i low = _mm512_cvtps_ph(values.first, _MM_FROUND_TO_NEAREST_INT);
    __m256i high = _mm512_cvtps_ph(values.second, _MM_FROUND_TO_NEAREST_INT);

    return (vector)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

static bool runs_here(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

const struct reduce_kernels avx512_kernels = {
    .name = "avx512",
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
