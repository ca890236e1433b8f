/* A bad port spoils all of its wires, and each of its partners only one. So a port is to blame if nearly all
 * of its wires are in trouble, and a partner's mostly are not. What is left is grouped by the ports it joins.
 */
#include "tools/check/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SUSPECT_SHARE 0.7

/* One rank's use of one port, between hosts or within its own: the latter does not cross the cable. */
struct node {
    double wires; /* Each other host weighs as one, however many ranks it has. */
    double troubled;
    bool is_guilty;
    bool is_involved;
    size_t leader; /* Nodes with one cause lead to the same. */
};

struct inquiry {
    const struct record *record;
    struct usual_rates usual;
    struct node *nodes;
    size_t count;
    const struct wire **troubled;
    size_t troubled_count;
};

static size_t index_of(const struct inquiry *inquiry, const struct wire *wire, int side)
{
    struct end end = wire->ends[side];

    return ((size_t)end.rank * SLOTS + (size_t)end.slot) * 2 + wire_is_local(inquiry->record, wire);
}

static struct end end_of(size_t index)
{
    return (struct end){.rank = (int)(index / 2 / SLOTS), .slot = (int)(index / 2 % SLOTS)};
}

static struct node *node_of(const struct inquiry *inquiry, const struct wire *wire, int side)
{
    return &inquiry->nodes[index_of(inquiry, wire, side)];
}

static size_t leader_of(const struct inquiry *inquiry, size_t index)
{
    struct node *nodes = inquiry->nodes;

    while (nodes[index].leader != index)
        index = nodes[index].leader = nodes[nodes[index].leader].leader;
    return index;
}

static void unite(const struct inquiry *inquiry, size_t one, size_t other)
{
    one = leader_of(inquiry, one);
    other = leader_of(inquiry, other);
    inquiry->nodes[one > other ? one : other].leader = one < other ? one : other;
}

static void weigh_wires(struct inquiry *inquiry)
{
    const struct record *record = inquiry->record;

    for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
        bool is_troubled = wire_trouble(record, &inquiry->usual, wire) != TROUBLE_NONE;

        if (is_troubled)
            inquiry->troubled[inquiry->troubled_count++] = wire;
        for (int side = 0; side < 2; side++) {
            double weight = 1.0 / record->host_ranks[wire->ends[!side].rank];

            node_of(inquiry, wire, side)->wires += weight;
            node_of(inquiry, wire, side)->troubled += is_troubled ? weight : 0;
        }
    }
}

static bool is_suspect(const struct node *node)
{
    return node->troubled >= SUSPECT_SHARE * node->wires;
}

static void convict(const struct inquiry *inquiry)
{
    for (size_t index = 0; index < inquiry->troubled_count; index++) {
        const struct wire *wire = inquiry->troubled[index];

        for (int side = 0; side < 2; side++) {
            struct node *node = node_of(inquiry, wire, side);
            bool has_own_failure = wire->flows[side].failure == TROUBLE_UNUSABLE;
            bool is_excused = wire->flows[!side].failure == TROUBLE_UNUSABLE;

            node->is_guilty |= has_own_failure || (!is_excused && is_suspect(node) &&
                                                   !is_suspect(node_of(inquiry, wire, !side)));
        }
    }
}

static bool is_explained(const struct inquiry *inquiry, const struct wire *wire)
{
    return node_of(inquiry, wire, 0)->is_guilty || node_of(inquiry, wire, 1)->is_guilty;
}

static bool is_one_port(const struct record *record, struct end one, struct end other)
{
    return record->hosts[one.rank] == record->hosts[other.rank] &&
           !strcmp(end_device(record, one), end_device(record, other));
}

static void group_nodes(const struct inquiry *inquiry)
{
    const struct record *record = inquiry->record;
    struct node *nodes = inquiry->nodes;

    for (size_t index = 0; index < inquiry->troubled_count; index++) {
        const struct wire *wire = inquiry->troubled[index];

        if (is_explained(inquiry, wire))
            continue;
        node_of(inquiry, wire, 0)->is_involved = node_of(inquiry, wire, 1)->is_involved = true;
        unite(inquiry, index_of(inquiry, wire, 0), index_of(inquiry, wire, 1));
    }
    for (size_t one = 0; one < inquiry->count; one++) {
        for (size_t other = 0; other < one && (nodes[one].is_guilty || nodes[one].is_involved); other++) {
            bool are_alike = nodes[one].is_guilty ? nodes[other].is_guilty : nodes[other].is_involved;

            if (are_alike && is_one_port(record, end_of(one), end_of(other)))
                unite(inquiry, one, other);
        }
    }
}

