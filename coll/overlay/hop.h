/* One message of an overlay, as two transfers: a head that has its length, and the body. */
#ifndef PLAIT_COLL_OVERLAY_HOP_H
#define PLAIT_COLL_OVERLAY_HOP_H

#include "coll/overlay/overlay.h"

enum hop_kind {
    HOP_REPORT,
    HOP_ORDERS,
    HOP_GATHER,
    HOP_SPREAD,
    HOP_PROBE,
    HOP_KINDS
};

/* The same at both ends but for `peer`, and unique within the call. */
struct way {
    int peer;
    enum hop_kind kind;
    uint16_t wave;
    uint64_t piece;
    bool is_untimed; /* It has no head. */
};

struct hop;

/* It is called when the team has failed too, and frees the hop, then or later. */
typedef void hop_fn(struct hop *hop);

struct hop {
    struct overlay *overlay;
    struct way way;
    hop_fn *then;
    void *owner;
    struct list node; /* The owner's. */
    char *buffer;     /* Set if the hop has its own. */
    uint32_t length;

    uint32_t length_max; /* Set while only the head is awaited. */
    uint32_t pending;
    uint64_t head_time;
    struct transfer head;
    struct transfer body;
};

/* Those that return a bool say whether `then` will be called. If not, the hop is over or the team broken. */
bool hop_send(struct overlay *overlay, struct way way, const char *data, size_t length, hop_fn *then,
              void *owner);
void hop_send_and_free(struct overlay *overlay, struct way way, void *data, size_t length);

/* Its sender's gauge times it. NULL `data` asks for a buffer of its own. */
bool hop_receive(struct overlay *overlay, struct way way, char *data, size_t length, hop_fn *then,
                 void *owner);

/* Into a buffer of its own. */
void hop_receive_up_to(struct overlay *overlay, struct way way, size_t length_max, hop_fn *then, void *owner);

void hop_free(struct hop *hop);

static inline void *hop_take_buffer(struct hop *hop)
{
    void *buffer = hop->buffer;

    hop->buffer = NULL;
    return buffer;
}

#endif
