#include "tools/check/probe.h"

#include "tools/stopwatch.h"
#include "tools/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A burst's tag is the logarithm of its size. */
    TAG_SIGNAL = 0,
    BURST_LEAST = 15,
    BURST_MOST_FOR_LOSS = 17, /* More might overrun a sound receiver. */
    BURST_MOST = 24,
    BURSTS_WANTED = 8,

    FULL_SIZE_WORDS = 640, /* Over any MTU, and still sent without waiting for a grant. */
    DATAGRAMS_WANTED = 1000,
    OVERTIME = 4,
    MEETING_PATIENCE = 4, /* A host's addresses are tried in turn. */
};

struct probe {
    const struct probe_order *order;
    struct probe_result *result;
    plait_group *pair;
    int other;
    bool has_registered;
};

/* Static, since a send may still be under way when a probe gives up. */
static _Alignas(4096) uint64_t buffer[((size_t)1 << BURST_MOST) / sizeof(uint64_t)];

static uint64_t word_at(int side, uint64_t message, size_t index)
{
    return (message << 32 | index << 1 | (uint64_t)side) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

static void fill(const struct probe *probe, uint64_t *words, size_t count, uint64_t message)
{
    for (size_t index = 0; index < count; index++)
        words[index] = word_at(probe->order->side, message, index);
}

static void verify(const struct probe *probe, const uint64_t *words, size_t count, size_t due,
                   uint64_t message)
{
    probe->result->wrong_bytes += (count > due ? count - due : due - count) * sizeof *words;
    for (size_t index = 0; index < count; index++) {
        for (uint64_t difference = words[index] ^ word_at(probe->other, message, index); difference;
             difference >>= 8)
            probe->result->wrong_bytes += (difference & 0xff) != 0;
    }
}

static uint64_t counter(const char *name)
{
    uint64_t value = 0;

    plait_process_counter(name, &value);
    return value;
}

static bool signal_other(const struct probe *probe)
{
    return plait_send(probe->pair, NULL, 0, PLAIT_U64, probe->other, TAG_SIGNAL, NULL) == PLAIT_OK;
}

static bool await_signal(const struct probe *probe)
{
    return plait_recv(probe->pair, NULL, 0, PLAIT_U64, probe->other, TAG_SIGNAL, NULL, NULL) == PLAIT_OK;
}

/* Both ends send at once, so each learns whether its own direction works. */
static bool greet(const struct probe *probe, size_t count, enum reach reach)
{
    uint64_t *heard = buffer + FULL_SIZE_WORDS;
    plait_request *sending;
    plait_envelope envelope;

    fill(probe, buffer, count, reach);
    if (plait_send(probe->pair, buffer, count, PLAIT_U64, probe->other, TAG_SIGNAL, &sending) != PLAIT_OK ||
        plait_recv(probe->pair, heard, count, PLAIT_U64, probe->other, TAG_SIGNAL, &envelope, NULL) !=
            PLAIT_OK)
        return false;

    verify(probe, heard, envelope.count, count, reach);
    probe->result->reach = reach;
    return plait_wait(sending) == PLAIT_OK;
}

/* Copies would cap a fast NIC's rate. A rank that may not lock this much goes on with them, as its jobs do.
 */
static void register_if_fast(struct probe *probe, int size)
{
    if (size < BURST_MOST || probe->has_registered)
        return;

    probe->has_registered = true;
    plait_register(probe->pair, buffer, sizeof buffer);
}

/* A slow link needs longer to show a small loss. */
static bool wants_more(const struct probe *probe, double elapsed)
{
    const struct probe_order *order = probe->order;
    bool has_few = probe->result->bytes < (uint64_t)order->mtu * DATAGRAMS_WANTED;

    return elapsed < order->seconds * (has_few ? OVERTIME : 1);
}

/* The sender times each burst up to its answer, so a busy host can only lower a rate. The best one counts. */
static bool send_bursts(struct probe *probe)
{
    struct probe_result *result = probe->result;
    int most = probe->order->mtu ? BURST_MOST_FOR_LOSS : BURST_MOST;
    double start = seconds_now();
    int size = BURST_LEAST;

    for (uint64_t message = REACH_END; !result->bytes || wants_more(probe, seconds_now() - start);
         message++) {
        size_t bytes = (size_t)1 << size;
        size_t count = bytes / sizeof *buffer;

        register_if_fast(probe, size);
        fill(probe, buffer, count, message);
        if (!await_signal(probe))
            return false;

        double sent_at = seconds_now();

        result->bytes += bytes;
        if (plait_send(probe->pair, buffer, count, PLAIT_U64, probe->other, size, NULL) != PLAIT_OK ||
            !await_signal(probe))
            return false;

        double took = seconds_now() - sent_at;

        result->rate = fmax(result->rate, (double)bytes / took);
        size += size < most && took < fmin(probe->order->seconds, probe->order->patience) / BURSTS_WANTED;
    }
    return await_signal(probe) && signal_other(probe);
}

static bool receive_bursts(struct probe *probe)
{
    for (uint64_t message = REACH_END;; message++) {
        plait_envelope envelope;

        if (!signal_other(probe) || plait_recv(probe->pair, buffer, COUNT_OF(buffer), PLAIT_U64, probe->other,
                                               PLAIT_ANY_TAG, &envelope, NULL) != PLAIT_OK)
            return false;
        if (envelope.tag == TAG_SIGNAL)
            return true;
        if (envelope.tag > BURST_MOST || !signal_other(probe))
            return false;

        verify(probe, buffer, envelope.count, ((size_t)1 << envelope.tag) / sizeof *buffer, message);
        register_if_fast(probe, envelope.tag);
    }
}

static bool take_turn(struct probe *probe, int sender)
{
    return sender == probe->other ? receive_bursts(probe) : send_bursts(probe);
}

static bool measure(struct probe *probe)
{
    if (!greet(probe, 1, REACH_HEARD) || !greet(probe, 1, REACH_ANSWERED) ||
        !greet(probe, FULL_SIZE_WORDS, REACH_FULL_SIZE))
        return false;

    uint64_t breaks = counter("breaks");
    uint64_t resent = counter("resent");
    uint64_t dropped = counter("dropped");
    bool is_through = take_turn(probe, 0) && take_turn(probe, 1);

    /* Before the last greeting, after which the other end may leave. */
    probe->result->breaks = counter("breaks") - breaks;
    probe->result->resent = counter("resent") - resent;
    probe->result->duplicates = counter("dropped") - dropped;
    return is_through && greet(probe, 1, REACH_END);
}

static plait_status configure(const struct probe_order *order, plait_config *config)
{
    char devices[NAME_BYTES + 1];
    char timeout[32];
    const char *const settings[][2] = {
        {"PLAIT_TRANSPORT", order->transport},
        {"PLAIT_DEVICES", *order->port ? devices : ""},
        {"PLAIT_PATHS", "1"},
        {"PLAIT_TIMEOUT", timeout},
        {"PLAIT_PEER_TIMEOUT", timeout},
        {"PLAIT_ROOT", ""},
        {"PLAIT_PORT", ""},
        {"PLAIT_TOKEN", ""},
        {"PLAIT_GPU_MEMORY", "off"},
        {"PLAIT_FAULT", "none"},
        {"PLAIT_FAULT_RANK", ""},
        {"PLAIT_LOG", "error"},
        {"PLAIT_TRACE", ""},
        {"PLAIT_COUNTERS", ""},
    };
    plait_status status = PLAIT_OK;

    snprintf(devices, sizeof devices, "=%s", order->port);
    snprintf(timeout, sizeof timeout, "%f", MEETING_PATIENCE * order->patience);
    for (size_t index = 0; index < COUNT_OF(settings) && status == PLAIT_OK; index++)
        status = plait_config_set(config, settings[index][0], settings[index][1]);
    return status;
}

static bool is_of_both_ends(plait_status status)
{
    return status == PLAIT_ERROR_PEER || status == PLAIT_ERROR_TIMEOUT || status == PLAIT_ERROR_MISMATCH;
}

void probe_perform(const struct probe_order *order, plait_config *config, plait_allgather_fn *allgather,
                   void *user, struct probe_result *out)
{
    struct probe probe = {.order = order, .result = out, .other = !order->side};
    plait_status status = configure(order, config);

    memset(out, 0, sizeof *out);
    if (status == PLAIT_OK)
        status = plait_config_set_allgather(config, order->side, 2, allgather, user);
    if (status == PLAIT_OK)
        status = plait_init(config, &probe.pair);
    if (status != PLAIT_OK) {
        out->reach = is_of_both_ends(status) ? REACH_OPENED : REACH_NOTHING;
        snprintf(out->error, sizeof out->error, "%s", plait_last_error());
        return;
    }

    out->reach = REACH_MET;
    plait_group_set_timeout(probe.pair, order->patience);
    if (measure(&probe))
        plait_finalize(probe.pair);
}

double probe_time_limit(const struct probe_order *order)
{
    int messages_awaited = 12;

    return (2 * MEETING_PATIENCE + messages_awaited) * order->patience + 2 * OVERTIME * order->seconds;
}
