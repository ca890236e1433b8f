#include "cm/rendezvous/roster.h"

#include "cm/rendezvous/address.h"
#include "lib/base/numbers.h"

#include <stdlib.h>

static uint64_t first_deadline(const struct roster *roster)
{
    return roster->seats[roster->impatient].deadline;
}

static void take_seat(struct roster *roster, const struct hello *hello, uint64_t now)
{
    uint32_t rank = hello->greeting.rank;
    struct seat *seat = &roster->seats[rank];

    roster->seated += seat->state == SEAT_EMPTY;
    *seat = (struct seat){SEAT_TAKEN, hello->greeting.ticket, hello->greeting.caller, NEVER};
    if (hello->greeting.version != WIRE_VERSION)
        return;

    roster->names[rank] = hello->name;
    seat->deadline = now + smaller(hello->patience, (uint64_t)roster->settings->timeout);
    if (seat->deadline < first_deadline(roster))
        roster->impatient = rank;
}

plait_status roster_init(struct roster *roster, const struct settings *settings, const struct hello *root,
                         uint64_t job_id, uint64_t now)
{
    *roster = (struct roster){.settings = settings, .job_id = job_id, .size = root->size, .told = 1};
    roster->seats = calloc(roster->size, sizeof *roster->seats);
    roster->names = calloc(roster->size, sizeof *roster->names);
    if (!roster->seats || !roster->names) {
        roster_destroy(roster);
        return fail_out_of_memory();
    }

    take_seat(roster, root, now);
    roster->seats[0].state = SEAT_TOLD;
    if (!agreement_start(&roster->agreement, root, &roster->refusal))
        roster->decided_at = now;
    return PLAIT_OK;
}

void roster_destroy(struct roster *roster)
{
    free(roster->seats);
    free(roster->names);
}

enum reply_kind roster_verdict(const struct roster *roster)
{
    if (!roster->decided_at)
        return REPLY_WAIT;
    return roster->refusal.status == PLAIT_OK ? REPLY_NAMES : REPLY_REFUSED;
}

/* Its time does not depend on where the tokens differ. */
static bool has_token(const struct roster *roster, const struct greeting *greeting)
{
    const char *token = roster->agreement.root.greeting.token;
    int difference = 0;

    for (size_t index = 0; index < sizeof greeting->token; index++)
        difference |= token[index] ^ greeting->token[index];
    return difference == 0;
}

static bool is_taken(const struct roster *roster, uint32_t rank)
{
    return rank < roster->size && roster->seats[rank].state != SEAT_EMPTY;
}

static bool holds_seat(const struct roster *roster, const struct greeting *greeting)
{
    return is_taken(roster, greeting->rank) && roster->seats[greeting->rank].ticket == greeting->ticket;
}

static bool is_seated_process(const struct roster *roster, const struct hello *hello)
{
    return hello->greeting.version == WIRE_VERSION &&
           hello->name.id == roster->names[hello->greeting.rank].id;
}

static bool check_unique(struct roster *roster, const struct hello *hello)
{
    const struct greeting *greeting = &hello->greeting;

    if (!is_taken(roster, greeting->rank) || is_seated_process(roster, hello))
        return true;

    return verdict_refuse(
        &roster->refusal, PLAIT_ERROR_MISMATCH,
        "The job cannot start: two processes claim to be rank %u, one on %s and one on %s. Give each "
        "its own PLAIT_RANK, and end any process left from an earlier run.",
        greeting->rank, roster->names[greeting->rank].host, greeting->host);
}

/* Whether a hello that comes after the verdict is meant for the next meeting at this port. */
static bool is_early(const struct roster *roster, const struct hello *hello)
{
    const struct greeting *greeting = &hello->greeting;

    if (holds_seat(roster, greeting))
        return false;
    if (roster->refusal.status == PLAIT_OK)
        return true;
    return is_taken(roster, greeting->rank) &&
           (is_seated_process(roster, hello) || roster->seats[greeting->rank].caller == greeting->caller);
}

static void admit_late(struct roster *roster, const struct hello *hello, uint64_t now)
{
    if (hello->greeting.version == WIRE_VERSION) {
        roster->size_in_doubt |= hello->size > roster->size;
        roster->agreement.several_hosts |= hello->name.host_id != roster->names[0].host_id;
    }

    if (hello->greeting.rank < roster->size && !is_taken(roster, hello->greeting.rank))
        take_seat(roster, hello, now);
}

