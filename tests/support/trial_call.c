/* Turns a trial into the arguments of its public call. */
#include "tests/support/layout.h"

const struct kind_traits kind_traits[TRIAL_KINDS] = {
    [ALLREDUCE] = {"allreduce", .reduces = true},
    [BROADCAST] = {"broadcast", .has_root = true},
    [ALLTOALL] = {"alltoall", .sends_parts = true, .receives_parts = true},
    [ALLTOALLV] = {"alltoallv", .is_uneven = true, .sends_parts = true, .receives_parts = true},
    [ALLREDUCE_MANY] = {"allreduce_many", .reduces = true, .is_uneven = true},
    [REDUCE] = {"reduce", .reduces = true, .has_root = true},
    [REDUCE_SCATTER] = {"reduce_scatter", .reduces = true, .sends_parts = true},
    [REDUCE_SCATTERV] = {"reduce_scatterv", .reduces = true, .is_uneven = true, .sends_parts = true},
    [ALLGATHER] = {"allgather", .receives_parts = true},
    [ALLGATHERV] = {"allgatherv", .is_uneven = true, .receives_parts = true},
    [GATHER] = {"gather", .has_root = true, .receives_parts = true},
    [GATHERV] = {"gatherv", .has_root = true, .is_uneven = true, .receives_parts = true},
    [SCATTER] = {"scatter", .has_root = true, .sends_parts = true},
    [SCATTERV] = {"scatterv", .has_root = true, .is_uneven = true, .sends_parts = true},
    [BARRIER] = {.name = "barrier"},
    [MESSAGES] = {.name = "messages"},
};

/* One side, as the calls take it. The arrays are NULL on a side that is not used. */
struct arguments {
    char *data;
    size_t *counts;
    size_t *offsets;
    size_t total;
};

static char *address_of(const struct trial *trial, enum side side, size_t index)
{
    const struct area_part *part = &trial->areas[side].parts[index];

    return part->alias ? trial->areas[!side].block + part->alias->offset
                       : trial->areas[side].block + part->offset;
}

/* A buffer that is not used is the other one, or has no room but its guards. */
static char *start_of(const struct trial *trial, enum side side)
{
    const struct area *area = &trial->areas[side];

    if (!area->part_count)
        return trial->in_place && trial->areas[!side].part_count ? address_of(trial, !side, 0)
                                                                 : area->block + area->bytes / 2;

    char *start = address_of(trial, side, 0);

    for (size_t index = 1; index < area->part_count; index++) {
        if (address_of(trial, side, index) < start)
            start = address_of(trial, side, index);
    }
    return start;
}

static struct arguments make_arguments(const struct trial *trial, enum side side)
{
    const struct area *area = &trial->areas[side];
    struct arguments made = {.data = start_of(trial, side)};

    if (area->part_count) {
        made.counts = calloc(2 * area->part_count, sizeof *made.counts);
        if (!made.counts)
            abort();
        made.offsets = trial->is_scattered ? made.counts + area->part_count : NULL;
    }

    for (size_t index = 0; index < area->part_count; index++) {
        made.counts[index] = area->parts[index].count;
        made.total += made.counts[index];
        if (made.offsets)
            made.offsets[index] =
                (size_t)(address_of(trial, side, index) - made.data) / plait_type_size(trial->type);
    }
    if (trial->gives_null && !made.total)
        made.data = NULL;
    return made;
}

/* The calls copy their arrays, and one that did not must not get away with it. */
static void spoil_and_free(void *array, size_t bytes)
{
    if (array)
        explicit_bzero(array, bytes);
    free(array);
}

static plait_status reduce_many(const struct trial *trial, plait_request **request)
{
    plait_buffer *buffers = calloc(trial->buffer_count + 1, sizeof *buffers);

    if (!buffers)
        abort();
    for (size_t index = 0; index < trial->buffer_count; index++) {
        size_t count = trial->areas[SEND_SIDE].parts[index].count;

        if (count || !trial->gives_null)
            buffers[index] = (plait_buffer){address_of(trial, SEND_SIDE, index),
                                            address_of(trial, RECV_SIDE, index), count};
    }

    plait_status status =
        plait_allreduce_many(trial->group, buffers, trial->buffer_count, trial->type, trial->op, request);

    spoil_and_free(buffers, trial->buffer_count * sizeof *buffers);
    return status;
}

