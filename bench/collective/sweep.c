#include "bench/collective/sweep.h"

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

    trial->send = sweep->buffers.send;
    trial->receive = sweep->buffers.receive;

    plait_status status = measure_and_judge(sweep, trial, &result.out_of_place);

    trial_set_in_place(trial, sweep->buffers.receive);
    if (status == PLAIT_OK && !sweep->collective->needs_two_buffers)
        status = measure_and_judge(sweep, trial, &result.in_place);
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

static plait_status run_ops(struct sweep *sweep, struct trial *trial)
{
    const struct reduction_op *wanted = sweep->options->op;
    plait_status status = PLAIT_OK;

    if (!sweep->collective->reduces)
        return run_roots(sweep, trial);

    for (const struct reduction_op *op = reduction_ops; op->name && status == PLAIT_OK; op++) {
        trial->problem.op = op;
        if ((!wanted || wanted == op) && op_takes_type(op, trial->problem.type))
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

plait_status sweep_run(struct sweep *sweep)
{
    struct trial trial = {0};
    uint64_t cycles = sweep->options->cycles ? (uint64_t)sweep->options->cycles : UINT64_MAX;
    plait_status status = trial_create(sweep->collective, sweep->group, &trial);

    for (uint64_t cycle = 0; cycle < cycles && status == PLAIT_OK; cycle++)
        status = run_types(sweep, &trial);
    trial_destroy(&trial);
    return status;
}
