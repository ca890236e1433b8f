/* Settings by name and from the environment, PLAIT_DEVICES and PLAIT_ROOT. The input is lines of text. */
#include "cm/rendezvous/address.h"
#include "lib/link/verbs/filter.h"
#include "tests/fuzz/input.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINES_MOST = 4
};

static const char *names[SETTINGS_MAX];
static size_t name_count;

static void note_name(void *unused, const char *section, const char *name, const char *key, const char *value)
{
    (void)unused;
    (void)section;
    (void)value;
    if (!strcmp(key, "value"))
        names[name_count++] = name;
}

/* What Plait shows as a setting's value, it must also take. */
static void set_again(void *copy, const char *section, const char *name, const char *key, const char *value)
{
    (void)section;
    if (!strcmp(key, "value"))
        require(settings_set(copy, name, value, SOURCE_CONFIG) == PLAIT_OK);
}

static void parse_further(const char *text)
{
    struct device_filter filter;
    struct root_address root;

    if (device_filter_parse(text, &filter) == PLAIT_OK)
        device_filter_admits(&filter, "mlx5_0", 1);
    root_address_parse(text, &root);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings defaults;
    char *environment[LINES_MOST + 1] = {NULL};
    char *text = strndup((const char *)data, size);
    char *rest = text;

    if (!name_count) {
        settings_init(&defaults);
        settings_report(&defaults, note_name, NULL);
    }

    struct settings settings = defaults;
    struct settings copy = defaults;

    /* A line's first byte picks a setting, so that values are reached without a name being guessed. */
    for (int index = 0; index < LINES_MOST && rest; index++) {
        char *line = environment[index] = strdup(strsep(&rest, "\n"));

        if (*line == '?')
            settings_set(&settings, line + 1, "1", SOURCE_CONFIG);
        else if (*line)
            settings_set(&settings, names[(uint8_t)*line % name_count], line + 1, SOURCE_CONFIG);
    }
    settings.log = LOG_ERROR;
    settings_read_environment(&settings, environment);
    parse_further(settings.devices);
    parse_further(settings.root);
    settings_report(&settings, set_again, &copy);
    settings_check_same_process(&defaults, &settings);

    for (int index = 0; index < LINES_MOST; index++)
        free(environment[index]);
    free(text);
    return 0;
}
