#include "lib/memory/ordered.h"

#include <stdint.h>
#include <string.h>

/* Each release orders this thread's earlier stores before that one, for the reader that polls. */
void copy_in_order(void *out, const void *in, size_t bytes)
{
    char *target = out;
    const char *source = in;
    uint64_t word;

    for (; bytes && (uintptr_t)target % sizeof word; bytes--)
        __atomic_store_n(target++, *source++, __ATOMIC_RELEASE);

#pragma GCC unroll 8
    for (size_t words = bytes / sizeof word; words; words--) {
        memcpy(&word, source, sizeof word);
        __atomic_store_n((uint64_t *)(void *)target, word, __ATOMIC_RELEASE);
        target += sizeof word;
        source += sizeof word;
    }

    for (bytes %= sizeof word; bytes; bytes--)
        __atomic_store_n(target++, *source++, __ATOMIC_RELEASE);
}
