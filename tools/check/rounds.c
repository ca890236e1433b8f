#include "tools/check/rounds.h"

#include "tools/check/schedule.h"
#include "tools/check/trouble.h"
#include "tools/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rank waits for the slowest probe of a round, and then for rank 0's planning and report. */
#define SPARE_SECONDS 60

struct command {
    bool is_last;
    int exit_status;
    struct probe_order order;
};

/* Each array has an entry for each rank. */
struct stage {
    struct command *commands;
    struct card *cards;
    struct card *answers;
    struct probe_result *results;
};

static plait_status send_to(const struct session *session, int rank, const void *item, size_t bytes)
{
    return plait_send(session->world, item, bytes, PLAIT_U8, rank, 0, NULL);
}

static plait_status receive_from(const struct session *session, int rank, void *item, size_t bytes)
{
    return plait_recv(session->world, item, bytes, PLAIT_U8, rank, 0, NULL, NULL);
}

static plait_status hand_out(const struct session *session, const void *items, size_t bytes)
{
    plait_status status = PLAIT_OK;

    for (int rank = 1; rank < plait_size(session->world) && status == PLAIT_OK; rank++)
        status = send_to(session, rank, (const char *)items + (size_t)rank * bytes, bytes);
    return status;
}

/* From any source, so that it fails as soon as a rank dies, and not when that one's partner gives up. */
static plait_status collect(const struct session *session, void *items, size_t bytes)
{
    void *item = record_allocate(1, bytes);
    plait_status status = PLAIT_OK;

    for (int count = 1; count < plait_size(session->world) && status == PLAIT_OK; count++) {
        plait_envelope envelope;

        status = plait_recv(session->world, item, bytes, PLAIT_U8, PLAIT_ANY_SOURCE, 0, &envelope, NULL);
        if (status == PLAIT_OK)
            memcpy((char *)items + (size_t)envelope.source * bytes, item, bytes);
    }

    free(item);
    return status;
}

static void allow_time_for(const struct session *session, const struct probe_order *order)
{
    plait_group_set_timeout(session->world, probe_time_limit(order) + SPARE_SECONDS);
}

static int mtu_of(const struct record *record, const struct wire *wire)
{
    int one = record->members[wire->ends[0].rank].ports[wire->ends[0].slot].mtu;
    int other = record->members[wire->ends[1].rank].ports[wire->ends[1].slot].mtu;

    return one < other ? one : other;
}

static const char *transport_for(const struct record *record, const struct wire *wire, bool counts_losses)
{
    if (!wire_is_rdma(wire))
        return wire->ends[0].slot == SLOT_TCP ? "tcp" : "shm";
    return counts_losses || member_wants(record->members, "ud") ? "ud" : "rc";
}

static void write_orders(const struct record *record, const struct wire *wire, bool counts_losses,
                         struct command *commands)
{
    for (int side = 0; side < 2; side++) {
        struct probe_order *order = &commands[wire->ends[side].rank].order;

        order->side = side;
        order->mtu = counts_losses ? mtu_of(record, wire) : 0;
        snprintf(order->transport, sizeof order->transport, "%s", transport_for(record, wire, counts_losses));
        if (wire_is_rdma(wire))
            snprintf(order->port, sizeof order->port, "%s", end_device(record, wire->ends[side]));
    }
}

static plait_status run_probes(struct session *session, const struct stage *stage, struct wire *const *wires,
                               int count)
{
    allow_time_for(session, &stage->commands->order);

    plait_status status = hand_out(session, stage->commands, sizeof *stage->commands);

    if (status != PLAIT_OK)
        return status;

    prober_begin(&session->prober, &stage->commands->order, stage->cards);
    status = collect(session, stage->cards, sizeof *stage->cards);
    for (int index = 0; index < count; index++) {
        for (int side = 0; side < 2; side++)
            stage->answers[wires[index]->ends[side].rank] = stage->cards[wires[index]->ends[!side].rank];
    }
    if (status == PLAIT_OK)
        status = hand_out(session, stage->answers, sizeof *stage->answers);
    if (status != PLAIT_OK)
        return status;

    prober_answer(&session->prober, stage->answers);
    status = collect(session, stage->results, sizeof *stage->results);
    if (status == PLAIT_OK)
        prober_finish(&session->prober, stage->results);
    return status;
}

