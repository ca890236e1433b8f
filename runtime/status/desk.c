#include "runtime/status/desk.h"

#include "lib/base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* All ranks know the first two processes' tokens, nobody else does, and their XOR gives away neither. */
static void make_status_token(struct desk *desk, const uint64_t secret[2])
{
    const struct process_name *names = desk->roster->names;
    const uint64_t *other = desk->roster->size > 1 ? names[1].token : secret;

    snprintf(desk->status_token, sizeof desk->status_token, "%016" PRIx64 "%016" PRIx64,
             names[0].token[0] ^ other[0], names[0].token[1] ^ other[1]);
}

struct desk *desk_open(struct runtime *runtime, const plait_group *world, const uint64_t secret[2])
{
    struct desk *desk = calloc(1, sizeof *desk);

    if (!desk)
        return NULL;

    desk->roster = world->team.roster;
    desk->rank = world->team.rank;
    desk->card = -1;
    make_status_token(desk, secret);
    if (!world->settings.token_is_derived)
        snprintf(desk->given_token, sizeof desk->given_token, "%s", world->settings.token);
    if (!runtime->first_job.job_id)
        runtime->first_job = (struct job_seat){desk->roster->id, desk->rank};
    list_append(&runtime->desks, &desk->node);
    bearing_start(runtime, desk);
    return desk;
}

struct desk *desk_find(const struct runtime *runtime, uint64_t job_id)
{
    list_for_each (node, &runtime->desks) {
        if (container_of(node, struct desk, node)->roster->id == job_id)
            return container_of(node, struct desk, node);
    }
    return NULL;
}

void desk_close(struct desk *desk)
{
    list_remove(&desk->node);
    free(desk);
}

bool desk_is_question(const void *datagram, size_t bytes)
{
    return bytes == sizeof(struct question) &&
           !memcmp(datagram, &(uint64_t){QUESTION_MAGIC}, sizeof(uint64_t));
}

/* It takes as long wherever they differ. Both are filled up with zeros. */
static bool is_token(const char *known, size_t size, const char shown[SETTING_TEXT_MAX])
{
    unsigned difference = !*known;

    for (size_t index = 0; index < SETTING_TEXT_MAX; index++)
        difference |= (unsigned char)(shown[index] ^ (index < size ? known[index] : 0));
    return !difference;
}

static const struct desk *admit(const struct runtime *runtime, const struct question *question)
{
    const struct desk *latest = NULL;

    list_for_each (node, &runtime->desks) {
        const struct desk *desk = container_of(node, struct desk, node);

        if ((!question->job_id || question->job_id == desk->roster->id) &&
            (is_token(desk->status_token, sizeof desk->status_token, question->token) ||
             is_token(desk->given_token, sizeof desk->given_token, question->token)))
            latest = desk;
    }
    return latest;
}

static void tell_places(const struct roster *roster, struct answer *out)
{
    for (uint64_t rank = out->first; rank < out->size && out->count < PLACES_PER_ANSWER; rank++) {
        const struct process_name *name = &roster->names[rank];
        struct place *place = &out->places[out->count++];

        place->ip = name->ip;
        place->port = name->port;
        memcpy(place->host, name->host, sizeof place->host);
    }
}

struct lowest_teams {
    const struct roster *roster;
    uint64_t first;
    const struct team *teams[PLIGHTS_PER_ANSWER + 1]; /* By rising id. */
};

static void keep_if_low(struct table_entry *entry, void *user)
{
    struct lowest_teams *lowest = user;
    const struct team *team = container_of(entry, struct team, context.by_id);

    if (team->roster != lowest->roster || team->context.id < lowest->first)
        return;

    for (size_t index = 0; team && index < LENGTH_OF(lowest->teams); index++) {
        const struct team *other = lowest->teams[index];

        if (!other || team->context.id < other->context.id) {
            lowest->teams[index] = team;
            team = other;
        }
    }
}

static void tell_groups(struct runtime *runtime, const struct roster *roster, struct answer *out)
{
    struct lowest_teams lowest = {.roster = roster, .first = out->first};

    table_visit(&runtime->engine.contexts, keep_if_low, &lowest);
    for (; out->count < PLIGHTS_PER_ANSWER && lowest.teams[out->count]; out->count++)
        plight_describe(lowest.teams[out->count], &out->plights[out->count]);
    out->has_more = lowest.teams[PLIGHTS_PER_ANSWER] != NULL;
}

bool desk_answer(struct runtime *runtime, const void *datagram, struct answer *out)
{
    struct question question;

    memcpy(&question, datagram, sizeof question);

    const struct desk *desk = admit(runtime, &question);

    if (!desk) {
        runtime->engine.counters[COUNTER_DROPPED]++;
        return false;
    }

    memset(out, 0, sizeof *out);
    out->magic = ANSWER_MAGIC;
    out->version = STATUS_VERSION;
    out->topic = (uint32_t)smaller(question.topic, TOPICS);
    out->nonce = question.nonce;
    out->job_id = desk->roster->id;
    out->first = question.first;
    out->rank = (uint32_t)desk->rank;
    out->size = (uint32_t)desk->roster->size;

    if (question.topic == TOPIC_PLACES)
        tell_places(desk->roster, out);
    else if (question.topic == TOPIC_GROUPS)
        tell_groups(runtime, desk->roster, out);
    for (; question.topic == TOPIC_PROCESS && out->count < COUNTERS; out->count++)
        out->counters[out->count] = engine_counter(&runtime->engine, out->count);
    return true;
}
