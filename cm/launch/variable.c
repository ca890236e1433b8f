#include "cm/launch/variable.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct variable variable_read(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    struct variable variable = {""};

    if (value)
        snprintf(variable.text, sizeof variable.text, "%s", value + strspn(value, WHITE_SPACE));
    for (size_t length = strlen(variable.text); length && strchr(WHITE_SPACE, variable.text[length - 1]);
         length--)
        variable.text[length - 1] = '\0';
    return variable;
}

bool variable_is_set(const char *name)
{
    return variable_read(name).text[0];
}

int64_t variable_number(const char *name)
{
    struct variable variable = variable_read(name);
    char *end;
    int64_t number = strtoll(variable.text, &end, 10);

    return end == variable.text || *end || number < 0 ? SETTING_UNSET : number;
}

plait_status variable_require(const char *name, const char *launcher)
{
    if (variable_is_set(name))
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "%s is not set, though other variables of %s are. Set it, or give PLAIT_RANK, PLAIT_SIZE and "
                "PLAIT_ROOT. PLAIT_RANK=0 with PLAIT_SIZE=1 is a job of one rank.",
                name, launcher);
}

plait_status variable_require_number(const char *name, const char *launcher, int64_t least, int64_t most,
                                     int64_t *out)
{
    plait_status status = variable_require(name, launcher);
    int64_t number = variable_number(name);

    if (status != PLAIT_OK)
        return status;
    if (number < least || number > most)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot be \"%s\". Allowed: a whole number from %" PRId64 " to %" PRId64 ".", name,
                    variable_read(name).text, least, most);

    *out = number;
    return PLAIT_OK;
}
