/* Says what is at fault, from the record alone. */
#ifndef PLAIT_TOOLS_CHECK_VERDICT_H
#define PLAIT_TOOLS_CHECK_VERDICT_H

#include "tools/check/trouble.h"

/* Arrays of findings, which docs/diagnosis.md describes. Notes do not make a fabric unhealthy. */
struct verdict {
    json_t *faults;
    json_t *notes;
};

/* `error` is why the check stopped early, or NULL. */
struct verdict verdict_reach(const struct record *record, const char *error);
void verdict_free(struct verdict *verdict);

/* ---- Its parts ---- */

/* inventory.c: what the ranks lack, before any traffic. */
void inventory_judge(const struct record *record, const struct verdict *verdict);

/* blame.c: the wires in trouble, by their fewest causes. */
void blame_assign(const struct record *record, const struct verdict *verdict);

/* Wires whose trouble has one cause. */
struct evidence {
    enum trouble trouble; /* The worst. The figures are of the flows that have it. */
    size_t wires;
    bool directions[2]; /* From the culprit, and to it. */
    double rate;        /* The highest. */
    double usual_rate;
    uint64_t datagrams;
    uint64_t lost;
    uint64_t wrong_bytes;
    const char *error;
};

enum culprit {
    CULPRIT_PORT,   /* The ends are the ranks that use it. */
    CULPRIT_LINK,   /* The ends are of two ports, and nothing shows which is at fault. */
    CULPRIT_FABRIC, /* More ports than two, none of which stands out. */
};

/* wording.c: adds the fault. */
void wording_accuse(const struct record *record, const struct verdict *verdict, enum culprit culprit,
                    const struct end *ends, size_t count, const struct evidence *evidence);

/* finding.c: adds a finding with no suspects yet, and returns it. */
json_t *finding_add(json_t *findings, const char *kind, const char *advice, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* `device` may be "". */
void finding_suspect(json_t *finding, const struct record *record, int rank, const char *device);

#endif
