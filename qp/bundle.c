#include "qp/bundle.h"

#include "qp/transfer.h"

#include <string.h>

enum {
    BUNDLED_BYTES_MAX = 1024,
    BUNDLED_ALIGNMENT = 8
};

_Static_assert((int)BUNDLED_BYTES_MAX < JOB_BYTES_LEAST, "a job could not hold part of a packet");

static uint32_t span_of(size_t payload)
{
    return (uint32_t)(sizeof(struct packet_header) + round_up(payload, BUNDLED_ALIGNMENT));
}

static struct transfer *transfer_in(const struct list *node)
{
    return container_of(node, struct transfer, queued);
}

/* Returns how many messages fit, and sets `*length` to the bytes that they take. */
static uint32_t measure(const struct connection *connection, uint32_t *length)
{
    uint32_t credit = connection->borrowed - connection->spent;
    uint32_t messages = 0;

    *length = 0;
    list_for_each (node, &connection->route->urgent) {
        const struct transfer *transfer = transfer_in(node);

        if (!transfer->is_send || transfer->must_ask || transfer->length > BUNDLED_BYTES_MAX ||
            credit_cost(transfer->length) > credit ||
            *length + span_of(transfer->length) > connection->carrier->link->payload_max)
            break;

        credit -= credit_cost(transfer->length);
        *length += span_of(transfer->length);
        messages++;
    }
    return messages;
}

bool bundle_send(struct connection *connection)
{
    struct draft draft;
    uint32_t length;
    uint32_t messages = measure(connection, &length);

    if (messages < 2 ||
        !outbox_begin(connection, &(struct packet_header){.kind = PACKET_BUNDLE}, length, &draft))
        return false;

    char *place = memset(draft.header + 1, 0, length);

    for (; messages; messages--) {
        struct transfer *transfer = transfer_in(connection->route->urgent.next);
        struct packet_header *header = (struct packet_header *)(void *)place;

        *header = transfer_header(transfer, PACKET_EAGER);
        header->length = (uint32_t)transfer->length;
        transfer_pack(connection, transfer, header + 1);
        place += span_of(transfer->length);
        transfer_close(transfer);
    }
    outbox_commit(connection, &draft);
    return true;
}

const struct packet_header *bundle_next(const char **place, uint32_t *length)
{
    const struct packet_header *header = (const struct packet_header *)(const void *)*place;

    if (*length < sizeof *header || header->kind != PACKET_EAGER || header->length > BUNDLED_BYTES_MAX ||
        span_of(header->length) > *length)
        return NULL;

    *place += span_of(header->length);
    *length -= span_of(header->length);
    return header;
}
