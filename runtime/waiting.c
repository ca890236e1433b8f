/* How a thread waits: it polls, then yields between polls, then sleeps. */
#include "lib/base/numbers.h"
#include "runtime/driver.h"

#include <sched.h>
#include <sys/resource.h>

#define SPIN_TIME (10 * MICROSECOND)
/* Waking can take milliseconds on a virtual machine. If a rank slept sooner than that, its peer would fall
 * asleep waiting for it, and the two would go on waking each other. */
#define CALLER_YIELD_TIME (10 * MILLISECOND)
/* The background thread takes its time from an application that is computing. */
#define BACKGROUND_YIELD_TIME (100 * MICROSECOND)
/* A waiting rank yields back sooner than this. A thread that computes does not, and yielding to that again
 * would only give away whole time slices. */
#define WASTED_YIELD (300 * MICROSECOND)

enum {
    POLLS_PER_CLOCK_READING = 64,
    CROWDED_YIELDS_PER_COUNT = 8
};

/* A yield's duration cannot tell: on some machines one that runs nobody takes longer than a switch does on
 * others. The kernel's count costs a system call, so a crowded thread seldom asks. */
static bool did_others_run(bool was_crowded)
{
    static _Thread_local long switches;
    static _Thread_local unsigned yields;
    long before = switches;
    struct rusage usage;

    if (was_crowded && ++yields % CROWDED_YIELDS_PER_COUNT)
        return true;
    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        switches = usage.ru_nivcsw;
    return switches != before;
}

static void yield(struct driver *driver, uint64_t before)
{
    pthread_mutex_unlock(&driver->mutex);
    sched_yield();

    uint64_t away = monotonic_now() - before;

    driver_lock(driver);
    driver->is_crowded = away < WASTED_YIELD && did_others_run(driver->is_crowded);
}

bool driver_spin(struct driver *driver, struct spin *spin)
{
    if (!driver->is_crowded && ++spin->polls % POLLS_PER_CLOCK_READING)
        return true;

    uint64_t now = monotonic_now();

    if (!spin->since)
        spin->since = now;
    if (now - spin->since >= (driver->waiters ? CALLER_YIELD_TIME : BACKGROUND_YIELD_TIME))
        return false;

    /* With more ranks than cores, the one that we wait for may need this CPU. */
    if (driver->is_crowded || now - spin->since >= SPIN_TIME)
        yield(driver, now);
    return true;
}

static void follow(struct driver *driver, uint64_t due)
{
    struct timespec until = to_timespec(due);

    driver->followers++;
    pthread_cond_clockwait(&driver->changed, &driver->mutex, CLOCK_MONOTONIC, &until);
    driver->followers--;
}

/* One waiter sleeps on the links. Whoever else makes progress wakes them all, since it may have been theirs.
 */
static void sleep_on_links(struct driver *driver, uint64_t deadline)
{
    struct pollfd descriptors[1 + LINK_KINDS] = {{.fd = driver->sleeper_bell, .events = POLLIN}};
    uint64_t due = smaller(deadline, monotonic_now() + SECOND);

    /* Timers are the background thread's. */
    if (driver->runtime.engine.next_due < driver->background_due)
        driver_ring_background(driver);

    if (driver->has_sleeper) {
        follow(driver, due);
        return;
    }

    nfds_t count = 1 + driver_arm(driver, descriptors + 1);

    if (engine_progress(&driver->runtime.engine)) {
        driver_wake_waiters(driver);
        return;
    }

    driver->has_sleeper = true;
    driver_sleep(driver, descriptors, count, smaller(due, engine_poll_due(&driver->runtime.engine)));
    driver->has_sleeper = false;
}

static inline void take_turn(struct driver *driver, struct spin *spin, uint64_t deadline)
{
    driver->runtime.engine.calls_in_a_row = 0;
    if (engine_progress(&driver->runtime.engine)) {
        *spin = (struct spin){0};
        if (driver->waiters > 1)
            driver_wake_waiters(driver);
    } else if (!driver_spin(driver, spin)) {
        sleep_on_links(driver, deadline);
    }
}

void driver_wait(struct driver *driver, const bool *done)
{
    struct spin spin = {0};

    driver->waiters++;
    while (!*done) {
        if (atomic_load_explicit(&driver->contenders, memory_order_relaxed))
            driver_make_way(driver);
        if (!*done)
            take_turn(driver, &spin, NEVER);
    }
    driver->waiters--;
}

bool driver_wait_until(struct driver *driver, bool (*is_done)(void *user), void *user, uint64_t deadline)
{
    struct spin spin = {0};
    bool done;

    driver->waiters++;
    for (;;) {
        if (driver->contenders)
            driver_make_way(driver);
        done = is_done(user);
        if (done || monotonic_now() >= deadline)
            break;
        take_turn(driver, &spin, deadline);
    }
    driver->waiters--;
    return done;
}
