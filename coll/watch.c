#include "coll/watch.h"

#include "coll/board/rounds.h"
#include "coll/collective.h"
#include "coll/council.h"
#include "coll/farewell.h"
#include "coll/lanes.h"
#include "coll/mailbox.h"
#include "coll/overlay/overlay.h"
#include "coll/roll.h"

#include <stdio.h>

enum {
    SENDERS_CHECKED_PER_ROUND = 64,
    RANKS_LISTED = 8,
    LIST_TEXT_MAX = RANKS_LISTED * 72
};

/* Stamps the requests that are new, and returns the oldest. Later collectives wait their turn unstamped. */
static const struct request *find_oldest(struct team *team, uint64_t now)
{
    struct list *const queues[] = {&team->collectives, &team->matched, &team->sends, &team->receives};
    const struct request *oldest = NULL;

    for (size_t queue = 0; queue < LENGTH_OF(queues); queue++) {
        list_for_each (node, queues[queue]) {
            struct request *request = container_of(node, struct request, node);

            if (!request->seen_at)
                request->seen_at = now;
            if (!oldest || request->seen_at < oldest->seen_at)
                oldest = request;
            if (queues[queue] == &team->collectives)
                break;
        }
    }
    return oldest;
}

struct rank_list {
    int ranks[RANKS_LISTED];
    int count;
};

static void list_rank(struct rank_list *list, int rank)
{
    for (int index = 0; index < list->count && index < RANKS_LISTED; index++) {
        if (list->ranks[index] == rank)
            return;
    }
    if (list->count < RANKS_LISTED)
        list->ranks[list->count] = rank;
    list->count++;
}

/* A receive that has no message yet has no transfer to fail, so its sender's loss is noticed here. */
static void ask_sender(struct team *team, int rank, struct rank_list *awaited)
{
    const struct stream *stream = watch_ask(team, rank);

    list_rank(awaited, rank);
    if (stream && stream_is_lost(stream))
        team_break_for_loss(team, stream);
}

static void check_sender(struct team *team, int rank)
{
    const struct stream *stream =
        rank == team->rank || farewell_may_have_left(team, rank) ? NULL : watch_ask(team, rank);

    if (stream && stream_is_lost(stream))
        team_break_for_loss(team, stream);
}

/* The message may have been due from any rank that was lost. */
static void check_senders(struct team *team)
{
    /* A silence adds up only if the rank is asked every time. */
    list_for_each (node, &team->context.streams) {
        const struct stream *stream = container_of(node, struct stream, in_context);

        if (stream_is_silent(stream))
            check_sender(team, team_rank_of(team, stream));
    }

    for (int checked = 0; checked < SENDERS_CHECKED_PER_ROUND && checked < team->size; checked++) {
        team->last_checked = (team->last_checked + 1) % team->size;
        check_sender(team, team->last_checked);
    }
}

/* Ranks may leave in good order, as long as one remains that could send. */
static void ask_any_sender(struct team *team)
{
    if (team->context.has_lost_messages) {
        team_break(team,
                   fail(PLAIT_ERROR_RESOURCE, "This process ran out of memory, and has lost messages."));
        return;
    }

    check_senders(team);
    if (team->status != PLAIT_OK)
        return;

    for (; team->first_living < team->size; team->first_living++) {
        if (team->first_living == team->rank)
            continue;

        const struct stream *stream = watch_ask(team, team->first_living);

        if (!stream || !stream_is_lost(stream))
            return;
        stream_describe_loss(stream);
    }
    team_break(team, fail(PLAIT_ERROR_PEER, "No rank is left that could send. %s", plait_last_error()));
}

