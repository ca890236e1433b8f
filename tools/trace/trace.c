#include "tools/trace/trace.h"

#include "tools/flags.h"
#include "tools/json.h"
#include "tools/text.h"
#include "tools/trace/cast.h"
#include "tools/trace/parts.h"
#include "tools/trace/timeline.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NANOSECONDS_PER_MICROSECOND 1000.0

enum {
    FLAG_JOB = FLAG_LONG_ONLY
};

struct options {
    const char *folder;
    const char *output;
    const char *job;
};

struct writer {
    FILE *out;
    bool has_events;
    json_int_t zero; /* The earliest process's origin, by rank 0's clock. */

    /* Of the process that is being written. */
    json_int_t pid;
    json_int_t origin;
    const json_t *offsets;
};

static const struct flag flags[] = {
    {'o', "output", "FILE", "Where to write it, or - for stdout (FOLDER/job-ID.json)."},
    {FLAG_JOB, "job", "ID", "The start of the job's id (the job that began last)."},
    {0},
};

static const struct usage usage = {
    "FOLDER",
    "Joins the files that a job's ranks wrote with PLAIT_TRACE=FOLDER into one trace, on one timeline, and "
    "prints its path. ui.perfetto.dev opens it. The job may have ended, been killed, or still be running.",
    flags,
};

static void take_flag(const struct argument *argument, void *user)
{
    struct options *options = user;

    *(argument->flag->key == 'o' ? &options->output : &options->job) = argument->text;
}

static json_int_t wall_lead(const json_t *process)
{
    return integer_of(process, "wall_origin") - integer_of(process, "origin");
}

/* Gives each process its "offsets". One that measured none goes by its wall clock, against one that did. */
static void set_clocks(json_t *cast, const char *job)
{
    json_int_t root_lead = wall_lead(json_array_get(cast, 0));
    size_t unmeasured = 0;
    json_t *process;
    size_t index;

    json_array_foreach(cast, index, process)
    {
        json_t *offsets = timeline_choose(cast_events(process, job));

        json_object_set_new(process, "offsets", offsets);
        if (json_array_size(offsets))
            root_lead = wall_lead(process) - timeline_offset(offsets, 0);
    }

    json_array_foreach(cast, index, process)
    {
        json_t *offsets = json_object_get(process, "offsets");

        unmeasured += !json_array_size(offsets);
        if (!json_array_size(offsets))
            json_array_append_new(offsets, json_pack("{s:I}", "offset", wall_lead(process) - root_lead));
    }
    if (unmeasured)
        complain("%zu of the processes never compared clocks with a rank 0. They go by their wall clocks.",
                 unmeasured);
}

static void write_event(struct writer *writer, const json_t *event)
{
    fputs(writer->has_events ? ",\n" : "", writer->out);
    json_dumpf(event, writer->out, JSON_COMPACT | JSON_REAL_PRECISION(16));
    writer->has_events = true;
}

static json_int_t nanoseconds_of(const json_t *event, const char *key)
{
    return llround(json_number_value(json_object_get(event, key)) * NANOSECONDS_PER_MICROSECOND);
}

static json_int_t place_in_time(const struct writer *writer, json_int_t at)
{
    return writer->origin + timeline_offset(writer->offsets, at) - writer->zero + at;
}

static void move_event(json_t *event, void *user)
{
    struct writer *writer = user;
    const char *name = json_string_value(json_object_get(event, "name"));
    json_int_t at = nanoseconds_of(event, "ts");
    json_int_t start = place_in_time(writer, at);

    if (!name || !strncmp(name, "plait_", strlen("plait_")))
        return;

    document_set_integer(event, "pid", writer->pid);
    if (json_object_get(event, "ts"))
        document_set_real(event, "ts", (double)start / NANOSECONDS_PER_MICROSECOND);
    /* Both ends move alike, so that a call still ends before the next begins. */
    if (json_object_get(event, "dur"))
        document_set_real(event, "dur",
                          (double)(place_in_time(writer, at + nanoseconds_of(event, "dur")) - start) /
                              NANOSECONDS_PER_MICROSECOND);
    write_event(writer, event);
}

