#include "runtime/calls.h"

static inline plait_status await(plait_request *request)
{
    struct request *state = &request->request;

    if (!state->done)
        driver_wait(request->group->runtime->driver, &state->done);
    if (state->status == PLAIT_OK)
        return PLAIT_OK;
    return state->status == PLAIT_ERROR_ARGUMENT ? mailbox_report_misfit(&request->letter)
                                                 : team_report(state->team);
}

plait_status break_for_memory(plait_group *group)
{
    runtime_enter(group->runtime);
    team_break(&group->team, fail_out_of_memory());

    plait_status status = team_report(&group->team);

    runtime_leave(group->runtime);
    return status;
}

plait_status request_refuse(plait_request *request, plait_request **handle, plait_status status)
{
    struct runtime *runtime = request->group->runtime;

    if (handle)
        recycler_give(&runtime->spare_requests, request);
    runtime_leave(runtime);
    return status;
}

plait_status request_leave(plait_request *request, plait_request **handle)
{
    struct runtime *runtime = request->group->runtime;
    plait_status status = PLAIT_OK;

    if (handle) {
        request->group->requests++;
        *handle = request;
        /* Grants and connects go out now, so that the peers need not wait for the background thread. */
        if (runtime->driver && !engine_is_in_burst(&runtime->engine)) {
            runtime->engine.calls_in_a_row++;
            if (engine_has_backlog(&runtime->engine))
                engine_progress(&runtime->engine);
        }
    } else {
        status = await(request);
    }
    runtime_leave(runtime);
    return status;
}

plait_status plait_wait(plait_request *request)
{
    plait_status status = check_handle(request, "plait_wait");

    if (status != PLAIT_OK)
        return status;

    struct runtime *runtime = request->group->runtime;

    runtime_enter(runtime);
    status = await(request);
    request->group->requests--;
    recycler_give(&runtime->spare_requests, request);
    runtime_leave(runtime);
    return status;
}

plait_status plait_test(plait_request *request, int *done)
{
    plait_status status = check_handle(request, "plait_test");

    if (status != PLAIT_OK)
        return status;
    if (!done)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_test needs a place for its answer, not NULL.");

    struct runtime *runtime = request->group->runtime;

    runtime_enter(runtime);
    if (!request->request.done && runtime->driver) {
        /* A caller that polls in a loop would otherwise keep the lock from the background thread. */
        if (runtime->driver->contenders)
            driver_make_way(runtime->driver);
        runtime->engine.calls_in_a_row = 0;
        engine_progress(&runtime->engine);
    }
    *done = request->request.done;
    runtime_leave(runtime);
    return PLAIT_OK;
}
