#include "coll/overlay/speeds.h"

#include <math.h>
#include <stdlib.h>

static const float LEAST_PACE = 1e-12F;
static const float MOST_BYTES = 1e18F;
static const float MOST_SECONDS = 1e9F;
static const float RISING_RATIO = 2;
/* A port shows its limit only when it is full, so one that carries less is thought slower only by degrees. */
static const float PORT_SLOWING = 1.1F;

bool speeds_init(struct speeds *speeds, int ranks)
{
    *speeds = (struct speeds){.ranks = ranks,
                              .pairs = calloc((size_t)ranks * (size_t)ranks, sizeof *speeds->pairs),
                              .ports = calloc((size_t)ranks, sizeof *speeds->ports)};
    return speeds->pairs && speeds->ports;
}

void speeds_destroy(struct speeds *speeds)
{
    free(speeds->pairs);
    free(speeds->ports);
}

static bool lies_within(float value, float least, float most)
{
    return value >= least && value <= most;
}

static void add_to_port(struct port_speed *port, struct sample sample)
{
    port->bytes += sample.bytes;
    port->longest_busy_seconds = fmaxf(port->longest_busy_seconds, sample.busy_seconds);
    port->total_busy_seconds += sample.busy_seconds;
    port->span_seconds = fmaxf(port->span_seconds, sample.span_seconds);
}

/* Paces are averaged, not rates. So a pair that slows down is distrusted at once, while one that seems fast
 * because of a burst allowance has to show it again. */
bool speeds_record(struct speeds *speeds, int receiver, struct sample sample, struct memory_rules rules)
{
    if (sample.sender >= (uint32_t)speeds->ranks || sample.sender == (uint32_t)receiver ||
        !lies_within(sample.bytes, 1, MOST_BYTES) || !lies_within(sample.busy_seconds, 0, MOST_SECONDS) ||
        !lies_within(sample.span_seconds, 0, MOST_SECONDS))
        return false;

    struct pair_speed *pair = speed_of(speeds, (int)sample.sender, receiver);
    struct port_speed *port = &speeds->ports[receiver][SIDE_RECEIVING];
    /* What was there before it was asked for seems to take no time, and counts as fast as the port. */
    float pace = sample.busy_seconds > 0 ? sample.busy_seconds / sample.bytes : port->pace;

    if (pace == 0)
        return true;

    pair->pace = pair->pace > 0 ? pair->pace + rules.weight * (pace - pair->pace) : pace;
    pair->pace = fmaxf(pair->pace, LEAST_PACE);
    pair->is_rising = pair->pace > RISING_RATIO * pace;
    pair->age = 0;
    if (sample.busy_seconds > 0) {
        add_to_port(&speeds->ports[sample.sender][SIDE_SENDING], sample);
        add_to_port(port, sample);
    }
    return true;
}

/* The samples only bound the time that the port was busy, so its pace changes only as far as they demand. One
 * that waited for data would otherwise seem slow, get less to carry, and seem slower still. */
static void sum_up_port(struct port_speed *port)
{
    if (port->bytes == 0)
        return;

    float least = port->longest_busy_seconds / port->bytes;
    float most = fminf(port->span_seconds, port->total_busy_seconds) / port->bytes;
    float pace = port->pace > 0 ? fminf(fmaxf(least, port->pace), PORT_SLOWING * port->pace) : most;

    *port = (struct port_speed){.pace = fmaxf(fminf(pace, most), LEAST_PACE)};
}

void speeds_sum_up(struct speeds *speeds)
{
    for (int rank = 0; rank < speeds->ranks; rank++) {
        sum_up_port(&speeds->ports[rank][SIDE_SENDING]);
        sum_up_port(&speeds->ports[rank][SIDE_RECEIVING]);
    }
}

void speeds_age(struct speeds *speeds, struct memory_rules rules)
{
    struct pair_speed *end = speeds->pairs + (size_t)speeds->ranks * (size_t)speeds->ranks;

    for (struct pair_speed *pair = speeds->pairs; pair < end; pair++) {
        pair->age += pair->age < UINT16_MAX;
        if (pair->age > rules.lifetime) {
            pair->pace = 0;
            pair->is_rising = false;
        }
    }
}
