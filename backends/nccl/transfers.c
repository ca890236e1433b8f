/* Sends, groups of receives, flushes, and their completion.
 *
 * NCCL lets a tag choose only within the oldest group that is not full, and makes any other send wait. So the
 * nth send of a tag always fills the nth buffer of that tag, which is just how a stream matches them. Here no
 * send has to be refused meanwhile. */
#include "backends/nccl/comm.h"

#include <limits.h>
#include <stdlib.h>

struct net_part {
    plait_request *pending;
    plait_envelope envelope;
    const void *memory;
};

struct net_request {
    LIST_ENTRY(net_request) node;
    struct net_comm *comm;
    nccl_result result;
    int posted;
    int finished; /* The parts before this one. */
    struct net_part parts[NET_GROUP_MAX];
};

/* A stream's tags are not negative. NCCL's are ranks. */
static int stream_tag(int tag)
{
    return tag & INT_MAX;
}

static plait_gpu_memory *gpu_of(const struct net_memory *memory)
{
    return memory ? memory->gpu : NULL;
}

/* Takes the comm's mutex, unless it is out of memory and returns NULL. */
static struct net_request *begin(struct net_comm *comm)
{
    pthread_mutex_lock(&comm->mutex);

    struct net_request *request = LIST_FIRST(&comm->spare_requests);

    if (request)
        LIST_REMOVE(request, node);
    else
        request = malloc(sizeof *request);
    if (!request) {
        pthread_mutex_unlock(&comm->mutex);
        return NULL;
    }

    request->comm = comm;
    request->result = NCCL_SUCCESS;
    request->posted = 0;
    request->finished = 0;
    LIST_INSERT_HEAD(&comm->requests, request, node);
    return request;
}

static void retire(struct net_request *request)
{
    LIST_REMOVE(request, node);
    LIST_INSERT_HEAD(&request->comm->spare_requests, request, node);
}

/* Lets go of the mutex. */
static nccl_result hand_out(struct net_request *request, plait_status status, void **out)
{
    struct net_comm *comm = request->comm;
    nccl_result result = net_result(status);

    if (result == NCCL_SUCCESS) {
        *out = request;
    } else {
        net_requests_cancel(comm);
        retire(request);
    }
    pthread_mutex_unlock(&comm->mutex);
    return result;
}

nccl_result net_send(void *comm, void *data, size_t size, int tag, void *memory, void **request)
{
    *request = NULL;
    if (size > INT_MAX)
        return net_fail(NCCL_INTERNAL_ERROR, "A send of %zu bytes is longer than a test can report.", size);

    struct net_request *send = begin(comm);

    if (!send)
        return net_fail_out_of_memory();

    send->comm->has_history = true;
    send->parts[0] = (struct net_part){.envelope.count = size, .memory = memory};

    plait_status status = plait_stream_send_gpu(send->comm->stream, gpu_of(memory), data, size,
                                                stream_tag(tag), &send->parts[0].pending);

    send->posted = status == PLAIT_OK;
    return hand_out(send, status, request);
}

nccl_result net_receive(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories,
                        void **request)
{
    /* It may hold a hint that the completion is optional. */
    *request = NULL;
    if (count < 1 || count > NET_GROUP_MAX)
        return net_fail(NCCL_INTERNAL_ERROR, "A receive takes 1 to %d buffers, not %d.", NET_GROUP_MAX,
                        count);

    struct net_request *group = begin(comm);
    plait_status status = PLAIT_OK;

    if (!group)
        return net_fail_out_of_memory();

    for (int index = 0; index < count && status == PLAIT_OK; index++) {
        struct net_part *part = &group->parts[index];

        part->memory = memories ? memories[index] : NULL;
        status = plait_stream_recv_gpu(group->comm->stream, gpu_of(part->memory), data[index], sizes[index],
                                       stream_tag(tags[index]), &part->envelope, &part->pending);
        group->posted += status == PLAIT_OK;
    }
    return hand_out(group, status, request);
}

