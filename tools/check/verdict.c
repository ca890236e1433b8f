#include "tools/check/verdict.h"

#include <stdlib.h>
#include <string.h>

static void note_loss_of_rank(const struct record *record, const struct verdict *verdict, const char *error)
{
    static const char lost[] = "Lost rank ";
    const char *named = strstr(error, lost);
    long rank = named ? strtol(named + strlen(lost), NULL, 10) : -1;
    json_t *fault =
        finding_add(verdict->faults, "lost",
                    "See the launcher's and the kernel's log on that host, and check that TCP and UDP "
                    "pass between it and rank 0's. Then run the check again.",
                    "The check stopped early. %s", error);

    if (rank >= 0 && rank < record->size)
        finding_suspect(fault, record, (int)rank, "");
}

/* A busy host explains a low rate that does not come again, and little else. */
static void note_recoveries(const struct record *record, const struct verdict *verdict)
{
    struct usual_rates usual = usual_rates_find(record);
    const struct wire *first = NULL;
    size_t count = 0;

    for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
        if (wire->worst_before > TROUBLE_SLOW && !wire_trouble(record, &usual, wire) && !count++)
            first = wire;
    }
    if (!first)
        return;

    json_t *note = finding_add(
        verdict->notes, "unsteady", "Run the check again with a longer --duration.",
        "%zu of %zu links failed once and then passed, such as that of ranks %d and %d (%s).", count,
        record->wire_count, first->ends[0].rank, first->ends[1].rank, trouble_name(first->worst_before));

    for (int side = 0; side < 2; side++)
        finding_suspect(note, record, first->ends[side].rank, end_device(record, first->ends[side]));
}

static void note_scope(const struct record *record, const struct verdict *verdict)
{
    if (record->size == 1)
        finding_add(verdict->notes, "scope",
                    "Start `plait check` on several hosts, as you would start a job.",
                    "There is only one rank, so nothing was measured.");
    else if (record->host_count == 1)
        finding_add(
            verdict->notes, "scope", "Start `plait check` on several hosts to test a network.",
            "All ranks are on one host, so no cable or switch was tested, and rates were not judged.");
    else if (record->host_count == 2 && record->least_rate == 0)
        finding_add(verdict->notes, "scope", "Add a third host, or give --min-rate.",
                    "With two hosts there is no other pair to compare the rates with.");
}

struct verdict verdict_reach(const struct record *record, const char *error)
{
    struct verdict verdict = {json_array(), json_array()};

    /* Half of the measurements would point at the wrong ports. */
    if (error) {
        note_loss_of_rank(record, &verdict, error);
        return verdict;
    }

    inventory_judge(record, &verdict);
    blame_assign(record, &verdict);
    note_recoveries(record, &verdict);
    note_scope(record, &verdict);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    json_decref(verdict->faults);
    json_decref(verdict->notes);
}
