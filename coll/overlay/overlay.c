#include "coll/overlay/overlay.h"

#include "coll/overlay/coordinator.h"
#include "coll/overlay/gauge.h"
#include "coll/overlay/hop.h"
#include "coll/overlay/wave.h"
#include "lib/base/error.h"

void *overlay_allocate(struct overlay *overlay, size_t bytes)
{
    void *memory = malloc(larger(bytes, 1));

    if (!memory)
        team_break(overlay->team, fail_out_of_memory());
    return memory;
}

void overlay_reject(struct overlay *overlay, int rank, const char *what)
{
    struct team *team = overlay->team;

    team_break(team,
               fail(PLAIT_ERROR_PEER, "Rank %d on %s sent %s. Check that it runs this version of Plait.",
                    team_job_rank(team, rank), team_name(team, rank)->host, what));
}

void overlay_obey(struct overlay *overlay, struct orders *orders, size_t bytes)
{
    if (wave_can_obey(overlay->team, orders, bytes)) {
        wave_run(overlay, orders, bytes);
        return;
    }

    overlay_reject(overlay, COORDINATOR, "impossible orders");
    free(orders);
}

static void hear_orders(struct hop *hop)
{
    if (overlay_is_sound(hop->overlay))
        overlay_obey(hop->overlay, hop_take_buffer(hop), hop->length);
    hop_free(hop);
}

static void report(struct overlay *overlay)
{
    size_t ranks = (size_t)overlay->team->size;
    struct sample *samples = overlay_allocate(overlay, ranks * sizeof *samples);

    if (!samples)
        return;

    size_t bytes = gauges_read(overlay->gauges, ranks, samples) * sizeof *samples;
    struct way way = {.peer = COORDINATOR, .piece = overlay->reports++, .kind = HOP_REPORT};

    if (overlay->coordinator) {
        coordinator_hear(overlay->coordinator, COORDINATOR, samples, bytes);
        return;
    }

    hop_send_and_free(overlay, way, samples, bytes);
    way.kind = HOP_ORDERS;
    hop_receive_up_to(overlay, way, orders_bytes(DUTIES_MAX), hear_orders, NULL);
}

void overlay_end_wave(struct overlay *overlay, bool is_last)
{
    overlay->is_dismissed = is_last;
    if (!is_last && overlay_is_sound(overlay))
        report(overlay);
}

static bool is_over(struct overlay *overlay)
{
    if (overlay->pending)
        return false;

    if (overlay_is_sound(overlay) && !overlay->is_dismissed)
        overlay_reject(overlay, COORDINATOR, "orders that leave a call unfinished");
    free(overlay->kept);
    overlay->kept = NULL;
    overlay->collective = NULL;
    return true;
}

void overlay_release(struct overlay *overlay)
{
    overlay->pending--;
    if (is_over(overlay))
        collective_end(overlay->team);
}

void overlay_tick(struct overlay *overlay)
{
    if (overlay->collective && overlay->coordinator)
        coordinator_consider(overlay->coordinator);
}

void overlay_free(struct overlay *overlay)
{
    if (!overlay)
        return;

    coordinator_free(overlay->coordinator);
    free(overlay->gauges);
    free(overlay);
}

static struct overlay *overlay_create(struct team *team)
{
    struct overlay *overlay = malloc(sizeof *overlay);

    if (!overlay)
        return NULL;

    *overlay = (struct overlay){.team = team, .gauges = calloc((size_t)team->size, sizeof *overlay->gauges)};
    if (team->rank == COORDINATOR)
        overlay->coordinator = coordinator_create(overlay);
    if (overlay->gauges && (overlay->coordinator || team->rank != COORDINATOR))
        return overlay;

    overlay_free(overlay);
    return NULL;
}

bool overlay_run(struct team *team, struct collective *collective)
{
    if (!team->overlay)
        team->overlay = overlay_create(team);

    struct overlay *overlay = team->overlay;

    if (!overlay) {
        team_break(team, fail_out_of_memory());
        return true;
    }

    overlay->collective = collective;
    overlay->reports = 0;
    overlay->is_dismissed = false;
    if (overlay->coordinator)
        coordinator_begin_call(overlay->coordinator);
    report(overlay);
    return is_over(overlay);
}
