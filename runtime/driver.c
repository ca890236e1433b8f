#include "runtime/driver.h"

#include "cm/endpoint.h"
#include "lib/base/numbers.h"
#include "runtime/scribe.h"
#include "runtime/status/service.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How long a process that is leaving waits for a peer with which a call has failed. */
#define DOUBTED_LIMIT SECOND

enum {
    MAKE_WAY_YIELDS = 64
};

static uint64_t read_clock(void *unused)
{
    (void)unused;
    return monotonic_now();
}

static void transmit(void *user, const struct process_name *to, const struct control_message *message,
                     size_t bytes)
{
    endpoint_transmit(((struct driver *)user)->endpoint, to, message, bytes);
}

static void unlock_for_job(void *driver)
{
    pthread_mutex_unlock(&((struct driver *)driver)->mutex);
}

static void lock_after_job(void *driver)
{
    driver_lock(driver);
}

static void free_driver(struct driver *driver)
{
    const int descriptors[] = {driver->endpoint, driver->door, driver->sleeper_bell, driver->background_bell};

    for (size_t index = 0; index < LENGTH_OF(descriptors); index++) {
        if (descriptors[index] >= 0)
            close(descriptors[index]);
    }
    scribe_free(driver);
    pthread_cond_destroy(&driver->changed);
    pthread_mutex_destroy(&driver->mutex);
    free(driver);
}

plait_status driver_start_thread(pthread_t *thread, void *(*run)(void *user), void *user)
{
    sigset_t all;
    sigset_t previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    errno = pthread_create(thread, NULL, run, user);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return errno ? fail_errno("start a background thread") : PLAIT_OK;
}

static plait_status start(struct driver *driver, const struct settings *settings)
{
    struct platform platform = {
        .verbs = &system_verbs,
        .has_sockets = true,
        .clock = {.read = read_clock},
        .control = {.transmit = transmit, .user = driver},
        .unlock = unlock_for_job,
        .lock = lock_after_job,
        .user = driver,
    };

    if (driver->sleeper_bell < 0 || driver->background_bell < 0)
        return fail_errno("create an event descriptor");
    arc4random_buf(&platform.seed, sizeof platform.seed);

    plait_status status = endpoint_open(settings->host, &platform.control.self, &driver->endpoint);

    if (status == PLAIT_OK)
        status = runtime_start(&driver->runtime, settings, &platform);
    if (status != PLAIT_OK)
        return status;

    driver->runtime.driver = driver;
    status = scribe_start(driver);
    if (status == PLAIT_OK)
        status = driver_start_thread(&driver->thread, background_run, driver);
    if (status != PLAIT_OK) {
        scribe_finish(driver);
        runtime_stop(&driver->runtime);
    }
    return status;
}

plait_status driver_create(const struct settings *settings, struct driver **out)
{
    struct driver *driver = calloc(1, sizeof *driver);

    if (!driver)
        return fail_out_of_memory();

    pthread_mutex_init(&driver->mutex, NULL);
    pthread_cond_init(&driver->changed, NULL);
    driver->endpoint = -1;
    driver->door = -1;
    driver->sleeper_bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    driver->background_bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

    plait_status status = start(driver, settings);

    if (status != PLAIT_OK) {
        free_driver(driver);
        return status;
    }
    *out = driver;
    return PLAIT_OK;
}

static bool is_wound_down(void *user)
{
    struct runtime *runtime = user;

    return list_is_empty(&runtime->league.farewells) && engine_is_wound_down(&runtime->engine);
}

static bool is_wound_down_but_for_doubted(void *engine)
{
    return engine_is_wound_down_but_for_doubted(engine);
}

void driver_wind_down(struct driver *driver, uint64_t limit)
{
    struct engine *engine = &driver->runtime.engine;
    uint64_t start = monotonic_now();

    engine_wind_down(engine);
    if (driver_would_oversleep(driver))
        driver_ring_background(driver);
    if (!driver_wait_until(driver, is_wound_down, &driver->runtime, start + smaller(limit, DOUBTED_LIMIT)) &&
        !driver_wait_until(driver, is_wound_down_but_for_doubted, engine, start + limit))
        log_write(&driver->runtime.logger, LOG_WARN,
                  "Leaving after %g s without every peer's word that it has received what was sent.",
                  to_seconds(limit));
}

