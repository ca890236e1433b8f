#include "bench/sim/exercise.h"

#include "bench/sim/cluster.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"

#include <string.h>

/* An input is its rank's weight times its place's. Both are odd, so a part that is missing from a sum, or
 * added twice, always shows. */
static uint32_t rank_weight(const struct exercise *exercise, int rank)
{
    return (uint32_t)hash_combine(exercise->tag, (uint64_t)rank) | 1;
}

static uint32_t place_weight(size_t index)
{
    return (uint32_t)index * 0x9e3779b2U + 1;
}

/* Four at a time, since tests spend much of their time here. The values rise in equal steps. */
static void fill(uint32_t *values, size_t count, uint32_t weight, size_t first_place)
{
    typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));
    uint32_t step = weight * (place_weight(1) - place_weight(0));
    quad next = weight * place_weight(first_place) + step * (quad){0, 1, 2, 3};
    size_t index = 0;

    for (; count - index >= 4; index += 4, next += 4 * step)
        *(quad *)&values[index] = next;
    for (; index < count; index++)
        values[index] = weight * place_weight(first_place + index);
}

static uint64_t count_unlike(const uint32_t *values, size_t count, uint32_t weight, size_t first_place)
{
    uint32_t expected[1024];
    uint64_t wrong = 0;

    for (size_t start = 0; start < count; start += LENGTH_OF(expected)) {
        size_t length = smaller(count - start, LENGTH_OF(expected));

        fill(expected, length, weight, first_place + start);
        if (!memcmp(values + start, expected, length * sizeof *values))
            continue;
        for (size_t index = 0; index < length; index++)
            wrong += values[start + index] != expected[index];
    }
    return wrong;
}

size_t exercise_length(const struct exercise *exercise)
{
    if (exercise->kind == EXERCISE_BARRIER)
        return 0;
    return exercise->count * (exercise->kind == EXERCISE_ALLTOALL ? (size_t)exercise->size : 1);
}

static bool has_one_buffer(const struct exercise *exercise)
{
    return exercise->kind == EXERCISE_BROADCAST ||
           (exercise->in_place && exercise->kind != EXERCISE_MESSAGES);
}

static plait_status allocate(const struct exercise *exercise, plait_group *group, uint32_t **out)
{
    size_t length = larger(exercise_length(exercise), 1);

    if (exercise->registered)
        return plait_alloc(group, length * sizeof **out, (void **)out);

    *out = calloc(length, sizeof **out);
    return *out ? PLAIT_OK : fail_out_of_memory();
}

static plait_status prepare_part(const struct exercise *exercise, int rank)
{
    struct part *part = &exercise->parts[rank];
    plait_status status = allocate(exercise, part->group, &part->send);

    if (status != PLAIT_OK)
        return status;

    fill(part->send, exercise_length(exercise), rank_weight(exercise, rank), 0);
    if (!has_one_buffer(exercise))
        return allocate(exercise, part->group, &part->recv);

    part->recv = part->send;
    return PLAIT_OK;
}

plait_status exercise_prepare(struct exercise *exercise, struct cluster *cluster, plait_group *const *groups)
{
    int size = groups ? plait_size(groups[0]) : cluster->size;

    exercise->size = 0;
    exercise->parts = calloc((size_t)size, sizeof *exercise->parts);
    exercise->requests = calloc(2 * (size_t)size, sizeof(plait_request *));

    plait_status status = exercise->parts && exercise->requests ? PLAIT_OK : fail_out_of_memory();

    if (status == PLAIT_OK)
        exercise->size = size;
    for (int rank = 0; rank < size && status == PLAIT_OK; rank++) {
        exercise->parts[rank].group = groups ? groups[rank] : cluster->ranks[rank].world;
        status = prepare_part(exercise, rank);
    }
    if (status != PLAIT_OK)
        exercise_free(exercise);
    return status;
}

static int distance(const struct exercise *exercise)
{
    return exercise->size > 1 ? 1 + exercise->root % (exercise->size - 1) : 0;
}

