/* Messages for the operator, a line each, on stderr or to the sink that plait_set_log_sink was given. */
#ifndef PLAIT_BASE_LOG_H
#define PLAIT_BASE_LOG_H

#include <plait/plait.h>

enum log_level {
    LOG_ERROR = PLAIT_LOG_ERROR,
    LOG_WARN = PLAIT_LOG_WARN,
    LOG_INFO = PLAIT_LOG_INFO,
    LOG_DEBUG = PLAIT_LOG_DEBUG,
};

struct logger {
    enum log_level level;
    int rank; /* Negative where there is none. */
    /* Takes the lines in place of stderr, if set. */
    void (*sink)(void *user, enum log_level level, const char *text);
    void *user;
};

void log_write(const struct logger *logger, enum log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

#endif
