#include "tools/check/report.h"

#include "tools/info/facts.h"
#include "tools/json.h"
#include "tools/matrix.h"
#include "tools/text.h"

#include <stdlib.h>

enum {
    SUSPECTS_SHOWN = 16,
    INDENT = 4
};

/* The flows that leave one slot of each rank, by sender and receiver. */
struct sheet {
    char name[32];
    double *rates;
    enum trouble *troubles;
};

static void sheet_free(struct sheet *sheet)
{
    free(sheet->rates);
    free(sheet->troubles);
}

/* Returns whether any wire has that slot. Free it either way. */
static bool sheet_fill(const struct record *record, const struct usual_rates *usual, int slot,
                       struct sheet *sheet)
{
    size_t ranks = (size_t)record->size;
    bool is_used = false;

    sheet->rates = record_allocate(ranks * ranks, sizeof *sheet->rates);
    sheet->troubles = record_allocate(ranks * ranks, sizeof *sheet->troubles);
    if (slot < PORTS_MAX)
        snprintf(sheet->name, sizeof sheet->name, "rail %d", slot);
    else
        snprintf(sheet->name, sizeof sheet->name, "%s", slot == SLOT_TCP ? "TCP" : "shared memory");

    for (const struct wire *wire = record->wires; wire < record->wires + record->wire_count; wire++) {
        for (int side = 0; side < 2; side++) {
            size_t cell = (size_t)wire->ends[side].rank * ranks + (size_t)wire->ends[!side].rank;

            if (wire->ends[side].slot != slot)
                continue;
            sheet->rates[cell] = wire->flows[side].rate;
            sheet->troubles[cell] = flow_trouble(record, usual, wire, side);
            is_used = true;
        }
    }
    return is_used;
}

static void print_members(const struct record *record)
{
    printf("Ranks\n");
    for (int rank = 0; rank < record->size; rank++) {
        const struct member *member = &record->members[rank];
        char ports[PORTS_MAX * (NAME_BYTES + 2)] = "";
        char line[sizeof ports + sizeof member->host + 2];

        for (int slot = 0; slot < member->port_count; slot++)
            listing_add(ports, sizeof ports, "%s", member->ports[slot].name);
        snprintf(line, sizeof line, "%s%s%s", member->host, *ports ? ": " : "", ports);
        print_wrapped(printf("%6d", rank), 8, line);
    }
}

static void print_suspects(const json_t *suspects)
{
    size_t count = json_array_size(suspects);

    for (size_t index = 0; index < count && index < SUSPECTS_SHOWN; index++) {
        const json_t *suspect = json_array_get(suspects, index);
        const char *device = field_of(suspect, "device");
        char line[512];

        snprintf(line, sizeof line, "rank %d on %s%s%s",
                 (int)json_integer_value(json_object_get(suspect, "rank")), field_of(suspect, "host"),
                 *device ? ", " : "", device);
        print_wrapped(printf("%*sAt:", INDENT, ""), INDENT + 6, line);
    }
    if (count > SUSPECTS_SHOWN)
        printf("%*sand %zu more\n", INDENT + 6, "", count - SUSPECTS_SHOWN);
}

static void print_findings(const char *title, const json_t *findings)
{
    for (size_t index = 0; index < json_array_size(findings); index++) {
        const json_t *finding = json_array_get(findings, index);

        printf("\n%s (%s)\n", title, field_of(finding, "kind"));
        print_suspects(json_object_get(finding, "suspects"));
        print_wrapped(0, INDENT, field_of(finding, "text"));
        print_wrapped(printf("%*sNext:", INDENT, ""), INDENT + 6, field_of(finding, "next_step"));
    }
}

void report_print(const struct record *record, const struct verdict *verdict)
{
    struct usual_rates usual = usual_rates_find(record);
    size_t faults = json_array_size(verdict->faults);
    struct sheet sheet;

    print_members(record);
    for (int slot = 0; slot < SLOTS; slot++) {
        if (sheet_fill(record, &usual, slot, &sheet)) {
            printf("\nOver %s\n", sheet.name);
            matrix_print("  ", sheet.rates, record->size);
        }
        sheet_free(&sheet);
    }

    print_findings("Note", verdict->notes);
    print_findings("FAULT", verdict->faults);
    if (faults)
        printf("\nUnhealthy: %zu fault%s.\n", faults, faults == 1 ? "" : "s");
    else if (record->wire_count)
        printf("\nHealthy: %zu link%s carried exact data both ways.\n", record->wire_count,
               record->wire_count == 1 ? "" : "s");
    else
        printf("\nNo fault, and no link to measure.\n");
}

static json_t *describe_member(const struct member *member, int rank)
{
    json_t *ports = json_array();

    for (int slot = 0; slot < member->port_count; slot++)
        json_array_append_new(ports, document_string(member->ports[slot].name));
    return json_pack("{s:i, s:o, s:o}", "rank", rank, "host", document_string(member->host), "ports", ports);
}

static json_t *describe_sheet(const struct sheet *sheet, int ranks)
{
    const enum trouble *trouble = sheet->troubles;
    json_t *rows = json_array();

    for (int from = 0; from < ranks; from++) {
        json_t *row = json_array();

        for (int to = 0; to < ranks; to++, trouble++)
            json_array_append_new(row, *trouble ? json_string(trouble_name(*trouble)) : json_null());
        json_array_append_new(rows, row);
    }
    return json_pack("{s:s, s:o, s:o}", "name", sheet->name, "bytes_per_second",
                     matrix_describe(sheet->rates, ranks), "trouble", rows);
}

void report_describe(const struct record *record, const struct verdict *verdict, json_t *document)
{
    struct usual_rates usual = usual_rates_find(record);
    json_t *ranks = json_array();
    json_t *matrices = json_array();
    struct sheet sheet;

    for (int rank = 0; rank < record->size; rank++)
        json_array_append_new(ranks, describe_member(&record->members[rank], rank));
    for (int slot = 0; slot < SLOTS; slot++) {
        if (sheet_fill(record, &usual, slot, &sheet))
            json_array_append_new(matrices, describe_sheet(&sheet, record->size));
        sheet_free(&sheet);
    }

    json_object_set_new(document, "ranks", ranks);
    json_object_set_new(document, "matrices", matrices);
    json_object_set(document, "faults", verdict->faults);
    json_object_set(document, "notes", verdict->notes);
}
