/* Times and verifies one trial, by the method of nccl-tests. */
#ifndef PLAIT_BENCH_COLLECTIVE_MEASURE_H
#define PLAIT_BENCH_COLLECTIVE_MEASURE_H

#include "bench/collective/options.h"

struct measurement {
    double microseconds;        /* For one call. */
    double algorithm_bandwidth; /* GB/s. */
    double bus_bandwidth;
    const char *algorithm; /* NULL if the call has no such form. */
    uint64_t wrong;        /* Elements, over all ranks and verified runs. */
};

/* Every rank calls it, and gets the same figures. It advances the trial's run. */
plait_status measure(const struct options *options, struct trial *trial, struct measurement *out);

#endif
