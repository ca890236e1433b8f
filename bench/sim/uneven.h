/* Simulated hosts with slow uplinks, whose directed pairs each have a rate of their own. */
#ifndef PLAIT_BENCH_SIM_UNEVEN_H
#define PLAIT_BENCH_SIM_UNEVEN_H

#include "lib/link/sim/sim.h"

struct cluster;

enum {
    UNEVEN_UPLINK = 16000000, /* These are bits a second. */
    UNEVEN_LEAST = 2000000,
    UNEVEN_MOST = 15500000,
    UNEVEN_SLOW = 200000
};

enum unevenness {
    FABRIC_EVEN, /* Every pair has the uplink's rate. */
    FABRIC_A,    /* Each has one between the least and the most. */
    FABRIC_B,    /* The same as in A, but one pair in four is slow. */
    FABRICS
};

struct sim_options uneven_network(void);

uint64_t uneven_rate(enum unevenness fabric, uint64_t draw, int from, int to);

/* Gives every pair its rate. It may be called again at any time. */
void uneven_shape(struct cluster *cluster, enum unevenness fabric, uint64_t draw);

#endif
