#include "runtime/status/survey.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"
#include "lib/link/inet.h"

#include <string.h>

#define RETRY_PERIOD (100 * MILLISECOND)

enum {
    QUESTIONS_PER_TICK = 32, /* Their answers must fit in the socket. */
    GROUPS_MAX = 1 << 16     /* Of one rank. Later ones are left out. */
};

/* A nonce is the salt plus the number of an entrance, or of a rank after them. */
static void ask(struct survey *survey, uint64_t number, const struct place *to, const struct errand *errand)
{
    struct question question = {.magic = QUESTION_MAGIC,
                                .nonce = survey->salt + number,
                                .job_id = survey->job_id,
                                .first = errand->first,
                                .topic = errand->topic};

    memcpy(question.token, survey->token, sizeof question.token);
    survey->transmit(survey->user, to, &question);
}

static bool has_expired(const struct survey *survey, const struct errand *errand, uint64_t now)
{
    return errand->since && now - errand->since >= survey->patience;
}

static bool take_if_due(struct errand *errand, uint64_t now)
{
    if (now < errand->due)
        return false;

    errand->since = errand->since ? errand->since : now;
    errand->due = now + RETRY_PERIOD;
    return true;
}

static bool has_places(const struct survey *survey)
{
    return survey->size && survey->errand.first == survey->size;
}

static void ask_entrances(struct survey *survey, uint64_t now)
{
    bool is_due = take_if_due(&survey->errand, now);
    bool is_any_open = false;

    for (size_t index = 0; index < survey->entrance_count; index++) {
        struct place place = {.ip = survey->entrances[index].sin6_addr,
                              .port = survey->entrances[index].sin6_port};

        is_any_open |= !survey->is_closed[index];
        if (is_due && !survey->is_closed[index])
            ask(survey, index, &place, &survey->errand);
    }

    if (!is_any_open)
        survey->status =
            fail(PLAIT_ERROR_PEER, "No rank is there. It has exited or is still in plait_init, or "
                                   "the address is wrong.");
    else if (has_expired(survey, &survey->errand, now))
        survey->status =
            fail(PLAIT_ERROR_TIMEOUT,
                 "No rank answered in %g s. The token is wrong, the ranks there are frozen, or UDP "
                 "does not pass.",
                 to_seconds(survey->patience));
}

static void finish(struct survey *survey, struct respondent *rank, enum presence presence)
{
    rank->presence = presence;
    survey->finished++;
    /* Half a report could blame the wrong rank. */
    if (presence != PRESENCE_ANSWERED)
        rank->plight_count = 0;
}

void survey_tick(struct survey *survey, uint64_t now)
{
    if (survey->status != PLAIT_OK)
        return;
    if (!has_places(survey)) {
        ask_entrances(survey, now);
        return;
    }

    for (uint32_t seen = 0, sent = 0; seen < survey->size && sent < QUESTIONS_PER_TICK; seen++) {
        uint32_t number = survey->cursor++ % survey->size;
        struct respondent *rank = &survey->ranks[number];

        if (rank->presence != PRESENCE_UNKNOWN)
            continue;

        if (has_expired(survey, &rank->errand, now)) {
            finish(survey, rank, PRESENCE_SILENT);
        } else if (take_if_due(&rank->errand, now)) {
            ask(survey, ENTRANCES_MAX + number, &rank->place, &rank->errand);
            sent++;
        }
    }
}

static void take_places(struct survey *survey, const struct answer *answer, const struct in6_addr *entrance)
{
    if (!answer->count || answer->count > PLACES_PER_ANSWER || answer->first + answer->count > answer->size)
        return;

    if (!survey->ranks) {
        survey->ranks = calloc(answer->size, sizeof *survey->ranks);
        if (!survey->ranks) {
            survey->status = fail_out_of_memory();
            return;
        }
        survey->size = answer->size;
        survey->job_id = answer->job_id;
    }

    for (uint32_t index = 0; index < answer->count; index++) {
        struct respondent *rank = &survey->ranks[answer->first + index];

        rank->place = answer->places[index];
        rank->errand.topic = TOPIC_PROCESS;
        text_sanitise(rank->place.host, sizeof rank->place.host);
        /* A rank may know those of its own host by loopback. */
        if (inet_is_loopback(&rank->place.ip) || IN6_IS_ADDR_UNSPECIFIED(&rank->place.ip))
            rank->place.ip = *entrance;
    }
    survey->errand = (struct errand){.first = answer->first + answer->count};
}

