/* Places or reduces arriving chunks by their offset, straight from where the link left them. */
#include "lib/memory/ordered.h"
#include "qp/landing.h"
#include "qp/stash.h"
#include "qp/trace.h"
#include "qp/transfer.h"

static inline void apply(const struct transfer *transfer, uint64_t offset, const void *chunk, uint32_t length)
{
    if (!length)
        return;

    char *target = transfer->data + offset;

    if (transfer->combine)
        transfer->combine(target, transfer->operand + offset, chunk, length >> transfer->element_shift);
    else if (transfer->stream->context->copies_in_order)
        copy_in_order(target, chunk, length);
    else
        engine_copy(transfer->stream->context->engine, target, chunk, length);
}

static void run_apply(struct job *job)
{
    const struct copy *copy = container_of(job, struct copy, job);

    apply(copy->transfer, copy->offset, copy->place, copy->length);
}

static void finish_apply(struct job *job)
{
    struct copy *copy = container_of(job, struct copy, job);
    struct engine *engine = copy->transfer->stream->context->engine;

    if (copy->pinned) {
        copy->pinned->carrier->link->ops->release(copy->pinned->channel);
        connection_unpin(copy->pinned);
    } else {
        landing_finish_reading(copy->landing);
    }
    transfer_let_go(copy->transfer);
    recycler_give(&engine->spare_copies, copy);
}

/* Applies the chunk now, or returns a queued job that the caller ties to the chunk's memory. */
static inline struct copy *apply_or_defer(struct transfer *transfer, uint64_t offset, const void *chunk,
                                          uint32_t length, bool can_wait)
{
    struct engine *engine = transfer->stream->context->engine;
    struct copy *copy =
        can_wait && length >= JOB_BYTES_LEAST ? recycler_take(&engine->spare_copies, sizeof *copy) : NULL;

    if (!copy) {
        apply(transfer, offset, chunk, length);
        return NULL;
    }

    *copy = (struct copy){.job = {.run = run_apply, .finish = finish_apply},
                          .transfer = transfer,
                          .offset = offset,
                          .length = length,
                          .place = (void *)chunk};
    transfer->holds++;
    engine_queue_job(engine, &copy->job);
    return copy;
}

static inline void count_arrival(struct transfer *transfer, uint32_t length)
{
    struct context *context = transfer->stream->context;

    count(context->engine, context, COUNTER_BYTES_RECEIVED, length);
    transfer->moved += length;
    if (transfer->moved == transfer->length)
        transfer_close(transfer);
}

static inline enum packet_verdict take_packet(struct connection *connection, struct transfer *transfer,
                                              uint64_t offset, const void *chunk, uint32_t length)
{
    struct copy *copy =
        apply_or_defer(transfer, offset, chunk, length, connection->carrier->link->ops->release);

    if (copy) {
        copy->pinned = connection;
        connection->pins++;
    }
    count_arrival(transfer, length);
    return copy ? PACKET_HELD : PACKET_TAKEN;
}

static bool is_whole_message(struct transfer *transfer, const struct packet_header *header, uint32_t length)
{
    if (!transfer_agrees(transfer, &header->signature))
        return false;
    if (length == transfer->length && !transfer->granted && !transfer->is_direct)
        return true;

    peer_reject_packet(transfer->stream->route->peer,
                       transfer->is_direct ? "a packet for GPU memory" : "a message of the wrong length");
    transfer_abandon(transfer, OUTCOME_PEER_LOST);
    return false;
}

enum packet_verdict receive_eager(struct connection *connection, const struct packet_header *header,
                                  uint32_t length)
{
    struct transfer *transfer = transfer_find(connection->peer, header);

    if (!transfer)
        transfer_stash(connection, header, length);
    else if (is_whole_message(transfer, header, length))
        return take_packet(connection, transfer, 0, header + 1, length);
    return PACKET_TAKEN;
}

/* Whether the chunk is one that was granted and has not come before. */
static bool is_new_chunk(struct transfer *transfer, uint64_t offset, uint32_t length)
{
    struct context *context = transfer->stream->context;
    bool was_granted = offset <= transfer->granted && length <= transfer->granted - offset;
    bool is_cut_well =
        offset % CHUNK_UNIT == 0 && (length % CHUNK_UNIT == 0 || offset + length == transfer->length);
    enum range_verdict verdict =
        was_granted && is_cut_well ? ranges_add(&transfer->arrived, offset, length) : RANGE_REFUSED;

    if (verdict == RANGE_DUPLICATE)
        count(context->engine, context, COUNTER_DROPPED, 1);
    else if (verdict == RANGE_REFUSED)
        peer_reject_packet(transfer->stream->route->peer, "a chunk that was not granted");
    else if (verdict == RANGE_NO_MEMORY)
        peer_lose_for_memory(transfer->stream->route->peer);
    return verdict == RANGE_NEW;
}

