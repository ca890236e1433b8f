#include "tools/info/environment.h"

#include "tools/info/facts.h"
#include "tools/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "PLAIT_"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static void reject(json_t *facts, const char *name, bool stops_jobs, const char *problem)
{
    char fix[128];
    bool is_plain = strspn(name, NAME_LETTERS) == strlen(name) && strlen(name) < sizeof fix / 2;

    snprintf(fix, sizeof fix, is_plain ? "unset %s" : "env -u NAME PROGRAM", name);
    facts_add_problem(facts, name, stops_jobs, problem, fix);
    if (stops_jobs)
        complain("%s", problem);
}

static void ignore_fact(void *user, const char *section, const char *item, const char *field,
                        const char *value)
{
    (void)user, (void)section, (void)item, (void)field, (void)value;
}

enum judgement {
    TAKEN,
    IGNORED,
    REFUSED
};

static enum judgement judge(json_t *facts, plait_config *scratch, const char *name, const char *value)
{
    char problem[512];

    if (plait_config_set(scratch, name, "") != PLAIT_OK) {
        reject(facts, name, false, plait_last_error());
        return IGNORED;
    }
    if (strpbrk(name, "abcdefghijklmnopqrstuvwxyz")) {
        snprintf(problem, sizeof problem, "%s is not a setting. Their names are in capitals.", name);
        reject(facts, name, false, problem);
        return IGNORED;
    }

    /* The list of devices is parsed only when it is used. */
    if (plait_config_set(scratch, name, value) == PLAIT_OK &&
        (strcmp(name, "PLAIT_DEVICES") != 0 ||
         plait_inspect(scratch, ignore_fact, NULL) != PLAIT_ERROR_ARGUMENT))
        return TAKEN;

    reject(facts, name, true, plait_last_error());
    return REFUSED;
}

bool environment_sift(json_t *facts)
{
    char **variables = environ;
    plait_config *scratch = NULL;
    bool is_valid = true;

    environ = NULL;
    plait_config_create(&scratch);
    environ = variables;
    if (!variables || !scratch) {
        plait_config_free(scratch);
        return true;
    }

    char **kept = variables;

    for (char **variable = variables; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        enum judgement judgement = TAKEN;
        char name[256];

        if (equals && !strncasecmp(*variable, PREFIX, strlen(PREFIX))) {
            snprintf(name, sizeof name, "%.*s", (int)(equals - *variable), *variable);
            judgement = judge(facts, scratch, name, equals + 1);
        }
        if (judgement == TAKEN)
            *kept++ = *variable;
        is_valid &= judgement != REFUSED;
    }

    *kept = NULL;
    plait_config_free(scratch);
    return is_valid;
}

void environment_compare_with_nccl(json_t *facts)
{
    static const char *const twins[][2] = {
        {"NCCL_IB_HCA", "PLAIT_DEVICES"},
        {"NCCL_IB_GID_INDEX", "PLAIT_GID_INDEX"},
        {"NCCL_IB_TC", "PLAIT_TRAFFIC_CLASS"},
        {"NCCL_IB_SL", "PLAIT_SERVICE_LEVEL"},
    };

    for (size_t index = 0; index < COUNT_OF(twins); index++) {
        const char *theirs = twins[index][0];
        const char *ours = twins[index][1];
        const char *value = getenv(theirs);
        char problem[128];
        char fix[64];

        if (!value || !*value || *value == '-' || getenv(ours))
            continue;

        snprintf(problem, sizeof problem,
                 "%s is set and %s is not. Only Plait's NCCL plugin reads the former.", theirs, ours);
        snprintf(fix, sizeof fix, "export %s=\"$%s\"", ours, theirs);
        facts_add_problem(facts, theirs, false, problem, fix);
    }
}
