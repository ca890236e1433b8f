#include "tests/fuzz/status.h"

#include "bench/sim/turns.h"
#include "qp/trace.h"
#include "runtime/status/desk.h"
#include "runtime/status/report.h"

#include <string.h>

enum {
    TICKS_MOST = 1000
};

struct exchange {
    struct cluster *cluster;
    struct survey survey;
    struct answer answers[64];
    size_t answer_count;
};

static struct desk *desk_of(const struct rank *rank)
{
    return container_of(rank->runtime.desks.next, struct desk, node);
}

static void deliver(void *user, const struct place *to, const struct question *question)
{
    struct exchange *exchange = user;
    struct rank *rank =
        &exchange->cluster->ranks[ntohl(to->ip.s6_addr32[3]) % (uint32_t)exchange->cluster->size];
    const struct desk *desk = desk_of(rank);
    struct question changed = *question;
    size_t bytes = sizeof changed;

    if (is_chosen())
        corrupt(&changed, &bytes, sizeof changed);
    if (exchange->answer_count == LENGTH_OF(exchange->answers) || !desk_is_question(&changed, bytes) ||
        !desk_answer(&rank->runtime, &changed, &exchange->answers[exchange->answer_count]))
        return;

    require(!strncmp(changed.token, desk->status_token, sizeof changed.token));
    exchange->answer_count++;
}

static void hear_answers(struct exchange *exchange)
{
    for (size_t index = 0; index < exchange->answer_count; index++) {
        size_t bytes = sizeof(struct answer);

        if (is_chosen())
            corrupt(&exchange->answers[index], &bytes, bytes);
        survey_hear(&exchange->survey, &exchange->answers[index], bytes);
    }
    exchange->answer_count = 0;
}

static void survey_job(struct cluster *cluster, const struct desk *desk)
{
    struct exchange exchange = {.cluster = cluster};
    struct survey *survey = &exchange.survey;
    char *text;

    *survey =
        (struct survey){.patience = SECOND, .entrance_count = 1, .transmit = deliver, .user = &exchange};
    survey->entrances[0].sin6_addr = desk->roster->names[0].ip;
    memcpy(survey->token, desk->status_token, sizeof desk->status_token);

    for (uint64_t tick = 1; !survey_is_over(survey); tick++) {
        require(tick < TICKS_MOST);
        survey_tick(survey, tick * SECOND / 4);
        hear_answers(&exchange);
    }

    for (plait_format format = 0; survey->status == PLAIT_OK && format <= PLAIT_FORMAT_PROMETHEUS; format++) {
        require(report_survey(survey, format, &text) == PLAIT_OK);
        free(text);
    }
    survey_free(survey);
}

void ask_from_outside(struct cluster *cluster)
{
    static struct trace_event events[TRACE_EVENTS_MAX];
    struct trace trace = {.events = events};
    plait_request *requests[2] = {NULL};

    /* With a trace, the ranks compare their clocks. */
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        rank->runtime.engine.trace = &trace;
        require(desk_open(&rank->runtime, rank->world, (uint64_t[2]){0}));
    }

    /* Neither can finish. */
    plait_barrier(cluster->ranks[0].world, &requests[0]);
    plait_recv(cluster->ranks[1].world, NULL, 0, PLAIT_U8, 0, 0, NULL, &requests[1]);
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++)
        turn_request(rank);
    cluster_advance(cluster, (uint64_t)choose(4) * 400 * MILLISECOND);
    survey_job(cluster, desk_of(cluster->ranks));

    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        desk_close(desk_of(rank));
        rank->runtime.engine.trace = NULL;
    }
    job_finish_requests(cluster, requests, LENGTH_OF(requests));
}
