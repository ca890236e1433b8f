/* The limit of a two-rank all-reduce: two threads that do only the loads and stores that the result needs.
 * Each reads its half of both inputs, and writes that half of both outputs. With COMPARE_STREAMING set, the
 * stores bypass the cache. It is compiled for the CPU that it runs on. */
#include "library.h"

#include <err.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define STREAM _mm512_stream_ps
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#define STREAM _mm256_stream_ps
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define STREAM _mm_stream_ps
#else
#define VECTOR_BYTES 16
#define STREAM(address, value) (*(vector *)(address) = (value))
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

enum {
    RANKS = 2,
    LINE_BYTES = 64,
    LANES = VECTOR_BYTES / sizeof(float),
    PREFETCH_ELEMENTS = 512 /* The CPU's own prefetching stops at the end of a page. */
};

static struct {
    alignas(2 * LINE_BYTES) atomic_ulong meetings;
    const struct call *call;
} threads[RANKS];

static _Thread_local bool streams;

static void start(int rank, int ranks)
{
    if (ranks != RANKS)
        errx(EXIT_FAILURE, "Rank %d: the limit is of two ranks, not %d.", rank, ranks);
    streams = getenv("COMPARE_STREAMING");
}

static void meet(int rank)
{
    unsigned long meetings = atomic_fetch_add(&threads[rank].meetings, 1) + 1;

    while (atomic_load(&threads[!rank].meetings) < meetings)
        continue;
}

static void add(const float *left, const float *right, float *own, float *other, size_t count)
{
    bool can_stream = streams && ((uintptr_t)own - (uintptr_t)other) % VECTOR_BYTES == 0;
    size_t i = 0;

    for (; i < count && (uintptr_t)(own + i) % LINE_BYTES; i++)
        own[i] = other[i] = left[i] + right[i];

    for (; i + LANES <= count; i += LANES) {
        vector sum = *(const vector *)(left + i) + *(const vector *)(right + i);

        __builtin_prefetch(left + i + PREFETCH_ELEMENTS);
        __builtin_prefetch(right + i + PREFETCH_ELEMENTS);
        if (can_stream) {
            STREAM(own + i, sum);
            STREAM(other + i, sum);
        } else {
            *(vector *)(own + i) = *(vector *)(other + i) = sum;
        }
    }

    for (; i < count; i++)
        own[i] = other[i] = left[i] + right[i];

    /* The other thread must see the streamed stores before it sees the meeting. */
    if (can_stream)
        atomic_thread_fence(memory_order_seq_cst);
}

static void run(const struct call *call)
{
    size_t half = call->count / RANKS;
    size_t first = call->rank ? half : 0;

    threads[call->rank].call = call;
    meet(call->rank);

    const struct call *other = threads[!call->rank].call;

    add(call->send + first, other->send + first, call->recv + first, other->recv + first,
        call->rank ? call->count - half : half);
    meet(call->rank);
}

const struct library library = {.run = run, .start = start};
