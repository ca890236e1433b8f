/* plait status: asks a running job from outside. */
#ifndef PLAIT_TOOLS_STATUS_STATUS_H
#define PLAIT_TOOLS_STATUS_STATUS_H

#include <jansson.h>
#include <stdbool.h>

int status_main(int argc, char **argv, const void *context);

/* print.c: plait_ask's JSON as text for people. */
void status_print(const json_t *report);

/* jobs.c. Both return the exit status. `prefix` is the start of a job's id, or "". */
int jobs_list(const char *prefix, bool as_json);
int jobs_print_token(const char *prefix);

#endif
