#include "cm/rendezvous/address.h"

#include "lib/base/error.h"
#include "lib/link/inet.h"

#include <arpa/inet.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct root_place root_place(const struct settings *settings)
{
    struct root_place place;

    snprintf(place.text, sizeof place.text, "%s%s",
             settings->root_is_found ? "" : "PLAIT_ROOT=", settings->root);
    return place;
}

static bool parse_port(const char *text, uint16_t *out)
{
    if (text[strspn(text, "0123456789")] != '\0')
        return false;

    unsigned long port = strtoul(text, NULL, 10);

    *out = htons((uint16_t)port);
    return port >= 1 && port <= UINT16_MAX;
}

static bool parse_literal(const char *host, struct sockaddr_in6 *out)
{
    struct sockaddr_in plain = {.sin_family = AF_INET};

    if (inet_pton(AF_INET, host, &plain.sin_addr) == 1) {
        *out = inet_mapped((struct sockaddr *)&plain);
        return true;
    }

    *out = (struct sockaddr_in6){.sin6_family = AF_INET6};
    return inet_pton(AF_INET6, host, &out->sin6_addr) == 1;
}

/* `host` is zeroed, and has room for all of `text`. */
static bool parse_host(const char *text, size_t length, char *host)
{
    struct in6_addr ignored;

    if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
        memcpy(host, text + 1, length - 2);
        return inet_pton(AF_INET6, host, &ignored) == 1;
    }

    memcpy(host, text, length);
    return length > 0 && !strpbrk(host, ":[]/, \t");
}

plait_status root_address_parse(const char *text, struct root_address *out)
{
    struct root_address root = {0};
    const char *colon = strrchr(text, ':');
    uint16_t port;

    if (!colon || !parse_port(colon + 1, &port) || !parse_host(text, (size_t)(colon - text), root.host))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "PLAIT_ROOT is \"%s\", but must be host:port or [IPv6 address]:port, with a port from 1 "
                    "to 65535.",
                    text);

    root.is_loopback = parse_literal(root.host, &root.loopback) && inet_is_loopback(&root.loopback.sin6_addr);
    if (!root.is_loopback) {
        root.is_loopback = !strcasecmp(root.host, "localhost");
        parse_literal("127.0.0.1", &root.loopback);
    }

    root.loopback.sin6_port = port;
    *out = root;
    return PLAIT_OK;
}

static bool is_this_host(const char *host)
{
    char own[HOST_NAME_MAX + 1] = "";

    return gethostname(own, sizeof own - 1) == 0 && !strcasecmp(own, host);
}

static int look_up(const struct root_address *root, struct root_candidates *out)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int error = getaddrinfo(root->host, NULL, &hints, &found);

    if (error)
        return error;

    out->count = 0;
    for (struct addrinfo *entry = found; entry && out->count < ROOT_CANDIDATES_MAX; entry = entry->ai_next) {
        out->addresses[out->count] = inet_mapped(entry->ai_addr);
        out->addresses[out->count++].sin6_port = root->loopback.sin6_port;
    }

    freeaddrinfo(found);
    return 0;
}

int root_address_resolve(const struct root_address *root, struct root_candidates *out)
{
    if (!root->is_loopback) {
        int error = look_up(root, out);

        if (!error || !is_this_host(root->host))
            return error;
    }

    *out = (struct root_candidates){.addresses = {root->loopback}, .count = 1};
    return 0;
}