/* One read serves all of a registration. Those of a group may belong to several GPUs. */
static bool needs_flush(int index, const int *sizes, void *const *memories)
{
    for (int earlier = 0; earlier < index; earlier++) {
        if (sizes[earlier] && gpu_of(memories[earlier]) == gpu_of(memories[index]))
            return false;
    }
    return sizes[index] && gpu_of(memories[index]);
}

/* A receive into host memory is visible once it is done. No request means that there is nothing to wait for.
 */
nccl_result net_flush(void *comm, int count, void **data, int *sizes, void **memories, void **request)
{
    int first = 0;

    *request = NULL;
    if (count > NET_GROUP_MAX)
        return net_fail(NCCL_INTERNAL_ERROR, "A flush takes up to %d buffers, not %d.", NET_GROUP_MAX, count);
    while (first < count && !needs_flush(first, sizes, memories))
        first++;
    if (first >= count)
        return NCCL_SUCCESS;

    struct net_request *flush = begin(comm);
    plait_status status = PLAIT_OK;

    if (!flush)
        return net_fail_out_of_memory();

    for (int index = first; index < count && status == PLAIT_OK; index++) {
        if (!needs_flush(index, sizes, memories))
            continue;

        struct net_part *part = &flush->parts[flush->posted];

        *part = (struct net_part){.memory = memories[index]};
        status = plait_stream_flush(flush->comm->stream, gpu_of(part->memory), data[index], &part->pending);
        flush->posted += status == PLAIT_OK;
    }
    return hand_out(flush, status, request);
}

static void advance(struct net_request *request)
{
    while (request->finished < request->posted) {
        plait_request *pending = request->parts[request->finished].pending;
        int done = 0;

        if (plait_test(pending, &done) == PLAIT_OK && !done)
            return;

        request->finished++;
        request->result = net_result(plait_wait(pending));
        /* An error ends the communicator, and this tells the peer. */
        if (request->result != NCCL_SUCCESS)
            net_requests_cancel(request->comm);
    }
}

nccl_result net_test(void *request, int *done, int *sizes)
{
    struct net_request *self = request;
    struct net_comm *comm = self->comm;

    pthread_mutex_lock(&comm->mutex);
    advance(self);

    nccl_result result = self->result;

    *done = result == NCCL_SUCCESS && self->finished == self->posted;
    for (int index = 0; *done && sizes && index < self->posted; index++)
        sizes[index] = (int)self->parts[index].envelope.count;
    if (*done)
        retire(self);
    pthread_mutex_unlock(&comm->mutex);
    return result;
}

bool net_requests_use(const struct net_comm *comm, const void *memory)
{
    for (const struct net_request *each = LIST_FIRST(&comm->requests); each; each = LIST_NEXT(each, node)) {
        for (int index = each->finished; index < each->posted; index++) {
            if (each->parts[index].memory == memory)
                return true;
        }
    }
    return false;
}

void net_requests_cancel(struct net_comm *comm)
{
    plait_stream_abort(comm->stream);
    for (struct net_request *each = LIST_FIRST(&comm->requests); each; each = LIST_NEXT(each, node)) {
        while (each->finished < each->posted) {
            if (plait_wait(each->parts[each->finished++].pending) != PLAIT_OK && each->result == NCCL_SUCCESS)
                each->result = NCCL_REMOTE_ERROR;
        }
    }
}

static void free_all(struct net_request *first)
{
    for (struct net_request *next; first; first = next) {
        next = LIST_NEXT(first, node);
        free(first);
    }
}

void net_requests_free(struct net_comm *comm)
{
    if (!LIST_EMPTY(&comm->requests))
        net_requests_cancel(comm);
    free_all(LIST_FIRST(&comm->requests));
    free_all(LIST_FIRST(&comm->spare_requests));
}
