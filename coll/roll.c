#include "coll/roll.h"

#include "coll/collective.h"
#include "coll/watch.h"

#include <stdio.h>
#include <string.h>

enum {
    ASKED_PER_ROUND = 8,
    TOLD_PER_ROUND = 256
};

static struct roll *begin_roll(struct team *team)
{
    free(team->roll);
    team->roll = calloc(1, sizeof *team->roll + (size_t)team->size);
    if (team->roll) {
        team->roll->call = team->calls_started;
        team->roll->cursor = team->rank;
        team->roll->lost = NOBODY;
    }
    return team->roll;
}

static int next_rank(const struct team *team, struct roll *roll)
{
    do
        roll->cursor = (roll->cursor + 1) % team->size;
    while (roll->cursor == team->rank);

    if (roll->attendance[roll->cursor] == ATTENDANCE_UNASKED)
        roll->attendance[roll->cursor] = ATTENDANCE_ABSENT;
    return roll->cursor;
}

static void call_on(struct team *team, struct roll *roll, int rank)
{
    bool has_root = call_has_root(team->recent_calls[roll->call % CALLS_REMEMBERED].call);
    const struct stream *stream = watch_ask(team, rank);

    if (stream && stream_is_lost(stream) && !has_root && roll->lost == NOBODY) {
        stream_describe_loss(stream);
        snprintf(roll->loss, sizeof roll->loss, "%s", plait_last_error());
        roll->lost = rank;
    }
}

void roll_take(struct team *team)
{
    struct roll *roll = roll_current(team) ? team->roll : begin_roll(team);

    if (!roll || team->size == 1)
        return;

    /* A silence adds up only if one rank is asked every time. */
    call_on(team, roll, (team->rank + 1) % team->size);
    for (int asked = 0; asked < ASKED_PER_ROUND && asked < team->size - 1; asked++)
        call_on(team, roll, next_rank(team, roll));

    /* A rank that has not entered the call knows from this that the lost one never finished it. */
    for (int told = ASKED_PER_ROUND; roll->lost != NOBODY && told < TOLD_PER_ROUND && told < team->size - 1;
         told++)
        watch_tell(team, next_rank(team, roll), CONTROL_INQUIRY);
}

void roll_note_answer(struct team *team, int rank, uint32_t call)
{
    struct roll *roll = roll_current(team);

    if (roll && (int32_t)(call - roll->call) >= 0)
        roll->attendance[rank] = ATTENDANCE_ENTERED;
}
