/* The variables that each launcher sets. */
#ifndef PLAIT_CM_LAUNCH_LAUNCHER_H
#define PLAIT_CM_LAUNCH_LAUNCHER_H

#include "lib/base/settings.h"

enum {
    IDENTITY_VARIABLES_MAX = 2
};

struct launcher {
    const char *name;
    const char *rank;
    const char *size;
    const char *local_size;
    const char *marker; /* If given, the rank and size are this launcher's only where it is set. */
    bool offers_pmix;
    bool offers_store;

    /* Together these tell the job from others. The extra one need not be set. */
    const char *identity[IDENTITY_VARIABLES_MAX];
    const char *extra_identity;

    /* NULL if the launcher does not say where rank 0 is. */
    plait_status (*find_root_host)(const struct settings *settings, char host[SETTING_TEXT_MAX]);
};

/* The innermost launcher whose rank and size are set, which it copies to the settings; or NULL. */
plait_status launcher_detect(struct settings *settings, const struct launcher **out);

bool launcher_has_one_host(const struct launcher *launcher, const struct settings *settings);

/* MASTER_ADDR and MASTER_PORT, in the form of PLAIT_ROOT. */
plait_status launcher_store_address(char address[SETTING_TEXT_MAX]);

/* From the job's identity. Both leave alone what the user has set. */
plait_status launcher_derive_root(const struct launcher *launcher, struct settings *settings);
void launcher_derive_token(const struct launcher *launcher, struct settings *settings);

#endif
