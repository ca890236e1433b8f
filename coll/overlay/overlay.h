/* Runs a collective as a coordinator directs it. Each rank reports that it is ready and what it has measured,
 * gets its orders, carries them out as a wave, and reports again until its orders say that they are the last.
 */
#ifndef PLAIT_COLL_OVERLAY_OVERLAY_H
#define PLAIT_COLL_OVERLAY_OVERLAY_H

#include "coll/algorithm.h"
#include "coll/overlay/wire.h"

#define OVERLAY_BYTES_LEAST (2 * KIB)

struct overlay {
    struct team *team;
    struct gauge *gauges;            /* By sender. */
    struct coordinator *coordinator; /* NULL on the other ranks. */

    /* The rest belongs to the running call. */
    struct collective *collective;
    uint32_t pending; /* Hops and jobs. The call ends with the last. */
    uint32_t reports;
    bool is_dismissed;
    char *kept; /* All of a partial result, on a rank that has no output to keep it in. */
};

/* For an algorithm's `plan`. Only PLAIT_ALGO chooses an overlay, and not for a call as short as its orders.
 */
static inline bool overlay_suits(const struct collective *collective)
{
    const struct team *team = collective->request.team;

    return team->algorithm == collective->algorithm->name && team->size <= OVERLAY_RANKS_MAX &&
           collective->plan.bytes >= OVERLAY_BYTES_LEAST;
}

/* Returns whether the call is over already. Otherwise collective_end follows. */
bool overlay_run(struct team *team, struct collective *collective);

/* Lets the coordinator give up waiting for late ranks. */
void overlay_tick(struct overlay *overlay);

void overlay_free(struct overlay *overlay);

/* Takes the orders, which may have come from the wire, and frees them. */
void overlay_obey(struct overlay *overlay, struct orders *orders, size_t bytes);
void overlay_end_wave(struct overlay *overlay, bool is_last);

/* Ends what `pending` counted, and the call if that was the last. */
void overlay_release(struct overlay *overlay);

/* These two break the team. */
void *overlay_allocate(struct overlay *overlay, size_t bytes);
void overlay_reject(struct overlay *overlay, int rank, const char *what) __attribute__((cold));

static inline bool overlay_is_sound(const struct overlay *overlay)
{
    return overlay->team->status == PLAIT_OK;
}

static inline uint64_t overlay_now(const struct overlay *overlay)
{
    return engine_now(overlay->team->league->engine);
}

static inline void overlay_queue_job(struct overlay *overlay, struct job *job)
{
    overlay->pending++;
    engine_queue_job(overlay->team->league->engine, job);
}

#endif
