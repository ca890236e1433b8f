/* Rank 0's part in an overlay: it hears the reports, lets a scheduler decide, and sends out the orders. */
#ifndef PLAIT_COLL_OVERLAY_COORDINATOR_H
#define PLAIT_COLL_OVERLAY_COORDINATOR_H

#include "coll/overlay/overlay.h"
#include "coll/overlay/speeds.h"

/* One rank, in the running call. */
struct seat {
    uint32_t reports; /* Heard. */
    uint32_t orders;  /* Sent. */
    uint64_t ready_since;
    bool is_awaited; /* The receive for its next report is posted. */
    bool is_dismissed;

    struct orders *draft; /* Its next orders, if it is to get any. */
    uint32_t duties;

    /* The rest is the scheduler's. */
    bool has_given; /* Its input is in a partial result. */
    bool has_result;
    int parts;   /* The inputs in what it has kept. */
    int partner; /* Where it last sent, or NOBODY. */
    uint32_t partners_orders;
};

struct coordinator {
    struct overlay *overlay;
    const struct collective *collective;
    int ranks;
    struct seat *seats;
    struct speeds speeds;
    uint16_t waves;

    /* While the scheduler runs, outside the lock, it has all else to itself, and reports wait here. */
    bool is_scheduling;
    bool is_out_of_memory;
    struct list reports;
    struct job job;

    /* The rest is the scheduler's, and lasts from call to call. */
    uint64_t random;
    double call_pace; /* Seconds a byte that the last plan for all ranks was to take. */
    uint16_t keepers[STRIPES_MAX];
};

struct scheduler {
    struct memory_rules rules;
    /* Whether `schedule` would order anything. */
    bool (*is_due)(const struct coordinator *coordinator, uint64_t now);
    void (*schedule)(struct coordinator *coordinator);
};

/* Returns NULL when out of memory. */
struct coordinator *coordinator_create(struct overlay *overlay);
void coordinator_free(struct coordinator *coordinator);

void coordinator_begin_call(struct coordinator *coordinator);

/* Takes the samples, and frees them. */
void coordinator_hear(struct coordinator *coordinator, int rank, struct sample *samples, size_t bytes);
void coordinator_consider(struct coordinator *coordinator);

/* For schedulers. The first returns NULL when out of memory, which the coordinator then reports. */
struct orders *coordinator_draft(struct coordinator *coordinator, int rank, unsigned stripes, bool is_last);
void coordinator_order(struct coordinator *coordinator, int rank, unsigned stripe, enum role role, int peer);

/* It has entered the call, and waits for orders. */
static inline bool seat_is_ready(const struct seat *seat)
{
    return seat->reports > seat->orders && !seat->draft;
}

#endif
