/* The background thread: control messages and timers always, and the links while no caller attends to them.
 */
#include "cm/endpoint.h"
#include "lib/base/numbers.h"
#include "runtime/driver.h"
#include "runtime/status/desk.h"
#include "runtime/status/service.h"

#define SHORTEST_PARK MILLISECOND
#define LONGEST_PARK (16 * MILLISECOND)

/* A flood of datagrams must not keep the lock from callers. */
enum {
    DATAGRAMS_PER_TURN = 64
};

enum {
    BELL,
    ENDPOINT,
    DOOR,
    FIRST_LINK,
    DESCRIPTORS_MAX = FIRST_LINK + 2 * LINK_KINDS
};

struct background {
    struct driver *driver;
    uint64_t calls_seen;
    uint64_t park;
    struct pollfd descriptors[DESCRIPTORS_MAX];
    nfds_t service_count; /* The descriptors that are always watched. */
};

/* Returns how many there were, leaving out questions, which change nothing. */
static int read_datagrams(struct driver *driver, int socket)
{
    struct engine *engine = &driver->runtime.engine;
    struct control_message message;
    struct sockaddr_in6 source;
    size_t bytes;
    int messages = 0;

    for (int taken = 0; taken < DATAGRAMS_PER_TURN && endpoint_receive(socket, &message, &bytes, &source);
         taken++) {
        if (desk_is_question(&message, bytes)) {
            service_answer(driver, socket, &message, &source);
        } else {
            engine_receive_control(engine, &message, bytes);
            messages++;
        }
    }
    return messages;
}

static bool read_endpoint(struct driver *driver, short events)
{
    int taken = read_datagrams(driver, driver->endpoint);
    uint64_t gone;

    for (; events & POLLERR && endpoint_receive_bounce(driver->endpoint, &gone); taken++)
        runtime_hear_exit(&driver->runtime, gone);
    return taken;
}

/* Returns whether anything may have changed for a waiter. */
static bool serve(struct background *background)
{
    struct driver *driver = background->driver;
    struct runtime *runtime = &driver->runtime;
    uint64_t finished = runtime->league.finished;
    short endpoint_events = background->descriptors[ENDPOINT].revents;
    bool heard = endpoint_events && read_endpoint(driver, endpoint_events);
    bool needs_service = false;

    if (background->descriptors[DOOR].revents)
        heard |= read_datagrams(driver, driver->door) > 0;
    background->descriptors[DOOR] = (struct pollfd){.fd = driver->door, .events = POLLIN};

    for (nfds_t index = FIRST_LINK; index < background->service_count; index++)
        needs_service |= background->descriptors[index].revents != 0;

    if (!needs_service && monotonic_now() < runtime->engine.next_due)
        return heard;
    runtime_tick(runtime);
    return heard || needs_service || runtime->league.finished != finished ||
           engine_has_backlog(&runtime->engine);
}

/* Works until there is nothing to do, a caller takes over, or the endpoint is due for a look. Returns whether
 * it was the first. */
static bool attend_to_links(struct driver *driver)
{
    struct runtime *runtime = &driver->runtime;
    uint64_t until = monotonic_now() + SHORTEST_PARK;
    struct spin spin = {0};

    while (!driver->waiters && !driver->contenders) {
        if (engine_progress(&runtime->engine)) {
            spin = (struct spin){0};
            driver_wake_waiters(driver);
            if (monotonic_now() >= until)
                return false;
        } else if (!runtime->league.pending || engine_is_connecting(&runtime->engine) ||
                   !driver_spin(driver, &spin)) {
            return true;
        }
    }
    return false;
}

static void sleep_until(struct background *background, enum background_state state, nfds_t count,
                        uint64_t due)
{
    struct driver *driver = background->driver;

    driver->background = state;
    driver->background_due = smaller(due, driver->runtime.engine.next_due);
    if (!driver->stopping)
        driver_sleep(driver, background->descriptors, count, driver->background_due);
    driver->background = BACKGROUND_AWAKE;
    driver->background_due = 0;
}

static void take_over(struct background *background)
{
    struct driver *driver = background->driver;
    nfds_t count = background->service_count;
    bool is_idle = attend_to_links(driver);

    if (is_idle) {
        count += driver_arm(driver, background->descriptors + count);
        is_idle = !engine_progress(&driver->runtime.engine);
    }
    if (!is_idle)
        driver_wake_waiters(driver);
    if (driver->contenders)
        driver_make_way(driver);

    /* A call that came meanwhile saw this thread awake, and left its work to it. */
    is_idle &= driver->calls == background->calls_seen;
    background->park = SHORTEST_PARK;
    if (engine_is_in_burst(&driver->runtime.engine))
        sleep_until(background, BACKGROUND_DOZING, background->service_count,
                    monotonic_now() + SHORTEST_PARK);
    else if (is_idle)
        sleep_until(background, BACKGROUND_WATCHING, count, engine_poll_due(&driver->runtime.engine));
    else
        sleep_until(background, BACKGROUND_DOZING, count, 0);
}

static void stand_by(struct background *background)
{
    struct driver *driver = background->driver;

    /* While calls block, every look is wasted. While they do not, one may be needed at any time. */
    background->park =
        driver->saw_unattended_work ? SHORTEST_PARK : smaller(2 * background->park, LONGEST_PARK);
    driver->saw_unattended_work = false;

    /* A waiter that sleeps hands over when it leaves, so there is no need to look until then. */
    if (driver->has_sleeper && background->park == LONGEST_PARK)
        sleep_until(background, BACKGROUND_PARKED, background->service_count, monotonic_now() + SWEEP_PERIOD);
    else
        sleep_until(background, background->park == SHORTEST_PARK ? BACKGROUND_DOZING : BACKGROUND_PARKED,
                    background->service_count, monotonic_now() + background->park);
}

static void list_descriptors(struct background *background)
{
    struct driver *driver = background->driver;
    nfds_t count = FIRST_LINK;

    background->descriptors[BELL] = (struct pollfd){.fd = driver->background_bell, .events = POLLIN};
    background->descriptors[ENDPOINT] = (struct pollfd){.fd = driver->endpoint, .events = POLLIN};
    for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
        const struct link *link = driver->runtime.engine.carriers[kind].link;

        if (link && link->service_fd >= 0)
            background->descriptors[count++] = (struct pollfd){.fd = link->service_fd, .events = POLLIN};
    }
    background->service_count = count;
}

void *background_run(void *user)
{
    struct driver *driver = user;
    struct runtime *runtime = &driver->runtime;
    struct background background = {.driver = driver, .park = SHORTEST_PARK};

    pthread_setname_np(pthread_self(), "plait");
    driver_lock(driver);
    list_descriptors(&background);

    while (!driver->stopping) {
        bool changed = serve(&background);
        bool has_work = runtime->league.pending || engine_has_backlog(&runtime->engine);
        bool callers_are_near = driver->calls != background.calls_seen;

        background.calls_seen = driver->calls;
        if (changed)
            driver_wake_waiters(driver);
        if (!callers_are_near)
            runtime->engine.calls_in_a_row = 0;

        if (!driver->waiters && (changed || has_work || !callers_are_near))
            take_over(&background);
        else
            stand_by(&background);
    }

    pthread_mutex_unlock(&driver->mutex);
    return NULL;
}
