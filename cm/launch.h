/* Which rank of which job this process is, and how it finds rank 0. docs/launchers.md gives the rules. */
#ifndef PLAIT_CM_LAUNCH_H
#define PLAIT_CM_LAUNCH_H

#include "lib/base/settings.h"

/* Completes the settings from the launcher's environment. On success they have a rank and a size, and a job
 * of several ranks has a root or `*courier`. That starts as the caller's own, if there is one. */
plait_status launch_identify(struct settings *settings, struct courier *courier);

#endif
