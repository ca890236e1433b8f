#include "qp/transfer.h"

#include "qp/stash.h"

#include <string.h>

void transfer_register(struct transfer *transfer, uint64_t key)
{
    struct stream *stream = transfer->stream;

    transfer->open = true;
    transfer->is_direct = transfer->gpu;
    transfer->holds = 0;
    transfer->landings = 0;
    transfer->moved = 0;
    transfer->granted = 0;
    transfer->returned = 0;
    transfer->arrived = (struct ranges){0};
    list_init(&transfer->queued);
    list_init(&transfer->grants);
    list_append(&stream->transfers, &transfer->in_stream);
    table_insert(&stream->context->engine->transfers, &transfer->by_key, key);
}

static void finish_if_free(struct transfer *transfer)
{
    if (!transfer->open && !transfer->holds)
        list_append(&transfer->stream->context->engine->finished, &transfer->queued);
}

void transfer_close(struct transfer *transfer)
{
    struct stream *stream = transfer->stream;

    transfer->open = false;
    table_remove(&stream->context->engine->transfers, &transfer->by_key);
    list_remove(&transfer->queued);
    if (list_is_empty(&stream->bulk))
        list_remove(&stream->turn);

    if (transfer->arrived.islands)
        ranges_clear(&transfer->arrived);
    list_for_each (node, &transfer->grants)
        stashed_free(container_of(node, struct stashed, node));
    finish_if_free(transfer);
}

void transfer_let_go(struct transfer *transfer)
{
    transfer->holds--;
    finish_if_free(transfer);
}

void transfer_abandon(struct transfer *transfer, enum outcome outcome)
{
    struct route *route = transfer->stream->route;

    /* A receive that has all its bytes is only waiting for its own jobs. */
    if (transfer->outcome != OUTCOME_DONE || (!transfer->open && (!transfer->holds || !transfer->is_send)))
        return;

    transfer->outcome = outcome;
    transfer->holds++;
    if (transfer->open)
        transfer_close(transfer);

    /* The peer may still write to what it was granted, until its QP is fenced. */
    if (transfer->landings && route->connection)
        connection_close(route->connection, NULL);
    if (transfer->is_send)
        outbox_forget_abandoned(route);
    transfer_let_go(transfer);
}

void transfer_cancel(struct transfer *transfer)
{
    transfer_abandon(transfer, OUTCOME_CANCELLED);
}

bool transfer_agrees(struct transfer *transfer, const struct signature *theirs)
{
    if (!memcmp(&transfer->signature, theirs, sizeof *theirs))
        return true;

    transfer->signature = *theirs;
    transfer_abandon(transfer, OUTCOME_MISMATCH);
    return false;
}

void transfer_stash(struct connection *connection, const struct packet_header *header, uint32_t length)
{
    struct stashed *stashed = stashed_create(connection, header, length);

    if (stashed)
        stash_put(stashed);
    else
        peer_lose_for_memory(connection->peer);
}
