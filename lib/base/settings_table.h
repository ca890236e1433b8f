/* The one definition of every setting. The environment, plait_config, `plait info` and the docs follow it. */
#ifndef PLAIT_LIB_BASE_SETTINGS_TABLE_H
#define PLAIT_LIB_BASE_SETTINGS_TABLE_H

#include "lib/base/settings.h"

enum setting_kind {
    KIND_INTEGER,
    KIND_BYTES,
    KIND_SECONDS,
    KIND_SWITCH,
    KIND_CHOICE,
    KIND_TEXT,
    KIND_SECRET
};

struct setting {
    const char *name;
    size_t offset;
    enum setting_kind kind;
    bool of_process;      /* One runtime serves all of a process's jobs, so they must agree on it. */
    const char *fallback; /* NULL leaves it unset. */
    int64_t least;
    int64_t most;
    const char *const *choices;
    const char *meaning;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

#endif
