/* Plait. COMPARE_MEMORY may be "alloc", for buffers from plait_alloc, or "registered". With
 * COMPARE_IN_TURN a broadcast's root sends to one rank after another. */
#include "library.h"

#include <err.h>
#include <plait/plait.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static plait_group *job;
static plait_group *world; /* The job, or a copy of it. */
static bool sends_in_turn;

static void require(plait_status status)
{
    if (status != PLAIT_OK)
        errx(EXIT_FAILURE, "%s", plait_last_error());
}

static void start(int rank, int ranks)
{
    sends_in_turn = getenv("COMPARE_IN_TURN");
    require(plait_init(NULL, &job));
    world = job;
    if (plait_rank(world) != rank || plait_size(world) != ranks)
        errx(EXIT_FAILURE, "This process is not rank %d of %d.", rank, ranks);
}

static void stop(void)
{
    if (world != job)
        require(plait_group_free(world));
    require(plait_finalize(job));
}

static bool memory_is(const char *kind)
{
    const char *wanted = getenv("COMPARE_MEMORY");

    return wanted && strcmp(wanted, kind) == 0;
}

static void *allocate(size_t bytes)
{
    void *memory = NULL;

    if (memory_is("alloc"))
        require(plait_alloc(world, bytes, &memory));
    else
        memory = malloc(bytes);
    if (memory && memory_is("registered"))
        require(plait_register(world, memory, bytes));
    return memory;
}

static void release(void *memory)
{
    if (memory_is("registered"))
        require(plait_deregister(world, memory));
    if (memory_is("alloc"))
        require(plait_free(world, memory));
    else
        free(memory);
}

static void incast(const struct call *call)
{
    plait_request **requests = NULL;

    if (call->rank != ROOT) {
        require(plait_send(world, call->send, call->count, PLAIT_F32, ROOT, 0, NULL));
        return;
    }

    requests = calloc(call->ranks, sizeof(plait_request *));
    if (!requests)
        err(EXIT_FAILURE, "Cannot allocate the requests");
    for (int peer = 1; peer < call->ranks; peer++)
        require(plait_recv(world, call->recv + peer * call->count, call->count, PLAIT_F32, peer, 0, NULL,
                           &requests[peer]));
    memcpy(call->recv, call->send, call->count * sizeof(float));
    for (int peer = 1; peer < call->ranks; peer++)
        require(plait_wait(requests[peer]));
    free(requests);
}

/* Each group learns by itself. */
static void forget(void)
{
    if (world != job)
        require(plait_group_free(world));
    require(plait_group_split(job, 0, plait_rank(job), &world));
}

static void send_in_turn(const struct call *call)
{
    if (call->rank != ROOT) {
        require(plait_recv(world, call->recv, call->count, PLAIT_F32, ROOT, 0, NULL, NULL));
        return;
    }

    for (int peer = 1; peer < call->ranks; peer++)
        require(plait_send(world, call->send, call->count, PLAIT_F32, peer, 0, NULL));
}

static void run(const struct call *call)
{
    float *send = call->send;
    float *recv = call->recv;
    size_t count = call->count;

    switch (call->collective) {
    case ALLREDUCE:
        require(plait_allreduce(world, send, recv, count, PLAIT_F32, PLAIT_SUM, NULL));
        break;
    case REDUCE:
        require(plait_reduce(world, send, recv, count, PLAIT_F32, PLAIT_SUM, ROOT, NULL));
        break;
    case BROADCAST:
        if (sends_in_turn)
            send_in_turn(call);
        else
            require(plait_broadcast(world, call->rank == ROOT ? send : recv, count, PLAIT_F32, ROOT, NULL));
        break;
    case REDUCE_SCATTER:
        require(plait_reduce_scatter(world, send, recv, count, PLAIT_F32, PLAIT_SUM, NULL));
        break;
    case ALLGATHER:
        require(plait_allgather(world, send, recv, count, PLAIT_F32, NULL));
        break;
    case GATHER:
        require(plait_gather(world, send, recv, count, PLAIT_F32, ROOT, NULL));
        break;
    case SCATTER:
        require(plait_scatter(world, send, recv, count, PLAIT_F32, ROOT, NULL));
        break;
    case ALLTOALL:
        require(plait_alltoall(world, send, recv, count, PLAIT_F32, NULL));
        break;
    case INCAST:
        incast(call);
        break;
    }
}

static const char *algorithm(void)
{
    return plait_last_algorithm(world);
}

const struct library library = {.rank_variable = "PLAIT_RANK",
                                .run = run,
                                .forget = forget,
                                .start = start,
                                .stop = stop,
                                .allocate = allocate,
                                .release = release,
                                .algorithm = algorithm};
