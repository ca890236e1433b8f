#include "qp/transit.h"

#include "qp/outbox.h"

#include <string.h>

static uint32_t microseconds_now(const struct connection *path)
{
    return (uint32_t)(engine_now(engine_of(path)) / MICROSECOND);
}

void transit_note_post(struct connection *path)
{
    path->transit.posted_at[path->sent % LINK_DEPTH] = microseconds_now(path);
}

void transit_note_arrival(struct connection *path)
{
    if (!path->lead->spread.count)
        return;

    path->transit.latest =
        (struct arrival){.path = path->wish.path, .count = path->received, .time = microseconds_now(path)};
    path->transit.has_news = true;
    if (++path->lead->transit.unreported >= CHUNKS_PER_REPORT)
        route_activate(path->route);
}

bool transit_report(struct connection *lead)
{
    struct arrival arrivals[CHUNKS_PER_REPORT];
    uint32_t count = 0;
    struct draft draft;

    if (lead->transit.unreported < CHUNKS_PER_REPORT)
        return false;

    lead->transit.unreported = 0;
    for_each_path (path, lead) {
        if (path->transit.has_news && count < CHUNKS_PER_REPORT) {
            arrivals[count++] = path->transit.latest;
            path->transit.has_news = false;
        }
    }

    uint32_t length = count * (uint32_t)sizeof *arrivals;

    if (!outbox_begin(lead, &(struct packet_header){.kind = PACKET_ARRIVALS}, length, &draft))
        return false;

    memcpy(draft.header + 1, arrivals, length);
    outbox_commit(lead, &draft);
    return true;
}

static bool is_before(uint32_t time, uint32_t other)
{
    return (int32_t)(time - other) < 0;
}

static void hear_arrival(struct connection *path, const struct arrival *arrival)
{
    uint32_t *offset = &path->lead->transit.offset;

    if (path->sent - arrival->count >= LINK_DEPTH)
        return;

    /* The chunk arrived between its posting and now. That bounds the offset, however the clocks drift. */
    uint32_t most = arrival->time - path->transit.posted_at[arrival->count % LINK_DEPTH];
    uint32_t least = arrival->time - microseconds_now(path);

    if (!path->lead->transit.has_offset || is_before(most, *offset))
        *offset = most;
    else if (is_before(*offset, least))
        *offset = least;
    path->lead->transit.has_offset = true;
    path->pacing.forward_delay = (most - *offset) * MICROSECOND;
}

void transit_hear(struct connection *lead, const struct packet_header *report, uint32_t length)
{
    const struct arrival *arrivals = (const struct arrival *)(report + 1);

    /* A replayed one speaks of paths that are gone. */
    if (report->flags & PACKET_REPLAYED)
        return;

    for (size_t index = 0; index < length / sizeof *arrivals; index++) {
        for_each_path (path, lead) {
            if (path->wish.path == arrivals[index].path)
                hear_arrival(path, &arrivals[index]);
        }
    }
}
