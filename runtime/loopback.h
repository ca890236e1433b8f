/* A stream whose two ends are in one process. No link joins them: whichever of a send and its receive comes
 * second makes the copy. */
#ifndef PLAIT_RUNTIME_LOOPBACK_H
#define PLAIT_RUNTIME_LOOPBACK_H

#include "coll/mailbox.h"
#include "runtime/dial.h"

/* The caller holds the lock for both. */
void loopback_post(plait_stream *stream, struct letter *letter, bool is_send);

/* The other end's calls fail from now on. */
void loopback_hang_up(plait_stream *stream);

#endif
