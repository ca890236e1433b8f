/* What a caller can read from a sharer. */
#include "runtime/sharing/sharer.h"

uint64_t plait_sharer_steps(const plait_sharer *sharer)
{
    return sharer ? sharer->progress.steps : 0;
}

static plait_status check_reading(const plait_sharer *sharer, bool has_output, const char *call)
{
    plait_status status = check_handle(sharer, call);

    if (status != PLAIT_OK)
        return status;
    if (!has_output)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs a place for its answer, not NULL.", call);
    if (!sharer->share)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs a plan. Call plait_sharer_plan first.", call);
    return PLAIT_OK;
}

plait_status plait_sharer_samples(const plait_sharer *sharer, plait_plan_count count, uint64_t *samples)
{
    plait_status status = check_reading(sharer, samples, __func__);

    if (status != PLAIT_OK)
        return status;

    const struct share *share = sharer->share;
    uint64_t kept = share->sent[share->rank];
    uint64_t placed = 0;

    for (int rank = 0; rank < share->size; rank++)
        placed += share->sent[rank];

    const uint64_t counts[] = {
        [PLAIT_SAMPLES_KEPT] = kept,
        [PLAIT_SAMPLES_SENT] = placed - kept,
        [PLAIT_SAMPLES_DISCARDED] = share->collected - placed,
        [PLAIT_SAMPLES_RECEIVED] = share->processed - kept,
        [PLAIT_SAMPLES_PROCESSED] = share->processed,
    };

    if ((unsigned)count >= LENGTH_OF(counts))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the count %d. Allowed: PLAIT_SAMPLES_KEPT to PLAIT_SAMPLES_PROCESSED.",
                    __func__, (int)count);
    *samples = counts[count];
    return PLAIT_OK;
}

plait_status plait_sharer_value(const plait_sharer *sharer, plait_plan_figure figure, double *value)
{
    plait_status status = check_reading(sharer, value, __func__);

    if (status != PLAIT_OK)
        return status;
    if ((unsigned)figure >= PLAN_FIGURES)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the figure %d. Allowed: PLAIT_COST_TOTAL to PLAIT_STEP_TIME.", __func__,
                    (int)figure);
    *value = sharer->share->figures[figure];
    return PLAIT_OK;
}

plait_status plait_sharer_compute_cost(const plait_sharer *sharer, double *cost)
{
    plait_status status = check_reading(sharer, cost, __func__);

    if (status == PLAIT_OK)
        *cost = sharer->share->compute_cost;
    return status;
}

plait_status plait_sharer_link(const plait_sharer *sharer, int to, double *cost, uint64_t *samples)
{
    plait_status status = check_reading(sharer, true, __func__);

    if (status != PLAIT_OK)
        return status;

    const struct share *share = sharer->share;

    if (to < 0 || to >= share->size)
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the rank %d. Allowed in this plan: 0 to %d.",
                    __func__, to, share->size - 1);
    if (cost)
        *cost = share->link_costs[to];
    if (samples)
        *samples = to == share->rank ? 0 : share->sent[to];
    return PLAIT_OK;
}
