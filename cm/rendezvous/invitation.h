/* What a courier carries: where rank 0 listens, and the token that it admits. */
#ifndef PLAIT_CM_RENDEZVOUS_INVITATION_H
#define PLAIT_CM_RENDEZVOUS_INVITATION_H

#include "cm/rendezvous/meeting.h"

#define INVITATION_KEY "plait/root"

/* Fixed for all time, so that ranks of different versions get as far as refusing each other by name. */
struct invitation {
    uint64_t magic;
    uint64_t network;  /* Equal for processes that share a loopback interface. */
    uint64_t token[2]; /* Random, or zeros if rank 0 has a PLAIT_TOKEN. */
    uint16_t port;     /* In network order. With 0, rank 0 is not listening. */
    uint16_t count;
    char host[44];
    struct in6_addr addresses[ROOT_CANDIDATES_MAX];
};

_Static_assert(sizeof(struct invitation) == 208, "an invitation never changes");

/* Rank 0 drafts it, which sets the meeting's root and token. It then listens, and sends it with the port. */
plait_status invitation_draft(struct meeting *meeting, struct invitation *out);
plait_status invitation_send(struct meeting *meeting, struct invitation *invitation, uint16_t port);

/* For a rank 0 that cannot listen, and for one that has finished. Both leave plait_last_error as it is. */
void invitation_send_regrets(const struct meeting *meeting);
void invitation_withdraw(const struct meeting *meeting);

/* Sets the meeting's root and token. There are no candidates if a store has no invitation by `deadline`. */
plait_status invitation_receive(struct meeting *meeting, uint64_t deadline, struct root_candidates *out);

#endif
