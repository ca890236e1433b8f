/* A launcher's environment variables. White space around a value does not count, and an empty one is unset.
 */
#ifndef PLAIT_CM_LAUNCH_VARIABLE_H
#define PLAIT_CM_LAUNCH_VARIABLE_H

#include "lib/base/settings.h"

#define WHITE_SPACE " \t\r\n"

struct variable {
    char text[SETTING_TEXT_MAX]; /* A longer value is cut short. */
};

/* A NULL name is unset. */
struct variable variable_read(const char *name);
bool variable_is_set(const char *name);

/* The value, if it is a whole number that is not negative, and otherwise SETTING_UNSET. */
int64_t variable_number(const char *name);

/* The errors name the variable. */
plait_status variable_require(const char *name, const char *launcher);
plait_status variable_require_number(const char *name, const char *launcher, int64_t least, int64_t most,
                                     int64_t *out);

#endif
