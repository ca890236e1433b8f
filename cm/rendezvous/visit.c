/* A rank's attempts to reach the root: when it tries again, when it gives up, and what it says then. */
#include "cm/rendezvous/dial.h"
#include "cm/rendezvous/exchange.h"
#include "cm/rendezvous/invitation.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#define PAUSE_FIRST MILLISECOND
#define PAUSE_SMALL_JOB (50 * MILLISECOND)
#define PAUSE_PER_RANK (200 * MICROSECOND)
#define PAUSE_TO_RESOLVE (SECOND / 2)

/* The mean grows with the job, to spare the root; with its jitter it stays well within LINGER. */
static uint64_t longest_pause(const struct meeting *meeting)
{
    return smaller(HEARTBEAT, larger(PAUSE_SMALL_JOB, meeting->hello.size * PAUSE_PER_RANK));
}

static void pause_about(struct visit *visit, uint64_t mean)
{
    uint64_t pause = mean / 2 + random_next(&visit->meeting->random) % mean;

    dial_pause(smaller(monotonic_now() + pause, visit_end(visit)));
}

/* A scheduler may publish the name only after it has started the ranks. */
static plait_status resolve(struct visit *visit, struct root_candidates *out)
{
    const struct meeting *meeting = visit->meeting;
    uint64_t end = smaller(visit->deadline, monotonic_now() + (uint64_t)meeting->settings->peer_timeout);
    int error;

    while ((error = root_address_resolve(&meeting->root, out)) != 0 && monotonic_now() < end)
        pause_about(visit, PAUSE_TO_RESOLVE);

    if (!error)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "The host in %s does not resolve for rank %u on %s: %s. Correct the name, or give rank "
                "0's IP address.",
                root_place(meeting->settings).text, meeting->hello.greeting.rank,
                meeting->hello.greeting.host, gai_strerror(error));
}

static plait_status await_invitation(struct visit *visit, struct root_candidates *out)
{
    struct meeting *meeting = visit->meeting;
    const struct greeting *greeting = &meeting->hello.greeting;

    for (uint64_t pause = PAUSE_FIRST;; pause = smaller(2 * pause, longest_pause(meeting))) {
        plait_status status = invitation_receive(meeting, smaller(visit->deadline, visit->warn_at), out);

        if (status != PLAIT_OK || out->count)
            return status;
        if (monotonic_now() >= visit->deadline)
            return fail(
                PLAIT_ERROR_TIMEOUT,
                "PLAIT_TIMEOUT (%g s) passed while rank %u on %s waited for rank 0 to put its address in "
                "the store. Check that rank 0 is running, and uses the same store.",
                to_seconds((uint64_t)meeting->settings->timeout), greeting->rank, greeting->host);

        if (monotonic_now() >= visit->warn_at) {
            log_write(meeting->logger, LOG_WARN, "Still waiting for rank 0 to put its address in the store.");
            visit->warn_at = NEVER;
        }
        pause_about(visit, pause);
    }
}

/* Until the root answers, what a store holds may be left from an earlier job. */
static bool may_be_misled(const struct visit *visit)
{
    return visit->meeting->courier->get && !visit->heard_at;
}

/* Tries the addresses in turn, and keeps to the one that gave a seat. */
static int try_candidates(struct visit *visit, struct root_candidates *candidates)
{
    int error = 0;

    for (size_t index = 0; index < candidates->count; index++) {
        error = visit_exchange(visit, &candidates->addresses[index]);
        if (visit->heard_at) {
            candidates->addresses[0] = candidates->addresses[index];
            candidates->count = 1;
        }
        if (!error || error == EPROTO)
            break;
    }
    return error;
}

static bool is_settled(const struct visit *visit, int error)
{
    if (error)
        return error == EPROTO && !may_be_misled(visit);
    if (visit->reply.kind == REPLY_OTHER_TOKEN && visit->meeting->has_drawn_token)
        return !may_be_misled(visit);
    return visit->reply.kind != REPLY_COME_BACK && visit->reply.kind != REPLY_BUSY;
}

static bool has_lost_root(const struct visit *visit, int error)
{
    if (!visit->heard_at || !error)
        return false;
    return error == ECONNREFUSED ||
           monotonic_now() >= visit->heard_at + silence_limit(visit->meeting->settings);
}

