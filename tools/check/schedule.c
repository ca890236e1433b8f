#include "tools/check/schedule.h"

#include "tools/check/trouble.h"

#include <stdlib.h>
#include <string.h>

enum {
    ATTEMPTS_MOST = 2,
    ATTEMPTS_MOST_IF_SLOW = 4, /* A busy host makes a wire look slow. */
};

static uint64_t bit_of(int one, int other)
{
    return UINT64_C(1) << (one * PORTS_MAX + other);
}

static bool share_network(const struct member *const pair[2], int one, int other)
{
    return !strcmp(pair[0]->ports[one].network, pair[1]->ports[other].network);
}

/* Gives the wire the likeliest two ports that are neither `taken` nor `barred`: of one network, then of one
 * index. */
static bool match_ports(const struct record *record, struct wire *wire, unsigned taken[2], uint64_t barred)
{
    const struct member *pair[2] = {&record->members[wire->ends[0].rank],
                                    &record->members[wire->ends[1].rank]};
    int best = -1;

    for (int one = 0; one < pair[0]->port_count; one++) {
        for (int other = 0; other < pair[1]->port_count; other++) {
            int likeness = 2 * share_network(pair, one, other) + (one == other);

            if (likeness <= best || taken[0] >> one & 1 || taken[1] >> other & 1 ||
                barred & bit_of(one, other))
                continue;
            best = likeness;
            wire->ends[0].slot = one;
            wire->ends[1].slot = other;
        }
    }
    for (int side = 0; side < 2 && best >= 0; side++)
        taken[side] |= 1U << wire->ends[side].slot;
    return best >= 0;
}

/* A port that shares a network with one of the partner's is not tried with those of other networks. */
static uint64_t needless_tries(const struct member *const pair[2])
{
    uint64_t needless = 0;

    for (int one = 0; one < pair[0]->port_count; one++) {
        uint64_t strangers = 0;
        bool has_neighbour = false;

        for (int other = 0; other < pair[1]->port_count; other++) {
            has_neighbour |= share_network(pair, one, other);
            strangers |= share_network(pair, one, other) ? 0 : bit_of(one, other);
        }
        needless |= has_neighbour ? strangers : 0;
    }
    return needless;
}

static void add_pair(struct schedule *schedule, int low, int high)
{
    struct record *record = schedule->record;
    const struct member *pair[2] = {&record->members[low], &record->members[high]};
    const struct member *first = record->members;
    bool takes_shm = member_wants(first, "shm") ||
                     (member_wants(first, "auto") && record->hosts[low] == record->hosts[high]);
    int slot = takes_shm ? SLOT_SHM : SLOT_TCP;
    struct wire wire = {.ends = {{low, slot}, {high, slot}}, .is_due = true};
    unsigned taken[2] = {0};

    if (takes_shm || member_wants(first, "tcp") || !pair[0]->port_count ||
        strcmp(pair[0]->fabric, pair[1]->fabric) != 0) {
        record->wires[record->wire_count++] = wire;
        return;
    }

    schedule->tried[record->wire_count] = needless_tries(pair);
    while (match_ports(record, &wire, taken, 0))
        record->wires[record->wire_count++] = wire;
}

void schedule_init(struct schedule *schedule, struct record *record)
{
    size_t most = 0;

    for (int rank = 0; rank < record->size; rank++)
        most +=
            (size_t)rank * (size_t)(record->members[rank].port_count ? record->members[rank].port_count : 1);

    *schedule = (struct schedule){.record = record, .tried = record_allocate(most, sizeof *schedule->tried)};
    record->wires = record_allocate(most, sizeof *record->wires);

    /* A round-robin tournament. With an even number, the last rank takes the one that would sit out. */
    int circle = (record->size - 1) | 1;

    for (int sum = 0; sum < circle; sum++) {
        for (int low = 0; low < circle; low++) {
            int partner = (sum + circle - low) % circle;
            int high = partner == low ? circle : partner;

            if (low < high && high < record->size)
                add_pair(schedule, low, high);
        }
    }
    schedule->total = record->wire_count;
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->tried);
}

static bool is_unreached(const struct wire *wire)
{
    return wire_is_rdma(wire) && wire->flows[0].failure == TROUBLE_SILENCE &&
           wire->flows[1].failure == TROUBLE_SILENCE && wire->attempts < ATTEMPTS_MOST;
}

/* Rails may be cabled in any order, so ports that reach nothing try each other. Once all have, they go back
 * to the likeliest order for their second attempt. Returns whether there were any left to try. */
