/* Rank 0's listener, and the loop over its bounded set of connections. */
#include "cm/rendezvous/guest.h"
#include "cm/rendezvous/invitation.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/link/inet.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SOCKETS_MIN = 4,
    SOCKETS_MAX = 512,
    /* Few, so that a newcomer's hello is looked for again before later arrivals can push it out. */
    ACCEPTS_PER_ROUND = 16
};

struct server {
    struct lobby lobby;
    int listener;
    struct pollfd watched[SOCKETS_MAX + 1]; /* The listener comes last. */
    struct guest *watched_guests[SOCKETS_MAX];
};

static plait_status fail_to_listen(const struct meeting *meeting, int error)
{
    const char *host = meeting->hello.greeting.host;

    if (error == EADDRINUSE)
        return fail(
            PLAIT_ERROR_SYSTEM,
            "The port of %s is taken, so rank 0 on %s cannot listen there. Choose another "
            "port%s, or end what holds it: perhaps an earlier run, or a second process with PLAIT_RANK=0.",
            root_place(meeting->settings).text, host,
            meeting->settings->root_is_found ? " with PLAIT_PORT" : "");

    return fail(error == EMFILE || error == ENFILE ? PLAIT_ERROR_RESOURCE : PLAIT_ERROR_SYSTEM,
                "The rendezvous failed, because rank 0 on %s cannot take connections at %s: %s. Check "
                "the address, and the limit on descriptors (ulimit -n).",
                host, root_place(meeting->settings).text, strerror(error));
}

static plait_status listen_at_root(const struct meeting *meeting, int *out)
{
    const struct root_address *root = &meeting->root;
    int fd = root->is_loopback ? inet_socket_at(SOCK_STREAM, &root->loopback, NULL)
                               : inet_socket_any(SOCK_STREAM, root->loopback.sin6_port, NULL);

    if (fd < 0)
        return fail_to_listen(meeting, errno);

    /* The kernel cuts the backlog to net.core.somaxconn. */
    if (listen(fd, INT_MAX) < 0) {
        plait_status status = fail_to_listen(meeting, errno);

        close(fd);
        return status;
    }

    *out = fd;
    return PLAIT_OK;
}

static size_t socket_allowance(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return larger(SOCKETS_MIN, smaller(SOCKETS_MAX, limit.rlim_cur / 4));
}

static size_t sockets_held(const struct lobby *lobby)
{
    return lobby->places - lobby->counts[GUEST_GONE];
}

static bool can_make_room(const struct lobby *lobby)
{
    return sockets_held(lobby) < lobby->capacity || lobby->counts[GUEST_ARRIVING] > 0;
}

/* A free place, or else that of the connection which has gone longest without a hello. */
static struct guest *find_place(struct lobby *lobby)
{
    enum guest_state wanted = sockets_held(lobby) < lobby->capacity ? GUEST_GONE : GUEST_ARRIVING;
    struct guest *found = NULL;

    for (struct guest *guest = lobby->guests; guest < lobby->guests + lobby->places; guest++) {
        if (guest->state == wanted && wanted == GUEST_GONE)
            return guest;
        if (guest->state == wanted && (!found || guest->due < found->due))
            found = guest;
    }
    return found;
}

/* The process has fewer descriptors to spare than its limit suggested. */
static void shrink(struct lobby *lobby)
{
    lobby->capacity = sockets_held(lobby) - 1;
    for (struct guest *guest = lobby->guests; guest < lobby->guests + lobby->places; guest++) {
        if (guest->state == GUEST_WAITING || (guest->state == GUEST_ARRIVING && guest == find_place(lobby)))
            guest->due = 0;
    }
}

static bool is_exhaustion(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
}

/* Returns 0, or the errno that ends the meeting. */
static int accept_guests(struct server *server, uint64_t now)
{
    struct lobby *lobby = &server->lobby;

    for (int round = 0; round < ACCEPTS_PER_ROUND && can_make_room(lobby); round++) {
        struct sockaddr_in6 peer;
        int fd = inet_accept(server->listener, &peer);

        if (fd < 0 && is_exhaustion(errno)) {
            if (sockets_held(lobby) < 2)
                return errno;
            shrink(lobby);
        }
        if (fd < 0)
            break;

        struct guest *guest = find_place(lobby);

        if (guest->state != GUEST_GONE)
            guest_drop(lobby, guest);
        guest_arrive(lobby, guest, fd, &peer.sin6_addr, now);
    }
    return 0;
}

