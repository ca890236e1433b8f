#include "tools/check/prober.h"

#include "tools/stopwatch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECONDS_TO_DIE = 3
};

/* The rank talks to the nursery and to its child of the moment over one socket. */
struct note {
    enum {
        NOTE_ORDER,
        NOTE_CARD,
        NOTE_RESULT,
        NOTE_ENDED
    } kind;
    union {
        struct probe_order order;
        struct card card;
        struct probe_result result;
        int signal;
    };
};

struct child {
    int socket;
    int side;
};

static bool send_note(int socket, const struct note *note)
{
    return TEMP_FAILURE_RETRY(send(socket, note, sizeof *note, MSG_NOSIGNAL)) == sizeof *note;
}

static bool receive_note(int socket, struct note *note)
{
    return TEMP_FAILURE_RETRY(recv(socket, note, sizeof *note, 0)) == sizeof *note;
}

static pid_t fork_dependant(void)
{
    pid_t parent = getpid();
    pid_t child = fork();

    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

static plait_status swap_cards(void *user, const void *send, void *recv, size_t bytes)
{
    const struct child *child = user;
    struct note note = {.kind = NOTE_CARD, .card.bytes = bytes};

    if (bytes > sizeof note.card.contents)
        return PLAIT_ERROR_RESOURCE;

    memcpy(note.card.contents, send, bytes);
    memcpy((char *)recv + (size_t)child->side * bytes, send, bytes);
    if (!send_note(child->socket, &note) || !receive_note(child->socket, &note) || note.card.bytes != bytes)
        return PLAIT_ERROR_PEER;

    memcpy((char *)recv + (size_t)!child->side * bytes, note.card.contents, bytes);
    return PLAIT_OK;
}

static _Noreturn void be_probe(int socket, const struct probe_order *order, plait_config *config)
{
    struct child child = {socket, order->side};
    struct note note = {.kind = NOTE_RESULT};

    alarm((unsigned)ceil(probe_time_limit(order)));
    probe_perform(order, config, swap_cards, &child, &note.result);
    send_note(socket, &note);
    _exit(EXIT_SUCCESS);
}

static _Noreturn void be_nursery(int socket, plait_config *config)
{
    struct note note;

    while (receive_note(socket, &note)) {
        /* A probe that died may have left its card unread. */
        if (note.kind != NOTE_ORDER)
            continue;

        pid_t probe = fork_dependant();
        int status = 0;

        if (probe == 0)
            be_probe(socket, &note.order, config);
        if (probe > 0)
            TEMP_FAILURE_RETRY(waitpid(probe, &status, 0));
        send_note(socket, &(struct note){NOTE_ENDED, .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0});
    }
    _exit(EXIT_SUCCESS);
}

bool prober_start(struct prober *prober, plait_config *config)
{
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;

    *prober = (struct prober){.nursery = fork_dependant(), .socket = sockets[0]};
    if (prober->nursery == 0) {
        close(sockets[0]);
        be_nursery(sockets[1], config);
    }

    close(sockets[1]);
    if (prober->nursery < 0)
        close(sockets[0]);
    return prober->nursery > 0;
}

void prober_stop(struct prober *prober)
{
    if (prober->socket < 0)
        return;

    kill(prober->nursery, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(prober->nursery, NULL, 0));
    close(prober->socket);
    prober->socket = -1;
}

static void explain(struct prober *prober, const char *how)
{
    snprintf(prober->result.error, sizeof prober->result.error, "Its measuring process ended early: %s.",
             how);
}

static bool hear_in_time(const struct prober *prober, struct note *note)
{
    struct pollfd readable = {.fd = prober->socket, .events = POLLIN};
    int ready;

    do {
        struct timespec left = time_until(prober->deadline);

        ready = ppoll(&readable, 1, &left, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 && receive_note(prober->socket, note);
}

/* Takes one note, or gives the nursery up. */
static void listen_to_probe(struct prober *prober, struct card *card)
{
    struct note note;

    if (!hear_in_time(prober, &note)) {
        prober_stop(prober);
        prober->is_busy = false;
    } else if (note.kind == NOTE_CARD) {
        *card = note.card;
    } else if (note.kind == NOTE_RESULT) {
        prober->result = note.result;
    } else {
        prober->is_busy = false;
        if (note.signal)
            explain(prober, note.signal == SIGALRM ? "it ran out of time" : strsignal(note.signal));
    }
}

void prober_begin(struct prober *prober, const struct probe_order *order, struct card *own)
{
    memset(own, 0, sizeof *own);
    memset(&prober->result, 0, sizeof prober->result);
    explain(prober, "it hung, or could not be started");
    prober->deadline = seconds_now() + probe_time_limit(order) + SECONDS_TO_DIE;
    prober->is_busy = *order->transport && prober->socket >= 0 &&
                      send_note(prober->socket, &(struct note){NOTE_ORDER, .order = *order});

    while (prober->is_busy && !own->bytes)
        listen_to_probe(prober, own);
}

void prober_answer(const struct prober *prober, const struct card *others)
{
    if (prober->is_busy)
        send_note(prober->socket, &(struct note){NOTE_CARD, .card = *others});
}

void prober_finish(struct prober *prober, struct probe_result *out)
{
    struct card unused;

    while (prober->is_busy)
        listen_to_probe(prober, &unused);
    *out = prober->result;
}
