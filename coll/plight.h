/* What one rank is doing in one group, and whom it waits for. It travels as it lies in memory. */
#ifndef PLAIT_COLL_PLIGHT_H
#define PLAIT_COLL_PLIGHT_H

#include "coll/team.h"

enum {
    AWAITED_MAX = 8,
    PLIGHT_ERROR_MAX = 160
};

/* Ranks are the job's. */
struct pending {
    struct signature signature;
    uint64_t age;
    uint32_t count; /* How many calls there are, of which this is the oldest. With 0 the rest is unset. */
    int32_t peer;   /* These three are a message's. */
    int32_t tag;
    uint8_t is_send;
    uint8_t is_under_way; /* Every message has met its other end, so only the link is awaited. */
    uint8_t awaits_more;  /* Than are listed. */
    uint8_t awaited_count;
    uint32_t awaited[AWAITED_MAX];
};

struct plight {
    uint64_t id;
    uint32_t size;
    uint32_t calls_started;
    int32_t culprit; /* The rank whose loss broke the group, or NOBODY. */
    uint8_t is_broken;
    uint8_t is_replaced;
    uint8_t is_in_council; /* `collective` then stands for the council, and has no signature. */
    uint8_t unused;
    struct pending collective;
    struct pending message;
    char error[PLIGHT_ERROR_MAX];
};

/* It changes nothing. An age counts from when the watch first saw the call, so it may be a round short. */
void plight_describe(const struct team *team, struct plight *out);

#endif
