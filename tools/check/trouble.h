/* Judges single wires. */
#ifndef PLAIT_TOOLS_CHECK_TROUBLE_H
#define PLAIT_TOOLS_CHECK_TROUBLE_H

#include "tools/check/probe.h"
#include "tools/check/record.h"

/* A rate is compared only with those of its kind. */
enum medium {
    MEDIUM_LOCAL,
    MEDIUM_TCP,
    MEDIUM_RDMA,
    MEDIA
};

/* What a sound wire of each medium carries, in bytes a second. */
struct usual_rates {
    double of[MEDIA];
};

struct usual_rates usual_rates_find(const struct record *record);
enum medium wire_medium(const struct record *record, const struct wire *wire);

/* Takes in a probe's two results. `mtu` is that of its order. */
void wire_take_results(struct wire *wire, int mtu, const struct probe_result *const results[2]);

enum trouble flow_trouble(const struct record *record, const struct usual_rates *usual,
                          const struct wire *wire, int side);

/* The worse of its two flows'. */
enum trouble wire_trouble(const struct record *record, const struct usual_rates *usual,
                          const struct wire *wire);

/* One word. */
const char *trouble_name(enum trouble trouble);

#endif
