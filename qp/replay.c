/* What becomes of kept packets when their connection ends. A WRITE is never repeated: its address was good
 * only for the connection that granted it, so its bytes go again as data packets, or its range is
 * returned for a new grant. */
#include "qp/direct.h"
#include "qp/outbox.h"
#include "qp/transfer.h"

#include <string.h>

/* Short WRITEs are staged in packet buffers, and may hold all of them. So they cannot wait for another. */
static void turn_into_data(struct packet *packet)
{
    char *bytes = packet->buffer->data;

    memmove(bytes + sizeof packet->chunk, bytes, packet->send.length);
    memcpy(bytes, &packet->chunk, sizeof packet->chunk);
    packet->send = (struct link_send){.data = bytes,
                                      .length = (uint32_t)sizeof packet->chunk + packet->send.length,
                                      .local_key = packet->buffer->local_key};
}

static bool is_direct(const struct packet *packet)
{
    return packet->lender && packet->lender->is_direct;
}

void outbox_queue_again(struct route *route, struct packet *packet)
{
    const struct supply *supplies = route->peer->engine->carriers[LINK_VERBS].supplies;
    bool must_write = is_direct(packet);

    packet->paced_bytes = 0;
    if (must_write && packet->buffer) {
        buffer_return(packet->buffer);
        packet->buffer = NULL;
    } else if (packet->send.remote_address && packet->buffer &&
               packet->buffer->pool == &supplies[BUFFERS_LARGE].pool) {
        turn_into_data(packet);
    }

    if (must_write || packet->send.remote_address) {
        route->outgoing.unposted--;
        list_move_last(&route->stale, &packet->node);
    } else {
        ((struct packet_header *)(void *)packet->buffer->data)->flags |= PACKET_REPLAYED;
        list_move_last(&route->outgoing.ready, &packet->node);
    }
}

uint32_t outbox_take_back(struct connection *connection)
{
    struct engine *engine = engine_of(connection);
    struct route *route = connection->route;
    uint32_t stuck_bytes = 0;
    struct list unsent;

    if (connection->peer_received - connection->acknowledged > connection->sent - connection->acknowledged) {
        peer_reject_packet(connection->peer, "an impossible count of received packets");
        return 0;
    }
    outbox_acknowledge(connection, (uint16_t)connection->peer_received);

    list_init(&unsent);
    list_for_each (node, &connection->retained) {
        struct packet *packet = packet_in(node);
        const struct packet_header *header = packet->send.remote_address ? &packet->chunk : packet->send.data;

        if (!stuck_bytes)
            stuck_bytes = packet->send.length;
        if (!packet->send.data)
            continue;

        count(engine, context_find(engine, header->context), COUNTER_REPLAYS, 1);
        list_move_last(&unsent, node);
        route->outgoing.unposted++;
    }

    list_append_all(&unsent, &connection->outgoing->ready);
    route->outgoing.unposted += connection->own_outgoing.unposted;
    connection->own_outgoing.unposted = 0;
    list_for_each (node, &unsent)
        outbox_queue_again(route, packet_in(node));
    return stuck_bytes;
}

void outbox_drop_retained(struct connection *connection)
{
    list_for_each (node, &connection->retained)
        packet_free(engine_of(connection), packet_in(node));
    list_for_each (node, &connection->own_outgoing.ready)
        outbox_discard(engine_of(connection), &connection->own_outgoing, packet_in(node));
}

void outbox_drop_unposted(struct route *route)
{
    list_for_each (node, &route->outgoing.ready)
        outbox_discard(route->peer->engine, &route->outgoing, packet_in(node));
    list_for_each (node, &route->stale)
        packet_free(route->peer->engine, packet_in(node));
}

bool packet_is_abandoned(const struct packet *packet)
{
    return packet->lender && packet->lender->outcome != OUTCOME_DONE;
}

static void forget_unposted(struct engine *engine, struct outgoing *outgoing)
{
    list_for_each (node, &outgoing->ready) {
        if (packet_is_abandoned(packet_in(node)))
            outbox_discard(engine, outgoing, packet_in(node));
    }
}

static void forget_posted(struct connection *connection)
{
    list_for_each (node, &connection->retained) {
        struct packet *packet = packet_in(node);

        if (!packet_is_abandoned(packet))
            continue;
        if (connection->state != CONNECTION_CLOSED) {
            connection_close(connection, NULL);
            return;
        }

        /* It stays as an empty place, because the peer's count still includes it. */
        transfer_let_go(packet->lender);
        packet->lender = NULL;
        packet->send.data = NULL;
    }
}

void outbox_forget_abandoned(struct route *route)
{
    struct engine *engine = route->peer->engine;

    forget_unposted(engine, &route->outgoing);
    list_for_each (node, &route->stale) {
        if (packet_is_abandoned(packet_in(node)))
            packet_free(engine, packet_in(node));
    }
    for_each_path (path, route->connection) {
        forget_unposted(engine, &path->own_outgoing);
        forget_posted(path);
    }
}

bool outbox_resend_stale(struct connection *connection)
{
    struct route *route = connection->route;
    struct packet *stale = packet_in(route->stale.next);
    uint32_t length = (uint32_t)smaller(stale->send.length, connection->carrier->link->payload_max);
    struct draft draft;

    if (is_direct(stale))
        return direct_return_write(connection, stale);
    if (!outbox_begin(connection, &stale->chunk, length, &draft))
        return false;

    memcpy(draft.header + 1, stale->send.data, length);
    outbox_commit(connection, &draft);

    stale->chunk.offset += length;
    stale->send.data = (const char *)stale->send.data + length;
    stale->send.length -= length;
    if (!stale->send.length)
        packet_free(engine_of(connection), stale);
    return true;
}
