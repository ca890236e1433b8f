/* Measures links. Ranks meet in pairs, so that each has one transfer under way at a time. */
#include "runtime/sharing/sharer.h"

#include <math.h>

/* The best one counts: the first may have to connect, and any may be interrupted. */
enum {
    PROBE_TRIES = 3
};

#define PROBE_BYTES_MIN (4 * KIB)
#define PROBE_BYTES_MAX MIB

struct probe {
    plait_group *group;
    char *buffer;
    uint64_t *outgoing; /* Bytes, by rank; 0 for a link that is not measured. */
    uint64_t *incoming;
};

/* As long as a step's samples, so that latency weighs about as it will in a move. */
static size_t probe_bytes(const plait_sharer *sharer, size_t count)
{
    double bytes = (double)larger(count, 1) * (double)sharer->sample_bytes;

    return (size_t)fmin(fmax(bytes, PROBE_BYTES_MIN), PROBE_BYTES_MAX);
}

static plait_status time_link(plait_sharer *sharer, const struct probe *probe, int rank)
{
    size_t bytes = probe->outgoing[rank];
    uint64_t best = NEVER;

    if (!bytes)
        return PLAIT_OK;

    /* The other end says when it is ready, so that none of the time is spent waiting for it. */
    plait_status status = plait_recv(probe->group, NULL, 0, PLAIT_U8, rank, PLAIT_SHARING_TAG, NULL, NULL);

    for (int tries = 0; tries < PROBE_TRIES && status == PLAIT_OK; tries++) {
        uint64_t start = monotonic_now();

        status = plait_send(probe->group, probe->buffer, bytes, PLAIT_U8, rank, PLAIT_SHARING_TAG, NULL);
        if (status == PLAIT_OK)
            status = plait_recv(probe->group, NULL, 0, PLAIT_U8, rank, PLAIT_SHARING_TAG, NULL, NULL);
        best = smaller(best, monotonic_now() - start);
    }
    if (status == PLAIT_OK)
        sharer->neighbours[rank].link.cost = to_seconds(best) / (double)bytes * (double)sharer->sample_bytes;
    return status;
}

static plait_status answer(const struct probe *probe, int rank)
{
    if (!probe->incoming[rank])
        return PLAIT_OK;

    plait_status status = plait_send(probe->group, NULL, 0, PLAIT_U8, rank, PLAIT_SHARING_TAG, NULL);

    for (int tries = 0; tries < PROBE_TRIES && status == PLAIT_OK; tries++) {
        status = plait_recv(probe->group, probe->buffer, PROBE_BYTES_MAX, PLAIT_U8, rank, PLAIT_SHARING_TAG,
                            NULL, NULL);
        if (status == PLAIT_OK)
            status = plait_send(probe->group, NULL, 0, PLAIT_U8, rank, PLAIT_SHARING_TAG, NULL);
    }
    return status;
}

/* In round r a rank meets the one with which it adds up to r. The lower of the two sends first. */
static plait_status meet_all(plait_sharer *sharer, const struct probe *probe)
{
    int own = probe->group->team.rank;
    int size = probe->group->team.size;
    plait_status status = PLAIT_OK;

    for (int round = 0; round < size && status == PLAIT_OK; round++) {
        int rank = (round + size - own) % size;

        if (rank < own)
            status = answer(probe, rank);
        if (status == PLAIT_OK)
            status = time_link(sharer, probe, rank);
        if (status == PLAIT_OK && rank > own)
            status = answer(probe, rank);
    }
    return status;
}

/* A receive refuses a message of the caller's own with our tag, and only this rank knows. */
static plait_status break_for_stray_message(plait_group *group)
{
    runtime_enter(group->runtime);
    team_break(&group->team, fail(PLAIT_ERROR_MISMATCH,
                                  "Rank %d could not measure its links, because another message has the "
                                  "tag PLAIT_SHARING_TAG.",
                                  team_job_rank(&group->team, group->team.rank)));

    plait_status status = team_report(&group->team);

    runtime_leave(group->runtime);
    return status;
}

static plait_status run(plait_sharer *sharer, const struct probe *probe, size_t count)
{
    for (int rank = 0; rank < sharer->size; rank++)
        probe->outgoing[rank] = wants_probe(sharer, probe->group, rank) ? probe_bytes(sharer, count) : 0;

    plait_status status = plait_alltoall(probe->group, probe->outgoing, probe->incoming, 1, PLAIT_U64, NULL);

    if (status == PLAIT_OK)
        status = meet_all(sharer, probe);
    return status == PLAIT_ERROR_ARGUMENT ? break_for_stray_message(probe->group) : status;
}

plait_status probe_links(plait_sharer *sharer, plait_group *group, size_t count)
{
    struct probe probe = {.group = group,
                          .buffer = calloc(1, PROBE_BYTES_MAX),
                          .outgoing = calloc((size_t)sharer->size, sizeof *probe.outgoing),
                          .incoming = calloc((size_t)sharer->size, sizeof *probe.incoming)};
    plait_status status = probe.buffer && probe.outgoing && probe.incoming ? run(sharer, &probe, count)
                                                                           : break_for_memory(group);

    free(probe.buffer);
    free(probe.outgoing);
    free(probe.incoming);
    return status;
}