void driver_destroy(struct driver *driver)
{
    driver_lock(driver);
    driver_wind_down(driver, (uint64_t)driver->runtime.settings.peer_timeout + SECOND);
    driver->stopping = true;
    eventfd_write(driver->background_bell, 1);
    pthread_mutex_unlock(&driver->mutex);
    pthread_join(driver->thread, NULL);
    scribe_finish(driver);

    driver_lock(driver);
    runtime_stop(&driver->runtime);
    pthread_mutex_unlock(&driver->mutex);
    free_driver(driver);
}

void driver_abandon(struct driver *driver)
{
    service_abandon(driver);
    close(driver->endpoint);
    close(driver->sleeper_bell);
    close(driver->background_bell);

    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
        struct link *link = driver->runtime.engine.carriers[kind].link;

        if (link)
            link->ops->abandon(link);
    }
}

__attribute__((noinline)) void driver_lock_contended(struct driver *driver)
{
    driver->contenders++;
    pthread_mutex_lock(&driver->mutex);
    driver->contenders--;
}

/* A mutex is not fair: one that polls would take it back before a sleeping contender had woken. */
void driver_make_way(struct driver *driver)
{
    unsigned contenders = driver->contenders;

    pthread_mutex_unlock(&driver->mutex);
    for (int yields = 0; yields < MAKE_WAY_YIELDS && driver->contenders == contenders; yields++)
        sched_yield();
    driver_lock(driver);
}

void driver_wake_waiters(struct driver *driver)
{
    if (driver->has_sleeper)
        eventfd_write(driver->sleeper_bell, 1);
    if (driver->followers)
        pthread_cond_broadcast(&driver->changed);
}

void driver_ring_background(struct driver *driver)
{
    driver->background = BACKGROUND_AWAKE;
    driver->background_due = 0;
    eventfd_write(driver->background_bell, 1);
}

void driver_hand_over(struct driver *driver)
{
    const struct runtime *runtime = &driver->runtime;
    bool has_backlog = engine_has_backlog(&runtime->engine);
    bool must_ring = driver_would_oversleep(driver);

    if (driver->waiters) {
        driver_wake_waiters(driver);
    } else if (has_backlog || runtime->league.pending) {
        driver->saw_unattended_work = true;
        must_ring |= driver->background == BACKGROUND_PARKED || driver->background == BACKGROUND_WATCHING;
    }

    if (must_ring)
        driver_ring_background(driver);
}

nfds_t driver_arm(struct driver *driver, struct pollfd descriptors[LINK_KINDS])
{
    struct engine *engine = &driver->runtime.engine;
    nfds_t count = 0;

    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
        const struct carrier *carrier = &engine->carriers[kind];

        /* One with no channel is not polled, so whatever made it readable would stay. */
        if (carrier_is_polled(carrier) || (kind == LINK_SHM && !list_is_empty(&engine->pollers))) {
            carrier->link->ops->arm(carrier->link);
            descriptors[count++] = (struct pollfd){.fd = carrier->link->data_fd, .events = POLLIN};
        }
    }

    /* After the links, which clear the doorbell. */
    list_for_each (node, &engine->pollers) {
        struct poller *poller = container_of(node, struct poller, node);

        poller->arm(poller);
    }
    return count;
}

void driver_sleep(struct driver *driver, struct pollfd *descriptors, nfds_t count, uint64_t due)
{
    uint64_t now = monotonic_now();
    struct timespec timeout = to_timespec(due > now ? due - now : 0);
    eventfd_t rings;

    pthread_mutex_unlock(&driver->mutex);
    if (ppoll(descriptors, count, due == NEVER ? NULL : &timeout, NULL) > 0 && descriptors[0].revents)
        eventfd_read(descriptors[0].fd, &rings);
    driver_lock(driver);
}
