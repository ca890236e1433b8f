/* The public collectives whose parts are all of one size. */
#include "runtime/collectives.h"

static inline __attribute__((always_inline)) plait_status run(plait_group *group, enum call call,
                                                              const void *send, void *recv, size_t count,
                                                              plait_type type, plait_op op, int root,
                                                              plait_request **request, const char *name)
{
    const struct shape *shape = &shapes[call];
    struct collective arguments = {.count = count, .longest = count};
    plait_status status = check_call(group, call, type, op, root, name, &arguments.signature);

    if (status != PLAIT_OK)
        return status;

    size_t ranks = (size_t)group->team.size;
    size_t rank = (size_t)group->team.rank;
    bool is_root = group->team.rank == root;
    size_t send_parts = shape->only_root_sends && !is_root ? 0 : shape->sends_parts ? ranks : 1;
    size_t recv_parts = shape->only_root_receives && !is_root ? 0 : shape->receives_parts ? ranks : 1;
    size_t all_parts = shape->sends_parts || shape->receives_parts ? ranks : 1;
    bool has_one_buffer = call == CALL_BROADCAST;

    status = check_count(count, all_parts, type, name);
    if (status == PLAIT_OK)
        status = check_pointer(recv, recv_parts * count, name, has_one_buffer ? "the buffer" : "recv");
    if (status == PLAIT_OK)
        status = check_pointer(send, send_parts * count, name, "send");
    if (status != PLAIT_OK)
        return status;

    size_t bytes = count * type_size(type);
    bool is_in_place = (uintptr_t)send + shape->sends_parts * rank * bytes ==
                       (uintptr_t)recv + shape->receives_parts * rank * bytes;

    if (!is_in_place && send_parts && recv_parts && (uintptr_t)send < (uintptr_t)recv + recv_parts * bytes &&
        (uintptr_t)recv < (uintptr_t)send + send_parts * bytes)
        return fail_overlap(name);

    arguments.signature.count = count;
    arguments.total = all_parts * count;
    arguments.send = send;
    arguments.recv = recv;
    return submit(group, &arguments, request);
}

plait_status plait_allreduce(plait_group *group, const void *send, void *recv, size_t count, plait_type type,
                             plait_op op, plait_request **request)
{
    return run(group, CALL_ALLREDUCE, send, recv, count, type, op, 0, request, __func__);
}

plait_status plait_reduce(plait_group *group, const void *send, void *recv, size_t count, plait_type type,
                          plait_op op, int root, plait_request **request)
{
    return run(group, CALL_REDUCE, send, recv, count, type, op, root, request, __func__);
}

plait_status plait_reduce_scatter(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                                  plait_type type, plait_op op, plait_request **request)
{
    return run(group, CALL_REDUCE_SCATTER, send, recv, count_per_rank, type, op, 0, request, __func__);
}

plait_status plait_broadcast(plait_group *group, void *buffer, size_t count, plait_type type, int root,
                             plait_request **request)
{
    return run(group, CALL_BROADCAST, buffer, buffer, count, type, 0, root, request, __func__);
}

plait_status plait_allgather(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                             plait_type type, plait_request **request)
{
    return run(group, CALL_ALLGATHER, send, recv, count_per_rank, type, 0, 0, request, __func__);
}

plait_status plait_gather(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                          plait_type type, int root, plait_request **request)
{
    return run(group, CALL_GATHER, send, recv, count_per_rank, type, 0, root, request, __func__);
}

plait_status plait_scatter(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                           plait_type type, int root, plait_request **request)
{
    return run(group, CALL_SCATTER, send, recv, count_per_rank, type, 0, root, request, __func__);
}

plait_status plait_alltoall(plait_group *group, const void *send, void *recv, size_t count_per_rank,
                            plait_type type, plait_request **request)
{
    return run(group, CALL_ALLTOALL, send, recv, count_per_rank, type, 0, 0, request, __func__);
}

plait_status plait_barrier(plait_group *group, plait_request **request)
{
    return run(group, CALL_BARRIER, NULL, NULL, 0, 0, 0, 0, request, __func__);
}

plait_status plait_group_set_scale(plait_group *group, double scale)
{
    plait_status status = check_handle(group, __func__);

    if (status == PLAIT_OK)
        group->team.scale = scale;
    return status;
}

const char *plait_last_algorithm(plait_group *group)
{
    if (check_handle(group, __func__) != PLAIT_OK)
        return NULL;

    runtime_enter(group->runtime);

    unsigned algorithm = group->team.recent_calls[group->team.calls_started % CALLS_REMEMBERED].algorithm;

    runtime_leave(group->runtime);
    return algorithm_name(algorithm & ~SIGNATURE_REPRODUCIBLE);
}
