/* What travels between a rank and the root. docs/rendezvous.md describes the exchange. */
#ifndef PLAIT_CM_RENDEZVOUS_WIRE_H
#define PLAIT_CM_RENDEZVOUS_WIRE_H

#include "cm/rendezvous.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

#define RENDEZVOUS_MAGIC UINT64_C(0x5644525449414c50) /* "PLAITRDV" */

/* How long the root stays to hand out a refusal, and a seated rank past its deadline to hear one. */
#define LINGER (3 * SECOND)
/* The longest that the root leaves a waiting rank without a word. */
#define HEARTBEAT SECOND

enum {
    HELLO_MAX = 4096, /* In any version. */
    RECEIPT = 6       /* The byte with which a rank confirms that it has the verdict. */
};

/* The start of a hello. It is fixed for all time, so that any two versions can refuse each other by name. */
struct greeting {
    uint64_t magic;
    uint32_t version;
    uint32_t length; /* Of the whole hello. */
    uint64_t ticket; /* Random for each call, which tells a retry from the process's next meeting. */
    uint64_t caller; /* Stands for the calling thread, which outlives a process id. */
    uint64_t job_id; /* Of the meeting that has seated this ticket, or 0. */
    uint32_t rank;
    char host[44];
    char token[256];
};

struct hello {
    struct greeting greeting;
    struct process_name name;
    uint64_t patience; /* Nanoseconds until the rank's PLAIT_TIMEOUT passes. */
    uint32_t size;
    uint8_t transport;
    uint8_t connect;
    uint8_t algorithm;
    uint8_t problem;
    uint8_t problem_only_between_hosts;
    uint8_t reproducible;
    uint8_t reserved[6];
    char problem_text[768];
};

enum reply_kind {
    REPLY_WAIT = 1,    /* Seated. More follows on this connection. */
    REPLY_COME_BACK,   /* Seated, but the root has no socket to spare. */
    REPLY_BUSY,        /* Not seated: the root is finishing an earlier meeting. */
    REPLY_NAMES,       /* A verdict. The names follow. */
    REPLY_REFUSED,     /* A verdict. Its text follows, without a NUL. */
    REPLY_OTHER_TOKEN, /* The hello belongs to another job. */
    REPLY_OTHER_RUN,   /* The hello was seated by a root that has since gone. */
};

/* Fixed for all time too. */
struct reply {
    uint64_t magic;
    uint64_t job_id;
    uint32_t length; /* Of what follows. */
    uint8_t kind;
    uint8_t status;        /* Of a refusal. */
    uint8_t several_hosts; /* Whether the ranks so far are on more than one host. */
    uint8_t reserved;
};

_Static_assert(sizeof(struct greeting) == 344 && sizeof(struct reply) == 24, "these two never change");
_Static_assert(sizeof(struct hello) == 1232, "a change to the hello needs a new WIRE_VERSION");

/* All but the ticket. */
void hello_fill(const struct rendezvous_offer *offer, uint64_t caller, struct hello *out);

/* Whether the first `received` bytes may be the start of a hello, and whether they are all of one. */
bool hello_may_follow(const struct greeting *greeting, size_t received);
bool hello_is_whole(const struct greeting *greeting, size_t received);

/* Checks the values in a whole hello, and makes its texts safe to print. Of another version's hello it reads
 * only the greeting. */
bool hello_check(struct hello *hello);

bool reply_check(const struct reply *reply, uint32_t job_size);

/* How long either end waits for a word from the other. */
uint64_t silence_limit(const struct settings *settings);

#endif