static bool is_sound_call(const struct pending *pending, uint32_t size)
{
    if (pending->awaited_count > AWAITED_MAX)
        return false;

    for (int index = 0; index < pending->awaited_count; index++) {
        if (pending->awaited[index] >= size)
            return false;
    }
    return true;
}

static bool are_sound_plights(const struct answer *answer)
{
    if (answer->count > PLIGHTS_PER_ANSWER || (answer->has_more && !answer->count))
        return false;

    for (uint32_t index = 0; index < answer->count; index++) {
        const struct plight *plight = &answer->plights[index];

        if ((index ? plight->id <= plight[-1].id : plight->id < answer->first) ||
            (answer->has_more && plight->id == UINT64_MAX) || plight->culprit < NOBODY ||
            plight->culprit >= (int32_t)answer->size || !is_sound_call(&plight->collective, answer->size) ||
            !is_sound_call(&plight->message, answer->size))
            return false;
    }
    return true;
}

static void take_plights(struct survey *survey, struct respondent *rank, const struct answer *answer)
{
    struct plight *plights =
        reallocarray(rank->plights, rank->plight_count + PLIGHTS_PER_ANSWER, sizeof *plights);

    if (!plights) {
        survey->status = fail_out_of_memory();
        return;
    }

    rank->plights = plights;
    for (uint32_t index = 0; index < answer->count; index++) {
        plights[rank->plight_count] = answer->plights[index];
        text_sanitise(plights[rank->plight_count++].error, PLIGHT_ERROR_MAX);
    }

    if (answer->has_more && rank->plight_count < GROUPS_MAX)
        rank->errand =
            (struct errand){.topic = TOPIC_GROUPS, .first = plights[rank->plight_count - 1].id + 1};
    else
        finish(survey, rank, PRESENCE_ANSWERED);
}

static void take_report(struct survey *survey, struct respondent *rank, const struct answer *answer)
{
    rank->pid = answer->pid;
    rank->waiters = answer->waiters;
    if (answer->topic == TOPIC_GROUPS && are_sound_plights(answer)) {
        take_plights(survey, rank, answer);
    } else if (answer->topic == TOPIC_PROCESS && answer->count == COUNTERS) {
        memcpy(rank->counters, answer->counters, sizeof rank->counters);
        rank->errand = (struct errand){.topic = TOPIC_GROUPS};
    }
}

static struct respondent *unfinished_rank(const struct survey *survey, uint64_t nonce)
{
    uint64_t number = nonce - survey->salt - ENTRANCES_MAX;

    return has_places(survey) && number < survey->size && survey->ranks[number].presence == PRESENCE_UNKNOWN
               ? &survey->ranks[number]
               : NULL;
}

void survey_hear(struct survey *survey, const void *datagram, size_t bytes)
{
    struct answer answer = {0};

    memcpy(&answer, datagram, smaller(bytes, sizeof answer));

    uint64_t entrance = answer.nonce - survey->salt;
    struct respondent *rank = unfinished_rank(survey, answer.nonce);
    const struct errand *errand = rank ? &rank->errand : &survey->errand;

    if (survey->status != PLAIT_OK || answer.magic != ANSWER_MAGIC ||
        (!rank && (entrance >= survey->entrance_count || has_places(survey))))
        return;
    if (answer.version != STATUS_VERSION) {
        survey->status = fail(PLAIT_ERROR_MISMATCH,
                              "The job answers in version %u, and this Plait knows version %d. Ask with the "
                              "job's own Plait.",
                              answer.version, STATUS_VERSION);
        return;
    }
    if (bytes != sizeof answer || answer.topic != errand->topic || answer.first != errand->first ||
        (survey->job_id && answer.job_id != survey->job_id) || answer.size > RANKS_MAX ||
        (survey->size && answer.size != survey->size))
        return;

    if (!rank)
        take_places(survey, &answer, &survey->entrances[entrance].sin6_addr);
    else if (answer.rank == rank - survey->ranks)
        take_report(survey, rank, &answer);
}

void survey_hear_bounce(struct survey *survey, uint64_t nonce)
{
    struct respondent *rank = unfinished_rank(survey, nonce);

    if (rank)
        finish(survey, rank, PRESENCE_EXITED);
    else if (nonce - survey->salt < survey->entrance_count)
        survey->is_closed[nonce - survey->salt] = true;
}

bool survey_is_over(const struct survey *survey)
{
    return survey->status != PLAIT_OK || (survey->size && survey->finished == survey->size);
}

void survey_free(struct survey *survey)
{
    for (uint32_t rank = 0; rank < survey->size; rank++)
        free(survey->ranks[rank].plights);
    free(survey->ranks);
}
