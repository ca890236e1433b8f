/* Every link is a first-in, first-out queue, kept as the time at which it is next free. Switches cut through:
 * a burst moves on when its first byte arrives, so its size adds no delay at each hop. */
#include "lib/link/sim/fabric.h"

#include "lib/link/sim/shaper.h"
#include "lib/link/sim/transport.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_REORDER_TIME (20 * MICROSECOND)

enum {
    PACKET_OVERHEAD = 82, /* Ethernet with its preamble and gap, IPv4, UDP, BTH and ICRC. */
    DETH_BYTES = 8
};

void sim_fabric_destroy(struct sim *sim)
{
    list_for_each (node, &sim->bursts)
        free(container_of(node, struct sim_burst, node));
}

void sim_set_noise(struct sim *sim, struct sim_noise noise)
{
    sim->fabric.noise = noise;
}

static struct sim *sim_of(const struct sim_burst *burst)
{
    return burst->from.device->host->sim;
}

static bool crosses_spine(const struct sim_burst *burst)
{
    return burst->from.device->host->leaf != burst->to.device->host->leaf;
}

static bool is_lost(const struct sim_device *device, enum sim_direction direction, uint32_t packet_bytes)
{
    const struct sim_host *host = device->host;

    return device->port_down || (host->cut | device->cut) & direction ||
           (host->packet_limit && packet_bytes > host->packet_limit);
}

static bool happens(struct sim *sim, double probability)
{
    return probability > 0 && random_fraction(&sim->noise_random) < probability;
}

/* By the message, since the model's own cut into bursts must not make packets smaller than a NIC's. */
static uint32_t largest_packet(const struct sim_burst *burst)
{
    return smaller(burst->message_length, burst->mtu);
}

static uint64_t packets_in(const struct sim_burst *burst)
{
    return larger(1, divide_up(burst->length, burst->mtu));
}

static uint64_t wire_bytes(const struct sim_burst *burst)
{
    return burst->length + packets_in(burst) * PACKET_OVERHEAD + (burst->is_datagram ? DETH_BYTES : 0);
}

static void drop(struct sim_burst *burst, struct sim_link *link)
{
    link->traffic.dropped_packets += packets_in(burst);
    list_remove(&burst->node);
    free(burst);
}

/* Queues the burst on a link. Returns when its first byte reaches the other end. */
static uint64_t cross(struct sim_burst *burst, struct sim_link *link, uint64_t bits_per_second,
                      uint64_t delay)
{
    struct sim *sim = sim_of(burst);
    uint64_t bytes = wire_bytes(burst);
    uint64_t start = larger(sim->now, link->free_at) + delay;

    link->free_at = start + divide_up(8 * bytes * SECOND, bits_per_second);
    link->traffic.bytes += bytes;
    link->traffic.longest_wait = larger(link->traffic.longest_wait, start - delay - sim->now);
    burst->tail_time = larger(link->free_at, burst->tail_time) + sim->fabric.hop_time;
    return start + sim->fabric.hop_time;
}

static bool overflows(const struct sim_burst *burst, const struct sim_link *link, uint64_t bits_per_second)
{
    const struct sim *sim = sim_of(burst);

    if (sim->fabric.queue_bytes == 0 || link->free_at <= sim->now)
        return false;

    double waiting = to_seconds(link->free_at - sim->now) * (double)bits_per_second / 8;

    return waiting + (double)wire_bytes(burst) > sim->fabric.queue_bytes;
}

static void arrive(void *user)
{
    struct sim_burst *burst = user;

    if (is_lost(burst->to.device, SIM_INBOUND, largest_packet(burst))) {
        drop(burst, &burst->to.device->cable.inbound);
        return;
    }

    list_remove(&burst->node);
    if (burst->is_datagram)
        sim_datagram_receive(burst);
    else
        sim_responder_receive(burst);
}

/* A packet that is held back delays no other, so those behind it overtake it. */
static void schedule_arrival(struct sim_burst *burst)
{
    struct sim *sim = sim_of(burst);
    const struct sim_noise *noise = &sim->fabric.noise;
    uint64_t time = burst->tail_time + burst->to.device->profile.message_time;

    if (happens(sim, noise->reordering))
        time += 1 + random_next(&sim->noise_random) % given_or(noise->reorder_time, DEFAULT_REORDER_TIME);
    sim_schedule(sim, time, arrive, burst);
}

static void duplicate(const struct sim_burst *burst)
{
    struct sim *sim = sim_of(burst);
    struct sim_burst *copy = malloc(sizeof(*burst) + burst->length);

    if (!copy) {
        sim_out_of_memory(sim);
        return;
    }

    memcpy(copy, burst, sizeof(*burst) + burst->length);
    list_append(&sim->bursts, &copy->node);
    schedule_arrival(copy);
}

static void leave_last_leaf(void *user)
{
    struct sim_burst *burst = user;
    struct sim *sim = sim_of(burst);
    struct sim_device *device = burst->to.device;
    struct sim_link *link = &device->cable.inbound;

    if (overflows(burst, link, device->bits_per_second)) {
        drop(burst, link);
        return;
    }

    struct sim_qp *qp = sim_addressee(burst);

    cross(burst, link, device->bits_per_second, qp ? sim_nic_fetch_context(qp) : 0);
    if (happens(sim, sim->fabric.noise.loss)) {
        drop(burst, link);
        return;
    }

    if (happens(sim, sim->fabric.noise.duplication))
        duplicate(burst);
    schedule_arrival(burst);
}

