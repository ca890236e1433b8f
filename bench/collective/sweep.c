#include "bench/collective/sweep.h"

#include "tools/progress.h"

/* The share of NCCL_TESTS_MIN_BW that is enough. */
#define BANDWIDTH_TOLERANCE 0.9

enum {
    PART_UNIT = 16 /* nccl-tests rounds a rank's part down to a multiple of these bytes. */
};

static plait_status measure_and_judge(struct sweep *sweep, struct trial *trial, struct measurement *out)
{
    struct verdict *verdict = &sweep->verdict;
    plait_status status = measure(sweep->options, trial, out);

    if (status != PLAIT_OK)
        return status;

    sweep->measurements++;
    verdict->wrong += out->wrong;
    verdict->mean_bus_bandwidth +=
        (out->bus_bandwidth - verdict->mean_bus_bandwidth) / (double)sweep->measurements;
    verdict->too_slow = verdict->mean_bus_bandwidth < BANDWIDTH_TOLERANCE * sweep->options->least_bandwidth;
    return PLAIT_OK;
}

static void set_size(struct trial *trial, size_t bytes)
{
    if (collective_has_parts(trial->collective))
        bytes = bytes / (size_t)trial->problem.ranks / PART_UNIT * PART_UNIT;
    trial_set_count(trial, bytes / plait_type_size(trial->problem.type->id));
}

static plait_status run_size(struct sweep *sweep, struct trial *trial, size_t bytes)
{
    set_size(trial, bytes);

    struct result result = {
        .bytes = trial->bytes,
        .count = trial->count,
        .type = trial->problem.type->name,
        .op = trial->problem.op ? trial->problem.op->name : "none",
        .root = trial->root,
        .checked = sweep->options->checks > 0,
    };

    if (plait_rank(sweep->group) == 0)
        progress_show(sweep->rows_done++, sweep->rows, "%s of %zu bytes", sweep->collective->name,
                      result.bytes);

    trial->send = sweep->buffers.send;
    trial->receive = sweep->buffers.receive;

    plait_status status = measure_and_judge(sweep, trial, &result.out_of_place);

    trial_set_in_place(trial, sweep->buffers.receive);
    if (status == PLAIT_OK && !sweep->collective->needs_two_buffers)
        status = measure_and_judge(sweep, trial, &result.in_place);
    progress_clear();
    if (status != PLAIT_OK)
        return status;

    if (sweep->prints_table)
        table_print_result(&result);
    if (sweep->report)
        report_add_result(sweep->report, &result);
    return PLAIT_OK;
}

static plait_status run_sizes(struct sweep *sweep, struct trial *trial)
{
    size_t bytes = sweep->options->least_bytes;
    plait_status status;

    do
        status = run_size(sweep, trial, bytes);
    while (status == PLAIT_OK && options_next_size(sweep->options, &bytes));
    return status;
}

static plait_status run_roots(struct sweep *sweep, struct trial *trial)
{
    int wanted = sweep->options->root;
    plait_status status = PLAIT_OK;

    if (!collective_has_root(sweep->collective))
        return run_sizes(sweep, trial);

    for (trial->root = 0; trial->root < trial->problem.ranks && status == PLAIT_OK; trial->root++) {
        if (wanted == EVERY_ROOT || wanted == trial->root)
            status = run_sizes(sweep, trial);
    }
    return status;
}

static bool runs_op(const struct options *options, const struct reduction_op *op,
                    const struct element_type *type)
{
    return (!options->op || options->op == op) && op_takes_type(op, type);
}

static plait_status run_ops(struct sweep *sweep, struct trial *trial)
{
    plait_status status = PLAIT_OK;

    if (!sweep->collective->reduces)
        return run_roots(sweep, trial);

    for (const struct reduction_op *op = reduction_ops; op->name && status == PLAIT_OK; op++) {
        trial->problem.op = op;
        if (runs_op(sweep->options, op, trial->problem.type))
            status = run_roots(sweep, trial);
    }
    return status;
}

static plait_status run_types(struct sweep *sweep, struct trial *trial)
{
    const struct element_type *wanted = sweep->options->type;
    plait_status status = PLAIT_OK;

    for (const struct element_type *type = element_types; type->name && status == PLAIT_OK; type++) {
        trial->problem.type = type;
        if (!wanted || wanted == type)
            status = run_ops(sweep, trial);
    }
    return status;
}

static uint64_t count_sizes(const struct options *options)
{
    uint64_t count = 1;

    if (options->step_factor == 1)
        return count + (options->most_bytes - options->least_bytes) / options->step_bytes;
    for (size_t bytes = options->least_bytes; options_next_size(options, &bytes);)
        count++;
    return count;
}

static uint64_t count_rows(const struct sweep *sweep)
{
    const struct options *options = sweep->options;
    bool every_root = collective_has_root(sweep->collective) && options->root == EVERY_ROOT;
    uint64_t roots = every_root ? (uint64_t)plait_size(sweep->group) : 1;
    uint64_t kinds = 0;

    for (const struct element_type *type = element_types; type->name; type++) {
        if (options->type && options->type != type)
            continue;
        kinds += !sweep->collective->reduces;
        for (const struct reduction_op *op = reduction_ops; sweep->collective->reduces && op->name; op++)
            kinds += runs_op(options, op, type);
    }
    return (uint64_t)options->cycles * kinds * roots * count_sizes(options);
}

plait_status sweep_run(struct sweep *sweep)
{
    struct trial trial = {0};
    uint64_t cycles = sweep->options->cycles ? (uint64_t)sweep->options->cycles : UINT64_MAX;
    plait_status status = trial_create(sweep->collective, sweep->group, &trial);

    sweep->rows = count_rows(sweep);
    for (uint64_t cycle = 0; cycle < cycles && status == PLAIT_OK; cycle++)
        status = run_types(sweep, &trial);
    trial_destroy(&trial);
    return status;
}
