#include "values.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A prime, so that a piece in the wrong place has the wrong values, and small enough for exact sums. */
    PERIOD = 8191
};

static const struct shape {
    const char *name;
    bool sums;
    bool splits; /* The input has a part for each rank. */
    bool joins;  /* The output has a part from each rank. */
    bool from_root;
    bool to_root;
} shapes[] = {
    [ALLREDUCE] = {"allreduce", .sums = true},
    [REDUCE] = {"reduce", .sums = true, .to_root = true},
    [BROADCAST] = {"broadcast", .from_root = true},
    [REDUCE_SCATTER] = {"reduce_scatter", .sums = true, .splits = true},
    [ALLGATHER] = {"allgather", .joins = true},
    [GATHER] = {"gather", .joins = true, .to_root = true},
    [SCATTER] = {"scatter", .splits = true, .from_root = true},
    [ALLTOALL] = {"alltoall", .splits = true, .joins = true},
    [INCAST] = {"incast", .joins = true, .to_root = true},
};

/* Element i is `slope` * ((first + i) % PERIOD) + `base`. */
struct sawtooth {
    size_t first;
    int slope;
    int base;
};

static size_t most_parts(const struct call *call)
{
    const struct shape *shape = &shapes[call->collective];

    return shape->splits || shape->joins ? call->ranks : 1;
}

void call_shape(struct call *call, const char *collective, size_t bytes)
{
    for (call->collective = 0; strcmp(collective, shapes[call->collective].name) != 0; call->collective++) {
        if (call->collective == INCAST)
            errx(EXIT_FAILURE, "'%s' is not a collective.", collective);
    }
    call->count = bytes / sizeof(float) / (call->collective == INCAST ? 1 : most_parts(call));
}

size_t call_bytes(const struct call *call)
{
    return most_parts(call) * call->count * sizeof(float);
}

static size_t input_count(const struct call *call)
{
    const struct shape *shape = &shapes[call->collective];

    if (shape->from_root && call->rank != ROOT)
        return 0;
    return call->count * (shape->splits ? call->ranks : 1);
}

static int output_parts(const struct call *call)
{
    const struct shape *shape = &shapes[call->collective];

    if (call->rank == ROOT ? call->collective == BROADCAST : shape->to_root)
        return 0;
    return shape->joins ? call->ranks : 1;
}

static struct sawtooth input(int rank, int generation)
{
    return (struct sawtooth){0, 1, rank + generation};
}

static struct sawtooth output(const struct call *call, int part, int generation)
{
    const struct shape *shape = &shapes[call->collective];
    struct sawtooth values = input(shape->joins ? part : ROOT, generation);

    if (shape->splits)
        values.first = call->rank * call->count;
    if (shape->sums) {
        values.slope = call->ranks;
        values.base = call->ranks * generation + call->ranks * (call->ranks - 1) / 2;
    }
    return values;
}

/* Makes one period, of which a buffer is copies. Returns how much of it `count` elements use. */
static size_t make_period(struct sawtooth values, size_t count, float *period)
{
    size_t length = count < PERIOD ? count : PERIOD;

    for (size_t i = 0; i < length; i++)
        period[i] = (float)(values.slope * (int)((values.first + i) % PERIOD) + values.base);
    return length;
}

static void write_values(float *buffer, size_t count, struct sawtooth values)
{
    size_t length = make_period(values, count, buffer);

    for (size_t at = length; at < count; at += length)
        memcpy(buffer + at, buffer, (count - at < length ? count - at : length) * sizeof(float));
}

static void check_values(const struct call *call, const char *what, const float *buffer, size_t count,
                         struct sawtooth values)
{
    float period[PERIOD];
    size_t length = make_period(values, count, period);

    for (size_t at = 0; at < count; at += length) {
        size_t stretch = count - at < length ? count - at : length;

        if (memcmp(buffer + at, period, stretch * sizeof(float)) == 0)
            continue;
        for (size_t i = 0; i < stretch; i++) {
            if (buffer[at + i] != period[i])
                errx(EXIT_FAILURE, "Wrong %s of %s on rank %d: element %zu of %zu is %g, not %g.", what,
                     shapes[call->collective].name, call->rank, at + i, count, buffer[at + i], period[i]);
        }
    }
}

void call_fill(const struct call *call, int generation)
{
    write_values(call->send, input_count(call), input(call->rank, generation));
    write_values(call->recv, output_parts(call) * call->count, (struct sawtooth){.base = -1});
}

void call_check(const struct call *call, int generation)
{
    for (int part = 0; part < output_parts(call); part++)
        check_values(call, "output", call->recv + part * call->count, call->count,
                     output(call, part, generation));
    check_values(call, "input", call->send, input_count(call), input(call->rank, generation));
}
