/* The datagrams by which an outsider asks a rank how it stands. docs/protocol.md describes them. */
#ifndef PLAIT_RUNTIME_STATUS_WIRE_H
#define PLAIT_RUNTIME_STATUS_WIRE_H

#include "coll/plight.h"

#define QUESTION_MAGIC UINT64_C(0x4b53415449414c50) /* PLAITASK */
#define ANSWER_MAGIC UINT64_C(0x534e415449414c50)   /* PLAITANS */

enum {
    STATUS_VERSION = 1, /* It covers the list of counters too. */
    STATUS_TOKEN_MAX = 33,
    HOST_TEXT_MAX = sizeof((struct process_name){0}.host),
    PLACES_PER_ANSWER = 16,
    PLIGHTS_PER_ANSWER = 3
};

enum topic {
    TOPIC_PLACES,  /* Where the ranks are, from rank `first` on. */
    TOPIC_PROCESS, /* Its counters. */
    TOPIC_GROUPS,  /* Those with the lowest ids from `first` on. */
    TOPICS
};

/* It never changes, so that a rank of any version can say which it has. */
struct question {
    uint64_t magic;
    uint64_t nonce;
    uint64_t job_id; /* 0 asks for the latest job that the token opens. */
    uint64_t first;
    uint32_t topic;
    char token[SETTING_TEXT_MAX];
    char padding[860]; /* So that no answer is longer than its question. */
};

struct place {
    struct in6_addr ip;
    uint16_t port;
    char host[HOST_TEXT_MAX];
};

/* Its first four fields never change. */
struct answer {
    uint64_t magic;
    /* If a datagram bounces, these 8 bytes are taken for the id of a process that has exited. So the asker
     * must have no say in them. */
    uint32_t version;
    uint32_t topic;
    uint64_t nonce;

    uint64_t job_id;
    uint64_t first;
    uint32_t rank;
    uint32_t size;
    uint32_t pid;
    uint32_t waiters; /* Threads that are blocked in Plait. */
    uint32_t count;
    uint32_t has_more;
    union {
        struct place places[PLACES_PER_ANSWER];
        uint64_t counters[COUNTERS];
        struct plight plights[PLIGHTS_PER_ANSWER];
    };
};

_Static_assert(sizeof(struct question) == 1152 && sizeof(struct question) <= sizeof(struct control_message),
               "a question comes in by the control endpoint");
_Static_assert(sizeof(struct answer) <= sizeof(struct question), "answering must not amplify");
_Static_assert(offsetof(struct question, nonce) == offsetof(struct control_header, to_id) &&
                   offsetof(struct answer, version) == offsetof(struct control_header, to_id),
               "a bounce is known by these");

#endif
