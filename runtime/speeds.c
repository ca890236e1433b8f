/* plait_group_speeds: what the group's coordinator has learned. */
#include "coll/overlay/coordinator.h"
#include "runtime/calls.h"

static void read_speeds(plait_group *group, double *out, size_t pairs)
{
    runtime_enter(group->runtime);

    const struct overlay *overlay = group->team.overlay;

    for (size_t pair = 0; pair < pairs; pair++) {
        double pace = overlay ? overlay->coordinator->speeds.pairs[pair].pace : 0;

        out[pair] = pace > 0 ? 1 / pace : 0;
    }
    runtime_leave(group->runtime);
}

plait_status plait_group_speeds(plait_group *group, double *bytes_per_second)
{
    plait_status status = check_handle(group, __func__);

    if (status == PLAIT_OK)
        status = check_pointer(bytes_per_second, 1, __func__, "the table");
    /* Calls that are still pending change the table. */
    if (status == PLAIT_OK)
        status = plait_barrier(group, NULL);
    if (status != PLAIT_OK)
        return status;

    size_t pairs = (size_t)group->team.size * (size_t)group->team.size;

    if (group->team.rank == COORDINATOR)
        read_speeds(group, bytes_per_second, pairs);
    return plait_broadcast(group, bytes_per_second, pairs, PLAIT_F64, COORDINATOR, NULL);
}
