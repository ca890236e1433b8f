#include "bench/collective/trial.h"

#include "bench/collective/pattern.h"
#include "lib/base/error.h"

#include <stdlib.h>

plait_status trial_create(const struct collective *collective, plait_group *group, struct trial *out)
{
    int ranks = plait_size(group);
    size_t *counts = collective->is_uneven ? calloc(2 * (size_t)ranks, sizeof *counts) : NULL;

    if (collective->is_uneven && !counts)
        return fail_out_of_memory();

    *out = (struct trial){
        .collective = collective,
        .group = group,
        .rank = plait_rank(group),
        .problem.ranks = ranks,
        .root = -1,
        .counts = counts,
        .offsets = counts ? counts + ranks : NULL,
    };
    return PLAIT_OK;
}

void trial_destroy(struct trial *trial)
{
    free(trial->counts);
}

static size_t width_of(const struct trial *trial)
{
    return plait_type_size(trial->problem.type->id);
}

void trial_set_count(struct trial *trial, size_t count)
{
    const struct collective *collective = trial->collective;
    int ranks = trial->problem.ranks;
    size_t offset = 0;

    trial->count = count;
    trial->bytes = count * width_of(trial) * (collective_has_parts(collective) ? (size_t)ranks : 1);

    for (int peer = 0; trial->counts && peer < ranks; peer++) {
        /* In an all-to-all both ends of a pair find the same size, and every rank the same total. */
        int index = (peer + (collective->splits && collective->joins ? trial->rank : 0)) % ranks;

        trial->counts[peer] = uneven_offset(count, index + 1, ranks) - uneven_offset(count, index, ranks);
        trial->offsets[peer] = offset;
        offset += trial->counts[peer];
    }
}

static size_t part_count(const struct trial *trial, int peer)
{
    return trial->counts ? trial->counts[peer] : trial->count;
}

static void *part_of(const struct trial *trial, void *buffer, int peer)
{
    size_t offset = trial->offsets ? trial->offsets[peer] : (size_t)peer * trial->count;

    return (char *)buffer + offset * width_of(trial);
}

static int input_parts(const struct trial *trial)
{
    if (trial->collective->from_root && trial->rank != trial->root)
        return 0;
    return trial->collective->splits ? trial->problem.ranks : 1;
}

static int output_parts(const struct trial *trial)
{
    if (trial->collective->to_root && trial->rank != trial->root)
        return 0;
    return trial->collective->joins ? trial->problem.ranks : 1;
}

static size_t bytes_of_parts(const struct trial *trial, int parts)
{
    return parts > 1 ? trial->bytes : (size_t)parts * part_count(trial, trial->rank) * width_of(trial);
}

size_t trial_input_bytes(const struct trial *trial)
{
    return bytes_of_parts(trial, input_parts(trial));
}

size_t trial_output_bytes(const struct trial *trial)
{
    return bytes_of_parts(trial, output_parts(trial));
}

void trial_set_in_place(struct trial *trial, void *buffer)
{
    const struct collective *collective = trial->collective;
    void *own_part = collective_has_parts(collective) ? part_of(trial, buffer, trial->rank) : buffer;

    trial->send = collective->splits ? buffer : own_part;
    trial->receive = collective->joins ? buffer : own_part;
}

/* Each destination has values of its own, so a part for the wrong rank shows. */
static struct problem problem_for(const struct trial *trial, int destination)
{
    struct problem problem = trial->problem;

    if (trial->collective->splits)
        problem.run = scramble(problem.run, (uint64_t)destination);
    return problem;
}

/* A reduction costs a draw for each rank. It is kept, since a simulation's ranks all ask for the same one. */
static const struct pattern *reduction_of(const struct problem *problem, size_t count)
{
    static struct problem latest;
    static struct pattern pattern;

    if (latest.type != problem->type || latest.op != problem->op || latest.ranks != problem->ranks ||
        latest.run != problem->run || pattern.count != count)
        pattern_of_reduction(problem, count, &pattern);
    latest = *problem;
    return &pattern;
}

static const struct pattern *expected_part(const struct trial *trial, int part, struct pattern *scratch)
{
    const struct collective *collective = trial->collective;
    struct problem problem = problem_for(trial, trial->rank);
    size_t count = part_count(trial, collective->joins ? part : trial->rank);

    if (collective->reduces)
        return reduction_of(&problem, count);

    pattern_of_rank(&problem, collective->joins ? part : trial->root, count, scratch);
    return scratch;
}

void trial_prepare(const struct trial *trial)
{
    struct pattern pattern;

    for (int part = 0; part < output_parts(trial); part++)
        pattern_poison(expected_part(trial, part, &pattern), part_of(trial, trial->receive, part));

    for (int part = 0; part < input_parts(trial); part++) {
        struct problem problem = problem_for(trial, part);

        pattern_of_rank(&problem, trial->rank,
                        part_count(trial, trial->collective->splits ? part : trial->rank), &pattern);
        pattern_write(&pattern, part_of(trial, trial->send, part));
    }

    if (trial->problem.op && trial->problem.op->id == PLAIT_SCALED_SUM)
        plait_group_set_scale(trial->group, scale_of_rank(trial->rank));
}

uint64_t trial_count_wrong(const struct trial *trial)
{
    struct pattern pattern;
    uint64_t wrong = 0;

    for (int part = 0; part < output_parts(trial); part++)
        wrong +=
            pattern_count_wrong(expected_part(trial, part, &pattern), part_of(trial, trial->receive, part));
    return wrong;
}
