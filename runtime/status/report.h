/* A finished survey as text. docs/observing.md lists the keys and the metrics. */
#ifndef PLAIT_RUNTIME_STATUS_REPORT_H
#define PLAIT_RUNTIME_STATUS_REPORT_H

#include "runtime/status/survey.h"

plait_status report_survey(const struct survey *survey, plait_format format, char **out);

#endif
