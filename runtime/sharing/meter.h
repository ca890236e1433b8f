/* Estimates what a sample costs a rank to process, from the times of its steps. */
#ifndef PLAIT_SHARING_METER_H
#define PLAIT_SHARING_METER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    METER_STEPS = 7
};

/* It starts as zeros. */
struct meter {
    double recent[METER_STEPS]; /* Seconds a sample. */
    uint64_t readings;
    uint64_t idle_plans; /* Those that gave it no work, since the latest reading. */
    bool awaits_work;    /* A plan could have given it some, and no step has followed yet. */
};

void meter_record(struct meter *meter, uint64_t nanoseconds, uint64_t samples);

/* The median of the recent steps, so that one interruption does not move a plan. It needs a reading. */
double meter_cost(const struct meter *meter);

/* A rank with no work is not measured, and would never get any again. So its cost is multiplied by this,
 * which falls by plan and not by step: a rare plan must not find a slow rank suddenly cheap. */
double meter_discount(const struct meter *meter);

#endif
