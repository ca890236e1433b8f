#include "qp/landing.h"

#include "qp/supply.h"
#include "qp/transfer.h"

#include <string.h>

enum {
    /* A registration has a fixed cost, for which a shorter message can be copied many times. */
    WINDOWED_MESSAGE_LEAST = 128 * 1024
};

#define PAUSE_AFTER_REFUSAL SECOND

static unsigned slot_of(uint32_t immediate)
{
    return (immediate >> GRANT_SLOT_SHIFT) % GRANT_SLOTS;
}

static bool send_grant(struct connection *connection, struct transfer *transfer, struct grant grant)
{
    struct packet_header header = transfer_header(transfer, PACKET_GRANT);
    struct draft draft;

    if (!outbox_begin(connection, &header, sizeof grant, &draft))
        return false;

    memcpy(draft.header + 1, &grant, sizeof grant);
    outbox_commit(connection, &draft);

    transfer->granted = larger(transfer->granted, grant.offset + grant.length);
    if (transfer->granted == transfer->length && list_is_empty(&transfer->grants))
        list_remove(&transfer->queued);
    return true;
}

/* Data packets need no memory of ours beyond the receive buffers, so this kind of grant never has to wait for
 * any. That is why no operation reserves staging, and none can starve another. */
static bool grant_as_packets(struct connection *connection, struct transfer *transfer)
{
    return send_grant(
        connection, transfer,
        (struct grant){.offset = transfer->granted, .length = transfer->length - transfer->granted});
}

static struct interval next_range(const struct transfer *transfer, uint32_t most)
{
    return (struct interval){transfer->granted, smaller(transfer->granted + most, transfer->length)};
}

/* Takes a slot for a range of the transfer. Returns NULL when out of memory. */
static struct landing *open_slot(struct connection *connection, struct transfer *transfer,
                                 struct interval range)
{
    struct landing *landing = recycler_take(&engine_of(connection)->spare_landings, sizeof *landing);

    if (!landing)
        return NULL;

    uint32_t slot = (uint32_t)__builtin_ctzll(~connection->taken_slots);
    uint32_t generation = connection->landing_generation++ % GRANT_GENERATIONS;
    uint32_t length = (uint32_t)(range.end - range.start);

    *landing = (struct landing){.transfer = transfer,
                                .connection = connection,
                                .offset = range.start,
                                .length = length,
                                .missing = length,
                                .immediate = slot << GRANT_SLOT_SHIFT | generation << GRANT_GENERATION_SHIFT};
    connection->landings[slot] = landing;
    connection->taken_slots |= UINT64_C(1) << slot;
    transfer->landings++;
    transfer->holds++;
    return landing;
}

static void start_window_job(struct landing *landing, void (*run)(struct job *), void (*finish)(struct job *))
{
    landing->readers++;
    landing->window_job = (struct job){.run = run, .finish = finish};
    engine_queue_job(landing->transfer->stream->context->engine, &landing->window_job);
}

static void run_closing(struct job *job)
{
    struct landing *landing = container_of(job, struct landing, window_job);

    landing->registrar->withdraw(landing->registrar, &landing->window);
}

static void finish_closing(struct job *job)
{
    struct landing *landing = container_of(job, struct landing, window_job);

    landing->window.registration = NULL;
    landing_finish_reading(landing);
}

static void free_if_unused(struct landing *landing)
{
    struct transfer *transfer = landing->transfer;
    struct route *route = transfer->stream->route;

    if (landing->connection || landing->readers)
        return;
    if (landing->window.registration) {
        start_window_job(landing, run_closing, finish_closing);
        return;
    }

    if (landing->buffer)
        buffer_return(landing->buffer);
    recycler_give(&route->peer->engine->spare_landings, landing);

    transfer->landings--;
    if (transfer->open && transfer->granted < transfer->length) {
        list_append_once(landing_queue(transfer), &transfer->queued);
        route_activate(route);
    }
    transfer_let_go(transfer);
}

static void close_slot(struct landing *landing)
{
    struct connection *connection = landing->connection;
    unsigned slot = slot_of(landing->immediate);

    connection->landings[slot] = NULL;
    connection->taken_slots &= ~(UINT64_C(1) << slot);
    connection->asked_landings -= landing->asked;
    landing->connection = NULL;
    free_if_unused(landing);
}

static void run_opening(struct job *job)
{
    struct landing *landing = container_of(job, struct landing, window_job);

    region_enrol(landing->registrar, &landing->window, REGION_REMOTELY_WRITABLE);
}

static void finish_opening(struct job *job)
{
    struct landing *landing = container_of(job, struct landing, window_job);
    struct engine *engine = landing->transfer->stream->context->engine;

    if (!landing->window.registration) {
        engine->allocations.windows_resume_at = engine_now(engine) + PAUSE_AFTER_REFUSAL;
        if (landing->connection)
            close_slot(landing);
    }
    landing_finish_reading(landing);
}

static bool may_open_windows(const struct engine *engine)
{
    return engine_now(engine) >= engine->allocations.windows_resume_at;
}

/* The caller's region, if the receive can be written in place now, or NULL. */
static const struct region *region_to_land_in(const struct engine *engine, const struct transfer *transfer)
{
    const struct region *region =
        transfer->combine ? NULL : allocations_find(&engine->allocations, transfer->data, transfer->length);
    int64_t access = engine->environment.settings->remote_write;

    if (!region || !region->registration)
        return NULL;
    if (access == REMOTE_WRITE_WIDE)
        return region;

    bool is_worth_a_window = access == REMOTE_WRITE_STRICT || transfer->length >= WINDOWED_MESSAGE_LEAST;

    return is_worth_a_window && may_open_windows(engine) ? region : NULL;
}

