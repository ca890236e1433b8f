/* Stands in for pmix_client.c where PMIx's headers are not installed. */
#include "cm/launch/pmix_client.h"
#include "lib/base/error.h"

plait_status pmix_client_open(struct settings *settings, struct courier *out)
{
    (void)settings;
    (void)out;
    return fail(PLAIT_ERROR_SYSTEM,
                "This build of Plait has no PMIx, because its headers were not installed.");
}
