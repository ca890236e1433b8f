/* New processes joining a running job. Each talks to one rank, the sponsor, over a stream. The sponsor tells
 * the other ranks, and a council settles whether all of them have heard, so a failure cannot split the job.
 */
#include "lib/link/inet.h"
#include "runtime/calls.h"
#include "runtime/dial.h"
#include "runtime/recovery.h"
#include "runtime/status/service.h"

#include <stdio.h>
#include <string.h>

enum {
    NEWCOMERS_MAX = 64
};

/* In the order that they are sent. */
enum {
    TAG_APPLICATION,
    TAG_ANSWER,
    TAG_STILL_THERE,
    TAG_WELCOME,
    TAG_NAMES
};

struct application {
    uint32_t transport;
    uint32_t algo;
    uint32_t reproducible;
};

struct welcome {
    uint64_t job_id;
    uint32_t size;
    uint32_t rank;
};

struct newcomers {
    int32_t count;
    struct process_name names[NEWCOMERS_MAX];
    plait_stream *streams[NEWCOMERS_MAX]; /* On the sponsor. */
};

static plait_status receive_exactly(plait_stream *stream, void *buffer, size_t bytes, int tag)
{
    plait_envelope envelope;
    plait_status status = plait_stream_recv(stream, buffer, bytes, PLAIT_ANY_TAG, &envelope, NULL);

    if (status == PLAIT_ERROR_ARGUMENT ||
        (status == PLAIT_OK && (envelope.tag != tag || envelope.count != bytes)))
        return fail(PLAIT_ERROR_MISMATCH, "The other process is not using the listener for joining.");
    return status;
}

/* The sponsor may know the processes of its own host by loopback. They are wherever the sponsor is. */
static void adopt_names(struct process_name *names, int count, const struct in6_addr *sponsor)
{
    for (struct process_name *name = names; name < names + count; name++) {
        if (inet_is_loopback(&name->ip) || IN6_IS_ADDR_UNSPECIFIED(&name->ip))
            name->ip = *sponsor;
        name->host[sizeof name->host - 1] = '\0';
    }
}

/* It takes `names`, even on failure. */
static plait_status open_job(struct runtime *runtime, struct settings settings, const struct welcome *welcome,
                             struct process_name *names, plait_group **out)
{
    settings.rank = welcome->rank;
    settings.size = welcome->size;

    runtime_enter(runtime);
    plait_status status = runtime_open_world(runtime, &settings, welcome->job_id, names, out);
    if (status == PLAIT_OK)
        service_open(*out);
    runtime_leave(runtime);

    if (status == PLAIT_OK) {
        (*out)->is_successor = true;
        process_hold(runtime);
    }
    return status;
}

static plait_status apply(plait_stream *stream)
{
    const struct settings *settings = &stream->group.settings;
    struct application application = {(uint32_t)settings->transport, (uint32_t)settings->algo,
                                      (uint32_t)settings->reproducible};
    char refusal[ERROR_TEXT_MAX];
    plait_status status = plait_stream_send(stream, &application, sizeof application, TAG_APPLICATION, NULL);

    if (status == PLAIT_OK)
        status = receive_exactly(stream, refusal, sizeof refusal, TAG_ANSWER);
    if (status == PLAIT_OK && *refusal)
        return fail(PLAIT_ERROR_MISMATCH, "%.*s", (int)sizeof refusal - 1, refusal);
    return status == PLAIT_OK ? plait_stream_send(stream, NULL, 0, TAG_STILL_THERE, NULL) : status;
}

