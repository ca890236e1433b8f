#include "cm/endpoint.h"

#include "lib/base/error.h"
#include "lib/base/random.h"
#include "lib/link/inet.h"

#include <errno.h>
#include <limits.h>
#include <time.h> /* For errqueue.h. */

#include <linux/errqueue.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SOCKET_BYTES = 1 << 20
};

/* The boot id tells apart machines that were given the same name. */
static uint64_t identify_host(const char *host_name)
{
    char boot_id[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

    if (file) {
        boot_id[fread(boot_id, 1, sizeof boot_id - 1, file)] = '\0';
        fclose(file);
    }
    return hash_text(hash_text(0, boot_id), host_name);
}

void endpoint_name_process(const char *host, struct process_name *name)
{
    char host_name[HOST_NAME_MAX + 1] = "";

    gethostname(host_name, sizeof host_name - 1);
    *name = (struct process_name){.host_id = *host ? hash_text(0, host) : identify_host(host_name)};
    arc4random_buf(&name->id, sizeof name->id);
    arc4random_buf(name->token, sizeof name->token);
    snprintf(name->host, sizeof name->host, "%.*s", (int)sizeof name->host - 1, *host ? host : host_name);
}

plait_status endpoint_open(const char *host, struct process_name *name, int *endpoint)
{
    uint16_t port;
    int fd = inet_socket_any(SOCK_DGRAM, 0, &port);
    int bytes = SOCKET_BYTES;
    int on = 1;

    if (fd < 0)
        return fail_errno("open the control endpoint's UDP socket");

    /* All three only hasten things: retries cover a short queue, and the peer timeout covers no bounces. */
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    setsockopt(fd, IPPROTO_IP, IP_RECVERR, &on, sizeof on);
    setsockopt(fd, IPPROTO_IPV6, IPV6_RECVERR, &on, sizeof on);

    endpoint_name_process(host, name);
    name->port = port;
    *endpoint = fd;
    return PLAIT_OK;
}

void endpoint_transmit(int endpoint, const struct process_name *to, const void *message, size_t bytes)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = to->ip, .sin6_port = to->port};
    struct sockaddr_storage native;
    socklen_t length = inet_native(&address, &native);

    /* The kernel fails a send to report an earlier datagram's bounce, so a failure earns a second try. */
    for (int attempt = 0; attempt < 2; attempt++) {
        if (sendto(endpoint, message, bytes, MSG_NOSIGNAL, (struct sockaddr *)&native, length) >= 0)
            return;
    }
}

bool endpoint_receive(int endpoint, struct control_message *message, size_t *bytes, struct sockaddr_in6 *from)
{
    struct sockaddr_storage source;
    socklen_t length = sizeof source;
    ssize_t received =
        recvfrom(endpoint, message, sizeof *message, MSG_TRUNC, (struct sockaddr *)&source, &length);

    if (received < 0)
        return false;

    *from = inet_mapped((struct sockaddr *)&source);
    if (received >= (ssize_t)sizeof message->header && message->header.version == WIRE_VERSION)
        message->header.from.ip = from->sin6_addr;
    *bytes = (size_t)received;
    return true;
}

bool endpoint_receive_bounce(int endpoint, uint64_t *gone)
{
    struct control_header sent = {0};
    struct iovec part = {.iov_base = &sent, .iov_len = sizeof sent};
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct sock_extended_err) + sizeof(struct sockaddr_in6))];
    } report;
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &report, .msg_controllen = sizeof report};
    struct sock_extended_err error = {0};

    if (recvmsg(endpoint, &message, MSG_ERRQUEUE) < 0)
        return false;

    if (message.msg_controllen >= CMSG_LEN(sizeof error))
        memcpy(&error, CMSG_DATA(&report.header), sizeof error);
    *gone = error.ee_errno == ECONNREFUSED ? sent.to_id : 0;
    return true;
}
