/* PLAIT_ROOT: its form, and the addresses that it stands for. */
#ifndef PLAIT_CM_RENDEZVOUS_ADDRESS_H
#define PLAIT_CM_RENDEZVOUS_ADDRESS_H

#include "lib/base/settings.h"

#include <netinet/in.h>

enum {
    ROOT_CANDIDATES_MAX = 8
};

struct root_address {
    char host[SETTING_TEXT_MAX];
    bool is_loopback; /* The host is "localhost" or a literal loopback address. */
    /* That address, or else 127.0.0.1; with the port. */
    struct sockaddr_in6 loopback;
};

struct root_candidates {
    struct sockaddr_in6 addresses[ROOT_CANDIDATES_MAX];
    size_t count;
};

/* Where the root is, for messages. It names PLAIT_ROOT only if the user set that. */
struct root_place {
    char text[sizeof "PLAIT_ROOT=" + SETTING_TEXT_MAX];
};

struct root_place root_place(const struct settings *settings);

plait_status root_address_parse(const char *text, struct root_address *out);

/* Returns 0 or an error of getaddrinfo. This host's own name stands for loopback if it does not resolve. */
int root_address_resolve(const struct root_address *root, struct root_candidates *out);

#endif
