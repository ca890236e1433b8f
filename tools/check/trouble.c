#include "tools/check/trouble.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Any network loses a packet now and then. */
    LOSSES_LEAST = 2,
    DATAGRAMS_FOR_A_LOSS = 1000,
};

enum medium wire_medium(const struct record *record, const struct wire *wire)
{
    if (wire_is_local(record, wire))
        return MEDIUM_LOCAL;
    return wire_is_rdma(wire) ? MEDIUM_RDMA : MEDIUM_TCP;
}

static int compare_falling(const void *left, const void *right)
{
    double one = *(const double *)left;
    double other = *(const double *)right;

    return (one < other) - (one > other);
}

/* The ninth decile. A median would not do: one slow host of three slows most of the wires. */
struct usual_rates usual_rates_find(const struct record *record)
{
    double *rates = record_allocate(2 * record->wire_count, sizeof *rates);
    struct usual_rates usual;

    for (enum medium medium = 0; medium < MEDIA; medium++) {
        size_t count = 0;

        for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
            for (int side = 0; side < 2; side++) {
                if (wire_medium(record, wire) == medium && wire->flows[side].rate > 0)
                    rates[count++] = wire->flows[side].rate;
            }
        }
        qsort(rates, count, sizeof *rates, compare_falling);
        usual.of[medium] = count ? rates[count / 10] : 0;
    }

    free(rates);
    return usual;
}

static enum trouble failure_of(const struct probe_result *sender, const struct probe_result *receiver)
{
    enum reach least = sender->reach < receiver->reach ? sender->reach : receiver->reach;

    switch (least) {
    case REACH_NOTHING:
        return sender->reach == least ? TROUBLE_UNUSABLE : TROUBLE_UNMET;
    case REACH_OPENED:
        return TROUBLE_UNMET;
    case REACH_MET:
        return receiver->reach == least ? TROUBLE_SILENCE : TROUBLE_NONE;
    case REACH_ANSWERED:
        return receiver->reach == least ? TROUBLE_MTU : TROUBLE_NONE;
    case REACH_END:
        return sender->breaks || receiver->breaks ? TROUBLE_STALL : TROUBLE_NONE;
    default:
        return TROUBLE_STALL;
    }
}

/* A repeat that arrives as a duplicate shows reordering or a lost acknowledgement, and no loss on this way.
 */
static uint32_t losses_of(const struct probe_result *sender, const struct probe_result *receiver)
{
    return sender->resent > receiver->duplicates ? (uint32_t)(sender->resent - receiver->duplicates) : 0;
}

void wire_take_results(struct wire *wire, int mtu, const struct probe_result *const results[2])
{
    for (int side = 0; side < 2; side++) {
        struct flow *flow = &wire->flows[side];

        flow->failure = failure_of(results[side], results[!side]);
        flow->wrong_bytes += results[!side]->wrong_bytes;
        if (mtu) {
            flow->datagrams = (uint32_t)(results[side]->bytes / (uint64_t)mtu);
            flow->lost = losses_of(results[side], results[!side]);
            continue;
        }

        flow->rate = fmax(flow->rate, results[side]->rate);

        /* Datagrams have just got through. */
        if (wire_is_rdma(wire) && flow->failure == TROUBLE_SILENCE)
            flow->failure = TROUBLE_STALL;
    }
}

enum trouble flow_trouble(const struct record *record, const struct usual_rates *usual,
                          const struct wire *wire, int side)
{
    const struct flow *flow = &wire->flows[side];
    enum medium medium = wire_medium(record, wire);
    bool is_lossy =
        flow->lost >= LOSSES_LEAST && (uint64_t)flow->lost * DATAGRAMS_FOR_A_LOSS >= flow->datagrams;

    if (flow->wrong_bytes)
        return TROUBLE_WRONG_DATA;
    if (is_lossy && flow->failure < TROUBLE_LOSS)
        return TROUBLE_LOSS;

    /* Within a host, rates differ with the ranks' places. */
    if (flow->failure || medium == MEDIUM_LOCAL || flow->rate == 0)
        return flow->failure;
    return flow->rate < fmax(record->least_rate, record->least_share * usual->of[medium]) ? TROUBLE_SLOW
                                                                                          : TROUBLE_NONE;
}

enum trouble wire_trouble(const struct record *record, const struct usual_rates *usual,
                          const struct wire *wire)
{
    enum trouble there = flow_trouble(record, usual, wire, 0);
    enum trouble back = flow_trouble(record, usual, wire, 1);

    return there > back ? there : back;
}

const char *trouble_name(enum trouble trouble)
{
    static const char *const names[] = {
        [TROUBLE_NONE] = "none",   [TROUBLE_SLOW] = "slow",         [TROUBLE_STALL] = "stall",
        [TROUBLE_LOSS] = "loss",   [TROUBLE_MTU] = "mtu",           [TROUBLE_SILENCE] = "cut",
        [TROUBLE_UNMET] = "unmet", [TROUBLE_UNUSABLE] = "unusable", [TROUBLE_WRONG_DATA] = "corrupt",
    };

    return names[trouble];
}