static void ask_awaited(struct team *team, struct rank_list *awaited)
{
    bool awaits_any = false;

    list_for_each (node, &team->context.streams) {
        struct stream *stream = container_of(node, struct stream, in_context);

        if (!list_is_empty(&stream->transfers)) {
            list_rank(awaited, team_rank_of(team, stream));
            watch_ask(team, team_rank_of(team, stream));
        }
    }

    for (int rank = 0; team->board && rank < team->size && team->status == PLAIT_OK; rank++) {
        if (rounds_await(team->board, rank))
            ask_sender(team, rank, awaited);
    }

    list_for_each (node, &team->receives) {
        int sender = container_of(node, struct letter, request.node)->peer;

        if (sender == PLAIT_ANY_SOURCE && team->size == 2)
            sender = !team->rank;
        if (sender == PLAIT_ANY_SOURCE)
            awaits_any = true;
        else
            ask_sender(team, sender, awaited);
        if (team->status != PLAIT_OK)
            return;
    }
    if (awaits_any)
        ask_any_sender(team);
}

static const char *name_ranks(const struct team *team, const struct rank_list *list, char text[LIST_TEXT_MAX])
{
    char *end = text;

    for (int index = 0; index < list->count && index < RANKS_LISTED; index++)
        end += sprintf(end, "%srank %d on %s", index ? ", " : "", team_job_rank(team, list->ranks[index]),
                       team_name(team, list->ranks[index])->host);
    sprintf(end, "%s", !list->count ? "any rank" : list->count > RANKS_LISTED ? " and others" : "");
    return text;
}

static void time_out(struct team *team, const struct request *request, const struct rank_list *awaited)
{
    bool is_collective = &request->node == team->collectives.next;
    const struct roll *roll = is_collective ? roll_current(team) : NULL;
    struct rank_list absent = {.count = 0};
    char call[CALL_TEXT_MAX] = "a send or receive";
    char ranks[LIST_TEXT_MAX];

    if (is_collective)
        call_describe(&team->recent_calls[team->calls_started % CALLS_REMEMBERED], call);
    for (int rank = 0; roll && rank < team->size; rank++) {
        if (roll->attendance[rank] == ATTENDANCE_ABSENT)
            list_rank(&absent, rank);
    }

    error_format("On rank %d, %s did not finish in %g s (PLAIT_TIMEOUT). It was waiting for %s",
                 team_job_rank(team, team->rank), call, to_seconds(team->timeout),
                 name_ranks(team, absent.count ? &absent : awaited, ranks));
    if (absent.count)
        error_format(
            "%s, which had not entered it. Check that every rank makes the call, or raise the timeout.",
            plait_last_error());
    else
        error_format("%s. Check the links and the other ranks' calls, or raise the timeout.",
                     plait_last_error());
    team_break(team, PLAIT_ERROR_TIMEOUT);
}

static bool has_slow_collective(const struct team *team, uint64_t now)
{
    return !list_is_empty(&team->collectives) &&
           container_of(team->collectives.next, struct request, node)->seen_at != now;
}

static void watch_team(struct team *team, uint64_t now)
{
    const struct request *oldest = find_oldest(team, now);
    struct rank_list awaited = {.count = 0};

    if (list_is_empty(&team->collectives) || !roll_current(team)) {
        free(team->roll);
        team->roll = NULL;
    }
    if (!oldest && !lanes_age(team))
        list_remove(&team->watched);
    if (!oldest || oldest->seen_at == now || team->status != PLAIT_OK)
        return;

    if (team->overlay)
        overlay_tick(team->overlay);
    ask_awaited(team, &awaited);
    if (team->status == PLAIT_OK && now - oldest->seen_at >= team->timeout)
        time_out(team, oldest, &awaited);
    if (team->status == PLAIT_OK && has_slow_collective(team, now))
        roll_take(team);
}

void watch_tick(struct league *league)
{
    uint64_t now = engine_now(league->engine);

    if (now >= league->next_watch) {
        league->next_watch = now + SWEEP_PERIOD;
        list_for_each (node, &league->watched)
            watch_team(container_of(node, struct team, watched), now);
        councils_tick(league);
    }
    if (!list_is_empty(&league->watched) || !list_is_empty(&league->councils))
        engine_wake_by(league->engine, league->next_watch);
}