enum packet_verdict receive_data(struct connection *connection, const struct packet_header *header,
                                 uint32_t length)
{
    struct transfer *transfer = transfer_find(connection->peer, header);
    uint64_t offset = header->offset;

    if (transfer && transfer->is_direct) {
        peer_reject_packet(connection->peer, "a packet in place of a WRITE");
        return PACKET_TAKEN;
    }

    /* A cancelled receive's data may still come. */
    if (!transfer || !is_new_chunk(transfer, offset, length))
        return PACKET_TAKEN;

    trace_chunk(connection, transfer, length);
    connection_count_chunk(connection, length);
    transit_note_arrival(connection);

    struct landing *unused = transfer->landings ? landing_covering(transfer, offset) : NULL;

    if (unused)
        landing_fill(unused, length);
    return take_packet(connection, transfer, offset, header + 1, length);
}

void receive_written(struct connection *connection, uint32_t immediate, uint32_t length)
{
    struct landing *landing = landing_find(connection->lead, immediate);
    uint32_t start = immediate % GRANT_OFFSETS * CHUNK_UNIT;

    if (!landing || start > landing->length || length > landing->length - start) {
        peer_reject_packet(connection->peer, "a WRITE outside its grant");
        return;
    }

    struct transfer *transfer = landing->transfer;
    uint64_t offset = landing->offset + start;

    if (!transfer->open || !is_new_chunk(transfer, offset, length))
        return;

    trace_chunk(connection, transfer, length);
    connection_count_chunk(connection, length);
    transit_note_arrival(connection);
    if (landing->buffer) {
        struct copy *copy = apply_or_defer(transfer, offset, landing->buffer->data + start, length, true);

        if (copy) {
            copy->landing = landing;
            landing->readers++;
        }
    } else {
        count(engine_of(connection), transfer->stream->context, COUNTER_ZERO_COPY_BYTES, length);
    }
    count_arrival(transfer, length);
    landing_fill(landing, length);
}

/* Small ones have their own queue, where they never wait for a place to land. */
static void seek_grant(struct transfer *transfer, bool is_small)
{
    struct route *route = transfer->stream->route;

    list_move_last(is_small && !transfer->is_direct ? &route->urgent : landing_queue(transfer),
                   &transfer->queued);
    route_activate(route);
}

static bool is_surely_small(const struct transfer *transfer)
{
    const struct connection *connection = transfer->stream->route->connection;

    if (transfer->length <= CHUNK_UNIT)
        return true;
    return connection && connection->was_up && transfer->length <= connection->carrier->link->payload_max;
}

static void hear_ask(struct transfer *transfer, const struct packet_header *ask)
{
    if (!transfer_agrees(transfer, &ask->signature) || transfer->asked)
        return;

    transfer->asked = true;
    transfer->is_direct |= ask->flags & PACKET_DIRECT && transfer->length;
    if (!transfer->granted)
        seek_grant(transfer, is_surely_small(transfer));
}

void receive_hear_ask(struct connection *connection, const struct packet_header *header)
{
    struct transfer *transfer = transfer_find(connection->peer, header);

    if (transfer)
        hear_ask(transfer, header);
    else
        transfer_stash(connection, header, 0);
}

static __attribute__((noinline)) void receive_stashed(struct transfer *transfer, struct stashed *stashed)
{
    if (stashed->header.kind == PACKET_ASK) {
        hear_ask(transfer, &stashed->header);
    } else if (is_whole_message(transfer, &stashed->header, stashed->length)) {
        apply(transfer, 0, stashed->payload, stashed->length);
        count_arrival(transfer, stashed->length);
    }
    stashed_free(stashed);
}

void transfer_receive(struct transfer *transfer)
{
    struct peer *peer = transfer->stream->route->peer;

    transfer->is_send = false;
    transfer->asked = false;
    transfer->outcome = OUTCOME_DONE;

    uint64_t key = transfer_own_key(transfer);
    struct stashed *stashed = peer->engine->stash.count ? stash_take(transfer, key) : NULL;

    transfer_register(transfer, key);
    if (stashed)
        receive_stashed(transfer, stashed);
    else if (!is_surely_small(transfer))
        seek_grant(transfer, false);

    if (peer->lost)
        transfer_abandon(transfer, OUTCOME_PEER_LOST);
}
