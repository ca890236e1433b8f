/* The start of a send: a small message goes at once against credit, and any other waits for its grants. */
#include "qp/stash.h"
#include "qp/transfer.h"

static bool is_small(const struct connection *connection, const struct transfer *transfer)
{
    return transfer->length <= connection->carrier->link->payload_max;
}

static bool can_afford(const struct connection *connection, const struct transfer *transfer)
{
    return !transfer->must_ask && is_small(connection, transfer) &&
           credit_cost(transfer->length) <= connection->borrowed - connection->spent;
}

static inline bool send_eagerly(struct connection *connection, struct transfer *transfer)
{
    struct packet_header header = transfer_header(transfer, PACKET_EAGER);
    struct draft draft;

    if (!outbox_begin(connection, &header, (uint32_t)transfer->length, &draft))
        return false;

    transfer_pack(connection, transfer, draft.header + 1);
    outbox_commit(connection, &draft);
    return true;
}

/* A receiver grants unasked only a large message that it can foresee. */
static bool must_speak_first(const struct connection *connection, const struct transfer *transfer)
{
    return is_small(connection, transfer) || transfer->message & MESSAGE_ANNOUNCED;
}

bool send_announce(struct connection *connection, struct transfer *transfer)
{
    if (can_afford(connection, transfer)) {
        if (!send_eagerly(connection, transfer))
            return false;
        transfer_close(transfer);
        return true;
    }

    if (must_speak_first(connection, transfer)) {
        struct packet_header header = transfer_header(transfer, PACKET_ASK);
        struct draft draft;

        if (!outbox_begin(connection, &header, 0, &draft))
            return false;
        outbox_commit(connection, &draft);
    }
    list_remove(&transfer->queued);
    return true;
}

static void accept_grant(struct transfer *transfer, struct stashed *stashed)
{
    const struct grant *grant = (const struct grant *)stashed->payload;
    struct stream *stream = transfer->stream;

    if (!transfer_agrees(transfer, &stashed->header.signature)) {
        stashed_free(stashed);
        return;
    }

    if (grant->offset > transfer->length || grant->length > transfer->length - grant->offset ||
        grant->length > transfer->length - transfer->granted ||
        (grant->address && grant->length > (uint64_t)GRANT_OFFSETS * CHUNK_UNIT)) {
        peer_reject_packet(stashed->peer, "a grant outside its message");
        stashed_free(stashed);
        return;
    }

    transfer->is_direct |= !!(stashed->header.flags & PACKET_DIRECT);
    if (list_is_empty(&transfer->grants))
        list_move_last(&stream->bulk, &transfer->queued);
    list_append(&transfer->grants, &stashed->node);
    transfer->granted += grant->length;
    list_append_once(&stream->route->round, &stream->turn);
    route_activate(stream->route);
}

void send_hear_grant(struct connection *connection, const struct packet_header *header)
{
    struct transfer *transfer = transfer_find(connection->peer, header);
    struct stashed *stashed = transfer ? stashed_create(connection, header, sizeof(struct grant)) : NULL;

    if (stashed)
        accept_grant(transfer, stashed);
    else if (transfer)
        peer_lose_for_memory(connection->peer);
    else
        transfer_stash(connection, header, sizeof(struct grant));
}

static __attribute__((noinline)) void send_later(struct transfer *transfer)
{
    struct route *route = transfer->stream->route;
    uint64_t key = transfer_own_key(transfer);
    struct stashed *grant;

    transfer_register(transfer, key);
    if (route->peer->lost) {
        transfer_abandon(transfer, OUTCOME_PEER_LOST);
        return;
    }

    list_append(&route->urgent, &transfer->queued);
    while (transfer->open && (grant = stash_take(transfer, key)))
        accept_grant(transfer, grant);
    route_activate(route);
}

bool transfer_send(struct transfer *transfer)
{
    struct route *route = transfer->stream->route;
    struct connection *connection = route->connection;

    transfer->is_send = true;
    transfer->outcome = OUTCOME_DONE;

    if (!connection || connection->state != CONNECTION_UP || connection->must_close ||
        !list_is_empty(&route->urgent) || engine_is_in_burst(engine_of(connection)) ||
        !can_afford(connection, transfer) || !send_eagerly(connection, transfer)) {
        send_later(transfer);
        return false;
    }

    if (!list_is_empty(&route->outgoing.ready)) {
        outbox_flush(connection);
        if (!list_is_empty(&route->outgoing.ready))
            route_activate(route);
    }
    return true;
}
