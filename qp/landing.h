/* Grants, and the memory that WRITEs land in. A grant's address is good only on the connection that carried
 * it and on that one's extras, so fencing them revokes it without the sender's help.
 *
 * Memory that PLAIT_REMOTE_WRITE gives no lasting key is open to WRITEs only through a window: a registration
 * of one grant's range, which begins before the grant is sent and ends before the receive does. */
#ifndef PLAIT_QP_LANDING_H
#define PLAIT_QP_LANDING_H

#include "qp/connection.h"

enum {
    LANDINGS_PER_TRANSFER = 4,
    WINDOW_BYTES = 4 * 1024 * 1024
};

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

/* Both grant a range, and need a free slot. They return false if there is no room, or the grant waits for a
 * window. The second takes `buffer` even then. */
bool landing_grant_region(struct connection *connection, struct transfer *transfer, struct interval range,
                          const struct region *region);
bool landing_grant_buffer(struct connection *connection, struct transfer *transfer, struct interval range,
                          struct buffer *buffer);

/* Where the receive waits for a place to land. */
static inline struct list *landing_queue(const struct transfer *transfer)
{
    return transfer->is_direct ? &transfer->stream->route->direct : &transfer->stream->route->granting;
}

/* The landing that a WRITE's immediate names, or NULL. */
struct landing *landing_find(const struct connection *connection, uint32_t immediate);

/* The landing that covers the byte at `offset` of the message, or NULL. A range that was granted again lies
 * inside its earlier grants, so this is the shortest. */
struct landing *landing_covering(const struct transfer *transfer, uint64_t offset);

/* Notes that bytes of the range have come. It may free the landing, unless it has a reader. */
void landing_fill(struct landing *landing, uint32_t length);
void landing_finish_reading(struct landing *landing);
void landings_revoke(struct connection *connection);

#endif