static bool rewire(const struct record *record, struct wire *wires, size_t count, uint64_t *tried)
{
    unsigned taken[2] = {0};
    bool is_searching = false;

    for (const struct wire *wire = wires; wire < wires + count && wire_is_rdma(wire); wire++) {
        *tried |= bit_of(wire->ends[0].slot, wire->ends[1].slot);
        for (int side = 0; side < 2 && !is_unreached(wire); side++)
            taken[side] |= 1U << wire->ends[side].slot;
    }
    for (struct wire *wire = wires; wire < wires + count; wire++) {
        if (is_unreached(wire) && match_ports(record, wire, taken, *tried)) {
            *wire = (struct wire){.ends = {wire->ends[0], wire->ends[1]}, .is_due = true};
            is_searching = true;
        }
    }
    for (struct wire *wire = wires; wire < wires + count && !is_searching; wire++) {
        if (is_unreached(wire))
            match_ports(record, wire, taken, 0);
    }
    return is_searching;
}

static void repeat_if_in_trouble(const struct record *record, const struct usual_rates *usual,
                                 struct wire *wire)
{
    enum trouble trouble = wire_trouble(record, usual, wire);
    int most = trouble == TROUBLE_SLOW ? ATTEMPTS_MOST_IF_SLOW : ATTEMPTS_MOST;

    wire->is_due = trouble != TROUBLE_NONE && trouble != TROUBLE_WRONG_DATA && wire->attempts < most;
    if (trouble > wire->worst_before)
        wire->worst_before = trouble;
}

static bool are_of_one_pair(const struct wire *one, const struct wire *other)
{
    return one->ends[0].rank == other->ends[0].rank && one->ends[1].rank == other->ends[1].rank;
}

/* If a spare port takes the place of such a one, no wire is left to show it. */
static void note_unanswered(const struct record *record)
{
    for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
        for (int side = 0; side < 2 && is_unreached(wire); side++)
            record->unanswered[wire->ends[side].rank] |= 1U << wire->ends[side].slot;
    }
}

static void plan_next_pass(struct schedule *schedule)
{
    const struct record *record = schedule->record;
    struct usual_rates usual = usual_rates_find(record);

    if (schedule->done == record->wire_count)
        note_unanswered(record);

    for (size_t first = 0, count; first < record->wire_count; first += count) {
        struct wire *wires = record->wires + first;

        for (count = 1; first + count < record->wire_count && are_of_one_pair(wires, wires + count);)
            count++;

        bool is_searching = rewire(record, wires, count, &schedule->tried[first]);

        for (struct wire *wire = wires; wire < wires + count; wire++) {
            if (!is_searching)
                repeat_if_in_trouble(record, &usual, wire);
            schedule->total += wire->is_due;
        }
    }
    schedule->next = 0;
}

static bool share_port(const struct record *record, struct end one, struct end other)
{
    return (record->hosts[one.rank] == record->hosts[other.rank] && one.slot != SLOT_SHM &&
            !strcmp(end_device(record, one), end_device(record, other)));
}

static bool fits(const struct record *record, const struct wire *wire, struct wire *const *round, int count)
{
    for (int index = 0; index < 4 * count; index++) {
        if (share_port(record, wire->ends[index % 2], round[index / 4]->ends[index / 2 % 2]))
            return false;
    }
    return true;
}

int schedule_next_round(struct schedule *schedule, struct wire **round)
{
    const struct record *record = schedule->record;
    bool *is_busy = record_allocate((size_t)record->size, sizeof *is_busy);
    int count = 0;

    if (schedule->done == schedule->total)
        plan_next_pass(schedule);
    while (schedule->next < record->wire_count && !record->wires[schedule->next].is_due)
        schedule->next++;

    for (size_t index = schedule->next; index < record->wire_count && count < record->size / 2; index++) {
        struct wire *wire = &record->wires[index];

        if (!wire->is_due || is_busy[wire->ends[0].rank] || is_busy[wire->ends[1].rank] ||
            !fits(record, wire, round, count))
            continue;

        wire->is_due = false;
        is_busy[wire->ends[0].rank] = is_busy[wire->ends[1].rank] = true;
        round[count++] = wire;

        /* Wires may have slowed each other. A few can be given the fabric to themselves. */
        if (wire->attempts >= ATTEMPTS_MOST && schedule->total - schedule->done <= (size_t)record->size)
            break;
    }

    free(is_busy);
    schedule->done += (size_t)count;
    return count;
}
