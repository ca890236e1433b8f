#include "runtime/sharing/meter.h"

#include "lib/base/clock.h"
#include "lib/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_PLANS_TO_HALVE = 8
};

void meter_record(struct meter *meter, uint64_t nanoseconds, uint64_t samples)
{
    meter->idle_plans += meter->awaits_work && !samples;
    meter->awaits_work = false;
    if (!samples)
        return;

    /* What was measured before a pause is out of date. */
    if (meter->idle_plans)
        meter->readings = 0;
    meter->idle_plans = 0;
    meter->recent[meter->readings++ % METER_STEPS] = to_seconds(nanoseconds) / (double)samples;
}

static int compare_costs(const void *left, const void *right)
{
    double first = *(const double *)left;
    double second = *(const double *)right;

    return (first > second) - (first < second);
}

double meter_cost(const struct meter *meter)
{
    size_t count = smaller(meter->readings, METER_STEPS);
    double sorted[METER_STEPS];

    memcpy(sorted, meter->recent, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_costs);
    return sorted[(count - 1) / 2];
}

double meter_discount(const struct meter *meter)
{
    return exp2(-(double)meter->idle_plans / IDLE_PLANS_TO_HALVE);
}