/* Direction 0 leaves `side`. */
static void add_evidence(const struct inquiry *inquiry, const struct wire *wire, int side,
                         struct evidence *evidence)
{
    const struct record *record = inquiry->record;

    evidence->wires++;
    for (int direction = 0; direction < 2; direction++) {
        const struct flow *flow = &wire->flows[side ^ direction];
        enum trouble trouble = flow_trouble(record, &inquiry->usual, wire, side ^ direction);

        if (trouble > evidence->trouble)
            *evidence = (struct evidence){.trouble = trouble, .wires = evidence->wires};
        if (trouble != evidence->trouble)
            continue;

        evidence->directions[direction] = true;
        evidence->rate = fmax(evidence->rate, flow->rate);
        evidence->usual_rate = inquiry->usual.of[wire_medium(record, wire)];
        evidence->datagrams += flow->datagrams;
        evidence->lost += flow->lost;
        evidence->wrong_bytes += flow->wrong_bytes;
        evidence->error = record->errors[wire->ends[side ^ direction].rank];
    }
}

static struct evidence gather_evidence(const struct inquiry *inquiry, size_t leader)
{
    bool is_guilty = inquiry->nodes[leader].is_guilty;
    struct evidence evidence = {0};
    struct evidence shared = {0};

    for (size_t index = 0; index < inquiry->troubled_count; index++) {
        const struct wire *wire = inquiry->troubled[index];
        int side = !is_one_port(inquiry->record, wire->ends[0], end_of(leader));

        if (leader_of(inquiry, index_of(inquiry, wire, side)) != leader)
            side = !side;
        if (leader_of(inquiry, index_of(inquiry, wire, side)) != leader ||
            is_guilty != is_explained(inquiry, wire))
            continue;

        /* A wire between two culprits may show the other's trouble. */
        add_evidence(inquiry, wire, side, node_of(inquiry, wire, !side)->is_guilty ? &shared : &evidence);
    }
    return evidence.wires ? evidence : shared;
}

static void accuse_group(const struct inquiry *inquiry, const struct verdict *verdict, size_t leader)
{
    struct end *ends = record_allocate(inquiry->count, sizeof *ends);
    struct evidence evidence = gather_evidence(inquiry, leader);
    const struct end *second = NULL;
    enum culprit culprit = inquiry->nodes[leader].is_guilty ? CULPRIT_PORT : CULPRIT_LINK;
    size_t count = 0;

    for (size_t index = leader; index < inquiry->count; index++) {
        if (leader_of(inquiry, index) == leader)
            ends[count++] = end_of(index);
    }
    for (const struct end *end = ends; end < ends + count; end++) {
        if (is_one_port(inquiry->record, *end, *ends))
            continue;
        if (!second)
            second = end;
        if (!is_one_port(inquiry->record, *end, *second))
            culprit = CULPRIT_FABRIC;
    }

    wording_accuse(inquiry->record, verdict, second ? culprit : CULPRIT_PORT, ends, count, &evidence);
    free(ends);
}

void blame_assign(const struct record *record, const struct verdict *verdict)
{
    size_t count = (size_t)record->size * SLOTS * 2;
    struct inquiry inquiry = {.record = record,
                              .usual = usual_rates_find(record),
                              .nodes = record_allocate(count, sizeof *inquiry.nodes),
                              .count = count,
                              .troubled = record_allocate(record->wire_count, sizeof(struct wire *))};

    for (size_t index = 0; index < count; index++)
        inquiry.nodes[index].leader = index;

    weigh_wires(&inquiry);
    convict(&inquiry);
    group_nodes(&inquiry);
    for (size_t index = 0; index < count; index++) {
        const struct node *node = &inquiry.nodes[index];

        if ((node->is_guilty || node->is_involved) && node->leader == index)
            accuse_group(&inquiry, verdict, index);
    }

    free(inquiry.nodes);
    free(inquiry.troubled);
}
