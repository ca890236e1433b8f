#include "runtime/metrics_file.h"

#include "lib/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct metrics_file {
    char setting[SETTING_TEXT_MAX];
    int folder;
    plait_format format;
    char name[SETTING_TEXT_MAX + 32];
    char draft[32]; /* A collector passes over this name. */
};

static plait_status fail_to_write(const struct metrics_file *file)
{
    return fail(PLAIT_ERROR_SYSTEM, "Cannot write %s for PLAIT_COUNTERS=%s: %s.", file->name, file->setting,
                strerror(errno));
}

static bool write_draft(const struct metrics_file *file, const char *text)
{
    int draft = openat(file->folder, file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

    if (draft < 0)
        return false;

    bool is_written = dprintf(draft, "%s", text) >= 0;

    return close(draft) == 0 && is_written;
}

static plait_status open_folder(struct metrics_file *file, int folder_length)
{
    char folder[SETTING_TEXT_MAX];

    snprintf(folder, sizeof folder, "%.*s", folder_length, file->setting);
    file->folder = open(*folder ? folder : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0 || !write_draft(file, "") || unlinkat(file->folder, file->draft, 0) != 0)
        return fail_to_write(file);
    return PLAIT_OK;
}

plait_status metrics_file_open(const struct settings *settings, const struct process_name *self,
                               struct metrics_file **out)
{
    const char *path = settings->counters;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *ending = strrchr(name, '.');
    bool is_json = ending && !strcasecmp(ending, ".json");

    if (!is_json && (!ending || strcasecmp(ending, ".prom") != 0))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "PLAIT_COUNTERS cannot be \"%s\". Allowed: a file's name that ends in .prom or .json.",
                    path);

    struct metrics_file *file = calloc(1, sizeof *file);
    bool has_rank = settings->rank != SETTING_UNSET;

    if (!file)
        return fail_out_of_memory();

    file->format = is_json ? PLAIT_FORMAT_JSON : PLAIT_FORMAT_PROMETHEUS;
    memcpy(file->setting, path, sizeof file->setting);
    snprintf(file->name, sizeof file->name, "%.*s.%s%d%s", (int)(ending - name), name, has_rank ? "" : "pid",
             has_rank ? (int)settings->rank : getpid(), is_json ? ".json" : ".prom");
    snprintf(file->draft, sizeof file->draft, ".plait-%016" PRIx64, self->id);

    plait_status status = open_folder(file, (int)(name - path));

    if (status == PLAIT_OK)
        *out = file;
    else
        metrics_file_close(file);
    return status;
}

plait_status metrics_file_write(const struct metrics_file *file, const struct metrics *metrics)
{
    char *text;
    plait_status status = metrics_format(metrics, file->format, &text);

    if (status != PLAIT_OK)
        return status;

    if (!write_draft(file, text) || renameat(file->folder, file->draft, file->folder, file->name) != 0) {
        status = fail_to_write(file);
        unlinkat(file->folder, file->draft, 0);
    }
    free(text);
    return status;
}

void metrics_file_close(struct metrics_file *file)
{
    if (file->folder >= 0)
        close(file->folder);
    free(file);
}
