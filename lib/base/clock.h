/* Time, in nanoseconds. Protocol code is handed a clock, so that a simulator can supply its own. */
#ifndef PLAIT_BASE_CLOCK_H
#define PLAIT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX

struct clock {
    uint64_t (*read)(void *user); /* Never 0, which timers use for "not set". */
    void *user;
};

static inline uint64_t clock_now(const struct clock *clock)
{
    return clock->read(clock->user);
}

static inline uint64_t monotonic_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Since 1970. It can jump, so it times nothing. */
static inline uint64_t wall_clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t time)
{
    return (struct timespec){.tv_sec = (time_t)(time / SECOND), .tv_nsec = (long)(time % SECOND)};
}

static inline double to_seconds(uint64_t time)
{
    return (double)time / (double)SECOND;
}

#endif
