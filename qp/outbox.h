/* Packets on their way out. On shared memory they are built in place. On other links each is kept, unchanged,
 * until the peer acknowledges it, so that it can be replayed on a later connection. */
#ifndef PLAIT_QP_OUTBOX_H
#define PLAIT_QP_OUTBOX_H

#include "qp/credits.h"

enum {
    OUTBOX_WINDOW = LINK_DEPTH,
    ACK_EVERY = OUTBOX_WINDOW / 2
};

struct packet {
    struct list node;
    struct link_send send;
    struct buffer *buffer;
    const struct rail_keys *rail_keys; /* Of its memory; NULL with one rail. */
    struct transfer *lender;           /* The send whose own memory it is read from, now or after a break. */
    uint32_t paced_bytes;              /* What it takes of this connection's pacing window. */
    struct packet_header chunk; /* A WRITE's place in its message, for when it has to go again as data. */
};

/* A packet that is being filled. */
struct draft {
    struct packet_header *header;
    struct packet *packet; /* NULL if it is built in place. */
};

/* Reserves a packet with no buffer, or returns NULL while the window is full. */
struct packet *outbox_reserve(struct connection *connection);
void outbox_discard(struct engine *engine, struct outgoing *outgoing, struct packet *packet);
void packet_free(struct engine *engine, struct packet *packet);
bool packet_is_abandoned(const struct packet *packet);
bool outbox_begin_retained(struct connection *connection, uint32_t length, struct draft *out);

/* Posts the ready packets and the acknowledgement that is owed. Returns whether it posted any. */
bool outbox_flush(struct connection *connection);

/* Returns false if the peer acknowledges what was never sent. */
bool outbox_acknowledge(struct connection *connection, uint16_t ack);
void outbox_link_sent(void *owner, uint32_t count);

/* Has the peer acknowledge what is outstanding, now that its buffers are wanted. */
void outbox_seek_ack(struct connection *connection);
void outbox_seek_all_acks(struct carrier *carrier);

/* After a fence: queues what the peer did not receive. Returns the size of the first such packet, or 0. */
uint32_t outbox_take_back(struct connection *connection);
/* Queues an unposted packet that was built for a connection that has ended. */
void outbox_queue_again(struct route *route, struct packet *packet);
/* Frees all that the connection itself still holds. */
void outbox_drop_retained(struct connection *connection);
void outbox_drop_unposted(struct route *route);

/* Lets go of the memory of abandoned sends, except where a QP may still read it. */
void outbox_forget_abandoned(struct route *route);

/* Sends one packet's worth of a stale WRITE as data, or returns its range. Returns whether it could. */
bool outbox_resend_stale(struct connection *connection);

static inline struct packet *packet_in(const struct list *node)
{
    return container_of(node, struct packet, node);
}

static inline void outbox_stamp(struct connection *connection, struct packet_header *header)
{
    header->ack = (uint16_t)connection->received;
    header->credit = credit_lend(connection);
    connection->reported = connection->received;
    connection->owes_ack = false;
}

/* Starts a packet with `payload` bytes after the header, or returns false while there is no room. */
static inline bool outbox_begin(struct connection *connection, const struct packet_header *header,
                                uint32_t payload, struct draft *out)
{
    const struct link_ops *ops = connection->carrier->link->ops;
    uint32_t length = (uint32_t)sizeof *header + payload;

    if (!ops->claim) {
        if (!outbox_begin_retained(connection, length, out))
            return false;
        *out->header = *header;
        return true;
    }

    *out = (struct draft){.header = ops->claim(connection->channel, length)};
    if (!out->header)
        return false;

    *out->header = *header;
    outbox_stamp(connection, out->header);
    connection->sent++;
    connection->used = true;
    return true;
}

/* A packet that is not built in place then waits for outbox_flush. */
static inline void outbox_commit(struct connection *connection, const struct draft *draft)
{
    if (draft->packet)
        list_append(&connection->outgoing->ready, &draft->packet->node);
    else
        connection->carrier->link->ops->publish(connection->channel, draft->header);
}

#endif
