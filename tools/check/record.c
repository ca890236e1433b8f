#include "tools/check/record.h"

#include "tools/text.h"

#include <stdlib.h>
#include <string.h>

void *record_allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count ? count : 1, bytes);

    if (!memory) {
        complain("This process is out of memory.");
        exit(EXIT_FAILURE);
    }
    return memory;
}

void record_init(struct record *record, int size)
{
    size_t ranks = (size_t)size;

    *record = (struct record){.size = size,
                              .members = record_allocate(ranks, sizeof *record->members),
                              .hosts = record_allocate(ranks, sizeof *record->hosts),
                              .host_ranks = record_allocate(ranks, sizeof *record->host_ranks),
                              .unanswered = record_allocate(ranks, sizeof *record->unanswered),
                              .errors = record_allocate(ranks, sizeof *record->errors)};
}

static bool share_host(const struct member *one, const struct member *other)
{
    return !strcmp(one->host, other->host) && !strcmp(one->boot, other->boot);
}

void record_find_hosts(struct record *record)
{
    for (int rank = 0; rank < record->size; rank++) {
        int first = 0;

        while (!share_host(&record->members[first], &record->members[rank]))
            first++;
        record->hosts[rank] = first;
        record->host_ranks[first]++;
        record->host_count += first == rank;
    }
    for (int rank = 0; rank < record->size; rank++)
        record->host_ranks[rank] = record->host_ranks[record->hosts[rank]];
}

void record_free(struct record *record)
{
    free(record->members);
    free(record->hosts);
    free(record->host_ranks);
    free(record->unanswered);
    free(record->errors);
    free(record->wires);
}

const char *end_device(const struct record *record, struct end end)
{
    if (end.slot < PORTS_MAX)
        return record->members[end.rank].ports[end.slot].name;
    return end.slot == SLOT_TCP ? "TCP" : "shared memory";
}

bool wire_is_local(const struct record *record, const struct wire *wire)
{
    return record->hosts[wire->ends[0].rank] == record->hosts[wire->ends[1].rank];
}
