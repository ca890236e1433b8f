/* One measurement: a job of two ranks, with one transport and one port each, so that Plait has nothing to
 * fail over to. It is all that its process does. */
#ifndef PLAIT_TOOLS_CHECK_PROBE_H
#define PLAIT_TOOLS_CHECK_PROBE_H

#include "tools/check/member.h"

#include <plait/plait.h>
#include <stdint.h>

struct probe_order {
    char transport[8]; /* "" for a rank that sits this one out. */
    char port[NAME_BYTES];
    int side;
    int mtu;         /* With one, the probe counts losses and does not push for speed. */
    double seconds;  /* Of traffic in each direction. */
    double patience; /* For each message. */
};

/* How far an end got. */
enum reach {
    REACH_NOTHING,
    REACH_OPENED,
    REACH_MET,
    REACH_HEARD,    /* A small message has come. */
    REACH_ANSWERED, /* And a second, so they pass both ways. */
    REACH_FULL_SIZE,
    REACH_END,
};

struct probe_result {
    enum reach reach;
    double rate; /* These three are of what this end sent. */
    uint64_t bytes;
    uint64_t resent;
    uint64_t wrong_bytes; /* These two, of what it received. */
    uint64_t duplicates;
    uint64_t breaks;
    char error[PROBLEM_BYTES];
};

/* Changes `config`. The two ends find each other through `allgather`. */
void probe_perform(const struct probe_order *order, plait_config *config, plait_allgather_fn *allgather,
                   void *user, struct probe_result *out);

/* Seconds that no probe takes, whatever the network does. */
double probe_time_limit(const struct probe_order *order);

#endif
