/* Start-up: the ranks of a job meet at rank 0, check that they agree, and learn each other's names. */
#ifndef PLAIT_CM_RENDEZVOUS_H
#define PLAIT_CM_RENDEZVOUS_H

#include "cm/process.h"
#include "lib/base/settings.h"

/* What one rank brings. */
struct rendezvous_offer {
    const struct settings *settings; /* With a rank, a size above 1, and a root or else a courier. */
    struct courier courier;
    struct process_name name; /* Its `ip` is filled in by the rendezvous. */

    /* A rank whose own set-up failed still comes, so that the others learn who failed and why. */
    plait_status problem;
    const char *problem_text;
    bool problem_only_between_hosts; /* It does not stop a job whose ranks all share one host. */
};

struct rendezvous_result {
    uint64_t job_id;            /* Random, and the same on every rank. */
    struct process_name *names; /* By rank. The caller frees them. */
    uint64_t strangers;         /* Connections that this rank dropped. */
};

/* Blocks until the job is complete or refused: for at most PLAIT_TIMEOUT, and up to 3 s more to spread the
 * verdict. Rank 0 serves it, and has closed its socket by the time this returns. */
plait_status rendezvous_meet(const struct rendezvous_offer *offer, const struct logger *logger,
                             struct rendezvous_result *out);

#endif
