#include "backends/nccl/log.h"

#include <stdarg.h>
#include <stdio.h>

static nccl_logger *_Atomic current;

static void forward(void *unused, plait_log_level level, const char *text)
{
    nccl_logger *logger = current;

    (void)unused;
    if (logger && level <= PLAIT_LOG_WARN)
        logger(NCCL_LOG_WARN, ~0UL, __FILE__, __LINE__, "NET/Plait : %s", text);
    else if (logger)
        logger(NCCL_LOG_INFO, NCCL_TOPIC_INIT | NCCL_TOPIC_NET, __FILE__, __LINE__, "NET/Plait : %s", text);
}

void net_log_to(nccl_logger *logger)
{
    current = logger;
    plait_set_log_sink(forward, NULL);
}

void net_log(plait_log_level level, const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    forward(NULL, level, text);
}
