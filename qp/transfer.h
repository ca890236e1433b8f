/* What sends and receives share: finding a transfer by its number, and ending it. */
#ifndef PLAIT_QP_TRANSFER_H
#define PLAIT_QP_TRANSFER_H

#include "qp/outbox.h"

/* Copies and reductions from this size up run outside the lock. */
enum {
    JOB_BYTES_LEAST = 4096
};

/* One chunk, copied or reduced outside the lock. */
struct copy {
    struct job job;
    struct transfer *transfer;
    uint64_t offset; /* In the message. */
    uint32_t length;
    uint32_t generation;
    void *place; /* Where the chunk lies, or goes. */
    struct connection *pinned;
    struct landing *landing;
    struct draft draft;
};

static inline uint64_t transfer_key(const struct peer *peer, uint64_t context, uint64_t message, bool is_send)
{
    return (peer->name.id ^ context) + (message ^ message >> 29) * 2 + is_send;
}

static inline uint64_t transfer_own_key(const struct transfer *transfer)
{
    const struct stream *stream = transfer->stream;

    return transfer_key(stream->route->peer, stream->context->id, transfer->message, transfer->is_send);
}

/* Whether the packet, from `peer`, is for this transfer. */
static inline bool transfer_is(const struct transfer *transfer, const struct peer *peer,
                               const struct packet_header *header)
{
    return transfer->message == header->message && transfer->stream->context->id == header->context &&
           transfer->stream->route->peer == peer && transfer->is_send == (header->kind == PACKET_GRANT);
}

static inline struct transfer *transfer_find(const struct peer *peer, const struct packet_header *header)
{
    uint64_t key = transfer_key(peer, header->context, header->message, header->kind == PACKET_GRANT);

    for (struct table_entry *entry = table_find(&peer->engine->transfers, key); entry;
         entry = table_match(entry->next, key)) {
        struct transfer *transfer = container_of(entry, struct transfer, by_key);

        if (transfer_is(transfer, peer, header))
            return transfer;
    }
    return NULL;
}

static inline struct packet_header transfer_header(const struct transfer *transfer, enum packet_kind kind)
{
    return (struct packet_header){.kind = (uint8_t)kind,
                                  .flags = transfer->gpu ? PACKET_DIRECT : 0,
                                  .context = transfer->stream->context->id,
                                  .message = transfer->message,
                                  .signature = transfer->signature};
}

/* Copies a whole send into a packet, and pays for it. */
static inline void transfer_pack(struct connection *connection, const struct transfer *transfer, void *place)
{
    engine_copy(engine_of(connection), place, transfer->data, transfer->length);
    connection->spent += credit_cost(transfer->length);
    count(engine_of(connection), transfer->stream->context, COUNTER_BYTES_SENT, transfer->length);
}

/* Makes the transfer pending: it can be found, and will end with `done`. */
void transfer_register(struct transfer *transfer, uint64_t key);

/* Every byte has moved, or none ever will. `done` follows when the last hold is let go. */
void transfer_close(struct transfer *transfer);
void transfer_let_go(struct transfer *transfer);
void transfer_abandon(struct transfer *transfer, enum outcome outcome);

/* Abandons the transfer unless the two ends are making the same call. */
bool transfer_agrees(struct transfer *transfer, const struct signature *theirs);

/* send.c */
bool send_announce(struct connection *connection, struct transfer *transfer);
void send_hear_grant(struct connection *connection, const struct packet_header *header);

/* chunks.c: sends the next chunk of the stream whose turn it is. Returns whether it could. */
bool send_next_chunk(struct connection *lead);

/* receive.c */
enum packet_verdict receive_eager(struct connection *connection, const struct packet_header *header,
                                  uint32_t length);
enum packet_verdict receive_data(struct connection *connection, const struct packet_header *header,
                                 uint32_t length);
void receive_hear_ask(struct connection *connection, const struct packet_header *header);
void receive_written(struct connection *connection, uint32_t immediate, uint32_t length);

/* Stashes the packet, or loses the peer if there is no memory for it. */
void transfer_stash(struct connection *connection, const struct packet_header *header, uint32_t length);

#endif
