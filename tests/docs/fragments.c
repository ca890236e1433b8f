/* Gives each C example of the manual its surroundings, and checks what it did. It runs on eight ranks. */
#include "lib/link/sim/sim.h"

#include <plait/sharing.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __func__)

static plait_group *job;

static void require(bool holds, const char *condition, const char *example)
{
    if (!holds) {
        fprintf(stderr, "%s: %s is false. %s\n", example, condition, plait_last_error());
        exit(EXIT_FAILURE);
    }
}

static int sum_of_ones(plait_group *group)
{
    int32_t sum = 1;

    REQUIRE(plait_allreduce(group, &sum, &sum, 1, PLAIT_I32, PLAIT_SUM, NULL) == PLAIT_OK);
    return sum;
}

static void first(void)
{
    float gradients[] = {1, 2};
    size_t count = 2;
#include "first.inc"
    REQUIRE(gradients[0] == 8 && gradients[1] == 16);
}

static void dedicated(plait_group *world)
{
    plait_group *evens = NULL;
#include "dedicated.inc"
    REQUIRE(sum_of_ones(evens) == 4);
    plait_group_free(evens);
}

static void publish(plait_address *address)
{
    REQUIRE(plait_broadcast(job, address, sizeof *address, PLAIT_U8, 0, NULL) == PLAIT_OK);
}

static void streams(int rank)
{
    plait_address address;
    plait_stream *stream = NULL;

    if (rank == 0) {
        plait_listener *listener;
        plait_envelope envelope = {0};
        char buffer[16] = "";
#include "listener.inc"
        REQUIRE(envelope.count == 5 && !strcmp(buffer, "hello"));
        plait_listener_close(listener);
    } else {
        publish(&address);
    }
    if (rank == 1) {
#include "caller.inc"
    }
    REQUIRE(rank > 1 || plait_stream_close(stream) == PLAIT_OK);
}

__attribute__((unused)) static void gpu(plait_stream *stream, void *pointer, size_t bytes, int fd)
{
    plait_gpu_memory *memory;
    plait_envelope envelope;
#include "gpu.inc"
}

/* The running job stands in for MPI. */
typedef plait_group *MPI_Comm;
#define MPI_SUCCESS PLAIT_OK
#define MPI_Allgather(send, count, type, recv, recv_count, recv_type, group)                                 \
    plait_allgather(group, send, recv, count, PLAIT_U8, NULL)
#include "allgather.inc"

static plait_group *meet(int rank, int size)
{
    MPI_Comm communicator = job;
    plait_config *config;
    plait_group *world = NULL;
#include "meet.inc"
    plait_config_free(config);
    REQUIRE(sum_of_ones(world) == size);
    return world;
}

static void shrink(plait_group *group)
{
    plait_group *broken = group;
    float gradients[1] = {0};
    float sums[1];
    size_t count = 1;

    REQUIRE(plait_barrier(job, NULL) == PLAIT_OK && plait_abort(group) == PLAIT_OK);
#include "shrink.inc"
    REQUIRE(group != broken && sum_of_ones(group) == 8);
    plait_finalize(group);
}

/* Rank 0 starts a job of its own, which rank 1 joins. */
static void joining(int rank)
{
    plait_address address;
    plait_listener *listener = NULL;
    plait_group *group = NULL;
    plait_config *config;

    if (rank == 0) {
        plait_config_create(&config);
        plait_config_set(config, "PLAIT_SIZE", "1");
        REQUIRE(plait_init(config, &group) == PLAIT_OK &&
                plait_listen(NULL, &address, &listener) == PLAIT_OK);
        plait_config_free(config);
    }
    publish(&address);

    while (plait_size(group) == 1) {
        plait_group *next = NULL;
        int sponsor = 0;
#include "admit.inc"
    }
    if (rank == 1) {
#include "join.inc"
    }

    REQUIRE(rank > 1 || (sum_of_ones(group) == 2 && plait_finalize(group) == PLAIT_OK));
    REQUIRE(rank > 0 || plait_listener_close(listener) == PLAIT_OK);
}

static void planning(void)
{
    plait_problem *problem;
    plait_plan *plan = NULL;
    uint64_t samples = 0;
#include "plan.inc"
    REQUIRE(samples == 16);
    plait_plan_free(plan);
    plait_problem_free(problem);
}

static void collect(float *samples, size_t count)
{
    for (size_t index = 0; index < count; index++)
        samples[index] = 3;
}

static void train(float *model, const float *batch, size_t count)
{
    if (count)
        *model += batch[count - 1];
}

static void sharing(plait_group *group)
{
    float samples[4];
    float batch[8 * 4];
    float model[1] = {0};
    size_t sample_bytes = sizeof(float), count = 4, room = 32, weights = 1, batch_count = 0;
    uint64_t steps = 3;
    int period = 1;
    plait_sharer *sharer;
#include "share.inc"
    REQUIRE(*model > 8.99F && *model < 9.01F);
    plait_sharer_free(sharer);
}

static void schedule_turn(void *rank)
{
    (void)rank;
}

static void start_rank(bool *rank, const struct verbs_api *verbs)
{
    *rank = verbs != NULL;
}

static void simulating(void)
{
    bool rank[1] = {false};
#include "simulate.inc"
    REQUIRE(*rank);
}

int main(void)
{
    first();
    REQUIRE(plait_init(NULL, &job) == PLAIT_OK && plait_size(job) == 8);

    int rank = plait_rank(job);

    if (rank % 2 == 0)
        dedicated(job);
    streams(rank);
    shrink(meet(rank, 8));
    joining(rank);
    sharing(job);
    planning();
    simulating();
    REQUIRE(plait_barrier(job, NULL) == PLAIT_OK);
    return plait_finalize(job);
}