static void cross_spine_link(struct sim_burst *burst, struct sim_link *link, sim_callback *next_hop)
{
    struct sim *sim = sim_of(burst);
    const struct sim_spine *spine = &sim->spines[burst->spine];

    if (spine->is_cut || overflows(burst, link, spine->bits_per_second))
        drop(burst, link);
    else
        sim_schedule(sim, cross(burst, link, spine->bits_per_second, 0), next_hop, burst);
}

static void leave_spine(void *user)
{
    struct sim_burst *burst = user;

    cross_spine_link(burst, &burst->to.device->host->leaf->cables[burst->spine].inbound, leave_last_leaf);
}

static void leave_first_leaf(void *user)
{
    struct sim_burst *burst = user;

    cross_spine_link(burst, &burst->from.device->host->leaf->cables[burst->spine].outbound, leave_spine);
}

/* A flow label fixes the UDP source port. Without one, the QP numbers do: for a datagram, the sender's. */
static uint32_t choose_spine(const struct sim *sim, const struct sim_burst *burst, uint32_t flow_label)
{
    uint64_t addresses = (uint64_t)burst->from.device->address << 32 | burst->to.device->address;
    uint64_t numbers = (uint64_t)burst->from.qp_number << 32 | (burst->is_datagram ? 0 : burst->to.qp_number);
    uint64_t flow = flow_label ? ibv_flow_label_to_udp_sport(flow_label) : numbers;
    uint32_t spine = hash_combine(hash_combine(sim->seed, addresses), flow) % sim->fabric.spines;

    return sim_spine_index(sim, burst->from.device->rail, spine);
}

static void leave_host(struct sim_burst *burst, uint64_t delay)
{
    struct sim *sim = sim_of(burst);
    struct sim_device *device = burst->from.device;
    uint64_t time = cross(burst, &device->cable.outbound, device->bits_per_second, delay);

    list_append(&sim->bursts, &burst->node);
    if (!burst->to.device || is_lost(device, SIM_OUTBOUND, largest_packet(burst))) {
        drop(burst, &device->cable.outbound);
        return;
    }

    burst->spine = choose_spine(sim, burst, burst->flow_label);
    sim_schedule(sim, time, crosses_spine(burst) ? leave_first_leaf : leave_last_leaf, burst);
}

static void leave_shaper(void *user)
{
    struct sim_shaper *shaper = user;

    shaper->is_busy = !list_is_empty(&shaper->queue);
    if (!shaper->is_busy)
        return;

    struct sim_burst *burst = container_of(list_pop(&shaper->queue), struct sim_burst, node);
    struct sim *sim = sim_of(burst);
    const struct sim_link *link = &burst->from.device->cable.outbound;
    uint64_t passed = sim->now + divide_up(8 * wire_bytes(burst) * SECOND, shaper->bits_per_second);

    burst->tail_time = passed;
    leave_host(burst, 0);
    sim_schedule(sim, larger(passed, link->free_at), leave_shaper, shaper);
}

void sim_fabric_send(struct sim_burst *burst, uint32_t flow_label, uint64_t delay)
{
    struct sim_shaper *shaper =
        burst->to.device ? sim_shaper_between(burst->from.device->host, burst->to.device->host) : NULL;

    burst->flow_label = flow_label;
    if (!shaper) {
        leave_host(burst, delay);
        return;
    }

    list_append(&shaper->queue, &burst->node);
    if (!shaper->is_busy)
        leave_shaper(shaper);
}

static void answer_arrives(void *user)
{
    struct sim_burst *answer = user;

    list_remove(&answer->node);
    if (!is_lost(answer->to.device, SIM_INBOUND, 0))
        sim_requester_hear(answer);
    free(answer);
}

/* An answer takes no time on a link, but may have to wait for what is queued there now. */
static uint64_t pass(const struct sim *sim, const struct sim_link *link, uint64_t time)
{
    return (sim->fabric.queues_answers ? larger(time, link->free_at) : time) + sim->fabric.hop_time;
}

void sim_fabric_answer(struct sim_burst *answer, uint32_t flow_label)
{
    struct sim *sim = sim_of(answer);
    uint32_t spine = crosses_spine(answer) ? choose_spine(sim, answer, flow_label) : 0;

    if (is_lost(answer->from.device, SIM_OUTBOUND, 0) || happens(sim, sim->fabric.noise.loss) ||
        (crosses_spine(answer) && sim->spines[spine].is_cut)) {
        free(answer);
        return;
    }

    uint64_t time = pass(sim, &answer->from.device->cable.outbound, sim->now);

    if (crosses_spine(answer)) {
        time = pass(sim, &answer->from.device->host->leaf->cables[spine].outbound, time);
        time = pass(sim, &answer->to.device->host->leaf->cables[spine].inbound, time);
    }
    list_append(&sim->bursts, &answer->node);
    sim_schedule(sim, pass(sim, &answer->to.device->cable.inbound, time), answer_arrives, answer);
}
