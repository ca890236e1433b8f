/* Where a job's rank answers questions from outside. It is a state machine, and answering changes nothing. */
#ifndef PLAIT_RUNTIME_STATUS_DESK_H
#define PLAIT_RUNTIME_STATUS_DESK_H

#include "runtime/runtime.h"
#include "runtime/status/wire.h"
#include "runtime/trace/bearing.h"

/* One for each job of the process, until the job's last group is freed. */
struct desk {
    struct list node;
    const struct roster *roster;
    int rank;
    int card; /* Its descriptor, or -1. */
    /* It lets its holder ask, and nothing else. */
    char status_token[STATUS_TOKEN_MAX];
    char given_token[SETTING_TEXT_MAX]; /* PLAIT_TOKEN, unless it was derived and so can be guessed. */
    struct bearing bearing;
};

/* `secret` is random, for a job of one rank. Returns NULL when out of memory. */
struct desk *desk_open(struct runtime *runtime, const plait_group *world, const uint64_t secret[2]);
struct desk *desk_find(const struct runtime *runtime, uint64_t job_id);
void desk_close(struct desk *desk);

bool desk_is_question(const void *datagram, size_t bytes);

/* Returns false, and counts a stranger, if there is to be no answer. The caller adds `pid` and `waiters`. */
bool desk_answer(struct runtime *runtime, const void *datagram, struct answer *out);

#endif
