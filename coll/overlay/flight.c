#include "coll/overlay/flight.h"

#include "coll/operands.h"
#include "coll/overlay/hop.h"
#include "lib/base/error.h"

#define SHORT_PIECE (8 * KIB)

struct flight {
    struct wave *wave;
    uint64_t piece;
    struct range range;
    const struct duty *next;
    const struct duty *end;
    size_t bytes;

    const char *value; /* NULL until it has one. */
    char *kept;        /* Where ROLE_KEEP puts it; NULL if that is in several buckets, or nowhere. */
    char *work;        /* Where it may be changed: `kept` if that is its end anyway, or else `scratch`. */
    char *scratch;

    uint32_t hops;
    struct list arrivals; /* Hops that are yet to be reduced. */
    bool has_job;
    struct job job;
    enum role chore;
    struct hop *addend;
};

static bool advance(struct flight *flight);

static void resume(struct flight *flight)
{
    if (!advance(flight))
        return;

    struct wave *wave = flight->wave;
    size_t bytes = flight->bytes;

    free(flight->scratch);
    free(flight);
    wave_land(wave, bytes);
}

static void run_chore(struct job *job)
{
    struct flight *flight = container_of(job, struct flight, job);
    const struct collective *collective = flight->wave->overlay->collective;
    size_t length = flight->range.length;

    if (flight->chore == ROLE_KEEP) {
        if (flight->kept)
            kernels_of(collective)->copy(flight->kept, flight->value, length);
        else
            output_store(collective, flight->value, flight->range);
        return;
    }

    if (flight->chore == ROLE_TAKE_INPUT)
        input_load(collective, flight->work, flight->range);
    else if (flight->chore == ROLE_TAKE_KEPT)
        output_load(collective, flight->work, flight->range);
    else if (flight->addend && flight->value)
        combiner_of(collective)(flight->work, flight->value, flight->addend->buffer,
                                length >> collective->shift);
    else if (flight->addend || flight->value != flight->work)
        kernels_of(collective)
            ->copy(flight->work, flight->addend ? flight->addend->buffer : flight->value, length);

    if (flight->chore == ROLE_FINISH)
        result_finish(collective, flight->work, length);
    flight->value = flight->work;
}

static void finish_chore(struct job *job)
{
    struct flight *flight = container_of(job, struct flight, job);
    struct overlay *overlay = flight->wave->overlay;

    if (flight->addend)
        hop_free(flight->addend);
    flight->addend = NULL;
    flight->has_job = false;
    resume(flight);
    overlay_release(overlay);
}

static bool find_work_place(struct flight *flight)
{
    if (!flight->work)
        flight->work = flight->scratch = overlay_allocate(flight->wave->overlay, flight->range.length);
    return flight->work;
}

static void start_chore(struct flight *flight, enum role chore)
{
    flight->chore = chore;
    flight->has_job = true;
    overlay_queue_job(flight->wave->overlay, &flight->job);
}

static void finish_hop(struct hop *hop)
{
    struct flight *flight = hop->owner;

    flight->hops--;
    if (hop->buffer)
        list_append(&flight->arrivals, &hop->node);
    else
        hop_free(hop);
    resume(flight);
}

/* A head costs the hosts about as much as a short piece, so only a stripe's first such piece has one. */
static bool is_untimed(const struct flight *flight)
{
    const struct wave *wave = flight->wave;

    return flight->piece >= wave->orders->stripes &&
           wave->overlay->collective->plan.piece_bytes <= SHORT_PIECE;
}

