#include "runtime/calls.h"
#include "runtime/metrics.h"

#include <strings.h>

#define COUNTER_TEXT(name, text, kind, meaning) text,

static const char *const names[] = {COUNTER_LIST(COUNTER_TEXT)};

const char *plait_counter_name(size_t index)
{
    return index < COUNTERS ? names[index] : NULL;
}

static plait_status read_counter(struct runtime *runtime, const struct context *context, const char *name,
                                 uint64_t *value)
{
    enum counter counter = 0;

    if (!name || !value)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "Reading a counter needs its name and a place for its value, not NULL.");
    while (counter < COUNTERS && strcasecmp(name, names[counter]) != 0)
        counter++;
    if (counter == COUNTERS)
        return fail(PLAIT_ERROR_ARGUMENT, "There is no counter \"%.64s\". plait_counter_name lists them.",
                    name);

    runtime_enter(runtime);
    *value = context ? context_counter(context, counter) : engine_counter(&runtime->engine, counter);
    runtime_leave(runtime);
    return PLAIT_OK;
}

plait_status plait_process_counter(const char *name, uint64_t *value)
{
    if (process_is_forked)
        return fail_forked();

    struct runtime *runtime = process_hold(NULL);

    if (!runtime)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_process_counter needs a job, listener or stream to be open.");

    plait_status status = read_counter(runtime, NULL, name, value);

    process_release(runtime);
    return status;
}

plait_status plait_export_counters(plait_format format, char **text)
{
    struct metrics metrics;

    if (process_is_forked)
        return fail_forked();
    if (!text)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_export_counters needs a place for its text, not NULL.");
    if (metrics_check_format(format, __func__) != PLAIT_OK)
        return PLAIT_ERROR_ARGUMENT;

    struct runtime *runtime = process_hold(NULL);

    if (!runtime)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "plait_export_counters needs a job, listener or stream to be open.");

    runtime_enter(runtime);
    metrics_read(runtime, &metrics);
    runtime_leave(runtime);
    process_release(runtime);
    return metrics_format(&metrics, format, text);
}

plait_status plait_group_counter(plait_group *group, const char *name, uint64_t *value)
{
    plait_status status = check_handle(group, __func__);

    return status == PLAIT_OK ? read_counter(group->runtime, &group->team.context, name, value) : status;
}