static void introduce(struct writer *writer, const json_t *process, const json_t *seat)
{
    const char *host = json_string_value(json_object_get(process, "host"));
    json_t *name = seat ? json_sprintf("rank %lld on %s", integer_of(seat, "rank"), host)
                        : json_sprintf("process %lld on %s", integer_of(process, "pid"), host);
    json_t *event = json_pack("{s:s, s:s, s:I, s:{s:o}}", "name", "process_name", "ph", "M", "pid",
                              writer->pid, "args", "name", name);

    write_event(writer, event);
    json_decref(event);
}

static bool write_process(struct writer *writer, const char *folder, const json_t *process)
{
    const json_t *files = json_object_get(process, "files");
    char path[PATH_MAX];

    writer->origin = integer_of(process, "origin");
    writer->offsets = json_object_get(process, "offsets");
    for (size_t index = 0; index < json_array_size(files); index++) {
        snprintf(path, sizeof path, "%s/%s", folder, json_string_value(json_array_get(files, index)));
        if (part_read(path, "", move_event, writer) < 0)
            return false;
    }
    return true;
}

static bool write_cast(FILE *out, const char *folder, json_t *cast, const char *job)
{
    struct writer writer = {.out = out, .zero = LLONG_MAX};
    json_t *about = document_create(TRACE_FORMAT);
    bool is_whole = true;
    json_t *process;
    size_t index;

    json_array_foreach(cast, index, process)
    {
        json_int_t origin =
            integer_of(process, "origin") + timeline_offset(json_object_get(process, "offsets"), 0);

        writer.zero = origin < writer.zero ? origin : writer.zero;
    }

    fputs("{\"traceEvents\":[\n", out);
    json_array_foreach(cast, index, process)
    {
        const json_t *seat = json_array_get(cast_events(process, job), 0);

        /* Viewers keep process 0 for the kernel. */
        writer.pid = 1 + (seat ? integer_of(seat, "rank") : (json_int_t)index);
        introduce(&writer, process, seat);
        is_whole &= write_process(&writer, folder, process);
    }

    document_set_string(about, "job", job);
    fputs("\n],\"otherData\":", out);
    json_dumpf(about, out, JSON_COMPACT);
    fputs("}\n", out);
    json_decref(about);
    return is_whole;
}

static int join(const struct options *options, json_t *processes, const char *job)
{
    char usual[PATH_MAX];
    const char *path = options->output ? options->output : usual;

    snprintf(usual, sizeof usual, "%s/job-%.*s.json", options->folder, (int)strcspn(job, "/"), job);

    FILE *out = document_open(path);
    json_t *cast = cast_gather(processes, job);

    set_clocks(cast, job);

    bool is_whole = out && write_cast(out, options->folder, cast, job);

    if (!out || fflush(out) != 0 || ferror(out)) {
        complain("Cannot write \"%s\": %s.", path, strerror(errno));
        is_whole = false;
    } else if (out != stdout) {
        puts(path);
    }
    document_close(out);
    json_decref(cast);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

int trace_main(int argc, char **argv, const void *context)
{
    struct options options = {.job = ""};
    int first = flags_parse(&usage, argc, argv, take_flag, &options);

    (void)context;
    if (first == argc)
        refuse("FOLDER is missing. Give the folder that PLAIT_TRACE named.");
    if (first + 1 < argc)
        refuse("\"%s\" is one word too many. Put options before the folder.", argv[first + 1]);
    options.folder = argv[first];

    json_t *processes = parts_survey(options.folder);
    const char *job = processes ? cast_choose_job(processes, options.job) : NULL;

    if (processes && !job)
        complain("\"%s\" holds no trace%s%s. Run the job with PLAIT_TRACE set to it.", options.folder,
                 *options.job ? " of job " : "", options.job);

    int exit_status = job ? join(&options, processes, job) : EXIT_FAILURE;

    json_decref(processes);
    return exit_status;
}
