/* Open MPI, and through it UCX and UCC. MPI's default error handler ends the job. */
#include "library.h"

#include <err.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void start(int rank, int ranks)
{
    int size = 0;

    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != ranks)
        errx(EXIT_FAILURE, "Rank %d is in a job of %d ranks, not %d.", rank, size, ranks);
}

static void stop(void)
{
    MPI_Finalize();
}

/* Not MPI_Gather, which may take a tree and so avoid the incast. */
static void incast(const struct call *call)
{
    MPI_Request *requests = NULL;
    int count = (int)call->count;

    if (call->rank != ROOT) {
        MPI_Send(call->send, count, MPI_FLOAT, ROOT, 0, MPI_COMM_WORLD);
        return;
    }

    requests = calloc(call->ranks, sizeof(MPI_Request));
    if (!requests)
        err(EXIT_FAILURE, "Cannot allocate the requests");
    for (int peer = 1; peer < call->ranks; peer++)
        MPI_Irecv(call->recv + peer * call->count, count, MPI_FLOAT, peer, 0, MPI_COMM_WORLD,
                  &requests[peer]);
    memcpy(call->recv, call->send, call->count * sizeof(float));
    MPI_Waitall(call->ranks - 1, requests + 1, MPI_STATUSES_IGNORE);
    free(requests);
}

static void run(const struct call *call)
{
    float *send = call->send;
    float *recv = call->recv;
    int count = (int)call->count;

    switch (call->collective) {
    case ALLREDUCE:
        MPI_Allreduce(send, recv, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        break;
    case REDUCE:
        MPI_Reduce(send, recv, count, MPI_FLOAT, MPI_SUM, ROOT, MPI_COMM_WORLD);
        break;
    case BROADCAST:
        MPI_Bcast(call->rank == ROOT ? send : recv, count, MPI_FLOAT, ROOT, MPI_COMM_WORLD);
        break;
    case REDUCE_SCATTER:
        MPI_Reduce_scatter_block(send, recv, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        break;
    case ALLGATHER:
        MPI_Allgather(send, count, MPI_FLOAT, recv, count, MPI_FLOAT, MPI_COMM_WORLD);
        break;
    case GATHER:
        MPI_Gather(send, count, MPI_FLOAT, recv, count, MPI_FLOAT, ROOT, MPI_COMM_WORLD);
        break;
    case SCATTER:
        MPI_Scatter(send, count, MPI_FLOAT, recv, count, MPI_FLOAT, ROOT, MPI_COMM_WORLD);
        break;
    case ALLTOALL:
        MPI_Alltoall(send, count, MPI_FLOAT, recv, count, MPI_FLOAT, MPI_COMM_WORLD);
        break;
    case INCAST:
        incast(call);
        break;
    }
}

static void progress(void)
{
    int has_message = 0;

    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE);
}

const struct library library = {
    .rank_variable = "OMPI_COMM_WORLD_RANK", .run = run, .start = start, .stop = stop, .progress = progress};
