/* The matrices and the verdict, for people and as JSON. */
#ifndef PLAIT_TOOLS_CHECK_REPORT_H
#define PLAIT_TOOLS_CHECK_REPORT_H

#include "tools/check/verdict.h"

void report_print(const struct record *record, const struct verdict *verdict);
void report_describe(const struct record *record, const struct verdict *verdict, json_t *document);

#endif
