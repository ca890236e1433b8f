/* The root hears changed hellos, and a rank hears changed replies, each over a pair of sockets. */
#include "cm/rendezvous/exchange.h"
#include "cm/rendezvous/guest.h"
#include "lib/base/numbers.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/streams.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RANKS = 3,
    PLACES = 4,
    STEPS_MOST = 32
};

static const struct logger quiet = {.level = LOG_ERROR};
static struct settings settings;
static int dialled;

int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd);

int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd)
{
    (void)address;
    (void)deadline;
    *fd = dialled;
    return 0;
}

static void make_hello(uint32_t rank, struct hello *out)
{
    struct rendezvous_offer offer = {.settings = &settings, .name = {.id = rank + 1, .host = "host"}};

    if (!settings.size)
        settings_init(&settings);
    settings.rank = rank;
    settings.size = RANKS;
    hello_fill(&offer, rank, out);
    out->greeting.ticket = rank;
}

static void make_pair(int ends[2])
{
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
}

static void require_printable(const char *text)
{
    for (; *text; text++)
        require(*text >= ' ' && *text <= '~');
}

static int bring_hello(struct lobby *lobby, struct guest *guest, uint64_t now)
{
    union {
        struct hello hello;
        char bytes[HELLO_MAX + 1];
    } message;
    size_t length = sizeof message.hello;
    size_t tail_length = offsetof(struct hello, problem_text) - offsetof(struct hello, name);
    int ends[2];

    make_hello(1 + choose(RANKS - 1), &message.hello);
    if (choose(2))
        corrupt(&message.hello.name, &tail_length, tail_length);
    if (choose(2))
        corrupt(&message, &length, sizeof message);

    size_t cut = choose(length + 1);

    make_pair(ends);
    send(ends[1], message.bytes, cut, MSG_NOSIGNAL);
    guest_arrive(lobby, guest, ends[0], &in6addr_loopback, now);
    send(ends[1], message.bytes + cut, length - cut, MSG_NOSIGNAL);
    return ends[1];
}

void fuzz_rendezvous_root(void)
{
    static struct guest guests[PLACES];
    struct lobby lobby = {.logger = &quiet,
                          .guests = guests,
                          .places = PLACES,
                          .capacity = PLACES,
                          .counts[GUEST_GONE] = PLACES};
    int callers[PLACES] = {-1, -1, -1, -1};
    uint64_t now = 1;
    struct hello own;

    make_hello(0, &own);
    require(roster_init(&lobby.roster, &settings, &own, 1, now) == PLAIT_OK);

    for (int step = 0; step < STEPS_MOST && !input_is_spent() && roster_tick(&lobby.roster, now); step++) {
        uint32_t place = choose(PLACES);

        if (guests[place].state == GUEST_GONE) {
            close(callers[place]);
            callers[place] = bring_hello(&lobby, &guests[place], now);
        } else {
            send(callers[place], &(char){(char)choose(8)}, 1, MSG_NOSIGNAL);
        }
        guest_handle(&lobby, &guests[place], now);
        now += (uint64_t)1 << choose(41);
        for (struct guest *guest = guests; guest < guests + PLACES; guest++)
            guest_tick(&lobby, guest, now);
        require(lobby.roster.seated <= RANKS && lobby.roster.told <= lobby.roster.seated);
    }

    require_printable(lobby.roster.refusal.text);
    for (int place = 0; place < PLACES; place++) {
        if (guests[place].state != GUEST_GONE)
            guest_drop(&lobby, &guests[place]);
        close(callers[place]);
    }
    roster_destroy(&lobby.roster);
}

static void send_reply(int fd)
{
    struct {
        struct reply reply;
        char body[2 * ERROR_TEXT_MAX];
    } message = {.reply = {.magic = RENDEZVOUS_MAGIC, .job_id = 1, .status = PLAIT_ERROR_PEER}};

    message.reply.kind = (uint8_t)(REPLY_WAIT + choose(REPLY_OTHER_RUN));
    if (message.reply.kind == REPLY_NAMES)
        message.reply.length = RANKS * sizeof(struct process_name);
    if (message.reply.kind == REPLY_REFUSED)
        message.reply.length = choose(ERROR_TEXT_MAX + 2);
    memset(message.body, (int)choose(256), sizeof message.body);

    size_t length = sizeof message.reply + message.reply.length;

    if (choose(2))
        corrupt(&message, &length, sizeof message);
    send(fd, &message, length, MSG_NOSIGNAL);
}

void fuzz_rendezvous_rank(void)
{
    struct meeting meeting = {.settings = &settings, .logger = &quiet};
    struct visit visit = {.meeting = &meeting,
                          .deadline = monotonic_now() + SECOND,
                          .names = calloc(RANKS, sizeof(struct process_name))};
    int ends[2];

    make_hello(1, &meeting.hello);
    make_pair(ends);
    dialled = ends[0];
    for (uint32_t replies = 1 + choose(4); replies; replies--)
        send_reply(ends[1]);
    shutdown(ends[1], SHUT_WR);

    if (visit_exchange(&visit, NULL) == 0) {
        require_printable(visit.refusal);
        for (int rank = 0; rank < RANKS; rank++)
            require_printable(visit.names[rank].host);
    }
    close(ends[1]);
    free(visit.names);
}
