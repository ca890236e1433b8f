/* A sharer's life, and what a rank states of itself. */
#include "runtime/gpu.h"
#include "runtime/sharing/consent.h"

static const struct price unknown_price = {PLAIT_MEASURED, PLAIT_UNLIMITED};

plait_status plait_sharer_create(size_t sample_bytes, int period, plait_sharer **out)
{
    if (!out)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs a place for the sharer, not NULL.", __func__);
    if (!sample_bytes || sample_bytes > PTRDIFF_MAX)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take samples of %zu bytes. Allowed: 1 or more, within the "
                    "address space.",
                    __func__, sample_bytes);
    if (period < 1)
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the period %d. Allowed: 1 or more.", __func__,
                    period);

    plait_sharer *sharer = malloc(sizeof *sharer);

    if (!sharer)
        return fail_out_of_memory();
    *sharer = (plait_sharer){.sample_bytes = sample_bytes,
                             .period = (uint64_t)period,
                             .compute = unknown_price,
                             .term = PLAIT_TERM_LINEAR,
                             .work_began = monotonic_now()};
    *out = sharer;
    return PLAIT_OK;
}

void plait_sharer_free(plait_sharer *sharer)
{
    if (!sharer)
        return;
    share_free(sharer->share);
    free(sharer->neighbours);
    free(sharer->statements);
    free(sharer->sum);
    free(sharer);
}

static struct price link_to_process(const plait_sharer *sharer, uint64_t process_id)
{
    for (int rank = 0; rank < sharer->size; rank++) {
        if (sharer->neighbours[rank].process_id == process_id)
            return sharer->neighbours[rank].link;
    }
    return unknown_price;
}

plait_status sharer_adopt(plait_sharer *sharer, const plait_group *group, const char *call)
{
    const struct team *team = &group->team;

    if (!sharer)
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given NULL in place of a sharer.", call);
    if (sharer->size == team->size && sharer->group_id == team->context.id)
        return PLAIT_OK;
    if (team->size > PLAIT_SHARING_MAX_RANKS)
        return fail(PLAIT_ERROR_ARGUMENT, "%s takes groups of up to %d ranks, and this one has %d.", call,
                    PLAIT_SHARING_MAX_RANKS, team->size);

    struct neighbour *neighbours = calloc((size_t)team->size, sizeof *neighbours);
    struct statement *statements = calloc((size_t)team->size, sizeof *statements);

    if (!neighbours || !statements) {
        free(neighbours);
        free(statements);
        return fail_out_of_memory();
    }
    for (int rank = 0; rank < team->size; rank++) {
        uint64_t process_id = team_name(team, rank)->id;

        neighbours[rank] = (struct neighbour){process_id, link_to_process(sharer, process_id)};
    }

    free(sharer->neighbours);
    free(sharer->statements);
    sharer->neighbours = neighbours;
    sharer->statements = statements;
    sharer->size = team->size;
    sharer->group_id = team->context.id;
    return PLAIT_OK;
}

plait_status sharer_check_buffer(plait_group *group, const void *buffer, size_t count, size_t size,
                                 const char *call, const char *role)
{
    ptrdiff_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the count %zu for %s: it overflows the address space.", call, count,
                    role);

    runtime_enter(group->runtime);
    bool is_on_gpu = gpu_spans_meet(group->runtime, (uintptr_t)buffer, (size_t)bytes);
    runtime_leave(group->runtime);

    if (is_on_gpu)
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given GPU memory for %s, and takes only the host's.", call,
                    role);
    return check_pointer(buffer, count, call, role);
}

plait_status plait_sharer_set_compute(plait_sharer *sharer, double cost, uint64_t capacity)
{
    plait_status status = check_handle(sharer, __func__);

    if (status == PLAIT_OK)
        sharer->compute = (struct price){cost, capacity};
    return status;
}

plait_status plait_sharer_set_link(plait_sharer *sharer, const plait_group *group, int to, double cost,
                                   uint64_t capacity)
{
    plait_status status = check_handle(group, __func__);

    if (status == PLAIT_OK)
        status = check_rank(&group->team, to, __func__, "rank");
    if (status == PLAIT_OK)
        status = sharer_adopt(sharer, group, __func__);
    if (status == PLAIT_OK && to != group->team.rank)
        sharer->neighbours[to].link = (struct price){cost, capacity};
    return status;
}

plait_status plait_sharer_set_error(plait_sharer *sharer, plait_error_term term, double weight)
{
    plait_status status = check_handle(sharer, __func__);

    if (status == PLAIT_OK) {
        sharer->term = term;
        sharer->error_weight = weight;
    }
    return status;
}

plait_status plait_sharer_set_discarding(plait_sharer *sharer, int allowed)
{
    plait_status status = check_handle(sharer, __func__);

    if (status == PLAIT_OK)
        sharer->may_discard = allowed;
    return status;
}
