/* What the QP managers of two processes send each other. docs/protocol.md explains each field. */
#ifndef PLAIT_QP_WIRE_H
#define PLAIT_QP_WIRE_H

#include "lib/link/link.h"

/* The call that a message belongs to. The two ends' must be equal, or nothing is placed or reduced. */
struct signature {
    uint64_t count;
    uint32_t root;
    uint8_t call;
    uint8_t type;
    uint8_t op;
    uint8_t algorithm;
};

enum packet_kind {
    PACKET_EAGER,    /* A whole small message, paid for with credit. */
    PACKET_ASK,      /* A message waits for a grant that its receiver would not otherwise give. */
    PACKET_GRANT,    /* A receive is posted: send this range. */
    PACKET_DATA,     /* A chunk of a granted range. */
    PACKET_CREDIT,   /* Nothing but the acknowledgement and credit that every header has. */
    PACKET_BUNDLE,   /* Several EAGER packets, each padded to 8 bytes. */
    PACKET_ARRIVALS, /* When each path last delivered a chunk. */
    PACKET_RETURN,   /* A granted range that only WRITEs may fill has lost its address: grant it again. */
};

enum packet_flags {
    PACKET_REPLAYED = 1, /* First built for an earlier connection, whose credit and addresses are void. */
    PACKET_DIRECT = 2,   /* In an ASK or GRANT: this end is GPU memory, so only WRITEs will do. */
};

struct packet_header {
    uint8_t kind;
    uint8_t flags;
    uint16_t ack; /* Packets and WRITEs received on this connection, modulo 2^16. */
    union {
        uint32_t credit; /* All that was ever lent on this connection, modulo 2^32. */
        uint32_t length; /* Inside a bundle: of the payload. */
    };
    uint64_t context;
    uint64_t message;
    union {
        struct signature signature;
        uint64_t offset; /* PACKET_DATA: its sender has checked the signature against the grant's. */
    };
};

_Static_assert(sizeof(struct packet_header) == 40, "with 16 bytes of payload it fills a shared-memory slot");

struct grant {
    uint64_t offset;
    uint64_t length;
    uint64_t address;   /* 0 asks for PACKET_DATA in place of WRITEs. */
    uint32_t immediate; /* For a WRITE at the start of the range. */
    uint32_t reserved;
    uint32_t keys[RAILS_MAX]; /* By the granter's rail. */
};

struct arrival {
    uint32_t path;
    uint32_t count; /* Of the path's packets and WRITEs, this one included. */
    uint32_t time;  /* In microseconds by the receiver's clock, modulo 2^32. */
};

/* A WRITE's immediate, from the top: "acknowledge now", the grant's slot, the slot's generation, and the
 * offset in the grant. A signal has the same top bit, and an acknowledgement in its low 16 bits. */
#define ACK_NOW (UINT32_C(1) << 31)
#define ACK_ANSWER (UINT32_C(1) << 30) /* In a signal: it was asked for, so the path works both ways. */
enum {
    GRANT_SLOTS = 64,
    GRANT_SLOT_SHIFT = 25,
    GRANT_GENERATIONS = 1 << 13,
    GRANT_GENERATION_SHIFT = 12,
    GRANT_OFFSETS = 1 << 12,
    CHUNK_UNIT = 4096, /* Offsets count these. It is a multiple of every element's size. */
};

/* A message whose number has this bit is one that its receiver cannot foresee. */
#define MESSAGE_ANNOUNCED (UINT64_C(1) << 63)

enum handshake_step {
    HANDSHAKE_CONNECT,
    HANDSHAKE_WAIT, /* Heard, but not yet. It only shows that the process lives. */
    HANDSHAKE_ACCEPT,
    HANDSHAKE_READY,
    HANDSHAKE_DRAIN,
    HANDSHAKE_CLOSED,
    HANDSHAKE_GONE,  /* There is no such connection here. */
    HANDSHAKE_PROBE, /* `sent` was posted long ago. Has it come? */
};

enum handshake_flags {
    HANDSHAKE_HAS_COUNT = 1,      /* The sender has the other end's final `received`. */
    HANDSHAKE_QUIET = 2,          /* Nothing was in flight at the close. */
    HANDSHAKE_UNREACHABLE = 4,    /* This kind of link cannot join the two processes. */
    HANDSHAKE_SIGNALLED = 8,      /* A signal arrived, so the path carries short packets. */
    HANDSHAKE_HAS_DATAGRAMS = 16, /* The sender could use them in place of RC. */
    HANDSHAKE_NO_ROOM = 32,       /* These two ask for datagrams. */
    HANDSHAKE_LOSSY = 64,
    HANDSHAKE_CUT = 128, /* The path stopped delivering, so try another rail. */
};

/* The body of CONTROL_HANDSHAKE: the sender's whole state, so that any copy of it is as good as another. */
struct handshake {
    uint8_t step;
    uint8_t flags;
    uint8_t link_kind;
    uint8_t traffic_class;
    uint32_t loan;
    uint32_t from_generation; /* Each end numbers its side of a connection. 0 is "not known". */
    uint32_t to_generation;
    uint32_t sent;
    uint32_t received;
    uint64_t owner;   /* The context that the connection is dedicated to, or 0. */
    uint64_t sponsor; /* The context whose quota it counts against. */
    uint64_t ticket;
    uint32_t lead; /* For an extra path: the receiver's generation of the connection that it joins. */
    uint32_t path;
    uint8_t rail;
    uint8_t attempt; /* How many of the receiver's rails to pass over. */
    uint8_t reserved[6];
    uint8_t rail_address[16];
    struct channel_address address;
};

#endif
