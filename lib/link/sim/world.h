/* What the hosts of one simulation share. */
#ifndef PLAIT_LINK_SIM_WORLD_H
#define PLAIT_LINK_SIM_WORLD_H

#include "lib/base/clock.h"
#include "lib/base/list.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/base/table.h"
#include "lib/link/sim/events.h"

struct sim {
    uint64_t now;
    struct sim_events events;
    uint64_t seed;
    uint64_t random;
    uint64_t noise_random;

    struct sim_profile profile;
    struct sim_fabric fabric;
    struct list hosts;
    uint32_t host_count;
    struct table devices; /* By address. */
    uint32_t devices_on_rail[SIM_DEVICES_MAX];
    struct sim_spine *spines; /* Rail by rail. */
    struct list leaves;
    struct list bursts; /* Those on their way. */
    sim_datagram_filter *filter;
    void *filter_user;

    unsigned forks; /* Between the program's start and the process that made it. */
    uint64_t violations;
    char first_violation[320];
};

/* The text continues "Host N ". It must hold no address or wr_id, which would differ in a replay. */
void sim_violate(struct sim_host *host, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Records a violation and yields `error`. A macro, so that static analysis sees what is returned. */
#define sim_refuse(host, error, ...) (sim_violate(host, __VA_ARGS__), (error))

/* Verbs objects belong to the process that made them. */
void sim_check_process(struct sim_host *host);

void sim_out_of_memory(struct sim *sim) __attribute__((cold));

/* Less than `bound`, or 0 if that is 0. */
static inline uint64_t sim_random_below(struct sim *sim, uint64_t bound)
{
    return bound ? random_next(&sim->random) % bound : 0;
}

static inline uint64_t given_or(uint64_t value, uint64_t fallback)
{
    return value ? value : fallback;
}

#endif
