/* Posting, and the release of what has been acknowledged. */
#include "qp/outbox.h"

#include "qp/pairing.h"
#include "qp/slowness.h"
#include "qp/supply.h"
#include "qp/transfer.h"

struct packet *outbox_reserve(struct connection *connection)
{
    if (connection->outgoing->unposted + (connection->sent - connection->acknowledged) >= OUTBOX_WINDOW)
        return NULL;

    struct packet *packet = recycler_take(&engine_of(connection)->spare_packets, sizeof *packet);

    if (packet) {
        *packet = (struct packet){0};
        list_init(&packet->node);
        connection->outgoing->unposted++;
    }
    return packet;
}

void packet_free(struct engine *engine, struct packet *packet)
{
    list_remove(&packet->node);
    if (packet->buffer)
        buffer_return(packet->buffer);
    if (packet->lender)
        transfer_let_go(packet->lender);
    recycler_give(&engine->spare_packets, packet);
}

void outbox_discard(struct engine *engine, struct outgoing *outgoing, struct packet *packet)
{
    outgoing->unposted--;
    packet_free(engine, packet);
}

bool outbox_begin_retained(struct connection *connection, uint32_t length, struct draft *out)
{
    struct carrier *carrier = connection->carrier;
    enum buffer_use use = length <= SMALL_BYTES ? BUFFERS_SMALL : BUFFERS_LARGE;
    struct packet *packet = outbox_reserve(connection);

    if (!packet)
        return false;

    packet->buffer = supply_take(carrier, use);
    if (!packet->buffer) {
        outbox_discard(carrier->engine, connection->outgoing, packet);
        if (!carrier->supplies[use].growing)
            outbox_seek_all_acks(carrier);
        return false;
    }

    packet->send = (struct link_send){
        .data = packet->buffer->data, .length = length, .local_key = packet->buffer->local_key};
    packet->rail_keys = packet->buffer->rail_keys;
    *out = (struct draft){.header = (struct packet_header *)(void *)packet->buffer->data, .packet = packet};
    return true;
}

void outbox_seek_ack(struct connection *connection)
{
    if (connection->state != CONNECTION_UP || list_is_empty(&connection->retained) ||
        connection->acknowledged == connection->sent || connection->ack_asked_through == connection->sent)
        return;

    connection->wants_ack = true;
    route_activate(connection->route);
}

void outbox_seek_all_acks(struct carrier *carrier)
{
    for (const struct carrier *each = carrier->engine->carriers;
         each < carrier->engine->carriers + LINK_KINDS; each++) {
        if (each->supplies != carrier->supplies)
            continue;
        list_for_each (node, &each->holding)
            outbox_seek_ack(container_of(node, struct connection, in_pool));
    }
}

static void prepare_to_post(struct connection *connection, struct packet *packet)
{
    connection->sent++;
    connection->carrier->in_flight += packet->paced_bytes;
    if (packet->send.remote_address || ((const struct packet_header *)packet->send.data)->kind == PACKET_DATA)
        transit_note_post(connection);
    if (packet->rail_keys)
        packet->send.local_key = packet->rail_keys->local[connection->wish.rail];
    if (!packet->send.remote_address) {
        outbox_stamp(connection, (struct packet_header *)(void *)packet->buffer->data);
    } else if (packet->send.immediate & ACK_NOW) {
        connection->ack_asked_through = connection->sent;
        connection->wants_ack = false;
    }
    list_append(&connection->retained, &packet->node);
}

static bool signal_if_owed(struct connection *connection)
{
    const struct link_ops *ops = connection->carrier->link->ops;

    if (!(connection->owes_ack || connection->wants_ack) || !ops->room(connection->channel))
        return false;

    ops->signal(connection->channel, (uint16_t)connection->received | (connection->wants_ack ? ACK_NOW : 0) |
                                         (connection->owes_ack ? ACK_ANSWER : 0));
    if (connection->wants_ack)
        connection->ack_asked_through = connection->sent;
    connection->reported = connection->received;
    connection->owes_ack = false;
    connection->wants_ack = false;
    return true;
}

bool outbox_flush(struct connection *connection)
{
    const struct link_ops *ops = connection->carrier->link->ops;
    struct outgoing *outgoing = connection->outgoing;
    struct link_send sends[LINK_DEPTH];
    uint32_t count = 0;

    if (!ops->post)
        return false;

    /* A WRITE has no header to carry an acknowledgement, which must not wait behind it. */
    bool signalled = connection->owes_ack && !list_is_empty(&outgoing->ready) &&
                     packet_in(outgoing->ready.next)->send.remote_address && signal_if_owed(connection);
    uint32_t room = (uint32_t)smaller(ops->room(connection->channel), LINK_DEPTH);

    while (count < room && !list_is_empty(&outgoing->ready)) {
        struct packet *packet = packet_in(list_pop(&outgoing->ready));

        prepare_to_post(connection, packet);
        sends[count++] = packet->send;
    }

    if (count) {
        outgoing->unposted -= count;
        connection->carrier->unfinished += count;
        connection->used = true;
        ops->post(connection->channel, sends, count);
    }
    return signal_if_owed(connection) || signalled || count;
}

/* A packet's memory is free once the peer has it and the link has done with it. */
static void retire(struct connection *connection)
{
    uint32_t inline_max = connection->carrier->link->inline_max;

    while (connection->retired != connection->acknowledged) {
        struct packet *packet = packet_in(connection->retained.next);
        bool was_copied =
            !packet->paced_bytes && !packet->send.remote_address && packet->send.length <= inline_max;

        if (!was_copied && (int32_t)(connection->completed - connection->retired) <= 0)
            return;

        packet_free(engine_of(connection), packet);
        connection->retired++;
    }
}

bool outbox_acknowledge(struct connection *connection, uint16_t ack)
{
    uint16_t newly = (uint16_t)(ack - connection->acknowledged);

    if (newly > connection->sent - connection->acknowledged)
        return false;

    if (newly) {
        connection->acknowledged += newly;
        connection->route->failures = 0;
        /* A closed connection's count is old news. */
        connection->peer->is_doubted &= connection->state == CONNECTION_CLOSED;
        if (!connection->proven)
            pairing_confirm(connection);
        retire(connection);
    }
    return true;
}

void outbox_link_sent(void *owner, uint32_t count)
{
    struct connection *connection = owner;
    uint32_t first = connection->completed;
    uint32_t number = connection->sent;
    uint32_t bulk_bytes = 0;

    connection->completed += count;
    connection->carrier->unfinished -= count;

    for (struct list *node = connection->retained.previous; node != &connection->retained && number != first;
         node = node->previous) {
        if (--number - first < count)
            bulk_bytes += packet_in(node)->paced_bytes;
    }

    connection->carrier->in_flight -= bulk_bytes;
    if (bulk_bytes) {
        pacing_finish(&connection->pacing, bulk_bytes, engine_now(engine_of(connection)),
                      connection_delay_target(connection), 1 + connection->lead->spread.count);
        slowness_note_chunk(connection);
    }
    retire(connection);
}
