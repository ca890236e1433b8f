#include "coll/overlay/coordinator.h"

#include "coll/algorithm.h"
#include "coll/overlay/hop.h"
#include "coll/overlay/wave.h"
#include "lib/base/error.h"

struct report {
    struct list node;
    int rank;
    struct sample *samples;
    size_t bytes;
};

static const struct scheduler *scheduler_of(const struct coordinator *coordinator)
{
    return coordinator->collective->algorithm->scheduler;
}

static void hear_hop(struct hop *hop)
{
    struct coordinator *coordinator = hop->owner;

    if (overlay_is_sound(hop->overlay))
        coordinator_hear(coordinator, hop->way.peer, hop_take_buffer(hop), hop->length);
    hop_free(hop);
}

/* A rank reports once before each of its orders, which may have been sent ahead. */
static void await_report(struct coordinator *coordinator, int rank)
{
    struct seat *seat = &coordinator->seats[rank];
    struct way way = {.peer = rank, .kind = HOP_REPORT, .piece = seat->reports};

    if (rank == COORDINATOR || seat->is_awaited || seat->reports >= seat->orders + !seat->is_dismissed)
        return;

    seat->is_awaited = true;
    hop_receive_up_to(coordinator->overlay, way, (size_t)coordinator->ranks * sizeof(struct sample), hear_hop,
                      coordinator);
}

static void take_report(struct coordinator *coordinator, const struct report *report)
{
    struct seat *seat = &coordinator->seats[report->rank];
    bool is_possible = report->bytes % sizeof *report->samples == 0;

    for (size_t index = 0; is_possible && index < report->bytes / sizeof *report->samples; index++)
        is_possible = speeds_record(&coordinator->speeds, report->rank, report->samples[index],
                                    scheduler_of(coordinator)->rules);
    if (!is_possible)
        overlay_reject(coordinator->overlay, report->rank, "an impossible report");

    seat->reports++;
    seat->ready_since = overlay_now(coordinator->overlay);
    seat->is_awaited = false;
    await_report(coordinator, report->rank);
}

void coordinator_consider(struct coordinator *coordinator)
{
    struct overlay *overlay = coordinator->overlay;

    if (coordinator->is_scheduling)
        return;

    list_for_each (node, &coordinator->reports) {
        struct report *report = container_of(node, struct report, node);

        take_report(coordinator, report);
        free(report->samples);
        free(report);
    }
    list_init(&coordinator->reports);

    if (overlay_is_sound(overlay) && scheduler_of(coordinator)->is_due(coordinator, overlay_now(overlay))) {
        coordinator->is_scheduling = true;
        overlay_queue_job(overlay, &coordinator->job);
    }
}

void coordinator_hear(struct coordinator *coordinator, int rank, struct sample *samples, size_t bytes)
{
    struct report *report = overlay_allocate(coordinator->overlay, sizeof *report);

    if (!report) {
        free(samples);
        return;
    }

    *report = (struct report){.rank = rank, .samples = samples, .bytes = bytes};
    list_append(&coordinator->reports, &report->node);
    coordinator_consider(coordinator);
}

struct orders *coordinator_draft(struct coordinator *coordinator, int rank, unsigned stripes, bool is_last)
{
    struct seat *seat = &coordinator->seats[rank];

    seat->duties = 0;
    seat->draft = malloc(orders_bytes(DUTIES_MAX));
    if (seat->draft)
        *seat->draft =
            (struct orders){.wave = coordinator->waves, .stripes = (uint8_t)stripes, .is_last = is_last};
    else
        coordinator->is_out_of_memory = true;
    return seat->draft;
}

void coordinator_order(struct coordinator *coordinator, int rank, unsigned stripe, enum role role, int peer)
{
    struct seat *seat = &coordinator->seats[rank];
    struct duty duty = {(uint8_t)stripe, (uint8_t)role, (uint16_t)peer};

    if (!seat->draft)
        return;

    struct duty *place = seat->draft->duties + seat->duties++;

    for (; place > seat->draft->duties && duty_order(place[-1]) > duty_order(duty); place--)
        place[0] = place[-1];
    *place = duty;
}

static void run_scheduler(struct job *job)
{
    struct coordinator *coordinator = container_of(job, struct coordinator, job);

    scheduler_of(coordinator)->schedule(coordinator);
}

static void send_orders(struct coordinator *coordinator, int rank)
{
    struct seat *seat = &coordinator->seats[rank];
    struct orders *orders = seat->draft;
    struct way way = {.peer = rank, .kind = HOP_ORDERS, .piece = seat->orders++};

    seat->draft = NULL;
    seat->is_dismissed = orders->is_last;
    if (rank == COORDINATOR) {
        overlay_obey(coordinator->overlay, orders, orders_bytes(seat->duties));
    } else {
        hop_send_and_free(coordinator->overlay, way, orders, orders_bytes(seat->duties));
        await_report(coordinator, rank);
    }
}

static void finish_scheduler(struct job *job)
{
    struct coordinator *coordinator = container_of(job, struct coordinator, job);
    struct overlay *overlay = coordinator->overlay;

    if (coordinator->is_out_of_memory)
        team_break(overlay->team, fail_out_of_memory());

    /* Its own come last, so that no orders queue behind its data. */
    for (int rank = coordinator->ranks - 1; rank >= 0; rank--) {
        if (coordinator->seats[rank].draft)
            send_orders(coordinator, rank);
    }
    coordinator->waves++;
    coordinator->is_scheduling = false;
    coordinator_consider(coordinator);
    overlay_release(overlay);
}

void coordinator_begin_call(struct coordinator *coordinator)
{
    coordinator->collective = coordinator->overlay->collective;
    coordinator->waves = 0;
    speeds_age(&coordinator->speeds, scheduler_of(coordinator)->rules);
    for (int rank = 0; rank < coordinator->ranks; rank++) {
        coordinator->seats[rank] = (struct seat){.partner = NOBODY};
        await_report(coordinator, rank);
    }
}

struct coordinator *coordinator_create(struct overlay *overlay)
{
    struct coordinator *coordinator = malloc(sizeof *coordinator);
    int ranks = overlay->team->size;

    if (!coordinator)
        return NULL;

    *coordinator = (struct coordinator){.overlay = overlay,
                                        .ranks = ranks,
                                        .seats = calloc((size_t)ranks, sizeof *coordinator->seats),
                                        .job = {.run = run_scheduler, .finish = finish_scheduler},
                                        .random = overlay->team->context.id};
    list_init(&coordinator->reports);
    if (speeds_init(&coordinator->speeds, ranks) && coordinator->seats)
        return coordinator;

    coordinator_free(coordinator);
    return NULL;
}

void coordinator_free(struct coordinator *coordinator)
{
    if (!coordinator)
        return;

    speeds_destroy(&coordinator->speeds);
    free(coordinator->seats);
    free(coordinator);
}
