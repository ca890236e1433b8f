/* Tagged messages between two ranks. Each sender's are matched, and completed, in the order it sent them. */
#ifndef PLAIT_COLL_MAILBOX_H
#define PLAIT_COLL_MAILBOX_H

#include "coll/team.h"

struct letter {
    struct request request;
    char *buffer;
    const struct region *gpu; /* What `buffer` lies in, or NULL for the host's memory. */
    size_t count;
    plait_type type;
    int peer; /* A receive may have PLAIT_ANY_SOURCE and PLAIT_ANY_TAG, until it is matched. */
    int tag;
    plait_envelope *envelope; /* Optional. */

    bool arrived;
    struct transfer transfer;
};

/* Fill in the fields from `buffer` to `envelope` first. */
void mailbox_send(struct team *team, struct letter *letter);
void mailbox_receive(struct team *team, struct letter *letter);

/* A team's `announce`. */
void mailbox_hear(struct context *context, struct stashed *message);

/* For a receive that ended with PLAIT_ERROR_ARGUMENT: leaves the reason in plait_last_error. */
plait_status mailbox_report_misfit(const struct letter *letter);

#endif
