/* A caller on loopback sends frames, cut anywhere. Each packet that is delivered must be the bytes that were
 * sent at its place in the stream. */
#include "lib/link/tcp/tcp.h"
#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "lib/link/inet.h"
#include "lib/link/tcp/wire.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/streams.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static char stream[4 * TCP_FRAME_MAX];
static size_t delivered;
static bool is_held;
static bool has_failed;

static void ignore(void *unused)
{
    (void)unused;
}

static void on_failed(void *unused, enum channel_failure failure, const char *reason)
{
    (void)unused;
    (void)failure;
    require(!has_failed && *reason);
    has_failed = true;
}

static void pass_header(uint32_t kind, uint32_t value)
{
    delivered = round_up(delivered, TCP_ALIGNMENT);
    require(!is_held && !has_failed);
    require(!memcmp(stream + delivered, &(struct tcp_frame_header){kind, value}, TCP_ALIGNMENT));
    delivered += sizeof(struct tcp_frame_header);
}

static enum packet_verdict on_packet(void *unused, const void *data, uint32_t length)
{
    (void)unused;
    pass_header(TCP_FRAME_PACKET, length);
    require(length <= TCP_PACKET_MAX && (uintptr_t)data % TCP_ALIGNMENT == 0);
    require(!memcmp(stream + delivered, data, length));
    delivered += length;
    is_held = length % 3 == 0;
    return is_held ? PACKET_HELD : PACKET_TAKEN;
}

static void on_signalled(void *unused, uint32_t value)
{
    (void)unused;
    pass_header(TCP_FRAME_SIGNAL, value);
}

static size_t write_stream(struct tcp_introduction introduction)
{
    size_t length = sizeof introduction;

    memcpy(stream, &introduction, length);
    if (choose(8) == 7)
        corrupt(stream, &length, length);

    for (uint32_t frames = choose(16); frames && length + 2 * TCP_FRAME_MAX <= sizeof stream; frames--) {
        struct tcp_frame_header header = {.kind = choose(4) ? TCP_FRAME_PACKET : TCP_FRAME_SIGNAL};
        size_t header_length = sizeof header;

        header.value = choose(2) ? choose(TCP_PACKET_MAX + 2) : choose(256);

        size_t body = header.kind == TCP_FRAME_PACKET ? header.value : 0;

        if (choose(8) == 7)
            corrupt(&header, &header_length, header_length);
        length = round_up(length, TCP_ALIGNMENT);
        memcpy(stream + length, &header, sizeof header);
        memset(stream + length + sizeof header, (int)frames, body + TCP_ALIGNMENT);
        length += sizeof header + body;
    }
    return length;
}

static void serve(struct channel *channel)
{
    struct link *link = channel->link;

    link->ops->service(link, monotonic_now());
    while (link->ops->poll(link)) {
        if (is_held)
            link->ops->release(channel);
        is_held = false;
    }
}

static int call(const struct sockaddr_in6 *address)
{
    struct pollfd caller = {.fd = inet_connect(address), .events = POLLOUT};

    require(caller.fd >= 0);
    require(TEMP_FAILURE_RETRY(poll(&caller, 1, -1)) == 1 && !inet_connect_error(caller.fd));
    inet_reset_on_close(caller.fd);
    return caller.fd;
}

void fuzz_tcp_channel(void)
{
    static const struct link_events events = {
        .up = ignore, .failed = on_failed, .closed = ignore, .packet = on_packet, .signalled = on_signalled};
    struct logger logger = {.level = LOG_ERROR};
    struct sockaddr_in6 loopback = {.sin6_family = AF_INET6};
    struct channel_address address;
    struct link *link;

    require(tcp_link_create(&(struct tcp_link_options){&logger, 2 * MIB}, &link) == PLAIT_OK);
    link->events = &events;
    delivered = sizeof(struct tcp_introduction);
    is_held = has_failed = false;

    struct channel *channel = link->ops->open(link, NULL, (struct channel_wish){0});

    inet_pton(AF_INET6, "::ffff:127.0.0.1", &loopback.sin6_addr);
    link->ops->describe(channel, &address);
    loopback.sin6_port = (uint16_t)address.words[TCP_ADDRESS_PORT];

    const uint64_t *cookie = &address.words[TCP_ADDRESS_COOKIE];
    size_t length = write_stream((struct tcp_introduction){TCP_MAGIC, {cookie[0], cookie[1]}});
    size_t address_length = sizeof address;

    /* The passive end dials nobody, whatever the address says. */
    if (choose(8) == 7)
        corrupt(&address, &address_length, address_length);
    link->ops->connect(channel, &address, &loopback, false);

    int fd = call(&loopback);

    for (size_t sent = 0; sent < length;) {
        size_t cut = input_is_spent() ? length : 1 + choose(choose(2) ? 64 * KIB : 32);
        ssize_t taken = send(fd, stream + sent, smaller(cut, length - sent), MSG_NOSIGNAL);

        if (taken <= 0)
            break;
        sent += (size_t)taken;
        serve(channel);
    }
    close(fd);
    serve(channel);
    link->ops->destroy(link);
}
