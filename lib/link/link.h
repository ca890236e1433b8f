/* The one interface over shared memory, RC queue pairs, reliable datagrams and TCP.
 *
 * A link makes channels. A channel joins two processes and delivers packets whole, once and in order until it
 * fails; what had not arrived by then is the QP manager's to send again. Nothing here blocks. All calls but
 * `prepare` are made under the engine's lock. Events are raised only from `poll` and `service`, and their
 * handlers may send, but do not open or close channels. */
#ifndef PLAIT_LINK_LINK_H
#define PLAIT_LINK_LINK_H

#include "lib/base/list.h"
#include "lib/memory/region.h"

#include <netinet/in.h>

enum link_kind {
    LINK_SHM,
    LINK_VERBS,
    LINK_DATAGRAM,
    LINK_TCP,
    LINK_KINDS
};

enum {
    LINK_HEADER_MAX = 64, /* A packet is at most this plus the link's `payload_max`. */
    LINK_DEPTH = 64,      /* The most unfinished sends and signals on one channel. */
};

/* What one end of a channel tells the other. It comes from the wire, so links check what they read. */
struct channel_address {
    uint64_t words[10];
};

struct channel_wish {
    uint8_t traffic_class;
    uint8_t rail;
    bool is_slow; /* An acknowledgement may take seconds. One end's wish holds for both. */
    /* Channels to one peer that differ in this take different ways through the network, where the link can
     * arrange it. The first has 0. */
    uint32_t path;
};

struct channel {
    struct link *link;
    void *owner; /* Handed to every event. */
};

enum channel_failure {
    CHANNEL_BROKEN,      /* Another channel may work. */
    CHANNEL_TIMED_OUT,   /* The same, and the cause is that nothing was acknowledged. */
    CHANNEL_UNREACHABLE, /* This link cannot join the two processes at all. */
};

enum packet_verdict {
    PACKET_TAKEN,
    /* The bytes stay where they are, and the channel delivers nothing more, until `release`. The owner does
     * not close the channel meanwhile. Only for links that have `release`. */
    PACKET_HELD,
};

/* Once `close` has been called, `closed` is the only event that a channel still raises. */
struct link_events {
    /* This end can send and receive. It comes before the channel's first packet. */
    void (*up)(void *owner);
    /* At most once. The channel then swallows what is posted, until it is closed. */
    void (*failed)(void *owner, enum channel_failure failure, const char *reason);
    /* Nothing more can arrive or be written, and no posted memory is in use. The channel is gone. */
    void (*closed)(void *owner);
    /* `data` is aligned to 8 bytes. */
    enum packet_verdict (*packet)(void *owner, const void *data, uint32_t length);
    void (*written)(void *owner, uint32_t immediate, uint32_t length);
    void (*signalled)(void *owner, uint32_t value);
    /* The oldest `count` unfinished posts no longer need their memory. That does not prove arrival. */
    void (*sent)(void *owner, uint32_t count);
};

/* A packet, or, with a remote address, an RDMA WRITE that raises `written` at the other end. */
struct link_send {
    const void *data;
    uint32_t length;
    uint32_t local_key;
    uint64_t remote_address;
    uint32_t remote_key;
    uint32_t immediate;
};

/* The ways in which a NIC can reach a GPU's memory. */
enum gpu_access {
    GPU_BY_DMABUF = 1,
    GPU_BY_PEER_MEMORY = 2,
};

/* A WRITE's completion reaches the host's memory, and may overtake its bytes on their way to a GPU. A flush
 * waits for those. The caller sets `done`, and the rest is the link's. */
struct link_flush {
    void (*done)(struct link_flush *flush);
    bool has_failed; /* Only a copy can. */
    const char *address;
    const char *source; /* These three are of what is left of a copy. */
    uint32_t source_key;
    size_t length;
    uint32_t unfinished_rails;
    struct rail_flush {
        struct list node;
        struct link_flush *whole;
        uint64_t writes; /* How many the rail had taken by then. */
        uint32_t key;
    } rails[RAILS_MAX];
};

struct link_ops {
    /* Returns NULL when out of memory. */
    struct channel *(*open)(struct link *link, void *owner, struct channel_wish wish);
    /* Optional. The slow part of opening, such as creating a QP. It runs outside the lock. */
    plait_status (*prepare)(struct channel *channel);
    void (*describe)(struct channel *channel, struct channel_address *out);
    /* The passive end calls this first. `up` or `failed` follows. `host` is the peer's IP address, with IPv4
     * mapped into IPv6. */
    void (*connect)(struct channel *channel, const struct channel_address *remote,
                    const struct sockaddr_in6 *host, bool active);
    /* Fences the channel, in any state; `closed` follows. `quiet`: both ends have agreed that nothing is in
     * flight, so a QP may be used again. */
    void (*close)(struct channel *channel, bool quiet);

