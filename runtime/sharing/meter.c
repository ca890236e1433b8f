#include "runtime/sharing/meter.h"

#include "lib/base/clock.h"
#include "lib/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_STEPS_TO_HALVE = 100
};

void meter_record(struct meter *meter, uint64_t nanoseconds, uint64_t samples)
{
    if (!samples) {
        meter->idle_steps++;
        return;
    }

    if (meter->idle_steps >= METER_STEPS)
        meter->readings = 0;
    meter->idle_steps = 0;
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
    return exp2(-(double)meter->idle_steps / IDLE_STEPS_TO_HALVE);
}
