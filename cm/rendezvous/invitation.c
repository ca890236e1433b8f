#include "cm/rendezvous/invitation.h"

#include "cm/endpoint.h"
#include "cm/interface.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/link/inet.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* PLAIT_HOST has no say in this, and containers on one host differ in their namespace. */
static uint64_t identify_network(void)
{
    struct process_name name;
    struct stat namespace = {0};

    endpoint_name_process("", &name);
    stat("/proc/self/ns/net", &namespace);
    return hash_combine(name.host_id, namespace.st_ino);
}

static struct sockaddr_in6 loopback_at(uint16_t port)
{
    struct sockaddr_in plain = {AF_INET, port, {htonl(INADDR_LOOPBACK)}, {0}};

    return inet_mapped((struct sockaddr *)&plain);
}

static void adopt(struct meeting *meeting, const struct invitation *invitation)
{
    struct settings *settings = meeting->settings;
    struct greeting *greeting = &meeting->hello.greeting;

    settings->root_is_found = true;
    snprintf(settings->root, sizeof settings->root, "%s:%u", invitation->host, ntohs(invitation->port));

    meeting->has_drawn_token = !*settings->token && (invitation->token[0] || invitation->token[1]);
    if (!*settings->token)
        memset(greeting->token, 0, sizeof greeting->token);
    if (meeting->has_drawn_token)
        snprintf(greeting->token, sizeof greeting->token, "%016" PRIx64 "%016" PRIx64, invitation->token[0],
                 invitation->token[1]);
}

static plait_status explain(const struct meeting *meeting, plait_status status, const char *function)
{
    if (status == PLAIT_OK || meeting->courier->close)
        return status;
    return fail(status, "The job cannot start: the caller's %s returned status %d to rank %u on %s.",
                function, (int)status, meeting->hello.greeting.rank, meeting->hello.greeting.host);
}

/* Every rank ends with rank 0's. */
static plait_status gather(const struct meeting *meeting, struct invitation *invitation)
{
    const struct courier *courier = meeting->courier;

    if (courier->broadcast)
        return courier->broadcast(courier->user, invitation, sizeof *invitation);

    struct invitation *all = calloc(meeting->hello.size, sizeof *all);

    if (!all)
        return fail_out_of_memory();

    plait_status status = courier->allgather(courier->user, invitation, all, sizeof *all);

    *invitation = all[0];
    free(all);
    return explain(meeting, status, "all-gather");
}

static plait_status publish(const struct meeting *meeting, struct invitation invitation)
{
    const struct courier *courier = meeting->courier;

    if (!courier->set)
        return gather(meeting, &invitation);
    return explain(meeting, courier->set(courier->user, INVITATION_KEY, &invitation, sizeof invitation),
                   "function to set a key");
}

plait_status invitation_draft(struct meeting *meeting, struct invitation *out)
{
    const struct settings *settings = meeting->settings;
    size_t count;

    *out = (struct invitation){.magic = RENDEZVOUS_MAGIC,
                               .network = identify_network(),
                               .port = settings->port == SETTING_UNSET ? 0 : htons((uint16_t)settings->port)};
    memcpy(out->host, meeting->hello.greeting.host, sizeof out->host);
    if (!*settings->token)
        arc4random_buf(out->token, sizeof out->token);

    plait_status status = interface_list(settings->interface, out->addresses, ROOT_CANDIDATES_MAX, &count);

    if (status != PLAIT_OK)
        return status;

    out->count = (uint16_t)count;
    meeting->root.is_loopback = inet_is_loopback(&out->addresses[0]);
    meeting->root.loopback = loopback_at(out->port);
    adopt(meeting, out);
    return PLAIT_OK;
}

plait_status invitation_send(struct meeting *meeting, struct invitation *invitation, uint16_t port)
{
    invitation->port = port;
    adopt(meeting, invitation);
    return publish(meeting, *invitation);
}

void invitation_send_regrets(const struct meeting *meeting)
{
    char error[ERROR_TEXT_MAX];

    snprintf(error, sizeof error, "%s", plait_last_error());
    publish(meeting, (struct invitation){.magic = RENDEZVOUS_MAGIC});
    error_format("%s", error);
}

void invitation_withdraw(const struct meeting *meeting)
{
    if (meeting->courier->set)
        invitation_send_regrets(meeting);
}

static plait_status look_up(const struct meeting *meeting, uint64_t deadline, struct invitation *out)
{
    const struct courier *courier = meeting->courier;
    uint64_t now = monotonic_now();
    size_t bytes = 0;
    plait_status status = courier->get(courier->user, INVITATION_KEY, out, sizeof *out, &bytes,
                                       to_seconds(larger(deadline, now) - now));

    if (status == PLAIT_ERROR_TIMEOUT) {
        *out = (struct invitation){.magic = RENDEZVOUS_MAGIC};
        return PLAIT_OK;
    }
    if (bytes != sizeof *out)
        out->magic = 0;
    return explain(meeting, status, "function to get a key");
}

static void list_candidates(const struct invitation *invitation, struct root_candidates *out)
{
    bool is_near = invitation->network == identify_network();

    out->count = is_near ? 1 : invitation->count;
    for (size_t index = 0; index < out->count; index++) {
        out->addresses[index] = loopback_at(invitation->port);
        if (!is_near)
            out->addresses[index].sin6_addr = invitation->addresses[index];
    }
}

plait_status invitation_receive(struct meeting *meeting, uint64_t deadline, struct root_candidates *out)
{
    const struct greeting *greeting = &meeting->hello.greeting;
    bool has_store = meeting->courier->get;
    struct invitation invitation = {0};
    plait_status status = has_store ? look_up(meeting, deadline, &invitation) : gather(meeting, &invitation);

    if (status != PLAIT_OK)
        return status;
    if (invitation.magic != RENDEZVOUS_MAGIC || invitation.count > ROOT_CANDIDATES_MAX ||
        (invitation.port && !invitation.count))
        return fail(
            PLAIT_ERROR_MISMATCH, "The job cannot start: rank %u on %s did not find rank 0's address in %s.",
            greeting->rank, greeting->host,
            has_store ? "the store's key " INVITATION_KEY ", which holds something else"
                      : "the first part of the all-gather. The parts must be in the order of the ranks");

    out->count = 0;
    if (!invitation.port)
        return has_store
                   ? PLAIT_OK
                   : fail(PLAIT_ERROR_PEER,
                          "The job cannot start, because rank 0 could not open a port. Look at its output.");

    text_sanitise(invitation.host, sizeof invitation.host);
    adopt(meeting, &invitation);
    list_candidates(&invitation, out);
    return PLAIT_OK;
}
