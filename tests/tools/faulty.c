/* Linked into a copy of the command with --wrap, to spoil the collectives and messages that it
 * measures. */
#include <plait/plait.h>
#include <stdbool.h>
#include <string.h>

enum {
    SPOILED_MESSAGE_BYTES = 1000
};

plait_status __real_plait_allreduce(plait_group *group, const void *send, void *recv, size_t count,
                                    plait_type type, plait_op op, plait_request **request);
plait_status __wrap_plait_allreduce(plait_group *group, const void *send, void *recv, size_t count,
                                    plait_type type, plait_op op, plait_request **request);
plait_status __real_plait_broadcast(plait_group *group, void *buffer, size_t count, plait_type type, int root,
                                    plait_request **request);
plait_status __wrap_plait_broadcast(plait_group *group, void *buffer, size_t count, plait_type type, int root,
                                    plait_request **request);
plait_status __real_plait_alltoall(plait_group *group, const void *send, void *recv, size_t count,
                                   plait_type type, plait_request **request);
plait_status __wrap_plait_alltoall(plait_group *group, const void *send, void *recv, size_t count,
                                   plait_type type, plait_request **request);
plait_status __real_plait_gatherv(plait_group *group, const void *send, size_t send_count, void *recv,
                                  const size_t *counts, const size_t *offsets, plait_type type, int root,
                                  plait_request **request);
plait_status __wrap_plait_gatherv(plait_group *group, const void *send, size_t send_count, void *recv,
                                  const size_t *counts, const size_t *offsets, plait_type type, int root,
                                  plait_request **request);
plait_status __real_plait_group_set_scale(plait_group *group, double scale);
plait_status __wrap_plait_group_set_scale(plait_group *group, double scale);
plait_status __real_plait_stream_send(plait_stream *stream, const void *buffer, size_t bytes, int tag,
                                      plait_request **request);
plait_status __wrap_plait_stream_send(plait_stream *stream, const void *buffer, size_t bytes, int tag,
                                      plait_request **request);

/* A blocking call gets one bit of rank 1's last element wrong. */
plait_status __wrap_plait_allreduce(plait_group *group, const void *send, void *recv, size_t count,
                                    plait_type type, plait_op op, plait_request **request)
{
    plait_status status = __real_plait_allreduce(group, send, recv, count, type, op, request);

    if (type == PLAIT_F32 && count && !request && plait_rank(group) == 1)
        ((uint32_t *)recv)[count - 1] ^= 1;
    return status;
}

/* The last element is never delivered. */
plait_status __wrap_plait_broadcast(plait_group *group, void *buffer, size_t count, plait_type type, int root,
                                    plait_request **request)
{
    bool spoiled = (type == PLAIT_F32 || type == PLAIT_U32) && count;

    return __real_plait_broadcast(group, buffer, count - spoiled, type, root, request);
}

/* After a blocking call, rank 1 has rank 0's part in the place of its own too. */
plait_status __wrap_plait_alltoall(plait_group *group, const void *send, void *recv, size_t count,
                                   plait_type type, plait_request **request)
{
    plait_status status = __real_plait_alltoall(group, send, recv, count, type, request);

    if (type == PLAIT_F32 && !request && plait_rank(group) == 1)
        memcpy((float *)recv + count, recv, count * sizeof(float));
    return status;
}

/* After a blocking call, the root's last part is zeros. */
plait_status __wrap_plait_gatherv(plait_group *group, const void *send, size_t send_count, void *recv,
                                  const size_t *counts, const size_t *offsets, plait_type type, int root,
                                  plait_request **request)
{
    plait_status status =
        __real_plait_gatherv(group, send, send_count, recv, counts, offsets, type, root, request);
    int last = plait_size(group) - 1;

    if (type == PLAIT_F32 && !request && plait_rank(group) == root)
        memset((float *)recv + offsets[last], 0, counts[last] * sizeof(float));
    return status;
}

/* Rank 1 keeps a scale of 1. */
plait_status __wrap_plait_group_set_scale(plait_group *group, double scale)
{
    return __real_plait_group_set_scale(group, plait_rank(group) == 1 ? 1 : scale);
}

/* Messages of one size lose their last byte. */
plait_status __wrap_plait_stream_send(plait_stream *stream, const void *buffer, size_t bytes, int tag,
                                      plait_request **request)
{
    return __real_plait_stream_send(stream, buffer, bytes - (bytes == SPOILED_MESSAGE_BYTES), tag, request);
}
