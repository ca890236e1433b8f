#include "lib/base/settings.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/base/settings_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PREFIX "PLAIT_"

static bool is_text(const struct setting *setting)
{
    return setting->kind == KIND_TEXT || setting->kind == KIND_SECRET;
}

static void format_number(const struct setting *setting, int64_t number, char *text, size_t size)
{
    if (number == SETTING_UNSET)
        text[0] = '\0';
    else if (setting->kind == KIND_CHOICE)
        snprintf(text, size, "%s", setting->choices[number]);
    else if (setting->kind == KIND_SECONDS)
        snprintf(text, size, "%.10g", to_seconds((uint64_t)number));
    else if (setting->kind == KIND_BYTES && (size_t)number % MIB == 0)
        snprintf(text, size, "%zuM", (size_t)number / MIB);
    else
        snprintf(text, size, "%" PRId64, number);
}

static void format_value(const struct settings *settings, const struct setting *setting,
                         char text[SETTING_TEXT_MAX])
{
    const void *field = (const char *)settings + setting->offset;

    if (setting->kind == KIND_SECRET)
        snprintf(text, SETTING_TEXT_MAX, "%s", *(const char *)field ? "(hidden)" : "");
    else if (setting->kind == KIND_TEXT)
        memcpy(text, field, SETTING_TEXT_MAX);
    else
        format_number(setting, *(const int64_t *)field, text, SETTING_TEXT_MAX);
}

static void format_allowed(const struct setting *setting, char text[SETTING_TEXT_MAX])
{
    static const char *const nouns[] = {[KIND_INTEGER] = "a whole number",
                                        [KIND_BYTES] = "bytes, with K, M or G if you like,",
                                        [KIND_SECONDS] = "seconds"};
    char least[32];
    char most[32];

    if (is_text(setting)) {
        snprintf(text, SETTING_TEXT_MAX, "text of up to %d bytes", SETTING_TEXT_MAX - 1);
    } else if (setting->kind == KIND_SWITCH) {
        snprintf(text, SETTING_TEXT_MAX, "0 or 1");
    } else if (setting->kind == KIND_CHOICE) {
        text = stpcpy(text, setting->choices[0]);
        for (const char *const *choice = setting->choices + 1; *choice; choice++)
            text = stpcpy(stpcpy(text, choice[1] ? ", " : " or "), *choice);
    } else {
        format_number(setting, setting->least, least, sizeof least);
        format_number(setting, setting->most, most, sizeof most);
        snprintf(text, SETTING_TEXT_MAX, "%s from %s to %s", nouns[setting->kind], least, most);
    }
}

/* What a number's suffix multiplies it by, or 0 if the setting has no such unit. */
static double unit_of(const struct setting *setting, const char *suffix)
{
    static const char prefixes[] = "kmg";

    suffix += strspn(suffix, " \t");
    if (setting->kind == KIND_SECONDS)
        return !*suffix || !strcasecmp(suffix, "s") ? (double)SECOND : 0;
    if (!*suffix)
        return 1;

    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    bool ends_well = !suffix[1] || !strcasecmp(suffix + 1, "b") || !strcasecmp(suffix + 1, "ib");

    return setting->kind == KIND_BYTES && prefix && ends_well ? (double)(KIB << 10 * (prefix - prefixes)) : 0;
}

static bool parse_choice(const char *const *choices, const char *text, int64_t *out)
{
    for (int64_t choice = 0; choices[choice]; choice++) {
        if (!strcasecmp(text, choices[choice])) {
            *out = choice;
            return true;
        }
    }
    return false;
}

static bool parse_switch(const char *text, int64_t *out)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true", NULL};

    if (!parse_choice(words, text, out))
        return false;
    *out %= 2;
    return true;
}

static bool parse_number(const struct setting *setting, const char *text, int64_t *out)
{
    int64_t is_on;

    if (setting->kind == KIND_SWITCH)
        return parse_switch(text, out);
    if (setting->kind == KIND_CHOICE)
        return parse_choice(setting->choices, parse_switch(text, &is_on) ? (is_on ? "on" : "off") : text,
                            out);

    /* The host program's locale must not change what "0.5" means. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *suffix;
    double number = strtod_l(text, &suffix, plain);
    double unit = unit_of(setting, suffix);

    freelocale(plain);
    number *= unit;
    if (suffix == text || unit == 0 || !(number >= (double)setting->least && number <= (double)setting->most))
        return false;
    if (setting->kind == KIND_INTEGER && number != (double)(int64_t)number)
        return false;

    *out = (int64_t)number;
    return true;
}

static plait_status apply(struct settings *settings, const struct setting *setting, const char *value,
                          enum setting_source source)
{
    void *field = (char *)settings + setting->offset;
    char text[SETTING_TEXT_MAX] = {0};
    size_t length = strlen(value);

    for (; length && isspace((unsigned char)*value); length--)
        value++;
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    if (length >= sizeof text)
        return fail(PLAIT_ERROR_ARGUMENT, "%s is %zu bytes long. The most allowed is %zu.", setting->name,
                    length, sizeof text - 1);
    snprintf(text, sizeof text, "%.*s", (int)length, value);

    if (is_text(setting)) {
        memcpy(field, text, sizeof text);
    } else if (!length && !setting->fallback) {
        *(int64_t *)field = SETTING_UNSET;
    } else if (!parse_number(setting, length ? text : setting->fallback, field)) {
        char allowed[SETTING_TEXT_MAX];

        format_allowed(setting, allowed);
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot be \"%s\". Allowed: %s.", setting->name, text, allowed);
    }

    settings->sources[setting - setting_table] = length ? source : SOURCE_DEFAULT;
    return PLAIT_OK;
}

void settings_init(struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    for (size_t index = 0; index < setting_count; index++)
        apply(settings, &setting_table[index], "", SOURCE_DEFAULT);
}

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *known, const char *typed, size_t typed_length)
{
    size_t row[64];
    size_t known_length = strlen(known);

    for (size_t column = 0; column <= known_length; column++)
        row[column] = column;

    for (size_t line = 0; line < typed_length; line++) {
        size_t diagonal = row[0]++;

        for (size_t column = 1; column <= known_length; column++) {
            size_t replaced = diagonal + (known[column - 1] != toupper((unsigned char)typed[line]));

            diagonal = row[column];
            row[column] = smaller(replaced, smaller(row[column], row[column - 1]) + 1);
        }
    }
    return row[known_length];
}

/* The setting whose name is most like `name`; `*distance` is 0 if they differ in case at most. */
static const struct setting *nearest_setting(const char *name, size_t length, size_t *distance)
{
    const struct setting *nearest = setting_table;

    *distance = 0;
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (strlen(setting->name) == length && !strncmp(setting->name, name, length))
            return setting;
    }

    *distance = SIZE_MAX;
    for (size_t index = 0; index < setting_count; index++) {
        size_t edits = edit_distance(setting_table[index].name, name, smaller(length, SETTING_TEXT_MAX));

        if (edits < *distance) {
            *distance = edits;
            nearest = &setting_table[index];
        }
    }
    return nearest;
}

