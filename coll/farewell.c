#include "coll/farewell.h"

#include "lib/base/random.h"
#include "qp/peer.h"

#include <string.h>

#define REPEAT_PERIOD (20 * MILLISECOND)

enum {
    /* A rank that is only slow finds the first copy in its socket, so the rest just cover loss. */
    COPIES_MAX = 15,
    DEPARTURES_MAX = 16 * FAREWELL_RANKS_MAX
};

/* The body of CONTROL_FAREWELL. */
struct goodbye {
    uint64_t job_id;
    uint16_t from;
    uint16_t to;
    uint32_t is_answer;
};

struct farewell {
    struct list node;
    struct roster *roster;
    int rank;
    int untold;
    unsigned copies;
    uint64_t due;
    bool is_told[];
};

static struct farewell *farewell_in(const struct list *node)
{
    return container_of(node, struct farewell, node);
}

static struct table_entry *find_departure(const struct league *league, uint64_t job_id, uint64_t process_id)
{
    return table_find(&league->departures, hash_combine(job_id, process_id));
}

bool farewell_may_have_left(const struct team *team, int rank)
{
    return team->roster->size > FAREWELL_RANKS_MAX ||
           find_departure(team->league, team->roster->id, team_name(team, rank)->id);
}

static void end(struct league *league, struct farewell *farewell)
{
    list_remove(&farewell->node);
    roster_release(league, farewell->roster);
    free(farewell);
    league->finished++;
}

static void cross_off(struct farewell *farewell, int rank)
{
    farewell->untold -= !farewell->is_told[rank];
    farewell->is_told[rank] = true;
}

static void end_if_all_told(struct league *league, struct farewell *farewell)
{
    if (!farewell->untold)
        end(league, farewell);
}

static void repeat(struct league *league, struct farewell *farewell)
{
    const struct roster *roster = farewell->roster;

    for (int rank = 0; rank < roster->size; rank++) {
        struct goodbye goodbye = {roster->id, (uint16_t)farewell->rank, (uint16_t)rank, false};

        if (!farewell->is_told[rank])
            control_send(&league->engine->environment.control, &roster->names[rank], CONTROL_FAREWELL,
                         &goodbye, sizeof goodbye);
    }
    farewell->copies++;
    farewell->due = engine_now(league->engine) + REPEAT_PERIOD;
    engine_wake_by(league->engine, farewell->due);
}

void farewell_begin(const struct team *team)
{
    struct league *league = team->league;
    struct roster *roster = team->roster;

    /* Of two ranks, the one that is left has nobody else to receive from. */
    if (roster->has_left || roster->size <= 2 || roster->size > FAREWELL_RANKS_MAX)
        return;

    struct farewell *farewell = calloc(1, sizeof *farewell + (size_t)roster->size);

    if (!farewell)
        return;

    roster->has_left = true;
    roster->references++;
    farewell->roster = roster;
    farewell->rank = team_job_rank(team, team->rank);
    farewell->untold = roster->size;
    list_append(&league->farewells, &farewell->node);

    for (int rank = 0; rank < roster->size; rank++) {
        const struct peer *peer = peer_find(league->engine, roster->names[rank].id);

        if (rank == farewell->rank || (peer && peer->lost) ||
            find_departure(league, roster->id, roster->names[rank].id))
            cross_off(farewell, rank);
    }
    repeat(league, farewell);
    end_if_all_told(league, farewell);
}

/* The job may not be open here yet, so it is noted without a look at the roster. */
static bool note_departure(struct league *league, uint64_t job_id, uint64_t process_id)
{
    if (find_departure(league, job_id, process_id))
        return true;

    struct table_entry *entry = league->departures.count < DEPARTURES_MAX ? malloc(sizeof *entry) : NULL;

    if (entry)
        table_insert(&league->departures, entry, hash_combine(job_id, process_id));
    return entry;
}

void farewells_hear(struct league *league, const struct control_message *message)
{
    const struct process_name *from = &message->header.from;
    struct goodbye heard;

    if (message->header.length != sizeof heard)
        return;
    memcpy(&heard, message->body, sizeof heard);

    struct goodbye answer = {heard.job_id, heard.to, heard.from, true};

    if (!heard.is_answer && note_departure(league, heard.job_id, from->id))
        control_send(&league->engine->environment.control, from, CONTROL_FAREWELL, &answer, sizeof answer);

    list_for_each (node, &league->farewells) {
        const struct roster *roster = farewell_in(node)->roster;

        if (roster->id == heard.job_id && heard.from < roster->size &&
            roster->names[heard.from].id == from->id)
            cross_off(farewell_in(node), heard.from);
        end_if_all_told(league, farewell_in(node));
    }
}

void farewells_hear_exit(struct league *league, uint64_t process_id)
{
    list_for_each (node, &league->farewells) {
        const struct roster *roster = farewell_in(node)->roster;

        for (int rank = 0; rank < roster->size; rank++) {
            if (roster->names[rank].id == process_id)
                cross_off(farewell_in(node), rank);
        }
        end_if_all_told(league, farewell_in(node));
    }
}

void farewells_tick(struct league *league)
{
    list_for_each (node, &league->farewells) {
        struct farewell *farewell = farewell_in(node);

        if (engine_now(league->engine) < farewell->due)
            engine_wake_by(league->engine, farewell->due);
        else if (farewell->copies < COPIES_MAX)
            repeat(league, farewell);
        else
            end(league, farewell);
    }
}

static void free_departure(struct table_entry *entry, void *departures)
{
    table_remove(departures, entry);
    free(entry);
}

void farewells_forget(struct league *league, const struct roster *roster)
{
    for (int rank = 0; rank < roster->size && league->departures.count; rank++) {
        struct table_entry *entry = find_departure(league, roster->id, roster->names[rank].id);

        if (entry)
            free_departure(entry, &league->departures);
    }
}

void farewells_destroy(struct league *league)
{
    list_for_each (node, &league->farewells)
        end(league, farewell_in(node));
    table_visit(&league->departures, free_departure, &league->departures);
    table_destroy(&league->departures);
}
