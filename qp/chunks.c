/* Cuts granted ranges into chunks, a stream at a time in turn. A chunk goes as a WRITE, from the caller's own
 * memory if that is registered and else through staging, or as a data packet where it has no address. */
#include "qp/direct.h"
#include "qp/stash.h"
#include "qp/supply.h"
#include "qp/trace.h"
#include "qp/transfer.h"

/* What one step is about to send. */
struct chunk {
    struct transfer *transfer;
    struct stashed *source;
    struct grant *grant; /* What is left of it. */
    uint32_t length;
};

static void run_fill(struct job *job)
{
    struct copy *copy = container_of(job, struct copy, job);

    engine_copy(copy->transfer->stream->context->engine, copy->place, copy->transfer->data + copy->offset,
                copy->length);
}

/* Returns the connection that is to post the packet, or NULL. */
static struct connection *commit(struct route *route, const struct copy *copy)
{
    struct connection *connection = copy->pinned ? copy->pinned : route->connection;
    struct packet *packet = copy->draft.packet;

    if (packet && (route->peer->lost || packet_is_abandoned(packet)))
        outbox_discard(route->peer->engine, connection ? connection->outgoing : &route->outgoing, packet);
    else if (packet && (!connection || connection->generation != copy->generation))
        outbox_queue_again(route, packet);
    else
        outbox_commit(connection, &copy->draft);
    return connection;
}

static void finish_fill(struct job *job)
{
    struct copy *copy = container_of(job, struct copy, job);
    struct route *route = copy->transfer->stream->route;
    struct connection *connection = commit(route, copy);

    if (copy->pinned) {
        copy->pinned->claims--;
        connection_unpin(copy->pinned);
    }
    if (connection && connection->state == CONNECTION_UP)
        outbox_flush(connection);
    route->filling--;
    route_activate(route);

    transfer_let_go(copy->transfer);
    recycler_give(&route->peer->engine->spare_copies, copy);
}

static void fill(struct connection *connection, const struct chunk *chunk, struct draft draft, void *place)
{
    struct engine *engine = engine_of(connection);
    struct copy *copy =
        chunk->length >= JOB_BYTES_LEAST ? recycler_take(&engine->spare_copies, sizeof *copy) : NULL;

    if (!copy) {
        engine_copy(engine, place, chunk->transfer->data + chunk->grant->offset, chunk->length);
        outbox_commit(connection, &draft);
        return;
    }

    *copy = (struct copy){
        .job = {.run = run_fill, .finish = finish_fill},
        .transfer = chunk->transfer,
        .offset = chunk->grant->offset,
        .length = chunk->length,
        .generation = connection->generation,
        .place = place,
        .pinned = draft.packet && !connection->is_extra ? NULL : connection,
        .draft = draft,
    };
    if (copy->pinned) {
        connection->pins++;
        connection->claims++;
    }
    connection->route->filling++;
    chunk->transfer->holds++;
    engine_queue_job(engine, &copy->job);
}

static struct packet_header data_header(const struct chunk *chunk)
{
    return (struct packet_header){.kind = PACKET_DATA,
                                  .context = chunk->transfer->stream->context->id,
                                  .message = chunk->transfer->message,
                                  .offset = chunk->grant->offset};
}

static void pace(struct connection *connection, struct packet *packet, uint32_t length)
{
    packet->paced_bytes = length;
    if (length)
        pacing_start(&connection->pacing, length, engine_now(engine_of(connection)));
}

static bool send_as_packet(struct connection *connection, struct chunk *chunk)
{
    struct packet_header header = data_header(chunk);
    struct draft draft;

    chunk->length = (uint32_t)smaller(chunk->length, connection->carrier->link->payload_max);
    if (!outbox_begin(connection, &header, chunk->length, &draft))
        return false;

    /* The link may never report an inline packet sent, and it would then count as in flight for good. */
    if (draft.packet && sizeof header + chunk->length > connection->carrier->link->inline_max)
        pace(connection, draft.packet, chunk->length);
    fill(connection, chunk, draft, draft.header + 1);
    return true;
}

static void aim(struct connection *connection, struct packet *packet, const struct chunk *chunk, bool ack_now)
{
    packet->chunk = data_header(chunk);
    packet->send.length = chunk->length;
    packet->send.remote_address = chunk->grant->address;
    packet->send.remote_key = chunk->grant->keys[connection->remote_rail];
    packet->send.immediate = chunk->grant->immediate | (ack_now ? ACK_NOW : 0);
    pace(connection, packet, chunk->length);
}

static bool is_last(const struct chunk *chunk)
{
    return chunk->transfer->moved + chunk->length == chunk->transfer->length;
}

/* After a message's last chunk nothing may come back for long, and the pool would grow for the next peer. */
static bool is_wanted_back(const struct buffer_pool *pool, const struct chunk *chunk)
{
    return pool->taken > (is_last(chunk) ? pool->count : pool->most) / 2;
}

/* The send is then over only when its last chunk on each path is acknowledged. Returns whether to ask. */
static bool lend(const struct connection *connection, struct packet *packet, const struct chunk *chunk)
{
    packet->lender = chunk->transfer;
    chunk->transfer->holds++;
    return connection->is_extra || connection->spread.count || is_last(chunk);
}

/* Bytes that go again are not counted again. */
static uint64_t fresh_bytes(const struct chunk *chunk)
{
    return chunk->length - smaller(chunk->length, chunk->transfer->returned);
}

