#include "coll/team.h"

#include "coll/board/rounds.h"
#include "coll/council.h"
#include "coll/farewell.h"
#include "coll/lanes.h"
#include "coll/mailbox.h"
#include "coll/overlay/overlay.h"
#include "coll/tracing.h"
#include "coll/watch.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <string.h>

void league_init(struct league *league, struct engine *engine)
{
    *league = (struct league){.engine = engine, .kernels = reduce_kernels_best()};
    list_init(&league->watched);
    list_init(&league->councils);
    list_init(&league->verdicts);
    list_init(&league->farewells);
    table_init(&league->departures);
}

void league_destroy(struct league *league)
{
    list_for_each (node, &league->verdicts)
        free(container_of(node, struct verdict, node));
    farewells_destroy(league);
}

void roster_release(struct league *league, struct roster *roster)
{
    if (--roster->references)
        return;

    farewells_forget(league, roster);
    free(roster->names);
    free(roster);
}

plait_status team_open(struct team *team, struct league *league, const struct team_options *options)
{
    const struct settings *settings = options->settings;

    *team = (struct team){
        .context = {.engine = league->engine,
                    .id = options->id,
                    .traffic_class = (uint8_t)settings->traffic_class,
                    .dedicated = settings->policy == POLICY_DEDICATED,
                    .quota = settings->quota == SETTING_UNSET ? 0 : (uint32_t)settings->quota,
                    .announce = mailbox_hear},
        .league = league,
        .rank = options->rank,
        .size = options->size,
        .members = calloc((size_t)options->size, sizeof *team->members),
        .culprit = NOBODY,
        .algorithm = (enum algorithm_name)settings->algo,
        .scale = 1,
        .is_reproducible = settings->reproducible,
        .is_traced = league->engine->trace,
        .roster = options->roster,
        .job_ranks = options->job_ranks,
        .timeout = (uint64_t)settings->timeout,
    };
    if (!team->members || !terrain_survey(&team->terrain, team)) {
        free(team->members);
        free(team->job_ranks);
        return fail_out_of_memory();
    }

    team->roster->references++;
    team->wants_board = team->terrain.is_local && team->size > 1 && team->size <= BOARD_SEATS_MAX &&
                        league->engine->carriers[LINK_SHM].link;
    list_init(&team->collectives);
    list_init(&team->sends);
    list_init(&team->receives);
    list_init(&team->matched);
    list_init(&team->unmatched);
    list_init(&team->early);
    list_init(&team->watched);
    context_open(&team->context);
    watch_recall_failure(team);
    return PLAIT_OK;
}

void team_close(struct team *team)
{
    watch_remember_failure(team);
    context_close(&team->context);
    list_remove(&team->watched);
    lanes_free(team);
    overlay_free(team->overlay);
    board_free(team->board);
    if (team->board)
        board_unreserve(team->league->engine);
    terrain_free(&team->terrain);
    council_free(team->council);

    roster_release(team->league, team->roster);
    free(team->job_ranks);
    free(team->members);
    free(team->error);
    free(team->roll);
}

bool team_has_pending(const struct team *team)
{
    return !list_is_empty(&team->collectives) || !list_is_empty(&team->sends) ||
           !list_is_empty(&team->receives) || !list_is_empty(&team->matched);
}

int team_rank_of(const struct team *team, const struct stream *stream)
{
    return (int)(container_of(stream->home, struct member, stream) - team->members);
}

struct stream *team_open_stream(struct team *team, int rank)
{
    int label = team->is_anonymous ? NOBODY : team_job_rank(team, rank);

    if (!stream_open(&team->context, team_name(team, rank), label, &team->members[rank].stream))
        team_break(team, fail_out_of_memory());
    return team->members[rank].stream;
}

plait_status team_report(const struct team *team)
{
    return fail(team->status, "%s", team->error ? team->error : "The group has failed.");
}

void team_break_quietly(struct team *team, plait_status status)
{
    if (team->status != PLAIT_OK)
        return;

    team->status = status;
    team->error = strdup(plait_last_error());
    if (team->is_traced)
        tracing_note_failure(team);

    if (team->board)
        rounds_withdraw(team->board);
    list_for_each (stream_node, &team->context.streams) {
        struct stream *stream = container_of(stream_node, struct stream, in_context);

        stream_doubt(stream);
        list_for_each (node, &stream->transfers)
            transfer_cancel(container_of(node, struct transfer, in_stream));
    }
    list_for_each (node, &team->receives)
        request_finish(container_of(node, struct request, node), status);
}

void team_break(struct team *team, plait_status status)
{
    if (team->status != PLAIT_OK)
        return;

    team_break_quietly(team, status);
    watch_spread_failure(team);
}

static bool differ_in_earlier_roots(const struct signature *ours, const struct signature *theirs)
{
    return !call_has_root(ours->call) && ours->call == theirs->call && ours->root != theirs->root;
}

/* If only one recent call's root or kind differed, the difference of the two digests shows which, and how. */
static bool find_disputed_root(const struct team *team, uint32_t difference, struct signature *ours,
                               struct signature *theirs)
{
    uint32_t weight = 1;

    for (uint32_t age = 0; age < CALLS_REMEMBERED; age++) {
        *theirs = *ours = team->recent_calls[(team->calls_started - age) % CALLS_REMEMBERED];
        if (!call_has_root(ours->call))
            continue;

        for (uint32_t mark = 0; mark < (uint32_t)team->size * CALLS; mark++) {
            theirs->root = mark / CALLS;
            theirs->call = mark % CALLS;
            if ((mark - root_mark(ours)) * weight == difference && call_has_root(theirs->call))
                return true;
        }
        weight *= ROOTS_MULTIPLIER;
    }
    return false;
}

void team_break_for_mismatch(struct team *team, int rank, const struct signature *ours,
                             const struct signature *theirs)
{
    char our_call[CALL_TEXT_MAX] = "a collective earlier";
    char their_call[CALL_TEXT_MAX] = "another, or had another root";
    struct signature calls[] = {*ours, *theirs};

    if (!differ_in_earlier_roots(ours, theirs)) {
        call_describe(ours, our_call);
        call_describe(theirs, their_call);
    } else if (find_disputed_root(team, theirs->root - ours->root, &calls[0], &calls[1])) {
        call_describe(&calls[0], our_call);
        sprintf(their_call, "%s(..., root %u)", shapes[calls[1].call].name, calls[1].root);
    }

    team_break(team,
               fail(PLAIT_ERROR_MISMATCH,
                    "The ranks of a group made different calls: rank %d on %s called %s, but rank %d on %s "
                    "called %s. Every rank must make the same calls in the same order.",
                    team_job_rank(team, team->rank), team_name(team, team->rank)->host, our_call,
                    team_job_rank(team, rank), team_name(team, rank)->host, their_call));
}

void team_break_for_loss(struct team *team, const struct stream *stream)
{
    if (team->status == PLAIT_OK)
        team->culprit = team_rank_of(team, stream);
    stream_describe_loss(stream);
    team_break(team, PLAIT_ERROR_PEER);
}

void team_break_for(struct team *team, const struct transfer *transfer, const struct signature *call)
{
    if (transfer->outcome == OUTCOME_MISMATCH)
        team_break_for_mismatch(team, team_rank_of(team, transfer->stream), call, &transfer->signature);
    else if (transfer->outcome == OUTCOME_PEER_LOST)
        team_break_for_loss(team, transfer->stream);
}
