/* The exchange that opens each of a sharer's collectives. A rank that only refused its arguments would leave
 * the others waiting, so it says so here, and every rank comes to the same verdict. */
#ifndef PLAIT_SHARING_CONSENT_H
#define PLAIT_SHARING_CONSENT_H

#include "runtime/sharing/sharer.h"

enum sharing_call {
    SHARING_PLAN,
    SHARING_MOVE,
    SHARING_STEP,
    SHARING_AVERAGE,
    SHARING_CALLS
};

/* What must be equal on all ranks. A call leaves those that it does not use at 0. */
enum condition {
    CONDITION_SAMPLE_BYTES,
    CONDITION_PERIOD,
    CONDITION_OBJECTIVE,
    CONDITION_ERROR_TERM,
    CONDITION_DISCARDING,
    CONDITION_PLAN,
    CONDITION_MODEL_COUNT,
    CONDITION_MODEL_TYPE,
    CONDITION_STEP,
    CONDITIONS
};

struct statement {
    uint32_t call;
    uint32_t refuses;
    uint64_t conditions[CONDITIONS];

    /* For a plan. */
    double compute_cost; /* PLAIT_MEASURED if it is not known yet. */
    uint64_t has_links_to_measure;

    struct progress progress; /* For an average. */
};

/* Adds the sharer's own conditions to the statement. On success the sharer has every rank's. */
plait_status consent_seek(plait_sharer *sharer, plait_group *group, struct statement *own);

/* Takes its place on a rank whose own checks gave the error `cause`, with its reason in plait_last_error. */
plait_status consent_refuse(plait_group *group, plait_status cause);

#endif
