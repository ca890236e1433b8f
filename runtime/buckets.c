/* The all-reduce of many buffers in one call. */
#include "runtime/collectives.h"
#include "runtime/extents.h"

/* Leaves the empty buffers out. */
static plait_status list_buckets(const plait_buffer *buffers, size_t count, struct collective *arguments,
                                 const char *name)
{
    plait_type type = arguments->signature.type;
    struct bucket *buckets = arguments->arrays;
    struct extent *extents = (struct extent *)(buckets + count);
    size_t extent_count = 0;

    for (const plait_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        size_t bytes = buffer->count * type_size(type);
        plait_status status = check_buffer(buffer->send, buffer->count, type, name, "a buffer's send");

        if (status == PLAIT_OK)
            status = check_pointer(buffer->recv, buffer->count, name, "a buffer's recv");
        if (status == PLAIT_OK)
            status = check_count(arguments->total += buffer->count, 1, type, name);
        if (status != PLAIT_OK)
            return status;
        if (!bytes)
            continue;

        buckets[arguments->bucket_count++] = (struct bucket){buffer->send, buffer->recv, arguments->total};
        extents[extent_count++] = (struct extent){(uintptr_t)buffer->recv, bytes, true};
        if (buffer->send != buffer->recv)
            extents[extent_count++] = (struct extent){(uintptr_t)buffer->send, bytes, false};
    }
    arguments->buckets = arguments->bucket_count ? buckets : NULL;
    return extents_collide(extents, extent_count) ? fail_overlap(name) : PLAIT_OK;
}

plait_status plait_allreduce_many(plait_group *group, const plait_buffer *buffers, size_t buffer_count,
                                  plait_type type, plait_op op, plait_request **request)
{
    struct collective arguments = {0};
    plait_status status = check_call(group, CALL_ALLREDUCE_MANY, type, op, 0, __func__, &arguments.signature);

    if (status == PLAIT_OK)
        status = check_pointer(buffers, buffer_count, __func__, "the buffers");
    if (status == PLAIT_OK && buffer_count) {
        arguments.arrays = calloc(buffer_count, sizeof(struct bucket) + 2 * sizeof(struct extent));
        status = arguments.arrays ? list_buckets(buffers, buffer_count, &arguments, __func__)
                                  : break_for_memory(group);
    }
    if (status != PLAIT_OK) {
        free(arguments.arrays);
        return status;
    }

    arguments.signature.count = arguments.count = arguments.longest = arguments.total;
    return submit(group, &arguments, request);
}
