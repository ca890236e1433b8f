/* What the control endpoint takes: handshakes with their addresses, inquiries, dials, councils, farewells,
 * clock readings and questions from outside; and what `plait status` takes in answer. */
#include "bench/sim/turns.h"
#include "coll/council.h"
#include "coll/farewell.h"
#include "lib/base/numbers.h"
#include "runtime/dial.h"
#include "tests/fuzz/job.h"
#include "tests/fuzz/status.h"

#include <string.h>

enum {
    MESSAGES_MOST = 10000 /* Beyond this, two ranks are answering each other for ever. */
};

static unsigned messages;

static void transmit(void *from, const struct process_name *to, const struct control_message *message,
                     size_t bytes)
{
    struct control_message changed;

    require(++messages < MESSAGES_MOST);
    if (!is_chosen()) {
        datagram_transmit(from, to, message, bytes);
        return;
    }

    memcpy(&changed, message, bytes);
    if (choose(8) == 7) {
        corrupt(&changed, &bytes, sizeof changed);
    } else {
        size_t length = changed.header.length;

        corrupt(changed.body, &length, sizeof changed.body);
        changed.header.length = (uint32_t)length;
        bytes = sizeof changed.header + length;
    }

    /* An endpoint takes this from the socket, whatever the message says. */
    changed.header.from.ip = message->header.from.ip;
    datagram_transmit(from, to, &changed, bytes);
}

static void close_stream(plait_stream *stream)
{
    dial_hang_up(stream);
    group_close(&stream->group);
    free(stream);
}

static void dial_and_hang_up(struct cluster *cluster)
{
    struct runtime *caller = &cluster->ranks[0].runtime;
    struct runtime *called = &cluster->ranks[1].runtime;
    plait_listener listener = {.runtime = called, .settings = called->settings, .id = 1};
    struct listener_address address = {.listener_id = 1, .name = called->engine.environment.control.self};
    plait_request *request = NULL;
    plait_stream *stream;

    list_init(&listener.backlog);
    list_append(&called->listeners, &listener.node);
    require(dial_call(caller, &caller->settings, &address, &stream) == PLAIT_OK);
    plait_stream_send(stream, "word", 4, 0, &request);
    job_finish_requests(cluster, &request, 1);
    cluster_advance(cluster, MILLISECOND);
    close_stream(stream);
    cluster_advance(cluster, 250 * MILLISECOND);

    list_remove(&listener.node);
    list_for_each (node, &listener.backlog)
        close_stream(container_of(node, plait_stream, node));
}

static void hold_council(struct cluster *cluster)
{
    int present = cluster->size - (int)choose(2);

    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + present; rank++) {
        require(council_enter(&rank->world->team, true) == PLAIT_OK);
        turn_request(rank);
    }
    cluster_advance(cluster, 2 * (uint64_t)cluster->ranks->settings.timeout);
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + present; rank++)
        require(rank->world->team.council->done);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const scenes[])(struct cluster *) = {job_exercise, dial_and_hang_up, ask_from_outside,
                                                       hold_council};

    input_start(data, size);
    messages = 0;

    struct cluster *cluster = job_start();
    uint32_t chosen = 1 + choose((1 << LENGTH_OF(scenes)) - 1);

    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++)
        rank->runtime.engine.environment.control.transmit = transmit;
    for (size_t scene = 0; scene < LENGTH_OF(scenes); scene++) {
        if (chosen >> scene & 1)
            scenes[scene](cluster);
    }
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + 2; rank++)
        farewell_begin(&rank->world->team);
    job_stop(cluster);
    return 0;
}
