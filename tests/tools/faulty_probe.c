/* Linked into a copy of the command with --wrap. SPOIL says what befalls a probe that receives a burst. */
#include <plait/plait.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

plait_status __real_plait_recv(plait_group *group, void *buffer, size_t count, plait_type type, int source,
                               int tag, plait_envelope *envelope, plait_request **request);
plait_status __wrap_plait_recv(plait_group *group, void *buffer, size_t count, plait_type type, int source,
                               int tag, plait_envelope *envelope, plait_request **request);

plait_status __wrap_plait_recv(plait_group *group, void *buffer, size_t count, plait_type type, int source,
                               int tag, plait_envelope *envelope, plait_request **request)
{
    plait_status status = __real_plait_recv(group, buffer, count, type, source, tag, envelope, request);
    const char *spoil = getenv("SPOIL");

    if (status != PLAIT_OK || !spoil || tag != PLAIT_ANY_TAG || !envelope->count)
        return status;

    if (!strcmp(spoil, "bit"))
        ((uint64_t *)buffer)[envelope->count - 1] ^= 1;
    else
        raise(!strcmp(spoil, "freeze") ? SIGSTOP : SIGKILL);
    return status;
}
