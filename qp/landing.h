/* Grants, and the memory that WRITEs land in. A grant's address is good only on the connection that carried
 * it and on that one's extras, so fencing them revokes it without the sender's help.
 *
 * Memory that PLAIT_REMOTE_WRITE gives no lasting key is open to WRITEs only through a window: a registration
 * of one grant's range, which begins before the grant is sent and ends before the receive does. */
#ifndef PLAIT_QP_LANDING_H
#define PLAIT_QP_LANDING_H

#include "qp/connection.h"

struct landing {
    struct transfer *transfer;
    struct connection *connection; /* NULL once nothing more can be written to it. */
    struct buffer *buffer;         /* NULL if the bytes land in the caller's own memory. */
    uint64_t offset;               /* In the message. */
    uint32_t length;
    uint32_t missing;
    uint32_t immediate;
    uint32_t readers; /* Jobs that read the buffer, or open or close the window. */
    bool asked;

    struct region window; /* Where the WRITEs go. It has no registration if its keys are lasting ones. */
    struct job window_job;
    struct registrar *registrar;
};

/* Grants the receive its next range, or takes it off the queue if it needs none now. Returns false if it has
 * to stay and wait. */
bool landing_grant(struct connection *connection, struct transfer *transfer);

/* The landing that a WRITE's immediate names, or NULL. */
struct landing *landing_find(const struct connection *connection, uint32_t immediate);

/* The landing that covers the byte at `offset` of the message, or NULL. */
struct landing *landing_covering(const struct transfer *transfer, uint64_t offset);

/* Notes that bytes of the range have come. It may free the landing, unless it has a reader. */
void landing_fill(struct landing *landing, uint32_t length);
void landing_finish_reading(struct landing *landing);
void landings_revoke(struct connection *connection);

#endif
