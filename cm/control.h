/* Control messages: datagrams between the control endpoints of two processes. They need no QP, and may be
 * lost, repeated or reordered, so every exchange over them is idempotent and retried by its sender. */
#ifndef PLAIT_CM_CONTROL_H
#define PLAIT_CM_CONTROL_H

#include "cm/process.h"

#include <stdbool.h>
#include <stddef.h>

enum control_kind {
    CONTROL_HANDSHAKE,
    CONTROL_INQUIRY,
    CONTROL_ANSWER,
    CONTROL_DIAL,
    CONTROL_COUNCIL,
    CONTROL_FAREWELL,
    CONTROL_CLOCK,
    CONTROL_KINDS
};

/* With its header a message stays under IPv6's least MTU. */
enum {
    CONTROL_BODY_MAX = 1024
};

struct control_header {
    uint16_t version;
    uint16_t kind;
    uint32_t length; /* Of the body. */
    uint64_t to_id;
    uint64_t to_token[2];
    struct process_name from;
};

struct control_message {
    struct control_header header;
    uint64_t body[CONTROL_BODY_MAX / sizeof(uint64_t)];
};

struct control {
    struct process_name self;
    void (*transmit)(void *user, const struct process_name *to, const struct control_message *message,
                     size_t bytes);
    void *user;
};

void control_send(const struct control *control, const struct process_name *to, enum control_kind kind,
                  const void *body, size_t length);

/* Whether the `bytes` that arrived are a whole message for this process, from one that knows its token. */
bool control_admit(const struct control *control, struct control_message *message, size_t bytes);

#endif
