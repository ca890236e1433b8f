/* A job would go on over TCP, or over the other rails, and only be slow. Here that is a fault. */
#include "tools/check/verdict.h"

#include <stdlib.h>
#include <string.h>

static const char see_info[] = "Run `plait info` on that host, in the job's environment. It gives the fix.";

/* The first rank of the fabric that most ranks have, or NULL if none has RDMA. */
static const struct member *find_usual_fabric(const struct record *record)
{
    const struct member *end = record->members + record->size;
    const struct member *usual = NULL;
    int most = 0;

    for (const struct member *member = record->members; member < end; member++) {
        int alike = 0;

        for (const struct member *other = member; other < end && member->port_count; other++)
            alike += !strcmp(member->fabric, other->fabric);
        if (alike > most) {
            most = alike;
            usual = member;
        }
    }
    return usual;
}

/* Ranks of one host that lack the same get one finding. */
static void report_lack(const struct record *record, json_t *findings, int rank, const char *kind,
                        const char *lack)
{
    const struct member *member = &record->members[rank];
    json_t *finding = finding_add(findings, kind, see_info, "%s %s%s%s", member->host, lack,
                                  *member->idle_reason ? " " : "", member->idle_reason);
    size_t last = json_array_size(findings) - 1;

    for (size_t index = 0; index < last; index++) {
        json_t *earlier = json_array_get(findings, index);

        if (json_equal(json_object_get(earlier, "text"), json_object_get(finding, "text"))) {
            json_array_remove(findings, last);
            finding = earlier;
            break;
        }
    }
    finding_suspect(finding, record, rank, member->idle_port);
}

static void judge_rails(const struct record *record, const struct verdict *verdict, int rank, int most)
{
    const struct member *member = &record->members[rank];
    bool has_idle = *member->idle_reason;
    char lack[64];

    /* A spare port that no host has cabled is no fault. */
    if (member->port_count < most) {
        snprintf(lack, sizeof lack, "has %d of the %d rails that others have.", member->port_count, most);
        report_lack(record, has_idle ? verdict->faults : verdict->notes, rank, "rails", lack);
    } else if (has_idle && member->names_ports) {
        report_lack(record, verdict->faults, rank, "rails", "cannot use all that its PLAIT_DEVICES names.");
    }
}

static void judge_fabrics(const struct record *record, const struct verdict *verdict)
{
    const struct member *usual = find_usual_fabric(record);
    int most = 0;
    char lack[96];

    for (int rank = 0; rank < record->size && usual; rank++) {
        const struct member *member = &record->members[rank];

        if (member->port_count > most && !strcmp(member->fabric, usual->fabric))
            most = member->port_count;
    }
    for (int rank = 0; rank < record->size; rank++) {
        const struct member *member = &record->members[rank];

        if (!member->port_count && (usual || *member->idle_reason || member_wants_rdma(member))) {
            report_lack(record, verdict->faults, rank, "no_rdma", "has no usable RDMA port.");
        } else if (usual && strcmp(member->fabric, usual->fabric) != 0) {
            snprintf(lack, sizeof lack, "has %s where others have %s.", member->fabric, usual->fabric);
            report_lack(record, verdict->faults, rank, "no_rdma", lack);
        } else if (usual) {
            judge_rails(record, verdict, rank, most);
        }
    }
    if (!usual && !json_array_size(verdict->faults))
        finding_add(verdict->notes, "no_rdma", "If there should be a device, run `plait info`.",
                    "No host has RDMA, so TCP was measured.");
}

static bool judge_settings(const struct record *record, const struct verdict *verdict)
{
    for (int rank = 1; rank < record->size; rank++) {
        const struct member *member = &record->members[rank];

        if (member_wants(member, record->members->transport))
            continue;

        json_t *fault = finding_add(verdict->faults, "settings", "Give every rank the same value.",
                                    "Rank %d on %s has PLAIT_TRANSPORT=%s, but rank 0 has %s.", rank,
                                    member->host, member->transport, record->members->transport);

        finding_suspect(fault, record, rank, "");
        return false;
    }
    return true;
}

static void report_spare(const struct record *record, const struct verdict *verdict, int rank, int slot)
{
    json_t *finding;

    if (record->unanswered[rank] >> slot & 1)
        finding =
            finding_add(verdict->faults, trouble_name(TROUBLE_SILENCE),
                        "Check its cable and its switch port. If it is meant to lead elsewhere, leave it out "
                        "with PLAIT_DEVICES.",
                        "Nothing gets through this port to hosts that another of the rank's ports reaches.");
    else
        finding = finding_add(verdict->notes, "unmeasured",
                              "To test it, run the check again with PLAIT_DEVICES set to that port alone.",
                              "No partner had a port left for this one.");
    finding_suspect(finding, record, rank, record->members[rank].ports[slot].name);
}

static void note_unmeasured_ports(const struct record *record, const struct verdict *verdict)
{
    unsigned *measured = record_allocate((size_t)record->size, sizeof *measured);

    for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
        for (int side = 0; side < 2 && wire_is_rdma(wire); side++)
            measured[wire->ends[side].rank] |= 1U << wire->ends[side].slot;
    }
    for (int rank = 0; rank < record->size; rank++) {
        const struct member *member = &record->members[rank];

        for (int slot = 0; slot < member->port_count && measured[rank]; slot++) {
            if (!(measured[rank] >> slot & 1))
                report_spare(record, verdict, rank, slot);
        }
    }
    free(measured);
}

void inventory_judge(const struct record *record, const struct verdict *verdict)
{
    const struct member *first = record->members;

    if (!judge_settings(record, verdict))
        return;

    if (member_wants_rdma(first) || (member_wants(first, "auto") && record->host_count > 1))
        judge_fabrics(record, verdict);
    note_unmeasured_ports(record, verdict);
}