static plait_status enter(plait_stream *stream, plait_group **world)
{
    struct welcome welcome;
    plait_status status = receive_exactly(stream, &welcome, sizeof welcome, TAG_WELCOME);

    if (status != PLAIT_OK)
        return status;
    if (welcome.size > RANKS_MAX || welcome.rank >= welcome.size)
        return fail(PLAIT_ERROR_MISMATCH, "It was offered rank %u of %u.", welcome.rank, welcome.size);

    struct process_name *names = malloc(welcome.size * sizeof *names);

    status = names ? receive_exactly(stream, names, welcome.size * sizeof *names, TAG_NAMES)
                   : fail_out_of_memory();
    if (status != PLAIT_OK) {
        free(names);
        return status;
    }
    adopt_names(names, (int)welcome.size, &team_name(&stream->group.team, RANK_OF_LISTENER)->ip);
    return open_job(stream->group.runtime, stream->group.settings, &welcome, names, world);
}

plait_status plait_join(const plait_config *config, const plait_address *address, plait_group **world)
{
    plait_stream *stream;
    char cause[ERROR_TEXT_MAX];

    if (!address || !world)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_join needs an address and a place for the world, not NULL.");

    plait_status status = stream_connect(config, address, false, &stream);

    if (status != PLAIT_OK)
        return status;

    status = stream->is_loopback ? fail(PLAIT_ERROR_ARGUMENT, "The listener must be another process's.")
                                 : apply(stream);
    if (status == PLAIT_OK)
        status = enter(stream, world);
    snprintf(cause, sizeof cause, "%s", plait_last_error());
    plait_stream_close(stream);

    if (status == PLAIT_ERROR_TIMEOUT)
        return fail(status, "The job did not admit this process within PLAIT_TIMEOUT. Its ranks must call "
                            "plait_group_admit.");
    return status == PLAIT_OK ? PLAIT_OK : fail(status, "This process could not join the job. %s", cause);
}

/* Takes a caller that has applied or hung up, so that the job never waits for one that is slow to do either.
 */
static plait_stream *take_applicant(plait_listener *listener)
{
    plait_stream *found = NULL;

    runtime_enter(listener->runtime);
    list_for_each (node, &listener->backlog) {
        plait_stream *stream = container_of(node, plait_stream, node);

        if (stream->peer_closed || !list_is_empty(&stream->group.team.unmatched)) {
            list_remove(node);
            listener->backlog_length--;
            stream->group.team.timeout = (uint64_t)listener->runtime->settings.peer_timeout;
            found = stream;
            break;
        }
    }
    runtime_leave(listener->runtime);

    if (found)
        process_hold(listener->runtime);
    return found;
}

static plait_status interview(const plait_group *group, plait_stream *stream)
{
    enum transport transport = (enum transport)group->runtime->settings.transport;
    struct application application;
    char refusal[ERROR_TEXT_MAX] = "";
    plait_status status = receive_exactly(stream, &application, sizeof application, TAG_APPLICATION);

    if (status != PLAIT_OK)
        return status;

    if (application.transport != transport)
        snprintf(refusal, sizeof refusal, "The job has PLAIT_TRANSPORT=%s, and the newcomer another value.",
                 transport_name(transport));
    else if (application.algo != group->team.algorithm)
        snprintf(refusal, sizeof refusal, "The job has PLAIT_ALGO=%s, and the newcomer another value.",
                 algorithm_name(group->team.algorithm));
    else if (application.reproducible != group->team.is_reproducible)
        snprintf(refusal, sizeof refusal,
                 "The job has PLAIT_REPRODUCIBLE=%d, and the newcomer another value.",
                 group->team.is_reproducible);

    status = plait_stream_send(stream, refusal, sizeof refusal, TAG_ANSWER, NULL);
    if (*refusal)
        return fail(PLAIT_ERROR_MISMATCH, "%s", refusal);
    return status == PLAIT_OK ? receive_exactly(stream, NULL, 0, TAG_STILL_THERE) : status;
}

