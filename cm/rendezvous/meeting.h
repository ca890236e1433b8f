/* One call of rendezvous_meet, and the two parts that a rank can play in it. */
#ifndef PLAIT_CM_RENDEZVOUS_MEETING_H
#define PLAIT_CM_RENDEZVOUS_MEETING_H

#include "cm/rendezvous/address.h"
#include "cm/rendezvous/wire.h"

struct meeting {
    struct settings *settings; /* A copy, whose root an invitation fills in. */
    const struct courier *courier;
    const struct logger *logger;
    struct root_address root;
    struct hello hello;
    uint64_t random;      /* A generator's state. */
    bool has_drawn_token; /* The token is the invitation's, and no rank's PLAIT_TOKEN. */
    bool several_hosts;   /* Set with a refusal. */
};

/* Rank 0. */
plait_status meeting_serve(struct meeting *meeting, struct rendezvous_result *out);

/* Every other rank. */
plait_status meeting_visit(struct meeting *meeting, struct rendezvous_result *out);

#endif
