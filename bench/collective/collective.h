/* The collectives that can be measured. */
#ifndef PLAIT_BENCH_COLLECTIVE_COLLECTIVE_H
#define PLAIT_BENCH_COLLECTIVE_COLLECTIVE_H

#include <plait/plait.h>
#include <stdbool.h>

enum {
    COLLECTIVE_COUNT = 15
};

struct trial;

struct collective {
    const char *name;
    const char *summary;
    plait_status (*call)(const struct trial *trial, plait_request **request);
    bool reduces;
    bool splits; /* The input has a part for each rank. */
    bool joins;  /* The output has a part from each rank. */
    bool from_root;
    bool to_root;
    bool is_uneven; /* The parts differ in size. */
    bool is_empty;
    bool needs_two_buffers;
};

extern const struct collective collectives[COLLECTIVE_COUNT];

/* NULL if there is none of that name. */
const struct collective *collective_named(const char *name);

/* Bus bandwidth over algorithm bandwidth. */
double collective_bus_factor(const struct collective *collective, int ranks);

static inline bool collective_has_root(const struct collective *collective)
{
    return collective->from_root || collective->to_root;
}

static inline bool collective_has_parts(const struct collective *collective)
{
    return collective->splits || collective->joins;
}

/* A command whose context is a struct collective. */
int collective_main(int argc, char **argv, const void *context);

#endif