static void gather(const plait_group *group, plait_listener *listener, struct newcomers *newcomers)
{
    for (plait_stream *stream; newcomers->count < NEWCOMERS_MAX && (stream = take_applicant(listener));) {
        const struct process_name *name = team_name(&stream->group.team, RANK_OF_CALLER);

        if (interview(group, stream) == PLAIT_OK) {
            newcomers->names[newcomers->count] = *name;
            newcomers->streams[newcomers->count++] = stream;
        } else {
            log_write(&group->runtime->logger, LOG_WARN, "A process on %s was not admitted. %s", name->host,
                      plait_last_error());
            plait_stream_close(stream);
        }
    }
}

static plait_status open_grown(plait_group *group, const struct motion *verdict,
                               const struct newcomers *newcomers, plait_group **out)
{
    const struct team *team = &group->team;
    struct process_name *names = malloc((size_t)(team->size + newcomers->count) * sizeof *names);
    struct welcome own = {.job_id = recovery_successor_id(group)};

    if (!names)
        return fail_out_of_memory();

    for (int rank = 0; rank < team->size; rank++) {
        own.rank = rank == team->rank ? own.size : own.rank;
        if (motion_has(verdict, rank))
            names[own.size++] = *team_name(team, rank);
    }

    struct welcome theirs = {own.job_id, own.size + (uint32_t)newcomers->count, own.size};

    memcpy(names + own.size, newcomers->names, (size_t)newcomers->count * sizeof *names);
    own.size = theirs.size;

    /* One that fails now is a member all the same, and the new group's first call names it. */
    for (int index = 0; index < newcomers->count && newcomers->streams[index]; index++, theirs.rank++) {
        if (plait_stream_send(newcomers->streams[index], &theirs, sizeof theirs, TAG_WELCOME, NULL) ==
            PLAIT_OK)
            plait_stream_send(newcomers->streams[index], names, own.size * sizeof *names, TAG_NAMES, NULL);
    }
    return open_job(group->runtime, group->settings, &own, names, out);
}

static plait_status grow(plait_group *group, int sponsor, struct newcomers *newcomers, plait_group **out)
{
    const struct motion *verdict;

    if (newcomers->count < 0 || newcomers->count > NEWCOMERS_MAX)
        return fail(PLAIT_ERROR_MISMATCH, "Rank %d made another call than plait_group_admit.",
                    team_job_rank(&group->team, sponsor));

    bool has_heard =
        plait_broadcast(group, newcomers->names, (size_t)newcomers->count * sizeof *newcomers->names,
                        PLAIT_U8, sponsor, NULL) == PLAIT_OK;
    plait_status status = recovery_agree(group, has_heard, &verdict);

    if (status != PLAIT_OK)
        return status;
    if (!verdict->is_unanimous || !motion_has(verdict, sponsor))
        return recovery_open_survivors(group, verdict, out);

    if (group->team.rank != sponsor)
        adopt_names(newcomers->names, newcomers->count, &team_name(&group->team, sponsor)->ip);
    return open_grown(group, verdict, newcomers, out);
}

plait_status plait_group_admit(plait_group *group, int sponsor, plait_listener *listener, plait_group **next)
{
    struct newcomers newcomers = {.count = 0};
    plait_status status = recovery_check(group, next, __func__);

    if (status == PLAIT_OK)
        status = check_rank(&group->team, sponsor, __func__, "sponsor");
    if (status != PLAIT_OK)
        return status;
    if (group->team.rank == sponsor && !listener)
        return fail(PLAIT_ERROR_ARGUMENT, "plait_group_admit needs a listener on the sponsor, not NULL.");

    if (group->team.rank == sponsor)
        gather(group, listener, &newcomers);
    status = plait_broadcast(group, &newcomers.count, 1, PLAIT_I32, sponsor, NULL);
    if (status == PLAIT_OK && newcomers.count)
        status = grow(group, sponsor, &newcomers, next);
    else if (status == PLAIT_OK)
        *next = NULL;

    for (int index = 0; index < NEWCOMERS_MAX && newcomers.streams[index]; index++)
        plait_stream_close(newcomers.streams[index]);
    return status;
}
