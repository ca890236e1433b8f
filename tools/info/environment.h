/* Problems of the environment's variables, in the form of plait_inspect's. */
#ifndef PLAIT_TOOLS_INFO_ENVIRONMENT_H
#define PLAIT_TOOLS_INFO_ENVIRONMENT_H

#include <jansson.h>
#include <stdbool.h>

/* Removes the PLAIT_ variables that Plait would refuse or ignore, so that the rest can be shown, and adds a
 * problem for each. Returns false if it would refuse any. */
bool environment_sift(json_t *facts);

/* Adds a problem for each of NCCL's settings that the user may expect Plait to follow. */
void environment_compare_with_nccl(json_t *facts);

#endif