static void start_hop(struct flight *flight, struct duty duty)
{
    struct overlay *overlay = flight->wave->overlay;
    struct way way = {.peer = duty.peer,
                      .kind = duty.role <= ROLE_GATHER_TO ? HOP_GATHER : HOP_SPREAD,
                      .wave = flight->wave->orders->wave,
                      .piece = flight->piece,
                      .is_untimed = is_untimed(flight)};
    size_t length = flight->range.length;

    if (duty.role == ROLE_GATHER_TO || duty.role == ROLE_SPREAD_TO) {
        flight->hops += hop_send(overlay, way, flight->value, length, finish_hop, flight);
    } else if (duty.role == ROLE_GATHER_FROM) {
        flight->hops += hop_receive(overlay, way, NULL, length, finish_hop, flight);
    } else if (find_work_place(flight)) {
        flight->value = flight->work;
        flight->hops += hop_receive(overlay, way, flight->work, length, finish_hop, flight);
    }
}

static void do_duty(struct flight *flight, struct duty duty)
{
    const struct collective *collective = flight->wave->overlay->collective;

    switch (duty.role) {
    case ROLE_TAKE_INPUT:
    case ROLE_TAKE_KEPT:
        flight->value = duty.role == ROLE_TAKE_INPUT ? input_place(collective, flight->range) : flight->kept;
        if (!flight->value && find_work_place(flight))
            start_chore(flight, duty.role);
        break;
    case ROLE_FINISH:
        if (collective->signature.op == PLAIT_AVG && find_work_place(flight))
            start_chore(flight, ROLE_FINISH);
        break;
    case ROLE_KEEP:
        if (flight->value != flight->kept)
            start_chore(flight, ROLE_KEEP);
        break;
    default:
        start_hop(flight, duty);
    }
}

static void reduce_arrival(struct flight *flight)
{
    struct hop *hop = container_of(flight->arrivals.next, struct hop, node);

    list_remove(&hop->node);
    if (overlay_is_sound(flight->wave->overlay) && find_work_place(flight)) {
        flight->addend = hop;
        start_chore(flight, ROLE_GATHER_FROM);
    } else {
        hop_free(hop);
    }
}

/* Hops of one role run together. Any other duty waits for them. */
static bool may_do_next(const struct flight *flight)
{
    return flight->next < flight->end && overlay_is_sound(flight->wave->overlay) &&
           (!flight->hops || flight->next->role == flight->next[-1].role);
}

/* Returns whether the flight is over. */
static bool advance(struct flight *flight)
{
    while (!flight->has_job) {
        if (!list_is_empty(&flight->arrivals))
            reduce_arrival(flight);
        else if (may_do_next(flight))
            do_duty(flight, *flight->next++);
        else
            return !flight->hops;
    }
    return false;
}

static size_t count_role(const struct flight *flight, enum role role)
{
    size_t count = 0;

    for (const struct duty *duty = flight->next; duty < flight->end; duty++)
        count += duty->role == role;
    return count;
}

static char *place_to_keep(struct overlay *overlay, struct range range)
{
    const struct collective *collective = overlay->collective;

    if (rank_receives(collective, overlay->team->rank))
        return output_place(collective, range);

    if (!overlay->kept && !(overlay->kept = calloc(1, collective->plan.bytes)))
        team_break(overlay->team, fail_out_of_memory());
    return overlay->kept ? overlay->kept + range.start : NULL;
}

size_t flight_start(struct wave *wave, uint64_t piece, const struct duty *duties, const struct duty *end)
{
    struct overlay *overlay = wave->overlay;
    struct flight *flight = overlay_allocate(overlay, sizeof *flight);

    if (!flight)
        return 0;

    *flight = (struct flight){.wave = wave,
                              .piece = piece,
                              .range = plan_piece(&overlay->collective->plan, piece),
                              .next = duties,
                              .end = end,
                              .job = {.run = run_chore, .finish = finish_chore}};
    list_init(&flight->arrivals);
    flight->bytes = flight->range.length * (1 + count_role(flight, ROLE_GATHER_FROM));
    if (count_role(flight, ROLE_KEEP) || count_role(flight, ROLE_TAKE_KEPT))
        flight->kept = place_to_keep(overlay, flight->range);
    if (count_role(flight, ROLE_KEEP))
        flight->work = flight->kept;

    if (!advance(flight))
        return flight->bytes;

    free(flight->scratch);
    free(flight);
    return 0;
}