    /* Links that send from the caller's memory have these three. Each send and signal uses one of `room`. */
    uint32_t (*room)(const struct channel *channel);
    void (*post)(struct channel *channel, const struct link_send *sends, uint32_t count);
    /* Sends 32 bits and needs no memory. It does not count in `sent`. */
    void (*signal)(struct channel *channel, uint32_t value);

    /* Shared memory has these two instead, and loses nothing. `claim` returns the place for a packet, or NULL
     * while there is no room. Packets arrive in the order of their claims, each once it is published. */
    void *(*claim)(struct channel *channel, uint32_t length);
    void (*publish)(struct channel *channel, void *packet);

    /* Optional. Destroys the QPs that it keeps for later channels, so that another rail can have their share.
     */
    void (*shed)(struct link *link);

    /* Only with `gpu_access`. Makes all that has been `written` to `region` visible to the GPU that holds
     * `address`. Returns false if there is nothing to wait for. Otherwise `done` follows, as an event. It
     * needs no peer and cannot fail. It cannot be cancelled either: `flush` and the registration last until
     * then. */
    bool (*flush)(struct link *link, struct link_flush *flush, const struct region *region,
                  const void *address);

    /* Likewise. Has the NIC copy at least a byte within this process, by WRITEs that a flush then covers.
     * `to` must be remotely writable. `done` always follows, with `has_failed` set if the rail gave up. */
    void (*copy)(struct link *link, struct link_flush *copy, const struct region *to_region, void *to,
                 const struct region *from_region, const void *from, size_t length);

    /* Optional. See PACKET_HELD. */
    void (*release)(struct channel *channel);

    /* Moves data, and raises events left over from other calls. Returns whether anything happened. */
    bool (*poll)(struct link *link);
    /* Optional. When `poll` has work even if nothing arrives, or NEVER. No sleep lasts beyond it. */
    uint64_t (*poll_due)(const struct link *link);
    /* Asks for `data_fd` to become readable at the next thing that `poll` would do, and clears what made it
     * readable before. The caller polls once more before it sleeps. */
    void (*arm)(struct link *link);
    /* Handles what made `service_fd` readable, and timers. Returns when it is next due, or NEVER. */
    uint64_t (*service)(struct link *link, uint64_t now);
    /* In a forked child: closes the descriptors and nothing else. Async-signal-safe. */
    void (*abandon)(struct link *link);
    /* Frees everything, open channels included, without events. */
    void (*destroy)(struct link *link);
};

/* What only a link can count. It changes these under the engine's lock. */
struct link_tally {
    uint64_t shared_qps; /* Those that exist now and belong to no one channel. */
    uint64_t dropped;    /* Datagrams that were truncated, stale, repeated or not of this job. */
    uint64_t resent;     /* Datagrams that were sent again. */
};

/* One port of a link. */
struct rail {
    uint8_t address[16];   /* Its GID. */
    uint8_t network_bytes; /* How many of the leading bytes can say which network it is on. */
};

struct link {
    const struct link_ops *ops;
    const struct link_events *events; /* These two are set by the engine. */
    struct link_tally *tally;
    enum link_kind kind;
    char name[96];         /* For messages: "mlx5_0:1", "shared memory", "TCP". */
    uint32_t payload_max;  /* A multiple of 4 KiB, and the same in every process. */
    uint32_t inline_max;   /* `post` copies a packet of up to this size, and may report it `sent` late. */
    uint32_t write_max;    /* 0 if the link has no RDMA WRITE. */
    uint32_t channels_max; /* The budget. The QP manager keeps to it. */
    uint32_t paths_max;    /* How many different ways channels can take from one rail; 0 counts as 1. */
    uint32_t rail_count;   /* 0 on a link that is not RDMA. */
    uint32_t nearest_rail;
    uint32_t rail_index; /* Its place in the link that joins it with others. */
    unsigned gpu_access; /* Bits of enum gpu_access. 0 if it takes no GPU memory. */
    struct rail rails[RAILS_MAX];
    int data_fd; /* These two are negative on a simulated device. */
    int service_fd;
    struct registrar registrar;
};

#endif
