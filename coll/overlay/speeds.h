/* What the coordinator has learned. A *pace* is in seconds a byte, and 0 while it is unknown. */
#ifndef PLAIT_COLL_OVERLAY_SPEEDS_H
#define PLAIT_COLL_OVERLAY_SPEEDS_H

#include "coll/overlay/wire.h"

#include <stdbool.h>
#include <stddef.h>

struct pair_speed {
    float pace;
    uint16_t age;   /* Calls since it was measured. */
    bool is_rising; /* The last sample was much faster than `pace` admits yet. */
};

enum side {
    SIDE_SENDING,
    SIDE_RECEIVING,
    SIDES
};

/* All that one rank sends, or all that it receives. */
struct port_speed {
    float pace;
    float bytes; /* The rest is from the samples since speeds_sum_up. */
    float longest_busy_seconds;
    float total_busy_seconds;
    float span_seconds;
};

struct memory_rules {
    uint16_t lifetime; /* In calls. */
    float weight;      /* Of a new sample. */
};

struct speeds {
    int ranks;
    struct pair_speed *pairs;
    struct port_speed (*ports)[SIDES];
};

/* Returns false when out of memory. */
bool speeds_init(struct speeds *speeds, int ranks);
void speeds_destroy(struct speeds *speeds);

/* The sample may have come from the wire. Returns false if it is impossible. */
bool speeds_record(struct speeds *speeds, int receiver, struct sample sample, struct memory_rules rules);

/* Brings the ports up to date with the samples. */
void speeds_sum_up(struct speeds *speeds);

/* Another call begins. */
void speeds_age(struct speeds *speeds, struct memory_rules rules);

static inline struct pair_speed *speed_of(const struct speeds *speeds, int sender, int receiver)
{
    return &speeds->pairs[(size_t)sender * (size_t)speeds->ranks + (size_t)receiver];
}

#endif