static plait_status exchange_messages(struct trial *trial, const void *send, void *recv)
{
    int destination = (plait_rank(trial->group) + layout_distance(trial)) % plait_size(trial->group);
    int tag = (int)(trial->salt % INT32_MAX);
    plait_status status =
        plait_send(trial->group, send, trial->count, trial->type, destination, tag, &trial->request);

    if (status != PLAIT_OK)
        return status;
    return plait_recv(trial->group, recv, trial->count, trial->type, PLAIT_ANY_SOURCE, tag, NULL,
                      &trial->receipt);
}

static plait_status call(struct trial *trial, const struct arguments *send, const struct arguments *recv)
{
    plait_request **request = trial->non_blocking ? &trial->request : NULL;
    plait_group *group = trial->group;
    size_t count = trial->count;
    plait_type type = trial->type;
    int root = trial->root;

    switch (trial->kind) {
    case ALLREDUCE:
        return plait_allreduce(group, send->data, recv->data, count, type, trial->op, request);
    case BROADCAST:
        return plait_broadcast(group, recv->data, count, type, root, request);
    case ALLTOALL:
        return plait_alltoall(group, send->data, recv->data, count, type, request);
    case ALLTOALLV:
        return plait_alltoallv(group, send->data, send->counts, send->offsets, recv->data, recv->counts,
                               recv->offsets, type, request);
    case ALLREDUCE_MANY:
        return reduce_many(trial, request);
    case REDUCE:
        return plait_reduce(group, send->data, recv->data, count, type, trial->op, root, request);
    case REDUCE_SCATTER:
        return plait_reduce_scatter(group, send->data, recv->data, count, type, trial->op, request);
    case REDUCE_SCATTERV:
        return plait_reduce_scatterv(group, send->data, recv->data, send->counts, type, trial->op, request);
    case ALLGATHER:
        return plait_allgather(group, send->data, recv->data, count, type, request);
    case ALLGATHERV:
        return plait_allgatherv(group, send->data, recv->data, recv->counts, recv->offsets, type, request);
    case GATHER:
        return plait_gather(group, send->data, recv->data, count, type, root, request);
    case GATHERV:
        return plait_gatherv(group, send->data, send->total, recv->data, recv->counts, recv->offsets, type,
                             root, request);
    case SCATTER:
        return plait_scatter(group, send->data, recv->data, count, type, root, request);
    case SCATTERV:
        return plait_scatterv(group, send->data, send->counts, send->offsets, recv->data, recv->total, type,
                              root, request);
    case BARRIER:
        return plait_barrier(group, request);
    default:
        return exchange_messages(trial, send->data, recv->data);
    }
}

plait_status trial_call(struct trial *trial)
{
    struct arguments send = make_arguments(trial, SEND_SIDE);
    struct arguments recv = make_arguments(trial, RECV_SIDE);

    if (trial->op == PLAIT_SCALED_SUM) {
        struct reduction reduction = {.salt = trial->salt, .rounds = trial->rounds};

        assert_ok(plait_group_set_scale(trial->group, reference_scale(&reduction, plait_rank(trial->group))));
    }

    plait_status status = call(trial, &send, &recv);

    spoil_and_free(send.counts, 2 * trial->areas[SEND_SIDE].part_count * sizeof *send.counts);
    spoil_and_free(recv.counts, 2 * trial->areas[RECV_SIDE].part_count * sizeof *recv.counts);
    return status;
}

plait_status trial_wait(struct trial *trial)
{
    plait_status sent = trial->request ? plait_wait(trial->request) : PLAIT_OK;
    plait_status received = trial->receipt ? plait_wait(trial->receipt) : PLAIT_OK;

    trial->request = trial->receipt = NULL;
    return received != PLAIT_OK ? received : sent;
}

plait_status trial_complete(struct trial *trial)
{
    plait_status status = trial_call(trial);

    return status == PLAIT_OK ? trial_wait(trial) : status;
}
