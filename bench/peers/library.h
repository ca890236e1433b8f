/* What the timed loop needs from a library. One file per library defines it; an error ends the process. */
#ifndef PLAIT_BENCH_PEERS_LIBRARY_H
#define PLAIT_BENCH_PEERS_LIBRARY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ROOT = 0
};

enum collective {
    ALLREDUCE,
    REDUCE,    /* Other ranks than the root may use their `recv` as scratch space. */
    BROADCAST, /* From the root's `send` to the others' `recv`. */
    REDUCE_SCATTER,
    ALLGATHER,
    GATHER,
    SCATTER,
    ALLTOALL,
    INCAST /* A gather in which all ranks send straight to the root, at once. */
};

/* One rank's call. Reductions are sums, and the buffers do not overlap. */
struct call {
    enum collective collective;
    int rank;
    int ranks;
    float *send;
    float *recv;
    size_t count;   /* Where a buffer has a part for each rank, the elements of one part. */
    void *prepared; /* The library's own. */
};

struct library {
    /* Where the launcher gives a process its rank. NULL makes the ranks threads of one process. */
    const char *rank_variable;

    /* Blocks until this rank's part is done. */
    void (*run)(const struct call *call);

    /* The rest are optional. */
    void (*start)(int rank, int ranks);
    void (*stop)(void);

    /* Some libraries bind an algorithm to its buffers, and that work is not timed. Every rank prepares the
     * same calls in the same order. */
    void (*prepare)(struct call *call);

    /* In place of malloc and free. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);

    /* For a library with no thread of its own: serves other ranks while this one is between calls. */
    void (*progress)(void);

    /* For a library that learns its links: starts afresh. */
    void (*forget)(void);

    /* What the latest call used. */
    const char *(*algorithm)(void);
};

extern const struct library library;

#ifdef __cplusplus
}
#endif

#endif