static void take_results(struct record *record, struct wire *wire, const struct stage *stage)
{
    const struct probe_result *results[2];

    for (int side = 0; side < 2; side++) {
        int rank = wire->ends[side].rank;

        results[side] = &stage->results[rank];
        if (results[side]->reach == REACH_NOTHING)
            memcpy(record->errors[rank], results[side]->error, sizeof record->errors[rank]);
    }
    wire_take_results(wire, stage->commands[wire->ends[0].rank].order.mtu, results);
}

static plait_status run_stage(struct session *session, struct record *record, struct wire *const *wires,
                              int count, bool counts_losses)
{
    if (!count)
        return PLAIT_OK;

    size_t ranks = (size_t)record->size;
    struct stage stage = {
        record_allocate(ranks, sizeof *stage.commands), record_allocate(ranks, sizeof *stage.cards),
        record_allocate(ranks, sizeof *stage.answers), record_allocate(ranks, sizeof *stage.results)};

    for (size_t rank = 0; rank < ranks; rank++) {
        stage.commands[rank].order.seconds = session->seconds;
        stage.commands[rank].order.patience = session->patience;
    }
    for (int index = 0; index < count; index++)
        write_orders(record, wires[index], counts_losses, stage.commands);

    plait_status status = run_probes(session, &stage, wires, count);

    for (int index = 0; index < count && status == PLAIT_OK; index++)
        take_results(record, wires[index], &stage);

    free(stage.commands);
    free(stage.cards);
    free(stage.answers);
    free(stage.results);
    return status;
}

/* RC hides its losses, and needs both directions for any message. So datagrams go first, and show both. */
static plait_status run_round(struct session *session, struct record *record, struct wire *const *round,
                              int count)
{
    struct wire **wires = record_allocate((size_t)count, sizeof(struct wire *));
    int chosen = 0;

    for (int index = 0; index < count; index++) {
        if (wire_is_rdma(round[index]))
            wires[chosen++] = round[index];
    }

    plait_status status = run_stage(session, record, wires, chosen, true);

    chosen = 0;
    for (int index = 0; index < count; index++) {
        const struct flow *flows = round[index]->flows;

        if (!wire_is_rdma(round[index]) || (!flows[0].failure && !flows[1].failure))
            wires[chosen++] = round[index];
    }
    if (status == PLAIT_OK)
        status = run_stage(session, record, wires, chosen, false);

    for (int index = 0; index < count && status == PLAIT_OK; index++)
        round[index]->attempts++;
    free(wires);
    return status;
}

plait_status rounds_lead(struct session *session, struct record *record)
{
    record->members[0] = session->self;

    plait_status status = collect(session, record->members, sizeof *record->members);

    if (status != PLAIT_OK)
        return status;

    struct wire **round = record_allocate((size_t)record->size, sizeof(struct wire *));
    struct schedule schedule;
    int count;

    record_find_hosts(record);
    schedule_init(&schedule, record);
    while (status == PLAIT_OK && (count = schedule_next_round(&schedule, round))) {
        progress_show(schedule.done - (size_t)count, schedule.total, "ranks %d and %d, %s",
                      round[0]->ends[0].rank, round[0]->ends[1].rank, end_device(record, round[0]->ends[0]));
        status = run_round(session, record, round, count);
    }

    progress_clear();
    schedule_free(&schedule);
    free(round);
    return status;
}

plait_status rounds_dismiss(struct session *session, int exit_status)
{
    struct command last = {.is_last = true, .exit_status = exit_status};
    plait_status status = PLAIT_OK;

    for (int rank = 1; rank < plait_size(session->world) && status == PLAIT_OK; rank++)
        status = send_to(session, rank, &last, sizeof last);
    return status;
}

static plait_status obey(struct session *session, const struct probe_order *order)
{
    struct probe_result result;
    struct card card;

    allow_time_for(session, order);
    prober_begin(&session->prober, order, &card);

    plait_status status = send_to(session, 0, &card, sizeof card);

    if (status == PLAIT_OK)
        status = receive_from(session, 0, &card, sizeof card);
    if (status != PLAIT_OK)
        return status;

    prober_answer(&session->prober, &card);
    prober_finish(&session->prober, &result);
    return send_to(session, 0, &result, sizeof result);
}

plait_status rounds_follow(struct session *session, int *exit_status)
{
    plait_status status = send_to(session, 0, &session->self, sizeof session->self);
    struct command command = {0};

    while (status == PLAIT_OK && !command.is_last) {
        status = receive_from(session, 0, &command, sizeof command);
        if (status == PLAIT_OK && !command.is_last)
            status = obey(session, &command.order);
    }
    if (status == PLAIT_OK)
        *exit_status = command.exit_status;
    return status;
}
