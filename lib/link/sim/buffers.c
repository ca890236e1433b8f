#include "lib/link/sim/buffers.h"

#include <string.h>

static const char *entry_problem(const struct sim_mr *mr, const struct ibv_sge *entry, unsigned access)
{
    if (!mr)
        return "a local key that no MR of its PD has";
    if (!sim_mr_covers(mr, entry->addr, entry->length))
        return "a buffer that reaches outside its MR";
    if ((mr->access & access) != access)
        return "a receive into an MR without IBV_ACCESS_LOCAL_WRITE";
    return NULL;
}

bool sim_buffers_hold(struct sim_buffers *buffers, const struct ibv_sge *entries, int count, unsigned access)
{
    struct sim_host *host = sim_pd_of(buffers->pd)->object.host;

    for (int index = 0; index < count; index++) {
        const struct ibv_sge *entry = &entries[index];

        if (entry->length == 0) {
            sim_violate(host, "posted an SGE of length 0, which some NICs read as 2 GiB");
            continue;
        }

        struct sim_mr *mr = sim_mr_find_local(buffers->pd, entry->lkey);
        const char *problem = entry_problem(mr, entry, access);

        if (problem)
            return sim_refuse(host, false, "posted %s", problem);

        mr->users++;
        buffers->entries[buffers->count++] = *entry;
    }
    return true;
}

void sim_buffers_release(struct sim_buffers *buffers)
{
    for (uint32_t index = 0; index < buffers->count; index++) {
        struct sim_mr *mr = sim_mr_find_local(buffers->pd, buffers->entries[index].lkey);

        if (mr)
            mr->users--;
    }
    buffers->count = 0;
    buffers->watched = 0;
}

static char *entry_bytes(const struct sim_buffers *buffers, const struct ibv_sge *entry)
{
    const struct sim_mr *mr = sim_mr_find_local(buffers->pd, entry->lkey);

    return mr ? sim_mr_bytes(mr, entry->addr) : NULL;
}

static bool copy(const struct sim_buffers *buffers, uint64_t offset, char *bytes, uint32_t length,
                 bool inward)
{
    for (uint32_t index = 0; index < buffers->count && length > 0; index++) {
        const struct ibv_sge *entry = &buffers->entries[index];

        if (offset >= entry->length) {
            offset -= entry->length;
            continue;
        }

        char *memory = entry_bytes(buffers, entry);
        uint32_t part = smaller(length, entry->length - offset);

        if (!memory)
            return false;

        if (inward)
            memcpy(memory + offset, bytes, part);
        else
            memcpy(bytes, memory + offset, part);
        bytes += part;
        length -= part;
        offset = 0;
    }
    return true;
}

bool sim_buffers_read(const struct sim_buffers *buffers, uint64_t offset, char *bytes, uint32_t length)
{
    return copy(buffers, offset, bytes, length, false);
}

bool sim_buffers_write(const struct sim_buffers *buffers, uint64_t offset, char *bytes, uint32_t length)
{
    return copy(buffers, offset, bytes, length, true);
}

/* Fletcher's two sums, a vector at a time, because every byte that is sent passes through here twice. */
static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
    size_t whole = round_down(length, sizeof(pair));
    pair tail = {0};

    memcpy(&tail, bytes + whole, length - whole);

    pair sum = tail;
    pair sum_of_sums = tail;

    for (size_t offset = 0; offset < whole; offset += sizeof(pair)) {
        sum += *(const pair *)(bytes + offset);
        sum_of_sums += sum;
    }

    for (int lane = 0; lane < 2; lane++)
        hash = hash_combine(hash_combine(hash, sum[lane]), sum_of_sums[lane]);
    return hash;
}

static uint64_t checksum_of(const struct sim_buffers *buffers)
{
    uint64_t hash = 0;
    uint32_t left = buffers->watched;

    for (uint32_t index = 0; index < buffers->count && left > 0; index++) {
        const char *bytes = entry_bytes(buffers, &buffers->entries[index]);
        uint32_t part = smaller(left, buffers->entries[index].length);

        /* The deregistration was a violation already. */
        if (!bytes)
            return buffers->checksum;

        hash = hash_bytes(hash, bytes, part);
        left -= part;
    }
    return hash;
}

void sim_buffers_watch(struct sim_buffers *buffers, uint32_t length)
{
    buffers->watched = length;
    buffers->checksum = checksum_of(buffers);
}

bool sim_buffers_changed(const struct sim_buffers *buffers)
{
    return buffers->watched > 0 && checksum_of(buffers) != buffers->checksum;
}
