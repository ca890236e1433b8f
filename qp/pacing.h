/* Keeps just enough bulk data on a path to fill it. A QP is first in, first out, so any more would only make
 * a small message wait. The window follows the measured rate, from 5 Mb/s to 400 Gb/s. */
#ifndef PLAIT_QP_PACING_H
#define PLAIT_QP_PACING_H

#include "lib/base/numbers.h"
#include "qp/wire.h"

#define WINDOW_MOST (4 * MIB)

enum {
    CHUNK_LEAST = 2 * CHUNK_UNIT
};

struct pacing {
    uint32_t window;
    uint32_t in_flight;
    uint64_t updated_at;
    uint64_t least_delay;   /* From posting on an idle connection to the first completion. */
    uint64_t forward_delay; /* What a chunk last spent in queues on its way there, or NEVER. */
    uint64_t busy_time;     /* These two cover the current measurement. */
    uint64_t bytes;
    uint64_t recent_time; /* These two fade with each chunk, and give the path's speed. */
    uint64_t recent_bytes;
    double byte_time;    /* Nanoseconds, over the last few windows. 0 until one has been measured. */
    uint64_t drained_at; /* When all that was posted should have passed the slowest link. */
    bool was_idle;
    uint8_t late_chunks; /* How many in a row took about an RC timeout, or longer. */
};

void pacing_init(struct pacing *pacing, bool is_extra);

/* The size for the next chunk, a multiple of CHUNK_UNIT; 0 while the window is full. */
uint32_t pacing_allowance(const struct pacing *pacing);

/* The round trip, queues included, that a route's paths aim for. `is_shared`: several groups use it. */
uint64_t pacing_target(const struct pacing *lead, bool is_shared);

/* Whether the next chunk should wait although the window has room. A window also covers the time that
 * acknowledgements spend behind the peer's data. If both ends posted theirs at once, each would hear nothing
 * until its link ran dry. An idle path never waits, so a completion always follows and no timer is needed. */
bool pacing_is_ahead(const struct pacing *pacing, uint64_t now, uint64_t target);

void pacing_start(struct pacing *pacing, uint32_t bytes, uint64_t now);

/* `paths` is how many the route has. */
void pacing_finish(struct pacing *pacing, uint32_t bytes, uint64_t now, uint64_t target, uint32_t paths);

/* It goes by the recent speed, so a chunk must have finished. */
static inline uint64_t pacing_time_for(const struct pacing *pacing, uint32_t bytes)
{
    return bytes * pacing->recent_time / pacing->recent_bytes;
}

#endif