/* Returns how many guests are watched, and lowers `*due` to the first of their timers. */
static size_t watch_guests(struct server *server, uint64_t now, uint64_t *due)
{
    struct lobby *lobby = &server->lobby;
    size_t count = 0;

    for (struct guest *guest = lobby->guests; guest < lobby->guests + lobby->places; guest++) {
        guest_tick(lobby, guest, now);
        if (guest->state == GUEST_GONE)
            continue;

        *due = smaller(*due, guest->due);
        server->watched_guests[count] = guest;
        server->watched[count++] = (struct pollfd){.fd = guest->fd, .events = guest_events(guest)};
    }
    return count;
}

static int serve_once(struct server *server, uint64_t now, uint64_t due)
{
    size_t count = watch_guests(server, now, &due);
    struct timespec wait = to_timespec(larger(due, now) - now);
    struct pollfd *listener = &server->watched[count];

    *listener =
        (struct pollfd){.fd = can_make_room(&server->lobby) ? server->listener : -1, .events = POLLIN};
    if (ppoll(server->watched, count + 1, &wait, NULL) < 0)
        return errno == EINTR ? 0 : errno;

    now = monotonic_now();
    for (size_t index = 0; index < count; index++) {
        if (server->watched[index].revents)
            guest_handle(&server->lobby, server->watched_guests[index], now);
    }
    return listener->revents ? accept_guests(server, now) : 0;
}

static int serve_until_over(struct server *server)
{
    int error = 0;

    while (!error) {
        uint64_t now = monotonic_now();
        uint64_t due = roster_tick(&server->lobby.roster, now);

        if (!due)
            break;
        error = serve_once(server, now, due);
    }

    for (size_t place = 0; place < server->lobby.places; place++) {
        if (server->lobby.guests[place].state != GUEST_GONE)
            guest_drop(&server->lobby, &server->lobby.guests[place]);
    }
    return error;
}

static plait_status conclude(struct meeting *meeting, struct lobby *lobby, struct rendezvous_result *out)
{
    struct roster *roster = &lobby->roster;
    char untold[RANGES_TEXT_MAX];

    meeting->several_hosts = roster->agreement.several_hosts;
    if (roster->refusal.status != PLAIT_OK)
        return fail(roster->refusal.status, "%s", roster->refusal.text);

    /* The other ranks have gone on. If rank 0 failed here, they would blame it and not these. */
    if (roster->told < roster->size) {
        roster_list_untold(roster, untold);
        log_write(
            meeting->logger, LOG_WARN,
            "These ranks came to the rendezvous, but did not collect its result: %s. Check that they are "
            "still running.",
            untold);
    }

    *out = (struct rendezvous_result){roster->job_id, roster->names, lobby->strangers};
    roster->names = NULL;
    return PLAIT_OK;
}

static plait_status serve_listener(struct meeting *meeting, int listener, struct rendezvous_result *out)
{
    size_t places = socket_allowance();
    struct server server = {.lobby = {.logger = meeting->logger,
                                      .places = places,
                                      .capacity = places,
                                      .counts[GUEST_GONE] = places},
                            .listener = listener};
    struct lobby *lobby = &server.lobby;
    plait_status status = roster_init(&lobby->roster, meeting->settings, &meeting->hello,
                                      random_next(&meeting->random) | 1, monotonic_now());

    if (status != PLAIT_OK)
        return status;

    lobby->guests = calloc(places, sizeof *lobby->guests);

    int error = lobby->guests ? serve_until_over(&server) : ENOMEM;

    status = error ? fail_to_listen(meeting, error) : conclude(meeting, lobby, out);
    free(lobby->guests);
    roster_destroy(&lobby->roster);
    return status;
}

static plait_status open_root(struct meeting *meeting, int *listener)
{
    struct invitation invitation;

    if (!courier_exists(meeting->courier))
        return listen_at_root(meeting, listener);

    plait_status status = invitation_draft(meeting, &invitation);

    if (status == PLAIT_OK)
        status = listen_at_root(meeting, listener);
    if (status == PLAIT_OK)
        return invitation_send(meeting, &invitation, inet_local(*listener).sin6_port);

    invitation_send_regrets(meeting);
    return status;
}

plait_status meeting_serve(struct meeting *meeting, struct rendezvous_result *out)
{
    int listener = -1;
    plait_status status = open_root(meeting, &listener);

    if (status == PLAIT_OK) {
        meeting->hello.name.ip = meeting->root.loopback.sin6_addr;
        status = serve_listener(meeting, listener, out);
        invitation_withdraw(meeting);
    }

    /* Frees the port even if a forked child has a copy of the descriptor. */
    if (listener >= 0) {
        shutdown(listener, SHUT_RDWR);
        close(listener);
    }
    return status;
}
