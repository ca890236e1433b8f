#include "tools/trace/parts.h"

#include "tools/json.h"
#include "tools/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NANOSECONDS 1000000000LL

struct reading {
    json_t *processes;
    json_t *process; /* That of the file, once its first line has been read. */
};

long part_read(const char *path, const char *wanted, event_fn *take, void *user)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    long lines = 0;

    if (!file) {
        complain("Cannot read \"%s\": %s.", path, strerror(errno));
        return -1;
    }

    for (; getline(&line, &capacity, file) > 0 && *line == (lines ? ',' : '['); lines++) {
        if (!strstr(line, wanted))
            continue;

        json_t *event = json_loads(line + 1, 0, NULL);

        if (!event)
            break;
        take(event, user);
        json_decref(event);
    }
    free(line);
    fclose(file);
    return lines;
}

static json_t *array_in(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static void take_metadata(json_t *event, void *user)
{
    struct reading *reading = user;
    json_t *arguments = json_object_get(event, "args");
    const char *process = json_string_value(json_object_get(arguments, "process"));
    const char *job = json_string_value(json_object_get(arguments, "job"));

    if (process && !reading->process && integer_of(arguments, "format") == TRACE_FORMAT &&
        json_is_string(json_object_get(arguments, "host"))) {
        if (!json_object_get(reading->processes, process)) {
            json_object_set(reading->processes, process, arguments);
            document_set_integer(arguments, "pid", integer_of(event, "pid"));
            json_object_set_new(arguments, "jobs", json_object());
        }
        reading->process = json_object_get(reading->processes, process);
    } else if (job && reading->process) {
        json_array_append(array_in(json_object_get(reading->process, "jobs"), job), arguments);
    }
}

static bool survey_part(const char *folder, const char *name, json_t *processes)
{
    struct reading reading = {.processes = processes};
    struct stat facts;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    /* A running job may have just dropped the part, or not yet begun it. */
    if (stat(path, &facts) != 0 || !facts.st_size)
        return true;

    long lines = part_read(path, "{\"name\":\"plait_", take_metadata, &reading);

    if (lines >= 0 && !reading.process)
        complain("\"%s\" is not a Plait trace of format %d.", path, TRACE_FORMAT);
    if (!reading.process)
        return false;

    json_array_append_new(array_in(reading.process, "files"), json_string(name));
    document_set_integer(reading.process, "events", integer_of(reading.process, "events") + lines - 1);
    document_set_integer(reading.process, "written",
                         facts.st_mtim.tv_sec * NANOSECONDS + facts.st_mtim.tv_nsec);
    return true;
}

static int is_part(const struct dirent *entry)
{
    return !fnmatch("plait-+([0-9a-f])-+([0-9]).json", entry->d_name, FNM_EXTMATCH);
}

json_t *parts_survey(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_part, versionsort);
    bool is_sound = true;

    if (count < 0) {
        complain("Cannot read the folder \"%s\": %s.", folder, strerror(errno));
        return NULL;
    }

    json_t *processes = json_object();

    for (int index = 0; index < count; index++) {
        is_sound = is_sound && survey_part(folder, entries[index]->d_name, processes);
        free(entries[index]);
    }
    free(entries);

    if (is_sound)
        return processes;
    json_decref(processes);
    return NULL;
}
