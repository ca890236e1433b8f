#include "tools/plan/fields.h"

#include "tools/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUOTED_MAX = 60,
    NO_SLOT = -1,
};

struct quote {
    char text[QUOTED_MAX + sizeof "..."];
};

/* As JSON in ASCII, so that no text of the file's can steer a terminal. */
static struct quote quote(const json_t *value)
{
    struct quote result = {"a list"};

    if (json_is_object(value))
        return (struct quote){"an object"};
    if (json_is_array(value))
        return result;
    if (json_is_number(value)) {
        snprintf(result.text, sizeof result.text, "%.15g", json_number_value(value));
        return result;
    }

    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    if (text)
        snprintf(result.text, sizeof result.text, "%.*s%s", QUOTED_MAX, text,
                 strlen(text) > QUOTED_MAX ? "..." : "");
    free(text);
    return result;
}

static bool spells(const char *text, const char *name)
{
    for (text += strspn(text, " \t"); *name; text++, name++) {
        if (tolower((unsigned char)*text) != *name && !(*name == '_' && (*text == '-' || *text == ' ')))
            return false;
    }
    return !text[strspn(text, " \t")];
}

/* -1 if it is none of them. */
static int find_name(const char *text, const char *const *names)
{
    for (int i = 0; text && names[i]; i++) {
        if (spells(text, names[i]))
            return i;
    }
    return -1;
}

struct list {
    char text[160];
};

static struct list list_names(const char *const *names)
{
    struct list list = {""};

    for (; *names; names++)
        listing_add(list.text, sizeof list.text, "%s", *names);
    return list;
}

void fields_fail(struct fields *fields, int key, const char *format, ...)
{
    const char *place = fields->place;
    va_list arguments;
    int length;

    if (!fields_are_sound(fields))
        return;

    if (key < 0)
        length = snprintf(fields->error, PLAN_MESSAGE_MAX, "%s", *place ? place : "The file");
    else
        length =
            snprintf(fields->error, PLAN_MESSAGE_MAX, "%s%s%s", place, *place ? "." : "", fields->keys[key]);

    va_start(arguments, format);
    vsnprintf(fields->error + length, (size_t)(PLAN_MESSAGE_MAX - length), format, arguments);
    va_end(arguments);
}

static void refuse_value(struct fields *fields, int key, int slot, const json_t *value, const char *allowed)
{
    if (slot == NO_SLOT)
        fields_fail(fields, key, " cannot be %s. Allowed: %s.", quote(value).text, allowed);
    else
        fields_fail(fields, key, "[%d] cannot be %s. Allowed: %s.", slot, quote(value).text, allowed);
}

static void refuse_key(struct fields *fields, const char *text)
{
    json_t *key = json_string(text);

    fields_fail(fields, -1, " has the unknown key %s. Allowed: %s, comment.", quote(key).text,
                list_names(fields->keys).text);
    json_decref(key);
}

void fields_open(struct fields *fields, json_t *object, const char *const *keys)
{
    bool is_given[FIELDS_MAX] = {false};
    const char *text;
    json_t *value;

    fields->keys = keys;
    memset(fields->values, 0, sizeof fields->values);
    if (!json_is_object(object))
        fields_fail(fields, -1, " must be an object in braces, not %s.", quote(object).text);

    json_object_foreach(object, text, value)
    {
        int key = find_name(text, keys);

        if (key >= 0 && is_given[key]) {
            fields_fail(fields, key, " is given twice.");
        } else if (key >= 0) {
            is_given[key] = true;
            fields->values[key] = json_is_null(value) ? NULL : value;
        } else if (!spells(text, "comment")) {
            refuse_key(fields, text);
            return;
        }
    }
}

void fields_require(struct fields *fields, int key)
{
    if (!fields->values[key])
        fields_fail(fields, key, " is missing, or null.");
}

bool fields_flag(struct fields *fields, int key)
{
    const json_t *value = fields->values[key];

    if (value && !json_is_boolean(value))
        refuse_value(fields, key, NO_SLOT, value, "true or false, without quotes");
    return json_is_true(value);
}

int fields_name(struct fields *fields, int key, const char *const *names)
{
    const json_t *value = fields->values[key];
    int index = value ? find_name(json_string_value(value), names) : 0;

    if (index >= 0)
        return index;

    refuse_value(fields, key, NO_SLOT, value, list_names(names).text);
    return 0;
}

size_t fields_length(struct fields *fields, int key)
{
    const json_t *value = fields->values[key];

    if (value && !json_is_array(value))
        refuse_value(fields, key, NO_SLOT, value, "a list in square brackets");
    return json_array_size(value);
}

struct range {
    double least;
    double most;
    bool is_whole;
    const char *others; /* What else is allowed, for the message. */
};

static double number_in(struct fields *fields, int key, int slot, const json_t *value, struct range range)
{
    double number = json_number_value(value);
    char allowed[128];

    if (!value)
        return range.least;
    if (json_is_number(value) && number >= range.least && number <= range.most &&
        (!range.is_whole || number == floor(number)))
        return number;

    snprintf(allowed, sizeof allowed, "a %snumber from %.15g to %.15g%s%s", range.is_whole ? "whole " : "",
             range.least, range.most, json_is_string(value) ? " without quotes" : "", range.others);
    refuse_value(fields, key, slot, value, allowed);
    return range.least;
}

int fields_integer(struct fields *fields, int key, int least, int most)
{
    return (int)number_in(fields, key, NO_SLOT, fields->values[key], (struct range){least, most, true, ""});
}

static const json_t *value_at(struct fields *fields, int key, struct moment moment)
{
    const json_t *value = fields->values[key];

    if (!json_is_array(value))
        return value;
    if (json_array_size(value) != (size_t)moment.slots)
        fields_fail(fields, key,
                    " is a list of %zu, and slots is %d. Give a value for each slot, or one number.",
                    json_array_size(value), moment.slots);
    return json_array_get(value, (size_t)moment.slot);
}

static double number_at(struct fields *fields, int key, struct moment moment, struct range range)
{
    return number_in(fields, key, json_is_array(fields->values[key]) ? moment.slot : NO_SLOT,
                     value_at(fields, key, moment), range);
}

uint64_t fields_samples(struct fields *fields, int key, struct moment moment)
{
    return (uint64_t)number_at(fields, key, moment, (struct range){0, PLAIT_PLAN_MAX_SAMPLES, true, ""});
}

uint64_t fields_capacity(struct fields *fields, int key, struct moment moment)
{
    const json_t *value = value_at(fields, key, moment);

    if (!value || json_is_null(value))
        return PLAIT_UNLIMITED;
    return (uint64_t)number_at(fields, key, moment, (struct range){0, 1e18, true, ", or null for no limit"});
}

double fields_cost(struct fields *fields, int key, struct moment moment)
{
    return number_at(fields, key, moment, (struct range){0, PLAIT_PLAN_MAX_COST, false, ""});
}