static plait_status fail_unknown(const char *name, size_t length, const struct setting *nearest,
                                 size_t distance)
{
    int shown = (int)smaller(length, SETTING_TEXT_MAX);

    if (distance <= 3)
        return fail(PLAIT_ERROR_ARGUMENT, "%.*s is not a setting. Did you mean %s?", shown, name,
                    nearest->name);
    return fail(PLAIT_ERROR_ARGUMENT, "%.*s is not a setting. `plait info` lists them.", shown, name);
}

plait_status settings_set(struct settings *settings, const char *name, const char *value,
                          enum setting_source source)
{
    size_t distance;
    const struct setting *setting = nearest_setting(name, strlen(name), &distance);

    if (distance)
        return fail_unknown(name, strlen(name), setting, distance);
    return apply(settings, setting, value, source);
}

/* The setting that a NAME=VALUE entry sets, if any. Otherwise `logger`, if given, hears of a misspelling. */
static const struct setting *setting_of_variable(const char *variable, const struct logger *logger)
{
    size_t length = strcspn(variable, "=");
    size_t distance;

    if (strncasecmp(variable, PREFIX, strlen(PREFIX)) != 0 || !variable[length])
        return NULL;

    const struct setting *setting = nearest_setting(variable, length, &distance);

    if (!distance && !strncmp(variable, setting->name, length))
        return setting;

    if (logger) {
        fail_unknown(variable, length, setting, distance);
        log_write(logger, LOG_WARN, "%s", plait_last_error());
    }
    return NULL;
}

plait_status settings_read_environment(struct settings *settings, char *const *environment)
{
    plait_status status = PLAIT_OK;

    /* A bad value stops nothing yet: with its rank and root a process can still tell the others why it fails.
     */
    for (char *const *variable = environment; *variable; variable++) {
        const struct setting *setting = setting_of_variable(*variable, NULL);

        if (setting && apply(settings, setting, strchr(*variable, '=') + 1, SOURCE_ENVIRONMENT) != PLAIT_OK)
            status = PLAIT_ERROR_ARGUMENT;
    }
    if (status != PLAIT_OK)
        return status;

    struct logger logger = settings_logger(settings);

    for (char *const *variable = environment; *variable; variable++)
        setting_of_variable(*variable, &logger);
    return PLAIT_OK;
}

static bool is_same(const struct settings *left, const struct settings *right, const struct setting *setting)
{
    const char *ours = (const char *)left + setting->offset;
    const char *theirs = (const char *)right + setting->offset;

    return is_text(setting) ? !strcmp(ours, theirs) : !memcmp(ours, theirs, sizeof(int64_t));
}

plait_status settings_check_same_process(const struct settings *running, const struct settings *wanted)
{
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        char old_value[SETTING_TEXT_MAX];
        char new_value[SETTING_TEXT_MAX];

        if (!setting->of_process || is_same(running, wanted, setting))
            continue;

        format_value(running, setting, old_value);
        format_value(wanted, setting, new_value);
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s is \"%s\", but this process already runs Plait with \"%s\". All the jobs of one "
                    "process must use the same value.",
                    setting->name, new_value, old_value);
    }
    return PLAIT_OK;
}

void settings_report(const struct settings *settings, plait_fact_fn *report, void *user)
{
    static const char *const sources[] = {"default", "environment", "config"};

    for (size_t index = 0; index < setting_count; index++) {
        const struct setting *setting = &setting_table[index];
        char text[SETTING_TEXT_MAX];

        format_value(settings, setting, text);
        report(user, "setting", setting->name, "value", text);
        report(user, "setting", setting->name, "source", sources[settings->sources[index]]);
        report(user, "setting", setting->name, "default", setting->fallback ? setting->fallback : "");
        format_allowed(setting, text);
        report(user, "setting", setting->name, "allowed", text);
        report(user, "setting", setting->name, "scope", setting->of_process ? "process" : "job");
        report(user, "setting", setting->name, "meaning", setting->meaning);
    }
}