static plait_status start_messages(struct exercise *exercise, int rank, plait_request **requests)
{
    const struct part *part = &exercise->parts[rank];
    plait_status status =
        plait_send(part->group, part->send, exercise->count, PLAIT_U32,
                   (rank + distance(exercise)) % exercise->size, exercise->tag, &requests[0]);

    if (status != PLAIT_OK)
        return status;
    return plait_recv(part->group, part->recv, exercise->count, PLAIT_U32, PLAIT_ANY_SOURCE, exercise->tag,
                      NULL, &requests[1]);
}

plait_status exercise_start_rank(struct exercise *exercise, int rank)
{
    const struct part *part = &exercise->parts[rank];
    plait_request **request = &exercise->requests[2 * (size_t)rank];
    size_t count = exercise->count;

    switch (exercise->kind) {
    case EXERCISE_ALLREDUCE:
        return plait_allreduce(part->group, part->send, part->recv, count, PLAIT_U32, PLAIT_SUM, request);
    case EXERCISE_BROADCAST:
        return plait_broadcast(part->group, part->recv, count, PLAIT_U32, exercise->root, request);
    case EXERCISE_ALLTOALL:
        return plait_alltoall(part->group, part->send, part->recv, count, PLAIT_U32, request);
    case EXERCISE_BARRIER:
        return plait_barrier(part->group, request);
    default:
        return start_messages(exercise, rank, request);
    }
}

plait_status exercise_start(struct exercise *exercise)
{
    plait_status status = PLAIT_OK;

    for (int rank = 0; rank < exercise->size && status == PLAIT_OK; rank++)
        status = exercise_start_rank(exercise, rank);
    return status;
}

plait_status exercise_finish(struct exercise *exercise, struct cluster *cluster)
{
    size_t count = 2 * (size_t)exercise->size;
    plait_status status = cluster_finish(cluster, exercise->requests, count);

    if (status != PLAIT_OK)
        return status;

    /* Downwards, so that plait_last_error ends up as the lowest rank's. */
    for (size_t index = count; index--;) {
        plait_status outcome = exercise->requests[index] ? plait_wait(exercise->requests[index]) : PLAIT_OK;

        exercise->requests[index] = NULL;
        if (outcome != PLAIT_OK)
            status = exercise->parts[index / 2].status = outcome;
    }
    return status;
}

static uint64_t count_wrong_results(const struct exercise *exercise, int rank, uint32_t all_weights)
{
    const uint32_t *results = exercise->parts[rank].recv;
    size_t count = exercise->count;
    int size = exercise->size;
    uint64_t wrong = 0;

    switch (exercise->kind) {
    case EXERCISE_ALLREDUCE:
        return count_unlike(results, count, all_weights, 0);
    case EXERCISE_BROADCAST:
        return count_unlike(results, count, rank_weight(exercise, exercise->root), 0);
    case EXERCISE_ALLTOALL:
        for (int source = 0; source < size; source++)
            wrong += count_unlike(results + (size_t)source * count, count, rank_weight(exercise, source),
                                  (size_t)rank * count);
        return wrong;
    case EXERCISE_MESSAGES:
        return count_unlike(results, count, rank_weight(exercise, (rank + size - distance(exercise)) % size),
                            0);
    default:
        return 0;
    }
}

uint64_t exercise_count_wrong(const struct exercise *exercise)
{
    uint32_t all_weights = 0;
    uint64_t wrong = 0;

    for (int rank = 0; rank < exercise->size; rank++)
        all_weights += rank_weight(exercise, rank);

    for (int rank = 0; rank < exercise->size; rank++) {
        wrong += count_wrong_results(exercise, rank, all_weights);
        if (!has_one_buffer(exercise))
            wrong += count_unlike(exercise->parts[rank].send, exercise_length(exercise),
                                  rank_weight(exercise, rank), 0);
    }
    return wrong;
}

static void release(const struct exercise *exercise, plait_group *group, uint32_t *buffer)
{
    if (exercise->registered)
        plait_free(group, buffer);
    else
        free(buffer);
}

void exercise_free(struct exercise *exercise)
{
    for (int rank = 0; rank < exercise->size; rank++) {
        const struct part *part = &exercise->parts[rank];

        if (part->recv != part->send)
            release(exercise, part->group, part->recv);
        release(exercise, part->group, part->send);
    }
    free(exercise->parts);
    free(exercise->requests);
    exercise->size = 0;
    exercise->parts = NULL;
    exercise->requests = NULL;
}