static bool grant_landing(struct landing *landing)
{
    const struct region *window = &landing->window;
    struct grant grant = {
        .offset = landing->offset,
        .length = landing->length,
        .address = (uintptr_t)window->base,
        .keys = {window->remote_key},
        .immediate = landing->immediate,
    };

    if (window->rail_keys)
        memcpy(grant.keys, window->rail_keys->remote, sizeof grant.keys);
    if (!send_grant(landing->connection, landing->transfer, grant))
        return false;

    /* Not sooner: others wait for those that count here, and might stand before this one in the queue. */
    landing->asked = landing->transfer->asked;
    landing->connection->asked_landings += landing->asked;
    return true;
}

/* Returns false, since the grant has to wait for the window's key. */
static bool open_window(struct landing *landing)
{
    landing->registrar = &landing->connection->carrier->link->registrar;
    start_window_job(landing, run_opening, finish_opening);
    return false;
}

static bool grant_with_lasting_keys(struct landing *landing, uint32_t key, const struct rail_keys *rail_keys)
{
    landing->window.remote_key = key;
    landing->window.rail_keys = rail_keys;
    if (grant_landing(landing))
        return true;

    close_slot(landing);
    return false;
}

bool landing_grant_region(struct connection *connection, struct transfer *transfer, struct interval range,
                          const struct region *region)
{
    struct landing *landing = open_slot(connection, transfer, range);

    if (!landing)
        return false;

    landing->window = region_part(region, transfer->data + landing->offset, landing->length);
    return engine_of(connection)->environment.settings->remote_write == REMOTE_WRITE_WIDE
               ? grant_with_lasting_keys(landing, region->remote_key, region->rail_keys)
               : open_window(landing);
}

bool landing_grant_buffer(struct connection *connection, struct transfer *transfer, struct interval range,
                          struct buffer *buffer)
{
    struct landing *landing = open_slot(connection, transfer, range);

    if (!landing) {
        buffer_return(buffer);
        return false;
    }

    landing->buffer = buffer;
    landing->window = (struct region){.base = buffer->data, .size = landing->length};
    connection->carrier->supplies[BUFFERS_LANDING].idle_sweeps = 0;
    return buffer->pool->flags & REGION_REMOTELY_WRITABLE
               ? grant_with_lasting_keys(landing, buffer->remote_key, buffer->rail_keys)
               : open_window(landing);
}

static bool may_land_in_buffers(const struct carrier *carrier)
{
    return carrier->supplies[BUFFERS_LANDING].pool.flags & REGION_REMOTELY_WRITABLE ||
           may_open_windows(carrier->engine);
}

bool landing_grant(struct connection *connection, struct transfer *transfer)
{
    struct carrier *carrier = connection->carrier;
    bool is_small = transfer->length <= carrier->link->payload_max;
    struct landing *ungranted = transfer->landings ? landing_covering(transfer, transfer->granted) : NULL;

    if (ungranted)
        return !ungranted->readers && grant_landing(ungranted);
    if ((is_small && !transfer->asked) || transfer->landings == LANDINGS_PER_TRANSFER) {
        list_remove(&transfer->queued);
        return true;
    }
    if (is_small || !carrier->link->write_max)
        return grant_as_packets(connection, transfer);

    if (~connection->taken_slots) {
        const struct region *region = region_to_land_in(carrier->engine, transfer);

        if (region)
            return landing_grant_region(connection, transfer, next_range(transfer, WINDOW_BYTES), region);

        struct buffer *buffer = may_land_in_buffers(carrier) ? supply_take(carrier, BUFFERS_LANDING) : NULL;

        if (buffer)
            return landing_grant_buffer(connection, transfer, next_range(transfer, LANDING_BYTES), buffer);
        if (carrier->supplies[BUFFERS_LANDING].growing)
            return false;
    }

    /* Wait only for memory that is sure to come back: its sender is ready, or is this transfer's own. */
    if (transfer->landings) {
        list_remove(&transfer->queued);
        return true;
    }
    return !connection->asked_landings && grant_as_packets(connection, transfer);
}

struct landing *landing_find(const struct connection *connection, uint32_t immediate)
{
    struct landing *landing = connection->landings[slot_of(immediate)];

    return landing && landing->immediate == (immediate & ~ACK_NOW & ~(uint32_t)(GRANT_OFFSETS - 1)) ? landing
                                                                                                    : NULL;
}

struct landing *landing_covering(const struct transfer *transfer, uint64_t offset)
{
    const struct connection *connection = transfer->stream->route->connection;
    struct landing *shortest = NULL;

    for (uint64_t slots = connection ? connection->taken_slots : 0; slots; slots &= slots - 1) {
        struct landing *landing = connection->landings[__builtin_ctzll(slots)];

        if (landing->transfer == transfer && offset - landing->offset < landing->length &&
            (!shortest || landing->length < shortest->length))
            shortest = landing;
    }
    return shortest;
}

void landing_fill(struct landing *landing, uint32_t length)
{
    landing->missing -= (uint32_t)smaller(length, landing->missing);
    if (!landing->missing)
        close_slot(landing);
}

void landing_finish_reading(struct landing *landing)
{
    landing->readers--;
    free_if_unused(landing);
}

void landings_revoke(struct connection *connection)
{
    while (connection->taken_slots)
        close_slot(connection->landings[__builtin_ctzll(connection->taken_slots)]);
}
