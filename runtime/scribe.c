#include "runtime/scribe.h"

#include "coll/tracing.h"
#include "runtime/metrics_file.h"
#include "runtime/trace/journal.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define COUNTERS_PERIOD SECOND

enum {
    PERIOD_MILLISECONDS = 100
};

struct scribe {
    struct driver *driver;
    pthread_t thread;
    bool is_running;
    int bell; /* It is rung once, to stop the thread. */

    struct journal *journal;
    struct trace filling; /* The engine's, under its lock. */
    struct trace writing;
    struct trace_event pending[JOURNAL_PENDING_MAX];

    struct metrics_file *metrics_file;
    uint64_t counters_due;
    bool has_warned_of_counters;
};

static void write_trace(struct scribe *scribe)
{
    struct runtime *runtime = &scribe->driver->runtime;
    struct trace_event *emptied = scribe->writing.events;

    driver_lock(scribe->driver);
    scribe->writing = scribe->filling;
    scribe->filling = (struct trace){.events = emptied};

    size_t pending_count = tracing_list_pending(&runtime->league, scribe->pending, JOURNAL_PENDING_MAX);

    pthread_mutex_unlock(&scribe->driver->mutex);

    if (journal_write(scribe->journal, &scribe->writing, scribe->pending, pending_count) != PLAIT_OK) {
        log_write(&runtime->logger, LOG_WARN, "%s The trace ends here.", plait_last_error());
        journal_close(scribe->journal);
        scribe->journal = NULL;
    }
}

static void write_counters(struct scribe *scribe)
{
    struct runtime *runtime = &scribe->driver->runtime;
    struct metrics metrics;

    driver_lock(scribe->driver);
    metrics_read(runtime, &metrics);
    pthread_mutex_unlock(&scribe->driver->mutex);

    /* It may still be in plait_init, so its labels are not known. */
    if (metrics.rank < 0 && !metrics.values[COUNTER_CONNECTS])
        return;

    bool is_written = metrics_file_write(scribe->metrics_file, &metrics) == PLAIT_OK;

    if (!is_written && !scribe->has_warned_of_counters)
        log_write(&runtime->logger, LOG_WARN, "%s", plait_last_error());
    scribe->has_warned_of_counters = !is_written;
    scribe->counters_due = monotonic_now() + COUNTERS_PERIOD;
}

static void *run(void *user)
{
    struct scribe *scribe = user;

    pthread_setname_np(pthread_self(), "plait-scribe");
    for (bool is_last = false; !is_last;) {
        is_last = poll(&(struct pollfd){.fd = scribe->bell, .events = POLLIN}, 1, PERIOD_MILLISECONDS) > 0;
        if (scribe->journal)
            write_trace(scribe);
        if (scribe->metrics_file && (is_last || monotonic_now() >= scribe->counters_due))
            write_counters(scribe);
    }
    return NULL;
}

static plait_status open_trace(struct scribe *scribe, const struct process_name *self)
{
    struct runtime *runtime = &scribe->driver->runtime;

    scribe->filling.events = calloc(TRACE_EVENTS_MAX, sizeof(struct trace_event));
    scribe->writing.events = calloc(TRACE_EVENTS_MAX, sizeof(struct trace_event));
    if (!scribe->filling.events || !scribe->writing.events)
        return fail_out_of_memory();

    runtime->engine.trace = &scribe->filling;
    return journal_open(&runtime->settings, self, &scribe->journal);
}

plait_status scribe_start(struct driver *driver)
{
    const struct settings *settings = &driver->runtime.settings;
    const struct process_name *self = &driver->runtime.engine.environment.control.self;

    if (!*settings->trace && !*settings->counters)
        return PLAIT_OK;

    struct scribe *scribe = driver->scribe = calloc(1, sizeof *scribe);

    if (!scribe)
        return fail_out_of_memory();

    scribe->driver = driver;
    scribe->bell = eventfd(0, EFD_CLOEXEC);

    plait_status status = scribe->bell < 0 ? fail_errno("create an event descriptor") : PLAIT_OK;

    if (status == PLAIT_OK && *settings->counters)
        status = metrics_file_open(settings, self, &scribe->metrics_file);
    if (status == PLAIT_OK && *settings->trace)
        status = open_trace(scribe, self);
    if (status == PLAIT_OK)
        status = driver_start_thread(&scribe->thread, run, scribe);
    scribe->is_running = status == PLAIT_OK;
    return status;
}

void scribe_finish(struct driver *driver)
{
    struct scribe *scribe = driver->scribe;

    if (!scribe || !scribe->is_running)
        return;

    eventfd_write(scribe->bell, 1);
    pthread_join(scribe->thread, NULL);
    scribe->is_running = false;
}

void scribe_free(struct driver *driver)
{
    struct scribe *scribe = driver->scribe;

    if (!scribe)
        return;

    if (scribe->journal)
        journal_close(scribe->journal);
    if (scribe->metrics_file)
        metrics_file_close(scribe->metrics_file);
    if (scribe->bell >= 0)
        close(scribe->bell);
    free(scribe->filling.events);
    free(scribe->writing.events);
    free(scribe);
}
