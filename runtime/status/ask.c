/* The public calls that find a job and ask it from outside. */
#include "cm/endpoint.h"
#include "cm/rendezvous/address.h"
#include "runtime/metrics.h"
#include "runtime/status/card.h"
#include "runtime/status/report.h"

#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 2,
    DATAGRAMS_PER_TICK = 256,
    SECONDS_MAX = 10000000
};

struct job_text {
    char text[17];
};

static struct job_text job_text(const struct card *card)
{
    struct job_text id;

    snprintf(id.text, sizeof id.text, "%016" PRIx64, card->job_id);
    return id;
}

static void add_entrances(struct survey *survey, const struct sockaddr_in6 *addresses, size_t count)
{
    for (size_t index = 0; index < count && survey->entrance_count < ENTRANCES_MAX; index++)
        survey->entrances[survey->entrance_count++] = addresses[index];
}

static plait_status add_address(struct survey *survey, const char *text, size_t length)
{
    char address[SETTING_TEXT_MAX];
    struct root_address root;
    struct root_candidates candidates;

    if (snprintf(address, sizeof address, "%.*s", (int)length, text) >= (int)sizeof address ||
        root_address_parse(address, &root) != PLAIT_OK)
        return fail(PLAIT_ERROR_ARGUMENT, "\"%s\" is no address. Give host:port or [IPv6 address]:port.",
                    address);

    int error = root_address_resolve(&root, &candidates);

    if (error)
        return fail(PLAIT_ERROR_ARGUMENT, "Cannot find the host \"%s\": %s.", root.host, gai_strerror(error));
    add_entrances(survey, candidates.addresses, candidates.count);
    return PLAIT_OK;
}

static plait_status aim_at_addresses(struct survey *survey, const char *list, const struct card *cards,
                                     size_t count)
{
    if (!*survey->token)
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "To ask at %.200s, set PLAIT_TOKEN to the job's, or to what `plait status --token` prints "
            "on one of its hosts.",
            list);

    for (const char *rest = list; *(rest += strspn(rest, ", ")); rest += strcspn(rest, ", ")) {
        plait_status status = add_address(survey, rest, strcspn(rest, ", "));

        if (status != PLAIT_OK)
            return status;
    }

    /* Rank 0 may be the one that has died. Another user's card must not draw the token to that user. */
    for (const struct card *card = cards; card < cards + count; card++) {
        if (card->owner == geteuid() && !strcmp(card->root, list))
            add_entrances(survey, card->entrances, 1);
    }
    return PLAIT_OK;
}

static plait_status aim_at_local_job(struct survey *survey, const char *prefix, const struct card *cards,
                                     size_t count)
{
    const struct card *found = NULL;

    for (const struct card *card = cards; card < cards + count; card++) {
        if (strncasecmp(job_text(card).text, prefix, strlen(prefix)) != 0)
            continue;
        if (found && found->job_id != card->job_id)
            return fail(PLAIT_ERROR_ARGUMENT,
                        "Several jobs run on this host, such as %s and %s. Name one; `plait status --list` "
                        "shows them.",
                        job_text(found).text, job_text(card).text);

        add_entrances(survey, card->entrances, found ? 1 : card->entrance_count);
        found = card;
    }

    if (!found)
        return fail(
            PLAIT_ERROR_PEER,
            "This user has no job %.64s%son this host. For one elsewhere, give the host:port of a rank, "
            "and set PLAIT_TOKEN.",
            prefix, *prefix ? " " : "");

    survey->job_id = found->job_id;
    if (!*survey->token)
        snprintf(survey->token, sizeof survey->token, "%s", found->status_token);
    return PLAIT_OK;
}

static plait_status aim(struct survey *survey, const char *job)
{
    struct card *cards;
    size_t count;
    plait_status status = cards_collect(&cards, &count);

    if (status != PLAIT_OK)
        return status;

    status = strchr(job, ':') ? aim_at_addresses(survey, job, cards, count)
                              : aim_at_local_job(survey, job, cards, count);
    free(cards);
    return status;
}

