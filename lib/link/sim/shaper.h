/* A limit on what one host sends to another, as a class of Linux's HTB sets one. */
#ifndef PLAIT_LINK_SIM_SHAPER_H
#define PLAIT_LINK_SIM_SHAPER_H

#include "lib/link/sim/host.h"

struct sim_shaper {
    uint64_t bits_per_second; /* 0 for no limit. */
    struct list queue;        /* Of bursts. */
    bool is_busy;
};

/* NULL if the pair has no limit. */
struct sim_shaper *sim_shaper_between(const struct sim_host *from, const struct sim_host *to);

void sim_shapers_free(struct sim_host *host);

#endif
