/* The plugin's messages and the library's, all through NCCL's logger. */
#ifndef PLAIT_NCCL_LOG_H
#define PLAIT_NCCL_LOG_H

#include "backends/nccl/abi.h"

#include <plait/plait.h>

/* NULL silences them. */
void net_log_to(nccl_logger *logger);
void net_log(plait_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A result has no text, so the reason goes to the log. */
#define net_fail(result, ...) (net_log(PLAIT_LOG_ERROR, __VA_ARGS__), (result))
#define net_fail_out_of_memory() net_fail(NCCL_SYSTEM_ERROR, "Out of memory.")

/* Translates what a call of the library has just returned, and logs the reason for an error. */
static inline nccl_result net_result(plait_status status)
{
    if (status == PLAIT_OK)
        return NCCL_SUCCESS;

    net_log(PLAIT_LOG_ERROR, "%s", plait_last_error());
    if (status == PLAIT_ERROR_PEER || status == PLAIT_ERROR_TIMEOUT)
        return NCCL_REMOTE_ERROR;
    return status == PLAIT_ERROR_ARGUMENT || status == PLAIT_ERROR_MISMATCH ? NCCL_INVALID_USAGE
                                                                            : NCCL_SYSTEM_ERROR;
}

#endif