static void admit_in_time(struct roster *roster, const struct hello *hello, uint64_t now)
{
    if (agreement_join(&roster->agreement, hello, &roster->refusal) && check_unique(roster, hello)) {
        take_seat(roster, hello, now);
        if (roster->seated == roster->size)
            roster->decided_at = now;
    } else {
        roster->decided_at = now;
        admit_late(roster, hello, now);
    }
}

enum reply_kind roster_admit(struct roster *roster, const struct hello *hello, uint64_t now)
{
    if (!has_token(roster, &hello->greeting)) {
        roster->other_tokens++;
        return REPLY_OTHER_TOKEN;
    }
    if (hello->greeting.job_id && hello->greeting.job_id != roster->job_id)
        return REPLY_OTHER_RUN;
    if (roster->decided_at && is_early(roster, hello))
        return REPLY_BUSY;

    if (roster->decided_at)
        admit_late(roster, hello, now);
    else
        admit_in_time(roster, hello, now);
    return roster_verdict(roster);
}

void roster_leave(struct roster *roster, const struct greeting *greeting)
{
    if (roster->decided_at || !holds_seat(roster, greeting))
        return;

    roster->seats[greeting->rank].state = SEAT_EMPTY;
    roster->seated--;

    roster->impatient = 0;
    for (uint32_t rank = 1; rank < roster->size; rank++) {
        if (is_taken(roster, rank) && roster->seats[rank].deadline < first_deadline(roster))
            roster->impatient = rank;
    }
}

void roster_confirm(struct roster *roster, const struct greeting *greeting, uint64_t now)
{
    if (!holds_seat(roster, greeting) || roster->seats[greeting->rank].state == SEAT_TOLD)
        return;

    roster->seats[greeting->rank].state = SEAT_TOLD;
    roster->told++;
    roster->last_told_at = now;
}

static bool is_missing(const void *roster, uint32_t rank)
{
    return !is_taken(roster, rank);
}

static void time_out(struct roster *roster, uint64_t now)
{
    char missing[RANGES_TEXT_MAX];

    ranges_format(is_missing, roster, roster->size, missing);
    verdict_refuse(
        &roster->refusal, PLAIT_ERROR_TIMEOUT,
        "The job cannot start: PLAIT_TIMEOUT passed for rank %u on %s with %u of %u ranks present. Missing "
        "ranks: %s. Check that they are running and can reach rank 0 on %s at %s.%s",
        roster->impatient, roster->names[roster->impatient].host, roster->seated, roster->size, missing,
        roster->names[0].host, root_place(roster->settings).text,
        roster->other_tokens ? " A process came with another PLAIT_TOKEN, and was turned away." : "");
    roster->decided_at = now;
}

static bool has_told_everyone(const struct roster *roster)
{
    /* Ranks that stayed away for a whole timeout are not waited for again. */
    if (roster->refusal.status == PLAIT_ERROR_TIMEOUT)
        return roster->told == roster->seated;
    return roster->told == roster->size && !roster->size_in_doubt;
}

static uint64_t closing_time(const struct roster *roster)
{
    if (roster->refusal.status != PLAIT_OK)
        return roster->decided_at + LINGER;

    uint64_t progress = larger(roster->decided_at, roster->last_told_at);

    return smaller(progress + silence_limit(roster->settings), roster->seats[0].deadline + LINGER);
}

uint64_t roster_tick(struct roster *roster, uint64_t now)
{
    if (!roster->decided_at && now < first_deadline(roster))
        return first_deadline(roster);
    if (!roster->decided_at)
        time_out(roster, now);

    return has_told_everyone(roster) || now >= closing_time(roster) ? 0 : closing_time(roster);
}

static bool is_untold(const void *user, uint32_t rank)
{
    const struct roster *roster = user;

    return roster->seats[rank].state == SEAT_TAKEN;
}

void roster_list_untold(const struct roster *roster, char text[RANGES_TEXT_MAX])
{
    ranges_format(is_untold, roster, roster->size, text);
}
