#include "coll/plight.h"

#include "coll/board/rounds.h"
#include "coll/collective.h"
#include "coll/council.h"
#include "coll/mailbox.h"

#include <stdio.h>
#include <string.h>

static void await_rank(const struct team *team, struct pending *pending, int rank)
{
    uint32_t job_rank = (uint32_t)team_job_rank(team, rank);

    for (int index = 0; index < pending->awaited_count; index++) {
        if (pending->awaited[index] == job_rank)
            return;
    }
    if (pending->awaited_count < AWAITED_MAX)
        pending->awaited[pending->awaited_count++] = job_rank;
    else
        pending->awaits_more = true;
}

static uint64_t age_of(const struct request *request, uint64_t now)
{
    return request->seen_at ? now - request->seen_at : 0;
}

static bool serves_collective(const struct stream *stream)
{
    list_for_each (node, &stream->transfers) {
        if (container_of(node, struct transfer, in_stream)->signature.call != CALL_MESSAGE)
            return true;
    }
    return false;
}

static void describe_collective(const struct team *team, uint64_t now, struct pending *out)
{
    list_for_each (node, &team->collectives)
        out->count += !collective_in(node)->then;
    if (!out->count)
        return;

    out->signature = team->recent_calls[team->calls_started % CALLS_REMEMBERED];
    out->age = age_of(&collective_in(team->collectives.next)->request, now);

    list_for_each (node, &team->context.streams) {
        const struct stream *stream = container_of(node, struct stream, in_context);

        if (serves_collective(stream))
            await_rank(team, out, team_rank_of(team, stream));
    }
    for (int rank = 0; team->board && rank < team->size; rank++) {
        if (rank != team->rank && rounds_await(team->board, rank))
            await_rank(team, out, rank);
    }
}

static void describe_council(const struct team *team, uint64_t now, struct pending *out)
{
    const struct council *council = team->council;

    out->count = 1;
    out->age = now - smaller(now, council->deadline - smaller(council->deadline, team->timeout));
    for (int rank = 0; rank < team->size; rank++) {
        if (rank != team->rank && !council->seats[rank].has_answered && !council->seats[rank].is_absent)
            await_rank(team, out, rank);
    }
}

static void take_letter(const struct team *team, const struct letter *letter, bool is_send, uint64_t now,
                        struct pending *out)
{
    uint64_t age = age_of(&letter->request, now);

    if (letter->peer != PLAIT_ANY_SOURCE)
        await_rank(team, out, letter->peer);
    else if (team->size == 2)
        await_rank(team, out, !team->rank);
    if (out->signature.call && age <= out->age)
        return;

    out->signature = (struct signature){.call = CALL_MESSAGE, .count = letter->count, .type = letter->type};
    out->age = age;
    out->peer = letter->peer == PLAIT_ANY_SOURCE ? NOBODY : team_job_rank(team, letter->peer);
    out->tag = letter->tag;
    out->is_send = is_send;
}

/* Takes those that are under way, or else the others. Returns how many there are of both kinds. */
static uint32_t take_letters(const struct team *team, bool are_under_way, uint64_t now, struct pending *out)
{
    const struct list *const queues[] = {&team->sends, &team->receives, &team->matched};
    uint32_t letters = 0;

    for (size_t index = 0; index < LENGTH_OF(queues); index++) {
        list_for_each (node, queues[index]) {
            const struct letter *letter = container_of(node, struct letter, request.node);
            bool is_send = queues[index] == &team->sends;

            letters++;
            if (are_under_way == (is_send ? letter->transfer.granted > 0 : queues[index] == &team->matched))
                take_letter(team, letter, is_send, now, out);
        }
    }
    return letters;
}

void plight_describe(const struct team *team, struct plight *out)
{
    uint64_t now = engine_now(team->league->engine);

    memset(out, 0, sizeof *out);
    out->id = team->context.id;
    out->size = (uint32_t)team->size;
    out->calls_started = team->calls_started;
    out->culprit = team->culprit == NOBODY ? NOBODY : team_job_rank(team, team->culprit);
    out->is_broken = team->status != PLAIT_OK;
    out->is_in_council = team->council && !team->council->done;
    out->is_replaced = team->council && team->council->done && team->council->status == PLAIT_OK;
    snprintf(out->error, sizeof out->error, "%s", team->error ? team->error : "");

    if (team->council && !team->council->done)
        describe_council(team, now, &out->collective);
    else
        describe_collective(team, now, &out->collective);

    out->message.count = take_letters(team, false, now, &out->message);
    out->message.is_under_way = out->message.count && !out->message.signature.call;
    if (out->message.is_under_way)
        take_letters(team, true, now, &out->message);
}
