/* Refuses every use of GPU memory that would have the CPU touch it. */
#include "qp/peer.h"
#include "runtime/dial.h"
#include "runtime/gpu.h"

plait_status gpu_check_registration(const struct runtime *runtime, const struct region *region,
                                    const char *call)
{
    if (!region->base || !region->size || region->size > UINTPTR_MAX - (uintptr_t)region->base)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s needs an address other than NULL, and at least 1 byte, within the address space.",
                    call);
    if (!gpu_access_of(runtime))
        return fail(PLAIT_ERROR_DEVICE,
                    "%s needs RC, and PLAIT_GPU_MEMORY to be on, or auto with rails that take GPU memory. "
                    "`plait info` shows what was found.",
                    call);
    if (runtime->settings.remote_write != REMOTE_WRITE_WIDE)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s needs PLAIT_REMOTE_WRITE=wide: GPU memory is not registered anew for each message.",
                    call);
    return PLAIT_OK;
}

plait_status gpu_check_inside(const struct region *region, const void *buffer, size_t bytes, const char *call)
{
    size_t offset = (uintptr_t)buffer - (uintptr_t)region->base;

    if (offset <= region->size && bytes <= region->size - offset)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "%s was given %zu bytes at %p, which are not inside the registration of %zu at %p.", call,
                bytes, buffer, region->size, (void *)region->base);
}

static plait_status check_link(plait_group *group, int rank, const char *call)
{
    struct team *team = &group->team;

    if (stream_of_group(group)->is_loopback)
        return PLAIT_OK;

    /* The call itself reports that the stream is broken. */
    const struct stream *stream = team->status == PLAIT_OK ? team_stream(team, rank) : NULL;
    const struct carrier *carrier = stream ? peer_choose_carrier(stream->route->peer) : NULL;

    if (!carrier || carrier->link->kind == LINK_VERBS)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "%s moves GPU memory only over RC, but the process on %s is reached over %s. Set "
                "PLAIT_TRANSPORT=rc at both ends.",
                call, team_name(team, rank)->host, carrier->link->name);
}

static plait_status check_on_host(const plait_group *group, const char *buffer, struct range elements,
                                  plait_type type, const char *call)
{
    size_t size = type_size(type);

    if (!gpu_spans_meet(group->runtime, (uintptr_t)buffer + elements.start * size, elements.length * size))
        return PLAIT_OK;
    return fail(
        PLAIT_ERROR_ARGUMENT,
        "%s was given GPU memory at %p. Only plait_stream_send_gpu and plait_stream_recv_gpu take it, "
        "with its handle.",
        call, (const void *)buffer);
}

plait_status gpu_check_letter(plait_group *group, const struct letter *letter, const char *call)
{
    if (!letter->gpu || !letter->count)
        return check_on_host(group, letter->buffer, (struct range){0, letter->count}, letter->type, call);

    plait_status status = gpu_check_inside(letter->gpu, letter->buffer, letter->count, call);

    return status == PLAIT_OK ? check_link(group, letter->peer, call) : status;
}

static plait_status check_side(const plait_group *group, const struct collective *collective, bool is_send)
{
    const struct signature *call = &collective->signature;
    const struct shape *shape = &shapes[call->call];
    const struct range *parts = is_send ? collective->send_parts : collective->recv_parts;
    bool has_parts = is_send ? shape->sends_parts : shape->receives_parts;
    bool is_roots = is_send ? shape->only_root_sends : shape->only_root_receives;
    struct range whole = {0, has_parts ? collective->total : collective->count};
    int count = parts && has_parts ? group->team.size : 1;
    plait_status status = PLAIT_OK;

    if (is_roots && call->root != (uint32_t)group->team.rank)
        return PLAIT_OK;
    for (int index = 0; index < count && status == PLAIT_OK; index++)
        status = check_on_host(group, is_send ? collective->send : collective->recv,
                               parts ? parts[index] : whole, call->type, "A collective");
    return status;
}

static plait_status check_buckets(const plait_group *group, const struct collective *collective)
{
    plait_type type = collective->signature.type;
    plait_status status = PLAIT_OK;

    for (size_t index = 0; index < collective->bucket_count && status == PLAIT_OK; index++) {
        const struct bucket *bucket = &collective->buckets[index];
        struct range whole = {0, bucket->end - (index ? bucket[-1].end : 0)};

        status = check_on_host(group, bucket->send, whole, type, "A collective");
        if (status == PLAIT_OK)
            status = check_on_host(group, bucket->recv, whole, type, "A collective");
    }
    return status;
}

plait_status gpu_check_collective(const plait_group *group, const struct collective *collective)
{
    if (collective->buckets)
        return check_buckets(group, collective);

    plait_status status = check_side(group, collective, true);

    return status == PLAIT_OK ? check_side(group, collective, false) : status;
}
