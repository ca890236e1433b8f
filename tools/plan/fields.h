/* Takes values out of a JSON object, and words what is wrong with them. Keys and names may be in any letter
 * case, with spaces or hyphens for underscores.
 *
 * The first error sticks, and later calls then return harmless values, so a caller checks once. */
#ifndef PLAIT_TOOLS_PLAN_FIELDS_H
#define PLAIT_TOOLS_PLAN_FIELDS_H

#include "tools/plan/plan.h"

#include <jansson.h>

enum {
    FIELDS_MAX = 8
};

struct fields {
    char *error; /* PLAN_MESSAGE_MAX bytes, empty while all is well. */
    char place[32];
    const char *const *keys;
    const json_t *values[FIELDS_MAX]; /* In the order of the keys. NULL if absent or null. */
};

/* For a value that is the same in every slot, or a list with one for each. */
struct moment {
    int slot;
    int slots;
};

static inline bool fields_are_sound(const struct fields *fields)
{
    return !*fields->error;
}

/* `keys` ends with NULL, and any other key but "comment" is an error. */
void fields_open(struct fields *fields, json_t *object, const char *const *keys);

/* The message is the place of field number `key`, and then the formatted text. With -1, the object's. */
void fields_fail(struct fields *fields, int key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void fields_require(struct fields *fields, int key);

/* An absent field gives false, the first name, an empty list, the least number or no limit. */
bool fields_flag(struct fields *fields, int key);
int fields_name(struct fields *fields, int key, const char *const *names);
size_t fields_length(struct fields *fields, int key);
int fields_integer(struct fields *fields, int key, int least, int most);
uint64_t fields_samples(struct fields *fields, int key, struct moment moment);
uint64_t fields_capacity(struct fields *fields, int key, struct moment moment);
double fields_cost(struct fields *fields, int key, struct moment moment);

#endif
