/* What links report: counts each arrival, reads its acknowledgement and credit, and passes it on. */
#include "qp/bundle.h"
#include "qp/direct.h"
#include "qp/pairing.h"
#include "qp/slowness.h"
#include "qp/transfer.h"

static void on_up(void *owner)
{
    struct connection *connection = owner;

    connection->link_up = true;
    connection_touch(connection);
}

/* Either end may choose the rails of the next lead, so both have to turn away from these. Without being told,
 * an end with one rail would never ask for another of the peer's. */
static bool must_tell_of_cut(const struct connection *connection)
{
    uint32_t rails = connection->carrier->link->rail_count;

    return connection->state == CONNECTION_UP && !connection->is_extra &&
           (rails > 1 || (rails && connection->passive && !connection->proven));
}

static void on_failed(void *owner, enum channel_failure failure, const char *reason)
{
    struct connection *connection = owner;

    connection->unreachable |= failure == CHANNEL_UNREACHABLE;
    if (failure == CHANNEL_TIMED_OUT)
        slowness_note_timeout(connection);
    connection->is_cut |= must_tell_of_cut(connection);
    connection_close(connection, reason);
}

static inline void count_received(struct connection *connection, bool ack_now)
{
    connection->received++;
    connection->used = true;

    /* An arrival confirms a connection that is coming up, and may complete a drain. */
    if (connection->state != CONNECTION_UP) {
        connection->confirmed = true;
        connection_touch(connection);
    }

    if (connection->carrier->link->ops->post &&
        (ack_now || connection->received - connection->reported >= ACK_EVERY)) {
        connection->owes_ack = true;
        route_activate(connection->route);
    }
}

static bool take_ack(struct connection *connection, uint16_t ack)
{
    if (!connection->carrier->link->ops->post || outbox_acknowledge(connection, ack))
        return true;

    peer_reject_packet(connection->peer, "an acknowledgement of packets that were never sent");
    return false;
}

static inline bool charge(struct connection *connection, const struct packet_header *header, uint32_t length)
{
    struct engine *engine = engine_of(connection);
    uint32_t cost = credit_cost(length);

    /* Replays were paid for with loans since revoked, which came to one pool at most. */
    if (header->flags & PACKET_REPLAYED)
        return engine->credit - cost >= -2 * credit_pool_size(engine);
    if (cost > connection->loan)
        return false;

    connection->loan -= cost;
    engine->credit += cost;
    if (connection->loan < credit_full_loan(connection) / 2 &&
        credit_to_lend(connection) > connection->loan) {
        connection->owes_credit = true;
        route_activate(connection->route);
    }
    return true;
}

static __attribute__((noinline)) void take_bundle(struct connection *connection,
                                                  const struct packet_header *bundle, uint32_t length)
{
    const char *place = (const char *)(bundle + 1);

    while (length && !connection->peer->lost) {
        const struct packet_header *header = bundle_next(&place, &length);

        if (header && charge(connection, bundle, header->length))
            receive_eager(connection, header, header->length);
        else
            peer_reject_packet(connection->peer, "a malformed bundle, or one that it had no credit for");
    }
}

static enum packet_verdict on_packet(void *owner, const void *data, uint32_t packet_length)
{
    struct connection *connection = owner;
    const struct packet_header *header = data;
    uint32_t length = packet_length - (uint32_t)sizeof *header;

    if (connection->peer->lost)
        return PACKET_TAKEN;
    if (length > connection->carrier->link->payload_max) {
        peer_reject_packet(connection->peer, "a packet of an impossible length");
        return PACKET_TAKEN;
    }

    count_received(connection, false);
    if (!take_ack(connection, header->ack))
        return PACKET_TAKEN;
    connection->borrowed = header->credit;

    if (header->kind == PACKET_EAGER && charge(connection, header, length))
        return receive_eager(connection, header, length);
    if (header->kind == PACKET_DATA)
        return receive_data(connection, header, length);

    if (header->kind == PACKET_GRANT && length == sizeof(struct grant))
        send_hear_grant(connection, header);
    else if (header->kind == PACKET_ASK)
        receive_hear_ask(connection, header);
    else if (header->kind == PACKET_RETURN && length == sizeof(struct grant))
        direct_hear_return(connection, header);
    else if (header->kind == PACKET_BUNDLE)
        take_bundle(connection, header, length);
    else if (header->kind == PACKET_ARRIVALS && length <= CHUNKS_PER_REPORT * sizeof(struct arrival))
        transit_hear(connection->lead, header, length);
    else if (header->kind != PACKET_CREDIT)
        peer_reject_packet(connection->peer, "a malformed packet, or one that it had no credit for");
    return PACKET_TAKEN;
}

static void on_written(void *owner, uint32_t immediate, uint32_t length)
{
    struct connection *connection = owner;

    if (connection->peer->lost)
        return;
    count_received(connection, immediate & ACK_NOW);
    receive_written(connection, immediate, length);
}

static void on_signalled(void *owner, uint32_t value)
{
    struct connection *connection = owner;

    connection->signalled = true;
    if (value & ACK_ANSWER && !connection->proven)
        pairing_confirm(connection);
    if (take_ack(connection, (uint16_t)value) && value & ACK_NOW) {
        connection->owes_ack = true;
        route_activate(connection->route);
    }
}

const struct link_events connection_events = {
    .up = on_up,
    .failed = on_failed,
    .closed = connection_link_closed,
    .packet = on_packet,
    .written = on_written,
    .signalled = on_signalled,
    .sent = outbox_link_sent,
};