static void transmit(void *endpoint, const struct place *to, const struct question *question)
{
    endpoint_transmit(*(int *)endpoint, &(struct process_name){.ip = to->ip, .port = to->port}, question,
                      sizeof *question);
}

static void listen_briefly(struct survey *survey, int endpoint)
{
    struct control_message datagram;
    struct sockaddr_in6 source;
    size_t bytes;
    uint64_t nonce;
    int taken = 0;

    poll(&(struct pollfd){.fd = endpoint, .events = POLLIN}, 1, TICK_MILLISECONDS);
    for (; taken < DATAGRAMS_PER_TICK && endpoint_receive(endpoint, &datagram, &bytes, &source); taken++)
        survey_hear(survey, &datagram, bytes);
    while (endpoint_receive_bounce(endpoint, &nonce))
        survey_hear_bounce(survey, nonce);
}

static plait_status conduct(struct survey *survey)
{
    struct process_name self;
    int endpoint;
    plait_status status = endpoint_open("", &self, &endpoint);

    if (status != PLAIT_OK)
        return status;

    survey->salt = self.id;
    survey->transmit = transmit;
    survey->user = &endpoint;
    for (survey_tick(survey, monotonic_now()); !survey_is_over(survey); survey_tick(survey, monotonic_now()))
        listen_briefly(survey, endpoint);
    survey->user = NULL;
    close(endpoint);
    return survey->status;
}

plait_status plait_ask(const plait_config *config, const char *job, double seconds, plait_format format,
                       char **text)
{
    struct settings settings;
    struct survey survey = {.status = PLAIT_OK};

    if (!text)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_ask needs a place for its text, not NULL.");
    if (!(seconds > 0 && seconds <= SECONDS_MAX))
        return fail(PLAIT_ERROR_ARGUMENT, "A job cannot be given %g s to answer. Allowed: above 0, up to %d.",
                    seconds, SECONDS_MAX);

    plait_status status = metrics_check_format(format, __func__);

    if (status == PLAIT_OK)
        status = config_read(config, &settings);
    if (status != PLAIT_OK)
        return status;

    survey.patience = (uint64_t)(seconds * (double)SECOND);
    snprintf(survey.token, sizeof survey.token, "%s", settings.token);
    status = aim(&survey, job && *job ? job : settings.root);
    if (status == PLAIT_OK)
        status = conduct(&survey);
    if (status == PLAIT_OK)
        status = report_survey(&survey, format, text);
    survey_free(&survey);
    return status;
}

static void report_number(plait_fact_fn *report, void *user, const char *job, const char *rank,
                          const char *field, uint32_t number)
{
    char text[16];

    snprintf(text, sizeof text, "%" PRIu32, number);
    report(user, job, rank, field, text);
}

plait_status plait_find_jobs(plait_fact_fn *report, void *user)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct card *cards;
    size_t count;

    if (!report)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_find_jobs needs a function to report to, not NULL.");

    plait_status status = cards_collect(&cards, &count);

    if (status != PLAIT_OK)
        return status;

    gethostname(host, sizeof host - 1);
    for (const struct card *card = cards; card < cards + count; card++) {
        struct job_text job = job_text(card);
        char address[sizeof host + sizeof ":65535"];
        char rank[16];

        snprintf(rank, sizeof rank, "%" PRIu32, card->rank);
        snprintf(address, sizeof address, "%s:%u", host, ntohs(card->entrances[0].sin6_port));
        report_number(report, user, job.text, rank, "size", card->size);
        report_number(report, user, job.text, rank, "pid", card->pid);
        report(user, job.text, rank, "address", address);
        report(user, job.text, rank, "token", card->status_token);
    }
    free(cards);
    return PLAIT_OK;
}
