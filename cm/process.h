/* The name of a process: all that another needs to reach it. It travels as it lies in memory. */
#ifndef PLAIT_CM_PROCESS_H
#define PLAIT_CM_PROCESS_H

#include <netinet/in.h>
#include <stdint.h>

/* Changes with any change to what travels between processes. Ranks with different ones refuse each other. */
enum {
    WIRE_VERSION = 3
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire format is little-endian");

struct process_name {
    uint64_t id;             /* Random, so a restarted process is a new incarnation with a new id. */
    uint64_t token[2];       /* Random. Every control message to the process must show it. */
    uint64_t host_id;        /* Equal for processes that may be able to share memory. */
    struct in6_addr ip;      /* Of the control endpoint, with IPv4 mapped into IPv6. */
    uint16_t port;           /* Of the control endpoint, in network order. */
    uint8_t fabric;          /* An enum fabric. */
    uint8_t connections_log; /* It can have at least two to this power at once, between hosts. */
    char host[44];           /* For messages. It may be cut short, and always ends in a NUL. */
};

_Static_assert(sizeof(struct process_name) == 96, "a name must fit in an NCCL handle with room to spare");

#endif
