/* A scene of fuzz_control: an outsider asks the job, and both questions and answers are changed on the way.
 */
#ifndef PLAIT_TESTS_FUZZ_STATUS_H
#define PLAIT_TESTS_FUZZ_STATUS_H

#include "tests/fuzz/job.h"

void ask_from_outside(struct cluster *cluster);

#endif
