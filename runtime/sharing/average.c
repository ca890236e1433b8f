/* Counting a rank's work, and averaging the models by it. */
#include "runtime/sharing/consent.h"

#include <string.h>

struct model {
    void *values;
    size_t count;
    plait_type type;
};

/* Small shares of 16-bit values would round away in their own type. */
static plait_type sum_type(const struct model *model)
{
    return model->type == PLAIT_F64 ? PLAIT_F64 : PLAIT_F32;
}

static plait_status check_model(plait_sharer *sharer, plait_group *group, const struct model *model,
                                const char *call)
{
    plait_status status = sharer_adopt(sharer, group, call);

    if (status != PLAIT_OK)
        return status;
    if (!type_size(model->type) || !group->runtime->league.kernels->scale[model->type])
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "%s cannot average a model of type %s. Allowed: PLAIT_F16, PLAIT_BF16, PLAIT_F32 or PLAIT_F64.",
            call, type_name(model->type));

    status = check_count(model->count, 1, sum_type(model), call);
    if (status != PLAIT_OK)
        return status;
    return sharer_check_buffer(group, model->values, model->count, type_size(model->type), call, "the model");
}

/* An average can finish on some ranks and fail on others. It holds the work of those that missed it, so they
 * count for nothing, and neither does a newcomer. Returns this rank's weight. */
static double weigh(const plait_sharer *sharer, int own, struct progress *next)
{
    const struct statement *statements = sharer->statements;
    int senior = 0;
    double total = 0;

    for (int rank = 1; rank < sharer->size; rank++) {
        if (statements[rank].progress.averages > statements[senior].progress.averages)
            senior = rank;
    }

    uint64_t latest = statements[senior].progress.averages;

    *next = (struct progress){.averages = latest + 1};
    for (int rank = senior; rank < sharer->size; rank++) {
        if (statements[rank].progress.averages == latest) {
            total += statements[rank].progress.unaveraged;
            next->steps = larger(next->steps, statements[rank].progress.steps);
        }
    }

    if (total == 0)
        return own == senior;
    return statements[own].progress.averages == latest ? statements[own].progress.unaveraged / total : 0;
}

static bool make_room_for_sum(plait_sharer *sharer, size_t bytes)
{
    if (bytes > sharer->sum_bytes) {
        free(sharer->sum);
        sharer->sum = malloc(bytes);
        sharer->sum_bytes = sharer->sum ? bytes : 0;
    }
    return sharer->sum;
}

static plait_status combine(plait_sharer *sharer, plait_group *group, const struct model *model,
                            double weight)
{
    const struct reduce_kernels *kernels = group->runtime->league.kernels;
    plait_type type = sum_type(model);
    size_t bytes = model->count * type_size(type);

    if (!make_room_for_sum(sharer, bytes))
        return break_for_memory(group);

    /* Without weight the model is not read: a newcomer's may hold NaNs, which no factor removes. */
    if (weight == 0) {
        memset(sharer->sum, 0, bytes);
    } else if (type == model->type) {
        kernels->scale[type](sharer->sum, model->values, model->count, weight);
    } else {
        kernels->widen[model->type](sharer->sum, model->values, model->count);
        kernels->scale[type](sharer->sum, sharer->sum, model->count, weight);
    }

    plait_status status =
        plait_allreduce(group, sharer->sum, sharer->sum, model->count, type, PLAIT_SUM, NULL);

    if (status != PLAIT_OK)
        return status;
    if (type == model->type)
        memcpy(model->values, sharer->sum, bytes);
    else
        kernels->narrow[model->type](model->values, sharer->sum, model->count);
    return PLAIT_OK;
}

static plait_status average(plait_sharer *sharer, plait_group *group, const struct model *model,
                            enum sharing_call call)
{
    struct progress next;
    struct statement own = {
        .call = call,
        .conditions = {[CONDITION_MODEL_COUNT] = model->count,
                       [CONDITION_MODEL_TYPE] = model->type,
                       [CONDITION_STEP] = call == SHARING_STEP ? sharer->progress.steps : 0},
        .progress = sharer->progress};
    plait_status status = consent_seek(sharer, group, &own);

    if (status != PLAIT_OK)
        return status;

    double weight = weigh(sharer, group->team.rank, &next);

    if (model->count)
        status = combine(sharer, group, model, weight);
    if (status == PLAIT_OK)
        sharer->progress = next;
    return status;
}

plait_status plait_sharer_average(plait_sharer *sharer, plait_group *group, void *model, size_t count,
                                  plait_type type)
{
    struct model own = {model, count, type};
    plait_status status = check_handle(group, __func__);

    if (status != PLAIT_OK)
        return status;

    status = check_model(sharer, group, &own, __func__);
    if (status != PLAIT_OK)
        return sharer_leave(sharer, consent_refuse(group, status));
    return sharer_leave(sharer, average(sharer, group, &own, SHARING_AVERAGE));
}

plait_status plait_sharer_step(plait_sharer *sharer, plait_group *group, size_t processed, void *model,
                               size_t count, plait_type type)
{
    uint64_t now = monotonic_now();
    struct model own = {model, count, type};
    plait_status status = check_handle(group, __func__);

    if (status != PLAIT_OK)
        return status;

    status = check_model(sharer, group, &own, __func__);
    if (status == PLAIT_OK && processed > (uint64_t)PLAIT_PLAN_MAX_SAMPLES * PLAIT_SHARING_MAX_RANKS)
        status = fail(PLAIT_ERROR_ARGUMENT, "%s cannot take %zu processed samples: no plan has that many.",
                      __func__, processed);
    if (status != PLAIT_OK)
        return sharer_leave(sharer, consent_refuse(group, status));

    struct progress before = sharer->progress;

    sharer->progress.steps++;
    sharer->progress.unaveraged += (double)processed;
    if (sharer->progress.steps % sharer->period == 0)
        status = average(sharer, group, &own, SHARING_STEP);

    if (status == PLAIT_ERROR_ARGUMENT || status == PLAIT_ERROR_MISMATCH)
        sharer->progress = before;
    else
        meter_record(&sharer->meter, now - sharer->work_began, processed);
    return sharer_leave(sharer, status);
}
