/* A small simulated job whose traffic a target changes. Results may then be wrong, as no checksum guards
 * them. But every call must end, and nothing may crash, overrun or leak. */
#ifndef PLAIT_TESTS_FUZZ_JOB_H
#define PLAIT_TESTS_FUZZ_JOB_H

#include "bench/sim/cluster.h"
#include "tests/fuzz/input.h"

/* The input chooses the device, the transport and the budget. */
struct cluster *job_start(void);

/* Makes a few calls, breaks a QP now and then, and waits for the end. */
void job_exercise(struct cluster *cluster);

void job_finish_requests(struct cluster *cluster, plait_request **requests, size_t count);
void job_stop(struct cluster *cluster);

#endif
