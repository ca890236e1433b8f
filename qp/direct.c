#include "qp/direct.h"

#include "qp/landing.h"
#include "qp/stash.h"
#include "qp/supply.h"
#include "qp/transfer.h"

#include <string.h>

enum {
    GRANTS_PER_ROUND = 16
};

bool direct_claim_link(struct connection *lead)
{
    const struct link *link = lead->carrier->link;

    if (link->write_max)
        return true;

    /* It began before the peer had a stream that allows GPU memory. The next will be RC. */
    if (link->kind == LINK_DATAGRAM && peer_may_use(lead->peer, LINK_VERBS))
        connection_drain(lead);
    else
        peer_lose(lead->peer, "GPU memory moves only over RC, and it is reached over %s", link->name);
    return false;
}

/* The caller's memory, if it has a lasting key. */
static const struct region *writable_region(const struct engine *engine, const struct transfer *transfer)
{
    const struct region *region =
        transfer->gpu ? transfer->gpu
                      : allocations_find(&engine->allocations, transfer->data, transfer->length);

    return region && region->registration && engine->environment.settings->remote_write == REMOTE_WRITE_WIDE
               ? region
               : NULL;
}

/* Other transfers go on without buffers after a refusal, so nothing else would ask the kernel again. */
static void ask_kernel_again(struct carrier *carrier)
{
    struct engine *engine = carrier->engine;
    uint64_t now = engine_now(engine);

    if (now < engine->landings_retry_at)
        return;

    log_write(
        engine->environment.logger, engine->landings_retry_at ? LOG_DEBUG : LOG_WARN,
        "A message from GPU memory waits for a buffer that the kernel will not register. See `ulimit -l`.");
    engine->landings_retry_at = now + SECOND;
    carrier->link->registrar.has_refused = false;
    supply_grow(carrier, BUFFERS_LANDING);
}

/* Returns NULL while there is none, and loses the peer if there never will be. */
static struct buffer *take_buffer(struct connection *lead)
{
    struct carrier *carrier = lead->carrier;
    const struct supply *supply = &carrier->supplies[BUFFERS_LANDING];

    if (!(supply->pool.flags & REGION_REMOTELY_WRITABLE)) {
        peer_lose(lead->peer, "it sends from GPU memory, which PLAIT_REMOTE_WRITE=strict cannot receive");
        return NULL;
    }

    struct buffer *buffer = supply_take(carrier, BUFFERS_LANDING);

    if (buffer || supply->growing || supply->pool.count)
        return buffer;
    if (carrier->link->registrar.has_refused)
        ask_kernel_again(carrier);
    else
        peer_lose(lead->peer, "it sends from GPU memory, and this process has no room for a buffer that it "
                              "could write to. See `ulimit -l` and PLAIT_MAX_MEMORY");
    return NULL;
}

/* Grants the first part of the range. Returns how many bytes, or 0 if it has to wait. */
static uint64_t grant_part(struct connection *lead, struct transfer *transfer, uint64_t offset,
                           uint64_t length)
{
    const struct region *region = writable_region(engine_of(lead), transfer);
    struct interval part = {offset, offset + smaller(length, region ? WINDOW_BYTES : LANDING_BYTES)};

    if (!~lead->taken_slots)
        return 0;
    if (region)
        return landing_grant_region(lead, transfer, part, region) ? part.end - offset : 0;

    struct buffer *buffer = take_buffer(lead);

    return buffer && landing_grant_buffer(lead, transfer, part, buffer) ? part.end - offset : 0;
}

static bool grant_again(struct connection *lead, struct transfer *transfer)
{
    struct stashed *returned = container_of(transfer->grants.next, struct stashed, node);
    struct grant *range = (struct grant *)returned->payload;
    uint64_t granted = grant_part(lead, transfer, range->offset, range->length);

    if (!granted)
        return false;

    range->offset += granted;
    range->length -= granted;
    if (!range->length)
        stashed_free(returned);
    return true;
}

static bool grant_next(struct connection *lead, struct transfer *transfer)
{
    if (!list_is_empty(&transfer->grants))
        return grant_again(lead, transfer);
    if (transfer->granted < transfer->length && transfer->landings < LANDINGS_PER_TRANSFER)
        return grant_part(lead, transfer, transfer->granted, transfer->length - transfer->granted);

    list_remove(&transfer->queued);
    return true;
}

bool direct_grant(struct connection *lead)
{
    const struct list *queue = &lead->route->direct;
    int served = 0;

    while (served < GRANTS_PER_ROUND && !list_is_empty(queue) &&
           grant_next(lead, container_of(queue->next, struct transfer, queued)))
        served++;
    return served;
}

bool direct_return(struct connection *lead, struct transfer *transfer, uint64_t offset, uint64_t length)
{
    struct packet_header header = transfer_header(transfer, PACKET_RETURN);
    struct grant range = {.offset = offset, .length = length};
    struct draft draft;

    if (!outbox_begin(lead, &header, sizeof range, &draft))
        return false;

    memcpy(draft.header + 1, &range, sizeof range);
    outbox_commit(lead, &draft);
    transfer->granted -= length;
    return true;
}

bool direct_return_write(struct connection *lead, struct packet *stale)
{
    struct engine *engine = engine_of(lead);
    struct transfer *transfer = stale->lender;

    if (!direct_return(lead, transfer, stale->chunk.offset, stale->send.length))
        return false;

    /* It may have posted its last chunk, and now has to hear of grants again. */
    if (!transfer->open)
        table_insert(&engine->transfers, &transfer->by_key, transfer_own_key(transfer));
    transfer->open = true;
    transfer->moved -= stale->send.length;
    transfer->returned += stale->send.length;
    packet_free(engine, stale);
    return true;
}

static bool was_granted(const struct transfer *transfer, const struct grant *range)
{
    return transfer->is_direct && range->length && range->offset % CHUNK_UNIT == 0 &&
           range->offset <= transfer->granted && range->length <= transfer->granted - range->offset;
}

void direct_hear_return(struct connection *connection, const struct packet_header *header)
{
    const struct grant *range = (const struct grant *)(header + 1);
    struct transfer *transfer = transfer_find(connection->peer, header);

    /* The receive may have been cancelled. */
    if (!transfer)
        return;
    if (!was_granted(transfer, range)) {
        peer_reject_packet(connection->peer, "back a range that was not granted");
        return;
    }

    struct stashed *returned = stashed_create(connection, header, sizeof *range);
    struct landing *unused = landing_covering(transfer, range->offset);

    if (!returned) {
        peer_lose_for_memory(connection->peer);
        return;
    }

    list_append(&transfer->grants, &returned->node);
    list_append_once(landing_queue(transfer), &transfer->queued);
    /* Where only an extra broke, the earlier grant still stands, and must stop waiting for these bytes. */
    if (unused)
        landing_fill(unused, (uint32_t)range->length);
    route_activate(transfer->stream->route);
}
