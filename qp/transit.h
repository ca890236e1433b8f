/* How long chunks take to arrive on each path. A round trip cannot tell: an acknowledgement waits behind the
 * peer's data on another path, so a path with an idle link can look the slowest. The receiver therefore
 * reports when chunks came. That is only advice for the windows, and nothing waits for it. */
#ifndef PLAIT_QP_TRANSIT_H
#define PLAIT_QP_TRANSIT_H

#include "qp/wire.h"

struct connection;

enum {
    CHUNKS_PER_REPORT = 16
};

/* Times are microseconds, and wrap. */
struct transit {
    uint32_t posted_at[LINK_DEPTH]; /* By the count of packets sent. */
    struct arrival latest;
    bool has_news;

    /* The rest is a lead's, for all its paths. */
    bool has_offset;
    uint32_t offset; /* The peer's clock less ours, plus the delay of a path with no queue. */
    uint32_t unreported;
};

/* Call these for a chunk, once the path's counts include it. */
void transit_note_post(struct connection *path);
void transit_note_arrival(struct connection *path);

/* Returns whether a report was due, and went. */
bool transit_report(struct connection *lead);
void transit_hear(struct connection *lead, const struct packet_header *report, uint32_t length);

#endif
