/* The facts of plait_inspect, held as JSON objects by section, item and field. */
#ifndef PLAIT_TOOLS_INFO_FACTS_H
#define PLAIT_TOOLS_INFO_FACTS_H

#include <jansson.h>
#include <plait/plait.h>
#include <stdbool.h>

/* Adds them to the object `facts`. A section with no item is empty, not missing. */
plait_status facts_collect(const plait_config *config, json_t *facts);

void facts_add(json_t *facts, const char *section, const char *item, const char *field, const char *value);
void facts_add_problem(json_t *facts, const char *item, bool stops_jobs, const char *problem,
                       const char *fix);

/* NULL if there is no such item. */
json_t *facts_item(const json_t *facts, const char *section, const char *item);

/* "" if there is no such item or field. */
const char *field_of(const json_t *item, const char *field);

#endif
