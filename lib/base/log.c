#include "lib/base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

static pthread_mutex_t sink_mutex = PTHREAD_MUTEX_INITIALIZER;
static plait_log_fn *_Atomic process_sink;
static void *sink_user;

void plait_set_log_sink(plait_log_fn *sink, void *user)
{
    pthread_mutex_lock(&sink_mutex);
    process_sink = sink;
    sink_user = user;
    pthread_mutex_unlock(&sink_mutex);
}

/* Returns whether there was one. */
static bool write_to_process_sink(enum log_level level, const char *text)
{
    if (!process_sink)
        return false;

    pthread_mutex_lock(&sink_mutex);

    plait_log_fn *sink = process_sink;

    if (sink)
        sink(sink_user, (plait_log_level)level, text);
    pthread_mutex_unlock(&sink_mutex);
    return sink;
}

void log_write(const struct logger *logger, enum log_level level, const char *format, ...)
{
    static const char *const level_names[] = {"error", "warning", "info", "debug"};
    char text[1024];
    va_list arguments;

    if (level > logger->level)
        return;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    if (logger->sink)
        logger->sink(logger->user, level, text);
    else if (write_to_process_sink(level, text))
        return;
    else if (logger->rank < 0)
        fprintf(stderr, "plait: %s: %s\n", level_names[level], text);
    else
        fprintf(stderr, "plait: rank %d: %s: %s\n", logger->rank, level_names[level], text);
}
