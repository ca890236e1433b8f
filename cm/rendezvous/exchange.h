/* One connection from a rank to the root: the hello, and the replies up to the last. */
#ifndef PLAIT_CM_RENDEZVOUS_EXCHANGE_H
#define PLAIT_CM_RENDEZVOUS_EXCHANGE_H

#include "cm/rendezvous/meeting.h"

struct visit {
    struct meeting *meeting;
    uint64_t deadline;
    uint64_t warn_at;           /* When to say that the wait is long. */
    uint64_t heard_at;          /* When the root last confirmed this rank's seat, or 0. */
    struct reply reply;         /* The latest. */
    struct process_name *names; /* Room for all ranks, which REPLY_NAMES fills. */
    char refusal[ERROR_TEXT_MAX];
};

/* A seated rank stays a little past its deadline, because the root then says who is missing. */
static inline uint64_t visit_end(const struct visit *visit)
{
    return visit->deadline + (visit->heard_at ? LINGER : 0);
}

/* Returns 0 with a reply other than REPLY_WAIT, or an errno: EPROTO if what answered is no rendezvous. */
int visit_exchange(struct visit *visit, const struct sockaddr_in6 *address);

#endif
