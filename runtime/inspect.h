/* inspect_host.c: sections of plait_inspect. */
#ifndef PLAIT_RUNTIME_INSPECT_H
#define PLAIT_RUNTIME_INSPECT_H

#include "lib/link/verbs/survey.h"

void inspect_nodes(const struct adviser *adviser);
void inspect_limits(const struct adviser *adviser);

/* The problems of the process's limits and binding. `chosen` may be NULL. */
void inspect_advise(const struct adviser *adviser, const struct port *chosen);

#endif
