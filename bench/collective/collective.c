#include "bench/collective/trial.h"

#include <string.h>
#include <strings.h>

enum {
    MANY_BUFFERS = 16
};

static plait_type type_of(const struct trial *trial)
{
    return trial->problem.type->id;
}

static plait_op op_of(const struct trial *trial)
{
    return trial->problem.op->id;
}

static plait_status allreduce(const struct trial *trial, plait_request **request)
{
    return plait_allreduce(trial->group, trial->send, trial->receive, trial->count, type_of(trial),
                           op_of(trial), request);
}

/* The pieces are listed backwards, so that none continues the one before it. */
static plait_status allreduce_many(const struct trial *trial, plait_request **request)
{
    size_t width = plait_type_size(type_of(trial));
    plait_buffer buffers[MANY_BUFFERS];
    size_t end = trial->count;

    for (int index = 0; index < MANY_BUFFERS; index++) {
        size_t start = uneven_offset(trial->count / MANY_BUFFERS, MANY_BUFFERS - 1 - index, MANY_BUFFERS);

        buffers[index] = (plait_buffer){(char *)trial->send + start * width,
                                        (char *)trial->receive + start * width, end - start};
        end = start;
    }
    return plait_allreduce_many(trial->group, buffers, MANY_BUFFERS, type_of(trial), op_of(trial), request);
}

static plait_status reduce(const struct trial *trial, plait_request **request)
{
    return plait_reduce(trial->group, trial->send, trial->receive, trial->count, type_of(trial), op_of(trial),
                        trial->root, request);
}

static plait_status reduce_scatter(const struct trial *trial, plait_request **request)
{
    return plait_reduce_scatter(trial->group, trial->send, trial->receive, trial->count, type_of(trial),
                                op_of(trial), request);
}

static plait_status reduce_scatterv(const struct trial *trial, plait_request **request)
{
    return plait_reduce_scatterv(trial->group, trial->send, trial->receive, trial->counts, type_of(trial),
                                 op_of(trial), request);
}

/* plait_broadcast has one buffer. Out of place the root makes its own copy, as a caller would have to. */
static plait_status broadcast(const struct trial *trial, plait_request **request)
{
    void *buffer = trial->rank == trial->root ? trial->send : trial->receive;

    if (buffer != trial->receive)
        memcpy(trial->receive, buffer, trial->bytes);
    return plait_broadcast(trial->group, buffer, trial->count, type_of(trial), trial->root, request);
}

static plait_status allgather(const struct trial *trial, plait_request **request)
{
    return plait_allgather(trial->group, trial->send, trial->receive, trial->count, type_of(trial), request);
}

static plait_status allgatherv(const struct trial *trial, plait_request **request)
{
    return plait_allgatherv(trial->group, trial->send, trial->receive, trial->counts, trial->offsets,
                            type_of(trial), request);
}

static plait_status gather(const struct trial *trial, plait_request **request)
{
    return plait_gather(trial->group, trial->send, trial->receive, trial->count, type_of(trial), trial->root,
                        request);
}

static plait_status gatherv(const struct trial *trial, plait_request **request)
{
    return plait_gatherv(trial->group, trial->send, trial->counts[trial->rank], trial->receive, trial->counts,
                         trial->offsets, type_of(trial), trial->root, request);
}

static plait_status scatter(const struct trial *trial, plait_request **request)
{
    return plait_scatter(trial->group, trial->send, trial->receive, trial->count, type_of(trial), trial->root,
                         request);
}

static plait_status scatterv(const struct trial *trial, plait_request **request)
{
    return plait_scatterv(trial->group, trial->send, trial->counts, trial->offsets, trial->receive,
                          trial->counts[trial->rank], type_of(trial), trial->root, request);
}

static plait_status alltoall(const struct trial *trial, plait_request **request)
{
    return plait_alltoall(trial->group, trial->send, trial->receive, trial->count, type_of(trial), request);
}

static plait_status alltoallv(const struct trial *trial, plait_request **request)
{
    return plait_alltoallv(trial->group, trial->send, trial->counts, trial->offsets, trial->receive,
                           trial->counts, trial->offsets, type_of(trial), request);
}

static plait_status barrier(const struct trial *trial, plait_request **request)
{
    return plait_barrier(trial->group, request);
}

#define UNEVEN "The same with parts of different sizes."

const struct collective collectives[] = {
    {"allreduce", "Time an all-reduce over a range of sizes.", allreduce, .reduces = true},
    {"allreduce_many", "The same with 16 buffers in one call.", allreduce_many, .reduces = true},
    {"broadcast", "Time a broadcast.", broadcast, .from_root = true},
    {"reduce", "Time a reduce.", reduce, .reduces = true, .to_root = true},
    {"reduce_scatter", "Time a reduce-scatter.", reduce_scatter, .reduces = true, .splits = true},
    {"reduce_scatterv", UNEVEN, reduce_scatterv, .reduces = true, .splits = true, .is_uneven = true},
    {"allgather", "Time an all-gather.", allgather, .joins = true},
    {"allgatherv", UNEVEN, allgatherv, .joins = true, .is_uneven = true},
    {"gather", "Time a gather.", gather, .joins = true, .to_root = true},
    {"gatherv", UNEVEN, gatherv, .joins = true, .to_root = true, .is_uneven = true},
    {"scatter", "Time a scatter.", scatter, .splits = true, .from_root = true},
    {"scatterv", UNEVEN, scatterv, .splits = true, .from_root = true, .is_uneven = true},
    {"alltoall", "Time an all-to-all.", alltoall, .splits = true, .joins = true},
    {"alltoallv", UNEVEN, alltoallv, .splits = true, .joins = true, .is_uneven = true,
     .needs_two_buffers = true},
    {"barrier", "Time a barrier.", barrier, .is_empty = true},
};

const struct collective *collective_named(const char *name)
{
    for (int index = 0; index < COLLECTIVE_COUNT; index++) {
        if (!strcasecmp(name, collectives[index].name))
            return &collectives[index];
    }
    return NULL;
}

double collective_bus_factor(const struct collective *collective, int ranks)
{
    double remote_share = (double)(ranks - 1) / ranks;

    if (collective_has_parts(collective))
        return remote_share;
    return collective_has_root(collective) ? 1 : 2 * remote_share;
}
