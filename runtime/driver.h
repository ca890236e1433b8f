/* What makes a runtime a real one: its lock, its control socket and its background thread.
 *
 * A caller that waits makes the progress itself. The background thread always serves control messages and
 * timers, but takes over the links only when no caller has been near for a while, so that a stream of small
 * calls meets no contention and makes no system call. */
#ifndef PLAIT_RUNTIME_DRIVER_H
#define PLAIT_RUNTIME_DRIVER_H

#include "runtime/runtime.h"

#include <poll.h>
#include <pthread.h>

enum background_state {
    BACKGROUND_AWAKE,
    BACKGROUND_DOZING,   /* It does not watch the links, but looks again within a millisecond. */
    BACKGROUND_PARKED,   /* The same, for longer. */
    BACKGROUND_WATCHING, /* It sleeps on the links. */
};

struct driver {
    pthread_mutex_t mutex;
    _Atomic unsigned contenders; /* Threads that want the lock, for which its holder makes way. */
    unsigned waiters;
    unsigned followers; /* Waiters that sleep on `changed`, because another sleeps on the links. */
    bool has_sleeper;
    bool is_crowded; /* Other threads want this CPU. */
    uint64_t calls;
    enum background_state background;
    uint64_t background_due;
    bool saw_unattended_work;
    bool stopping;

    pthread_cond_t changed;
    pthread_t thread;
    int endpoint;
    int door; /* Rank 0's socket for questions at PLAIT_ROOT, or -1. */
    struct scribe *scribe;
    int sleeper_bell;
    int background_bell;
    unsigned references; /* Guarded by the process's own mutex. */
    struct runtime runtime;
};

plait_status driver_create(const struct settings *settings, struct driver **out);

/* The host program's signals are not delivered to it. */
plait_status driver_start_thread(pthread_t *thread, void *(*run)(void *user), void *user);

/* Delivers what has been sent, within `limit`, and closes the connections. The caller holds the lock. */
void driver_wind_down(struct driver *driver, uint64_t limit);
void driver_destroy(struct driver *driver);

/* In a forked child: closes the descriptors, so that the child neither hides nor disturbs its parent. */
void driver_abandon(struct driver *driver);

void driver_lock_contended(struct driver *driver);
void driver_make_way(struct driver *driver);
void driver_wake_waiters(struct driver *driver);
void driver_ring_background(struct driver *driver);

/* Sees that some thread goes on with what a caller leaves behind. */
void driver_hand_over(struct driver *driver);

/* Arms the links, and lists their descriptors. Returns how many there are. */
nfds_t driver_arm(struct driver *driver, struct pollfd descriptors[LINK_KINDS]);

/* Sleeps without the lock until a descriptor is ready or `due` comes. The first is a bell, which it clears.
 */
void driver_sleep(struct driver *driver, struct pollfd *descriptors, nfds_t count, uint64_t due);

/* waiting.c. Makes progress until `*done`, and holds the lock again by then. */
void driver_wait(struct driver *driver, const bool *done);

/* The same, until `is_done` says so or `deadline` passes. Returns what it last said. */
bool driver_wait_until(struct driver *driver, bool (*is_done)(void *user), void *user, uint64_t deadline);

/* Spins briefly for progress, with the lock. Returns false when it is time to sleep. */
struct spin {
    unsigned polls;
    uint64_t since;
};
bool driver_spin(struct driver *driver, struct spin *spin);

/* background.c */
void *background_run(void *user);

static inline void driver_lock(struct driver *driver)
{
    if (pthread_mutex_trylock(&driver->mutex) != 0)
        driver_lock_contended(driver);
}

/* Takes the lock for a call. */
static inline void runtime_enter(struct runtime *runtime)
{
    if (runtime->driver) {
        driver_lock(runtime->driver);
        runtime->driver->calls++;
    }
}

/* Whether the background thread sleeps past a timer. Unless it watches the links, it soon polls them anyway.
 */
static inline bool driver_would_oversleep(const struct driver *driver)
{
    const struct engine *engine = &driver->runtime.engine;

    return engine->next_due < driver->background_due ||
           (driver->background == BACKGROUND_WATCHING && engine_poll_due(engine) < driver->background_due);
}

static inline void runtime_leave(struct runtime *runtime)
{
    struct driver *driver = runtime->driver;

    if (!driver)
        return;
    if (runtime->league.pending || driver->waiters || driver_would_oversleep(driver) ||
        engine_has_backlog(&runtime->engine))
        driver_hand_over(driver);
    pthread_mutex_unlock(&driver->mutex);
}

#endif
