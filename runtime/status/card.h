/* How the jobs on this host are found. Each rank keeps a card open, an anonymous file that the kernel lets
 * the same user read through /proc. So a frozen rank's can be read, and a killed rank leaves none behind. */
#ifndef PLAIT_RUNTIME_STATUS_CARD_H
#define PLAIT_RUNTIME_STATUS_CARD_H

#include "runtime/status/desk.h"

enum {
    CARD_ENTRANCES_MAX = 8
};

struct card {
    uint32_t version;
    uint32_t pid;
    uint32_t owner; /* The reader fills it in, from the file. */
    uint64_t job_id;
    uint32_t rank;
    uint32_t size;
    char status_token[STATUS_TOKEN_MAX];
    char root[SETTING_TEXT_MAX];
    uint32_t entrance_count;
    struct sockaddr_in6 entrances[CARD_ENTRANCES_MAX]; /* Its own, and those of ranks spread over the job. */
};

/* Returns its descriptor, or -1 with errno set. */
int card_publish(const struct desk *desk, const char *root);

/* Reads all that this user may, in the order of their jobs and ranks. The caller frees them. */
plait_status cards_collect(struct card **out, size_t *count);

#endif
