#include "lib/base/clock.h"
#include "runtime/calls.h"

/* As for PLAIT_TIMEOUT. */
#define SHORTEST_SECONDS 1e-3
#define LONGEST_SECONDS 1e7

plait_status plait_group_set_timeout(plait_group *group, double seconds)
{
    plait_status status = check_handle(group, __func__);

    if (status != PLAIT_OK)
        return status;
    if (!(seconds >= SHORTEST_SECONDS && seconds <= LONGEST_SECONDS))
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take %g seconds. Allowed: %g to %.0f.", __func__,
                    seconds, SHORTEST_SECONDS, LONGEST_SECONDS);

    runtime_enter(group->runtime);
    group->team.timeout = (uint64_t)(seconds * SECOND);
    runtime_leave(group->runtime);
    return PLAIT_OK;
}
