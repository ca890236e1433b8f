/* The public collectives that take a count for each rank. */
#include "lib/base/random.h"
#include "runtime/collectives.h"
#include "runtime/extents.h"

/* What the caller said of `send` or `recv`. */
struct side {
    const void *buffer;
    const size_t *counts; /* For a buffer that has parts. */
    const size_t *offsets;
    size_t count; /* For one that has none. */
};

struct layout {
    struct range *parts;
    struct extent *extents; /* One for each part. */
    size_t count;           /* 0 if this rank does not use the buffer. */
    size_t own;             /* This rank's part. */
};

static plait_status lay_out(const struct side *side, const struct layout *layout, bool is_written,
                            struct collective *arguments, const char *name)
{
    plait_type type = arguments->signature.type;
    size_t size = type_size(type);
    size_t sum = 0;

    for (size_t index = 0; index < layout->count; index++) {
        size_t length = side->counts ? side->counts[index] : side->count;
        size_t start = side->offsets && length ? side->offsets[index] : sum;
        plait_status status = check_buffer(side->buffer, length, type, name, is_written ? "recv" : "send");

        if (status != PLAIT_OK)
            return status;
        if (larger(start, sum) > PTRDIFF_MAX / size - length)
            return fail(PLAIT_ERROR_ARGUMENT,
                        "%s cannot take the part for rank %zu: it ends past the address space.", name, index);

        sum += length;
        layout->parts[index] = (struct range){start, length};
        layout->extents[index] =
            (struct extent){(uintptr_t)side->buffer + start * size, length * size, is_written};
        arguments->longest = larger(arguments->longest, length);
    }
    arguments->total = larger(arguments->total, sum);
    return PLAIT_OK;
}

static uint64_t summarise(const size_t *counts, int ranks, uint64_t sum)
{
    uint64_t digest = 0;

    for (int rank = 0; rank < ranks; rank++)
        digest = hash_combine(digest, counts[rank]);
    return digest << SIGNATURE_SUM_BITS | sum % (UINT64_C(1) << SIGNATURE_SUM_BITS);
}

static plait_status check_own_part(const struct layout *send, const struct layout *recv,
                                   const struct collective *arguments, const char *name)
{
    if (!send->count || !recv->count)
        return PLAIT_OK;

    size_t sent = send->parts[send->own].length;
    size_t received = recv->parts[recv->own].length;

    if (sent != received)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "In %s this rank sends itself %zu elements, but receives %zu from itself.", name, sent,
                    received);
    if (arguments->signature.call != CALL_ALLTOALLV &&
        send->extents[send->own].start == recv->extents[recv->own].start)
        send->extents[send->own].bytes = 0;
    return PLAIT_OK;
}

static plait_status arrange(const struct team *team, const struct side *send, const struct side *recv,
                            struct collective *arguments, const char *name)
{
    const struct shape *shape = &shapes[arguments->signature.call];
    size_t ranks = (size_t)team->size;
    size_t rank = (size_t)team->rank;
    bool is_root = rank == arguments->signature.root;
    struct layout out = {.count = shape->only_root_sends && !is_root ? 0
                                  : shape->sends_parts               ? ranks
                                                                     : 1,
                         .own = shape->sends_parts ? rank : 0};
    struct layout in = {.count = shape->only_root_receives && !is_root ? 0
                                 : shape->receives_parts               ? ranks
                                                                       : 1,
                        .own = shape->receives_parts ? rank : 0};
    size_t parts = out.count + in.count;

    if ((out.count && shape->sends_parts && !send->counts) ||
        (in.count && shape->receives_parts && !recv->counts))
        return fail(PLAIT_ERROR_ARGUMENT, "%s was given NULL in place of the counts.", name);

    arguments->arrays = calloc(larger(parts, 1), sizeof(struct range) + sizeof(struct extent));
    if (!arguments->arrays)
        return fail_out_of_memory();

    out.parts = arguments->arrays;
    in.parts = out.parts + out.count;
    out.extents = (struct extent *)(out.parts + parts);
    in.extents = out.extents + out.count;
    arguments->send_parts = out.count ? out.parts : NULL;
    arguments->recv_parts = in.count ? in.parts : NULL;

    plait_status status = lay_out(send, &out, false, arguments, name);

    if (status == PLAIT_OK)
        status = lay_out(recv, &in, true, arguments, name);
    if (status == PLAIT_OK)
        status = check_own_part(&out, &in, arguments, name);
    return status == PLAIT_OK && extents_collide(out.extents, parts) ? fail_overlap(name) : status;
}

static plait_status run(plait_group *group, enum call call, struct side send, struct side recv,
                        plait_type type, plait_op op, int root, plait_request **request, const char *name)
{
    struct collective arguments = {.send = send.buffer, .recv = (char *)recv.buffer};
    const size_t *counts = send.counts ? send.counts : recv.counts;
    plait_status status = check_call(group, call, type, op, root, name, &arguments.signature);

    if (status != PLAIT_OK)
        return status;

    bool are_shared = counts && shapes[call].counts == COUNTS_SHARED;

    if (are_shared)
        send.count = recv.count = counts[group->team.rank];
    status = arrange(&group->team, &send, &recv, &arguments, name);
    if (status != PLAIT_OK) {
        free(arguments.arrays);
        return status == PLAIT_ERROR_RESOURCE ? break_for_memory(group) : status;
    }

    arguments.signature.count =
        are_shared ? summarise(counts, group->team.size, arguments.total) : SIGNATURE_NO_COUNT;
    return submit(group, &arguments, request);
}

plait_status plait_reduce_scatterv(plait_group *group, const void *send, void *recv, const size_t *counts,
                                   plait_type type, plait_op op, plait_request **request)
{
    return run(group, CALL_REDUCE_SCATTERV, (struct side){send, .counts = counts},
               (struct side){.buffer = recv}, type, op, 0, request, __func__);
}

plait_status plait_allgatherv(plait_group *group, const void *send, void *recv, const size_t *counts,
                              const size_t *offsets, plait_type type, plait_request **request)
{
    return run(group, CALL_ALLGATHERV, (struct side){.buffer = send},
               (struct side){recv, counts, .offsets = offsets}, type, 0, 0, request, __func__);
}

plait_status plait_gatherv(plait_group *group, const void *send, size_t send_count, void *recv,
                           const size_t *counts, const size_t *offsets, plait_type type, int root,
                           plait_request **request)
{
    return run(group, CALL_GATHERV, (struct side){send, .count = send_count},
               (struct side){recv, counts, .offsets = offsets}, type, 0, root, request, __func__);
}

plait_status plait_scatterv(plait_group *group, const void *send, const size_t *counts, const size_t *offsets,
                            void *recv, size_t recv_count, plait_type type, int root, plait_request **request)
{
    return run(group, CALL_SCATTERV, (struct side){send, counts, .offsets = offsets},
               (struct side){recv, .count = recv_count}, type, 0, root, request, __func__);
}

plait_status plait_alltoallv(plait_group *group, const void *send, const size_t *send_counts,
                             const size_t *send_offsets, void *recv, const size_t *recv_counts,
                             const size_t *recv_offsets, plait_type type, plait_request **request)
{
    return run(group, CALL_ALLTOALLV, (struct side){send, send_counts, .offsets = send_offsets},
               (struct side){recv, recv_counts, .offsets = recv_offsets}, type, 0, 0, request, __func__);
}
