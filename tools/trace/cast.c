#include "tools/trace/cast.h"

#include "tools/text.h"
#include "tools/trace/parts.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

struct choice {
    const char *prefix;
    const char *job;
    json_int_t began;
};

json_t *cast_events(const json_t *process, const char *job)
{
    return json_object_get(json_object_get(process, "jobs"), job);
}

static bool has_only_streams(const json_t *process)
{
    return !json_object_size(json_object_get(process, "jobs")) && integer_of(process, "events");
}

static void consider(struct choice *choice, const char *job, json_int_t began)
{
    if (!strncasecmp(job, choice->prefix, strlen(choice->prefix)) && (!choice->job || began > choice->began))
        *choice = (struct choice){choice->prefix, job, began};
}

const char *cast_choose_job(json_t *processes, const char *prefix)
{
    struct choice choice = {.prefix = prefix};
    const char *id;
    const char *job;
    json_t *process;
    json_t *events;

    json_object_foreach(processes, id, process)
    {
        json_int_t origin = integer_of(process, "wall_origin");

        json_object_foreach(json_object_get(process, "jobs"), job, events)
            consider(&choice, job, origin + integer_of(json_array_get(events, 0), "at"));
        if (has_only_streams(process))
            consider(&choice, NO_JOB, origin);
    }
    return choice.job;
}

/* Processes that were in no job count as one run if their lives overlap. Returns when the last run began. */
static json_int_t find_last_run(json_t *processes)
{
    json_int_t start = LLONG_MIN;
    const char *id;
    json_t *process;

    json_object_foreach(processes, id, process)
    {
        if (has_only_streams(process) && integer_of(process, "wall_origin") > start)
            start = integer_of(process, "wall_origin");
    }

    for (json_int_t before = LLONG_MAX; start != before;) {
        before = start;
        json_object_foreach(processes, id, process)
        {
            if (has_only_streams(process) && integer_of(process, "written") >= start &&
                integer_of(process, "wall_origin") < start)
                start = integer_of(process, "wall_origin");
        }
    }
    return start;
}

static void name_other_jobs(json_t *processes, const char *chosen, size_t left_out)
{
    json_t *seen = json_pack("{s:n}", chosen);
    char others[512] = "";
    const char *id;
    const char *job;
    json_t *process;
    json_t *events;

    json_object_foreach(processes, id, process)
    {
        json_object_foreach(json_object_get(process, "jobs"), job, events)
        {
            if (!json_object_get(seen, job))
                listing_add(others, sizeof others, "%.16s", job);
            json_object_set_new(seen, job, json_null());
        }
    }
    if (left_out || *others)
        complain("The folder also holds other runs, which are left out.%s%s", *others ? " --job takes: " : "",
                 others);
    json_decref(seen);
}

json_t *cast_gather(json_t *processes, const char *job)
{
    json_t *cast = json_array();
    json_int_t start = strcmp(job, NO_JOB) ? LLONG_MAX : find_last_run(processes);
    json_int_t size = 0;
    const char *id;
    json_t *process;

    json_object_foreach(processes, id, process)
    {
        if (cast_events(process, job))
            size = integer_of(json_array_get(cast_events(process, job), 0), "size");
        if (cast_events(process, job) ||
            (has_only_streams(process) && integer_of(process, "wall_origin") >= start))
            json_array_append(cast, process);
    }

    name_other_jobs(processes, job, json_object_size(processes) - json_array_size(cast));
    if ((json_int_t)json_array_size(cast) < size)
        complain("Only %zu of the job's %lld ranks are here. Copy the other hosts' files into the folder.",
                 json_array_size(cast), size);
    return cast;
}