static const char *obstacle(const struct visit *visit, int error)
{
    if (error)
        return strerror(error);
    return visit->reply.kind == REPLY_BUSY
               ? "it is finishing a meeting in which another process had this rank"
               : "it gave no verdict";
}

static void warn_of_wait(const struct visit *visit, int error)
{
    const struct meeting *meeting = visit->meeting;
    const struct hello *hello = &meeting->hello;

    log_write(meeting->logger, LOG_WARN, "Still waiting for rank 0 at %s: %s.%s%s",
              root_place(meeting->settings).text, obstacle(visit, error),
              hello->problem != PLAIT_OK ? " This rank has a problem to report: " : "", hello->problem_text);
}

static plait_status explain(struct visit *visit, int error)
{
    struct root_place place = root_place(visit->meeting->settings);
    const char *root = place.text;
    const char *host = visit->meeting->hello.greeting.host;
    uint32_t rank = visit->meeting->hello.greeting.rank;
    int kind = error ? 0 : visit->reply.kind;

    if (kind == REPLY_REFUSED) {
        visit->meeting->several_hosts = visit->reply.several_hosts;
        return fail((plait_status)visit->reply.status, "%s", visit->refusal);
    }
    if (kind == REPLY_OTHER_TOKEN)
        return fail(PLAIT_ERROR_MISMATCH,
                    "PLAIT_TOKEN differs between rank %u on %s and rank 0 at %s. Give all ranks of a job "
                    "the same token, and each job its own port.",
                    rank, host, root);
    if (kind == REPLY_OTHER_RUN)
        return fail(PLAIT_ERROR_PEER,
                    "A new run has started at %s, and rank %u on %s is left from an earlier run whose "
                    "rank 0 has gone. Start this rank again.",
                    root, rank, host);
    if (error == EPROTO)
        return fail(PLAIT_ERROR_PEER,
                    "What answers rank %u on %s at %s is not a Plait rendezvous. Choose a port that is "
                    "free on rank 0's host.",
                    rank, host, root);
    if (has_lost_root(visit, error))
        return fail(PLAIT_ERROR_PEER,
                    "The job cannot start: rank 0 at %s went away while rank %u on %s was waiting for "
                    "the others (%s). Look at rank 0's output.",
                    root, rank, host, strerror(error));

    return fail(PLAIT_ERROR_TIMEOUT,
                "PLAIT_TIMEOUT (%g s) passed while rank %u on %s waited for rank 0 at %s: %s. Check that "
                "rank 0 is running on that host, and that no firewall blocks the port.",
                to_seconds((uint64_t)visit->meeting->settings->timeout), rank, host, root,
                obstacle(visit, error));
}

static plait_status persist(struct visit *visit, struct root_candidates *candidates)
{
    uint64_t longest = longest_pause(visit->meeting);
    plait_status status = PLAIT_OK;

    for (uint64_t pause = PAUSE_FIRST; status == PLAIT_OK; pause = smaller(2 * pause, longest)) {
        int error = try_candidates(visit, candidates);
        uint64_t now = monotonic_now();

        if (is_settled(visit, error) || has_lost_root(visit, error) || now >= visit_end(visit))
            return !error && visit->reply.kind == REPLY_NAMES ? PLAIT_OK : explain(visit, error);

        if (!visit->heard_at && now >= visit->warn_at) {
            warn_of_wait(visit, error);
            visit->warn_at = NEVER;
        }

        pause_about(visit, !error && visit->reply.kind == REPLY_COME_BACK ? longest : pause);
        if (may_be_misled(visit))
            status = await_invitation(visit, candidates);
    }
    return status;
}

plait_status meeting_visit(struct meeting *meeting, struct rendezvous_result *out)
{
    uint64_t now = monotonic_now();
    struct visit visit = {.meeting = meeting,
                          .deadline = now + (uint64_t)meeting->settings->timeout,
                          .warn_at = now + silence_limit(meeting->settings)};
    struct root_candidates candidates;
    plait_status status = courier_exists(meeting->courier) ? await_invitation(&visit, &candidates)
                                                           : resolve(&visit, &candidates);

    if (status != PLAIT_OK)
        return status;

    visit.names = malloc(meeting->hello.size * sizeof *visit.names);
    status = visit.names ? persist(&visit, &candidates) : fail_out_of_memory();
    if (status == PLAIT_OK)
        *out = (struct rendezvous_result){.job_id = visit.reply.job_id, .names = visit.names};
    else
        free(visit.names);
    return status;
}
