#include "runtime/process.h"

#include "coll/farewell.h"
#include "runtime/driver.h"
#include "runtime/scribe.h"

#define EXIT_FLUSH_LIMIT (2 * SECOND)

bool process_is_forked;

static pthread_mutex_t process_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;
static struct driver *running;
static struct allocations orphans;

static void before_fork(void)
{
    pthread_mutex_lock(&process_mutex);
    if (running && !process_is_forked)
        driver_lock(running);
}

static void after_fork_in_parent(void)
{
    if (running && !process_is_forked)
        pthread_mutex_unlock(&running->mutex);
    pthread_mutex_unlock(&process_mutex);
}

static void after_fork_in_child(void)
{
    if (running && !process_is_forked) {
        driver_abandon(running);
        process_is_forked = true;
    }
    pthread_mutex_unlock(&process_mutex);
}

static void install_fork_handlers(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

plait_status process_acquire(const struct settings *settings, struct runtime **out)
{
    pthread_once(&fork_handlers, install_fork_handlers);
    pthread_mutex_lock(&process_mutex);

    plait_status status = running ? settings_check_same_process(&running->runtime.settings, settings)
                                  : driver_create(settings, &running);

    if (status == PLAIT_OK) {
        running->references++;
        *out = &running->runtime;
    }
    pthread_mutex_unlock(&process_mutex);
    return status;
}

struct runtime *process_hold(struct runtime *runtime)
{
    if (runtime && !runtime->driver)
        return runtime;

    pthread_mutex_lock(&process_mutex);
    runtime = running ? &running->runtime : NULL;
    if (running)
        running->references++;
    pthread_mutex_unlock(&process_mutex);
    return runtime;
}

static void keep_allocations(struct runtime *runtime)
{
    runtime_enter(runtime);
    for (size_t index = 0; index < runtime->engine.allocations.count; index++) {
        const struct region *region = &runtime->engine.allocations.regions[index];

        /* If this fails the memory is still good, and only cannot be freed. */
        allocations_add(&orphans, &(struct region){.base = region->base,
                                                   .size = region->size,
                                                   .is_in_heap = region->is_in_heap,
                                                   .is_callers = region->is_callers});
    }
    heap_close(&runtime->engine.allocations.heap);
    runtime_leave(runtime);
}

void process_release(struct runtime *runtime)
{
    if (!runtime->driver)
        return;

    pthread_mutex_lock(&process_mutex);
    if (!--running->references) {
        keep_allocations(runtime);
        driver_destroy(running);
        running = NULL;
    }
    pthread_mutex_unlock(&process_mutex);
}

bool process_take_orphan(const void *base, bool is_callers, struct region *out)
{
    pthread_mutex_lock(&process_mutex);

    bool found = allocations_remove(&orphans, base, is_callers, out);

    pthread_mutex_unlock(&process_mutex);
    return found;
}

plait_status process_check_orphans(const struct region *region)
{
    pthread_mutex_lock(&process_mutex);

    plait_status status = allocations_check_vacant(&orphans, region);

    pthread_mutex_unlock(&process_mutex);
    return status;
}

/* Their buffers may have gone with main's stack frame. */
static void cancel_requests(struct league *league)
{
    list_for_each (node, &league->watched) {
        struct team *team = container_of(node, struct team, watched);

        team->is_exiting = team->status == PLAIT_OK;
        if (team_has_pending(team))
            team_break_quietly(team, fail(PLAIT_ERROR_PEER, "This process is exiting."));
    }
}

static void leave_job(struct table_entry *context, void *unused)
{
    (void)unused;
    farewell_begin(container_of(context, struct team, context.by_id));
}

/* A call returns once its sends are buffered. If the program exits without finalizing, they must still
 * arrive. */
__attribute__((destructor)) static void flush_at_exit(void)
{
    /* By the wall clock, because ThreadSanitizer does not know pthread_mutex_clocklock. */
    struct timespec until = to_timespec(wall_clock_now() + EXIT_FLUSH_LIMIT / 10);

    if (process_is_forked || pthread_mutex_trylock(&process_mutex) != 0)
        return;

    /* This very thread holds the lock if a signal handler called exit in the middle of a call. */
    if (running && pthread_mutex_timedlock(&running->mutex, &until) == 0) {
        if (!running->waiters)
            cancel_requests(&running->runtime.league);
        table_visit(&running->runtime.engine.contexts, leave_job, NULL);
        driver_wind_down(running, EXIT_FLUSH_LIMIT);
        pthread_mutex_unlock(&running->mutex);
        scribe_finish(running);
    }
    pthread_mutex_unlock(&process_mutex);
}
