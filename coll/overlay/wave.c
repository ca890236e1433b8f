#include "coll/overlay/wave.h"

#include "coll/overlay/flight.h"
#include "coll/overlay/hop.h"

#include <string.h>

/* Every rank starts its pieces in order, and always may have one. So the lowest unfinished piece of the group
 * is under way everywhere, and these limits cannot deadlock. */
enum {
    FLIGHTS_MAX = 4 * STRIPES_MAX
};
#define FLIGHT_BYTES_MAX (16 * MIB)

static size_t duties_in(size_t bytes)
{
    return (bytes - sizeof(struct orders)) / sizeof(struct duty);
}

static bool is_other_rank(const struct team *team, int rank)
{
    return rank < team->size && rank != team->rank;
}

static bool can_probe(const struct team *team, struct probe probe)
{
    return !probe.kib || (probe.kib <= PROBE_KIB_MAX && is_other_rank(team, probe.peer));
}

static bool can_do(const struct team *team, const struct orders *orders, struct duty duty)
{
    bool has_peer = duty.role == ROLE_GATHER_FROM || duty.role == ROLE_GATHER_TO ||
                    duty.role == ROLE_SPREAD_FROM || duty.role == ROLE_SPREAD_TO;

    return duty.stripe < orders->stripes && duty.role < ROLES &&
           (has_peer ? is_other_rank(team, duty.peer) : !duty.peer);
}

bool wave_can_obey(const struct team *team, const struct orders *orders, size_t bytes)
{
    if (bytes < sizeof *orders || bytes != orders_bytes(duties_in(bytes)) || !orders->stripes ||
        orders->stripes > STRIPES_MAX || !can_probe(team, orders->probe_to) ||
        !can_probe(team, orders->probe_from))
        return false;

    for (size_t index = 0; index < duties_in(bytes); index++) {
        struct duty duty = orders->duties[index];
        bool opens_stripe = !index || orders->duties[index - 1].stripe != duty.stripe;

        if (!can_do(team, orders, duty) ||
            (index && duty_order(orders->duties[index - 1]) >= duty_order(duty)))
            return false;
        /* A value has to come from somewhere. */
        if (opens_stripe && duty.role > ROLE_GATHER_FROM && duty.role != ROLE_SPREAD_FROM)
            return false;
    }
    return true;
}

static void start_probes(struct overlay *overlay, const struct orders *orders)
{
    struct way way = {.peer = orders->probe_from.peer, .kind = HOP_PROBE, .wave = orders->wave};
    size_t bytes = orders->probe_to.kib * KIB;

    if (orders->probe_from.kib)
        hop_receive(overlay, way, NULL, orders->probe_from.kib * KIB, hop_free, NULL);

    char *padding = bytes ? overlay_allocate(overlay, bytes) : NULL;

    way.peer = orders->probe_to.peer;
    if (padding)
        hop_send_and_free(overlay, way, memset(padding, 0, bytes), bytes);
}

static bool may_start_piece(const struct wave *wave)
{
    return overlay_is_sound(wave->overlay) && wave->next_piece < wave->overlay->collective->plan.pieces &&
           wave->flights < FLIGHTS_MAX && wave->flight_bytes < FLIGHT_BYTES_MAX;
}

static void advance(struct wave *wave)
{
    struct overlay *overlay = wave->overlay;

    while (may_start_piece(wave)) {
        uint64_t piece = wave->next_piece++;
        const uint32_t *first = &wave->first_duty[piece % wave->orders->stripes];
        const struct duty *duties = wave->orders->duties;
        size_t bytes =
            first[0] < first[1] ? flight_start(wave, piece, duties + first[0], duties + first[1]) : 0;

        wave->flights += bytes != 0;
        wave->flight_bytes += bytes;
    }
    if (wave->flights)
        return;

    bool is_last = wave->orders->is_last;

    free(wave->orders);
    free(wave);
    overlay_end_wave(overlay, is_last);
}

void wave_land(struct wave *wave, size_t flight_bytes)
{
    wave->flights--;
    wave->flight_bytes -= flight_bytes;
    advance(wave);
}

void wave_run(struct overlay *overlay, struct orders *orders, size_t bytes)
{
    struct wave *wave = overlay_allocate(overlay, sizeof *wave);

    if (!wave) {
        free(orders);
        return;
    }

    *wave = (struct wave){.overlay = overlay, .orders = orders};
    for (size_t index = 0; index < duties_in(bytes); index++)
        wave->first_duty[orders->duties[index].stripe + 1]++;
    for (size_t stripe = 0; stripe < STRIPES_MAX; stripe++)
        wave->first_duty[stripe + 1] += wave->first_duty[stripe];

    start_probes(overlay, orders);
    advance(wave);
}
