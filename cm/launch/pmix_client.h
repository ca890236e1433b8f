/* The launcher's PMIx server as a courier. libpmix is loaded only here, so Plait runs where there is none. */
#ifndef PLAIT_CM_LAUNCH_PMIX_CLIENT_H
#define PLAIT_CM_LAUNCH_PMIX_CLIENT_H

#include "lib/base/settings.h"

/* Sets the rank and size if they are unset, and fails if PMIx has others. `settings` must last until the
 * courier is closed. */
plait_status pmix_client_open(struct settings *settings, struct courier *out);

#endif
