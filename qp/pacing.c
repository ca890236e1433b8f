#include "qp/pacing.h"

#include "lib/base/clock.h"

#include <math.h>

#define FIRST_WINDOW (32 * KIB)
#define GROWTH (32 * KIB)
#define LATE_TIME (250 * MILLISECOND)
#define SHARED_TARGET (5 * MILLISECOND)
/* With no other group to hold up, a longer queue keeps the link busy while a host is slow to refill it. */
#define SOLE_TARGET (50 * MILLISECOND)
/* Of a target, which is a round trip. */
#define FORWARD_SHARE 0.6
#define DAMPING 0.25
#define FORWARD_GAIN 256
/* A path may post this share of a target at once, and then a little faster than it has delivered. */
#define BURST_SHARE 0.2
#define RATE_GAIN 1.15
/* A host that was not running makes a whole window look slow. */
#define SLOWING_MOST 1.125

enum {
    QUEUELESS_DIVISOR = 50,
    TRIPS_MOST = 3
};

void pacing_init(struct pacing *pacing, bool is_extra)
{
    *pacing = (struct pacing){
        .window = is_extra ? CHUNK_LEAST : FIRST_WINDOW, .least_delay = NEVER, .forward_delay = NEVER};
}

uint32_t pacing_allowance(const struct pacing *pacing)
{
    /* Part of a window, so that some chunks travel while the next is made. */
    uint64_t chunk = larger(round_down(pacing->window / 3, CHUNK_UNIT), CHUNK_LEAST);

    return pacing->in_flight + chunk / 2 <= pacing->window ? (uint32_t)chunk : 0;
}

uint64_t pacing_target(const struct pacing *lead, bool is_shared)
{
    uint64_t least_delay = lead->least_delay == NEVER ? 0 : lead->least_delay;

    return is_shared ? larger(SHARED_TARGET, least_delay) : larger(SOLE_TARGET, 2 * least_delay);
}

bool pacing_is_ahead(const struct pacing *pacing, uint64_t now, uint64_t target)
{
    return pacing->in_flight && pacing->drained_at > now + (uint64_t)(BURST_SHARE * (double)target);
}

/* What a path has delivered says little of its link's rate while its chunks meet no queue. */
static double rate_gain(const struct pacing *pacing)
{
    double queue = pacing->forward_delay == NEVER ? 0 : (double)pacing->forward_delay;

    return RATE_GAIN + fmax(1 - queue / (FORWARD_SHARE * SOLE_TARGET), 0);
}

void pacing_start(struct pacing *pacing, uint32_t bytes, uint64_t now)
{
    if (!pacing->in_flight) {
        pacing->updated_at = now;
        pacing->was_idle = true;
        pacing->drained_at = now;
    }
    pacing->drained_at =
        larger(pacing->drained_at, now) + (uint64_t)(bytes * pacing->byte_time / rate_gain(pacing));
    pacing->in_flight += bytes;
}

static void note_speed(struct pacing *pacing, uint32_t bytes, uint64_t elapsed)
{
    /* A process that was not running sees a late completion, so one alone must not condemn the path. */
    uint64_t believable =
        pacing->recent_bytes ? pacing->recent_time + 2 * pacing_time_for(pacing, bytes) : SECOND;

    pacing->recent_time += smaller(elapsed, larger(believable, MICROSECOND)) - pacing->recent_time / 4;
    pacing->recent_bytes += bytes - pacing->recent_bytes / 4;
}

static void note_window_speed(struct pacing *pacing)
{
    double latest = (double)pacing->busy_time / (double)pacing->bytes;
    double before = pacing->byte_time ? pacing->byte_time : latest;

    pacing->byte_time = fmin((before + latest) / 2, fmin(2 * latest, SLOWING_MOST * before));
}

static uint64_t bytes_in(const struct pacing *pacing, uint64_t time)
{
    return pacing->bytes * time / larger(pacing->busy_time, 1);
}

/* Acknowledgements queue behind the peer's data, so the end with the smaller window sees a lower rate and
 * would keep it for good. A fixed gain for each, as in FAST TCP, draws all that share a queue level. */
static uint64_t fit_round_trip(const struct pacing *pacing, uint64_t target, uint32_t paths)
{
    return bytes_in(pacing, target) + larger(GROWTH / paths, CHUNK_UNIT);
}

/* Every path of a link corrects for the same queue, and hears of it late, so each goes only part of the way.
 * The round trip still bounds a window that its traffic has not put to the test. */
static uint64_t fit_forward_delay(const struct pacing *pacing, uint64_t target)
{
    double aim = FORWARD_SHARE * (double)target;
    double trip = fmax((double)pacing->busy_time * pacing->window / (double)pacing->bytes, aim);
    double excess = fmin(((double)pacing->forward_delay - aim) / trip, 1);
    /* With no queue at all, it has yet to find the path's rate. */
    double change = pacing->forward_delay < target / QUEUELESS_DIVISOR && trip == aim ? 1 : -DAMPING * excess;

    return smaller((uint64_t)(pacing->window * (1 + change)), bytes_in(pacing, TRIPS_MOST * target)) +
           FORWARD_GAIN;
}

void pacing_finish(struct pacing *pacing, uint32_t bytes, uint64_t now, uint64_t target, uint32_t paths)
{
    uint64_t elapsed = now - pacing->updated_at;

    if (pacing->was_idle)
        pacing->least_delay = smaller(pacing->least_delay, elapsed);
    note_speed(pacing, bytes, elapsed);
    pacing->late_chunks = elapsed < LATE_TIME ? 0 : (uint8_t)smaller(pacing->late_chunks + 1, UINT8_MAX);
    pacing->was_idle = false;
    pacing->updated_at = now;
    pacing->in_flight -= bytes;
    pacing->busy_time += elapsed;
    pacing->bytes += bytes;
    if (pacing->bytes < pacing->window)
        return;

    uint64_t fitting = paths > 1 && pacing->forward_delay != NEVER ? fit_forward_delay(pacing, target)
                                                                   : fit_round_trip(pacing, target, paths);
    /* One measurement may have caught a stall or a burst, so it moves the window by a factor of two at most.
     */
    uint64_t window = larger(smaller(fitting, 2 * (uint64_t)pacing->window), pacing->window / 2);

    pacing->window = (uint32_t)larger(smaller(window, WINDOW_MOST), CHUNK_LEAST);
    note_window_speed(pacing);
    pacing->busy_time = 0;
    pacing->bytes = 0;
}
