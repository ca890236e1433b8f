/* A NIC sends everything again when no acknowledgement comes in time. On a link so slow that one chunk takes
 * longer, the copies queue up until nothing new gets through. A QP's timeout is fixed once it is connected,
 * so such a peer gets another connection, with a long one. Others keep the short one, as each loss may cost a
 * timeout. */
#ifndef PLAIT_QP_SLOWNESS_H
#define PLAIT_QP_SLOWNESS_H

#include "qp/connection.h"

bool slowness_is_expected(const struct peer *peer);

/* After a chunk has finished. */
void slowness_note_chunk(struct connection *connection);

/* The link has given up on it. Short messages are not timed, so only such breaks tell of them. */
void slowness_note_timeout(const struct connection *connection);

/* Goes back to the short timeout once the link is fast, or after long if nothing has timed it. */
void slowness_sweep(struct connection *lead, uint64_t now);

#endif
