/* What a connection carries: packets, the immediates of WRITEs, signals, and the datagrams beneath them. */
#include "lib/link/datagram/wire.h"
#include "qp/connection.h"
#include "tests/fuzz/job.h"

#include <string.h>

static enum packet_verdict on_packet(void *owner, const void *data, uint32_t packet_length)
{
    static char changed[DATAGRAM_PACKET_MAX];
    size_t length = packet_length;

    if (!is_chosen())
        return connection_events.packet(owner, data, packet_length);

    memcpy(changed, data, length);
    corrupt(changed, &length, sizeof changed);

    /* Of just that size, so that reading past its end is seen. */
    void *packet = malloc(length);

    memcpy(packet, changed, length);
    for (uint32_t copies = choose(4) == 3 ? 2 : 1; copies; copies--)
        require(connection_events.packet(owner, packet, (uint32_t)length) == PACKET_TAKEN);
    free(packet);
    return PACKET_TAKEN;
}

static void corrupt_if_chosen(uint32_t *words, size_t count)
{
    size_t length = count * sizeof *words;

    if (is_chosen())
        corrupt(words, &length, length);
}

static void on_written(void *owner, uint32_t immediate, uint32_t length)
{
    uint32_t words[] = {immediate, length};

    corrupt_if_chosen(words, LENGTH_OF(words));
    connection_events.written(owner, words[0], words[1]);
}

static void on_signalled(void *owner, uint32_t value)
{
    corrupt_if_chosen(&value, 1);
    connection_events.signalled(owner, value);
}

static bool filter_datagram(void *unused, const struct sim_datagram *datagram)
{
    static char bytes[4096];
    struct sim_datagram changed = *datagram;
    size_t length = datagram->length;

    (void)unused;
    if (!is_chosen())
        return true;

    memcpy(bytes, datagram->bytes, length);
    corrupt(bytes, &length, sizeof bytes);
    changed.bytes = bytes;
    changed.length = (uint32_t)length;
    sim_inject_datagram(&changed);
    return choose(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct link_events events = connection_events;

    input_start(data, size);
    events.packet = on_packet;
    events.written = on_written;
    events.signalled = on_signalled;

    struct cluster *cluster = job_start();

    sim_filter_datagrams(cluster->sim, filter_datagram, NULL);
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
            struct link *link = rank->runtime.engine.carriers[kind].link;

            if (link)
                link->events = &events;
        }
    }

    job_exercise(cluster);
    job_stop(cluster);
    return 0;
}