static void write_in_place(struct connection *connection, struct packet *packet, const struct chunk *chunk,
                           const struct region *region)
{
    struct transfer *transfer = chunk->transfer;

    packet->send.data = transfer->data + chunk->grant->offset;
    packet->send.local_key = region->local_key;
    packet->rail_keys = region->rail_keys;
    aim(connection, packet, chunk, lend(connection, packet, chunk));
    outbox_commit(connection, &(struct draft){.packet = packet});
    count(engine_of(connection), transfer->stream->context, COUNTER_ZERO_COPY_BYTES, fresh_bytes(chunk));
}

static bool send_as_write(struct connection *connection, struct chunk *chunk)
{
    struct carrier *carrier = connection->carrier;
    /* Slow paths take many short chunks, which must not each hold a whole staging buffer. */
    enum buffer_use use = chunk->length <= carrier->link->payload_max ? BUFFERS_LARGE : BUFFERS_STAGING;
    struct supply *staging = &carrier->supplies[use];
    const struct region *region =
        chunk->transfer->gpu
            ? chunk->transfer->gpu
            : allocations_find(&carrier->engine->allocations, chunk->transfer->data, chunk->transfer->length);
    struct packet *packet = outbox_reserve(connection);

    if (!packet)
        return false;

    chunk->length = (uint32_t)smaller(chunk->length, round_down(carrier->link->write_max, CHUNK_UNIT));
    if (region && region->registration) {
        write_in_place(connection, packet, chunk, region);
        return true;
    }

    packet->buffer = supply_take(carrier, use);
    /* It cannot go as a packet, but it can go from a packet's buffer, of which there are always some. */
    if (!packet->buffer && chunk->transfer->is_direct && !staging->growing) {
        staging = &carrier->supplies[BUFFERS_LARGE];
        chunk->length = (uint32_t)smaller(chunk->length, carrier->link->payload_max);
        packet->buffer = supply_take(carrier, BUFFERS_LARGE);
    }
    if (!packet->buffer) {
        outbox_discard(carrier->engine, connection->outgoing, packet);
        if (staging->growing)
            return false;
        outbox_seek_all_acks(carrier);
        /* Staging that our own packets hold comes back soon. A frozen peer could hold the rest for long. */
        return !chunk->transfer->is_direct && list_is_empty(&connection->retained) &&
               !connection->outgoing->unposted && send_as_packet(connection, chunk);
    }

    chunk->length = (uint32_t)smaller(chunk->length, STAGING_BYTES);
    packet->send.data = packet->buffer->data;
    packet->send.local_key = packet->buffer->local_key;
    packet->rail_keys = packet->buffer->rail_keys;

    bool is_awaited = chunk->transfer->is_direct && lend(connection, packet, chunk);

    aim(connection, packet, chunk, is_awaited || is_wanted_back(&staging->pool, chunk));
    fill(connection, chunk, (struct draft){.packet = packet}, packet->buffer->data);
    return true;
}

static void end_turn(struct transfer *transfer)
{
    struct stream *stream = transfer->stream;

    if (transfer->moved == transfer->length)
        transfer_close(transfer);
    else if (list_is_empty(&transfer->grants))
        list_remove(&transfer->queued);

    list_remove(&stream->turn);
    if (!list_is_empty(&stream->bulk))
        list_append(&stream->route->round, &stream->turn);
}

static bool return_grant(struct connection *lead, const struct chunk *chunk)
{
    if (!direct_return(lead, chunk->transfer, chunk->grant->offset, chunk->grant->length))
        return false;

    stashed_free(chunk->source);
    end_turn(chunk->transfer);
    return true;
}

static void move_past(struct connection *connection, const struct chunk *chunk)
{
    struct transfer *transfer = chunk->transfer;
    struct stream *stream = transfer->stream;
    struct grant *grant = chunk->grant;

    grant->offset += chunk->length;
    grant->length -= chunk->length;
    grant->immediate += chunk->length / CHUNK_UNIT;
    if (grant->address)
        grant->address += chunk->length;
    if (!grant->length)
        stashed_free(chunk->source);

    transfer->moved += chunk->length;
    trace_chunk(connection, transfer, chunk->length);
    connection_count_chunk(connection, chunk->length);
    count(engine_of(connection), stream->context, COUNTER_BYTES_SENT, fresh_bytes(chunk));
    transfer->returned -= smaller(chunk->length, transfer->returned);
    end_turn(transfer);
}

static struct connection *choose_path(struct connection *lead, const struct stream *stream,
                                      uint32_t *allowance)
{
    const struct link *link = lead->carrier->link;

    if (!link->ops->claim)
        return steer_chunk(lead, stream, allowance);

    /* One claim at a time, so that copying out and reducing in take turns while both are in cache. */
    *allowance = link->payload_max;
    return lead->claims ? NULL : lead;
}

bool send_next_chunk(struct connection *lead)
{
    const struct link *link = lead->carrier->link;
    struct stream *stream = container_of(lead->route->round.next, struct stream, turn);
    struct chunk chunk = {.transfer = container_of(stream->bulk.next, struct transfer, queued)};
    uint32_t allowance;
    struct connection *connection = choose_path(lead, stream, &allowance);

    if (!connection)
        return false;

    chunk.source = container_of(chunk.transfer->grants.next, struct stashed, node);
    chunk.grant = (struct grant *)chunk.source->payload;
    chunk.length = (uint32_t)smaller(chunk.grant->length, allowance);

    bool has_address =
        chunk.grant->address && chunk.source->generation == lead->generation && link->write_max >= CHUNK_UNIT;

    if (!has_address && chunk.transfer->is_direct)
        return return_grant(lead, &chunk);
    if (!(has_address ? send_as_write(connection, &chunk) : send_as_packet(connection, &chunk)))
        return false;

    move_past(connection, &chunk);
    return true;
}
