/* Carrying out one step of a plan. */
#include "runtime/extents.h"
#include "runtime/sharing/consent.h"

#include <inttypes.h>

static const char call[] = "plait_sharer_move";

static plait_status check_counts(const plait_sharer *sharer, size_t count, size_t room)
{
    const struct share *share = sharer->share;

    if (!share || share->group_id != sharer->group_id || share->size != sharer->size)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s needs a plan that was made on this group. Call plait_sharer_plan.", call);
    if (count != share->collected)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s was given %zu samples, but the plan is for %" PRIu64
                    ". Call plait_sharer_plan again.",
                    call, count, share->collected);
    if (room < share->processed)
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given room for %zu samples, but the batch has %" PRIu64 ".",
                    call, room, share->processed);
    return PLAIT_OK;
}

static plait_status check_buffers(const plait_sharer *sharer, plait_group *group, const void *samples,
                                  const void *batch)
{
    const struct share *share = sharer->share;
    size_t size = sharer->sample_bytes;
    struct extent extents[] = {{(uintptr_t)samples, share->collected * size, false},
                               {(uintptr_t)batch, share->processed * size, true}};
    plait_status status = sharer_check_buffer(group, samples, share->collected, size, call, "the samples");

    if (status == PLAIT_OK)
        status = sharer_check_buffer(group, batch, share->processed, size, call, "the batch");
    if (status == PLAIT_OK && extents_collide(extents, LENGTH_OF(extents)))
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given a batch that overlaps the samples.", call);
    return status;
}

plait_status plait_sharer_move(plait_sharer *sharer, plait_group *group, const void *samples, size_t count,
                               void *batch, size_t room)
{
    plait_status status = check_handle(group, call);

    if (status != PLAIT_OK)
        return status;

    status = sharer_adopt(sharer, group, call);
    if (status == PLAIT_OK)
        status = check_counts(sharer, count, room);
    if (status == PLAIT_OK)
        status = check_buffers(sharer, group, samples, batch);
    if (status != PLAIT_OK)
        return sharer_leave(sharer, consent_refuse(group, status));

    const struct share *share = sharer->share;
    struct statement own = {.call = SHARING_MOVE, .conditions[CONDITION_PLAN] = share->digest};

    status = consent_seek(sharer, group, &own);
    if (status == PLAIT_OK)
        status = plait_alltoallv(group, samples, share->send_bytes, share->send_offsets, batch,
                                 share->receive_bytes, NULL, PLAIT_U8, NULL);
    return sharer_leave(sharer, status);
}
