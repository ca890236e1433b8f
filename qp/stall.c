#include "qp/fallback.h"

/* Time for a receiver that was not running to catch up. */
#define GRACE (20 * MILLISECOND)

enum {
    /* A lost packet is sent again within 270 ms. A path that stays stuck for longer is cut. */
    PROBES_OF_A_CUT = 4,
    CATCH_UP_POLLS = 64,
};

static bool has_alternative(const struct connection *connection)
{
    return connection->is_extra || connection->carrier->link->rail_count > 1 ||
           fallback_is_possible(connection->peer);
}

static void note_if_over(struct connection *connection)
{
    if (!connection->stall.probes || connection->stall.received == connection->received)
        return;

    connection->stall.probes = 0;
    fallback_note_loss(connection->lead);
}

/* On a slow link a chunk may only be waiting in a queue. */
static bool is_overdue(const struct connection *connection)
{
    const struct pacing *pacing = &connection->pacing;
    uint64_t usual = pacing->recent_bytes ? pacing_time_for(pacing, pacing->in_flight) : SWEEP_PERIOD;

    if (pacing->forward_delay != NEVER)
        usual = larger(usual, 2 * pacing->forward_delay);
    return !pacing->in_flight || engine_now(engine_of(connection)) - pacing->updated_at >= 2 * usual;
}

void stall_sweep(struct connection *connection)
{
    struct stall *stall = &connection->stall;
    bool is_acknowledged_first = (int32_t)(connection->acknowledged - connection->completed) > 0;
    uint32_t delivered = is_acknowledged_first ? connection->acknowledged : connection->completed;

    if (connection->carrier->link->kind != LINK_VERBS || !has_alternative(connection))
        return;

    if (delivered == stall->delivered && delivered != stall->sent && is_overdue(connection))
        handshake_send_probe(connection, stall->sent);
    stall->sent = connection->sent;
    stall->delivered = delivered;
    note_if_over(connection);
}

void stall_hear_probe(struct connection *connection, uint32_t sent)
{
    if (connection->state != CONNECTION_UP || (int32_t)(sent - connection->received) <= 0 ||
        !list_is_empty(&connection->timed))
        return;

    note_if_over(connection);
    connection->stall.received = connection->received;
    connection_set_timer(connection, engine_now(engine_of(connection)) + GRACE);
}

void stall_judge(struct connection *connection)
{
    struct link *link = connection->carrier->link;

    list_remove(&connection->timed);
    for (int polls = 0; polls < CATCH_UP_POLLS && link->ops->poll(link); polls++)
        continue;

    /* One that has never worked is left to its own timers, so that even the slowest link makes progress. */
    if (connection->stall.received != connection->received || ++connection->stall.probes < PROBES_OF_A_CUT ||
        !connection->proven || connection->must_close)
        return;

    connection->is_cut = true;
    connection_close(connection, "packets have stopped arriving");
    if (!connection->is_extra)
        fallback_note_loss(connection);
}
