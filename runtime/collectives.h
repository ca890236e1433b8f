/* What the public collectives share. Each checks its arguments and hands the call to the collective layer. */
#ifndef PLAIT_RUNTIME_COLLECTIVES_H
#define PLAIT_RUNTIME_COLLECTIVES_H

#include "runtime/calls.h"
#include "runtime/gpu.h"

/* Checks all but the buffers, and fills in `*out`. `op` and `root` are 0 for a call that has none. */
static inline __attribute__((always_inline)) plait_status check_call(const plait_group *group, enum call call,
                                                                     plait_type type, plait_op op, int root,
                                                                     const char *name, struct signature *out)
{
    plait_status status = check_handle(group, name);

    if (status == PLAIT_OK)
        status = check_type(type, name);
    if (status == PLAIT_OK)
        status = check_rank(&group->team, root, name, "root");
    if (status != PLAIT_OK)
        return status;

    if ((unsigned)op >= OP_COUNT)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the operator %d. Allowed: PLAIT_SUM to PLAIT_SCALED_SUM.", name, (int)op);
    if (!group->runtime->league.kernels->combine[type][op])
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot apply %s to %s. %s", name, op_name(op), type_name(type),
                    op == PLAIT_SCALED_SUM ? "It takes floating-point types only."
                                           : "The bitwise operators take integer types only.");
    if ((call == CALL_ALLREDUCE || call == CALL_ALLREDUCE_MANY || call == CALL_REDUCE) &&
        group->team.is_reproducible && algorithm_learns(group->team.algorithm))
        return fail(
            PLAIT_ERROR_ARGUMENT,
            "%s cannot be reproducible with PLAIT_ALGO=%s, which combines the ranks in the order that "
            "they arrive. Unset PLAIT_REPRODUCIBLE, or choose another algorithm.",
            name, algorithm_name(group->team.algorithm));

    *out = (struct signature){
        .root = (uint32_t)root, .call = (uint8_t)call, .type = (uint8_t)type, .op = (uint8_t)op};
    return PLAIT_OK;
}

static inline plait_status fail_overlap(const char *name)
{
    return fail(
        PLAIT_ERROR_ARGUMENT,
        "%s was given buffers that overlap. What it writes must lie apart from all else, or be in place.",
        name);
}

/* It takes `arguments->arrays`, even on failure. */
static inline __attribute__((always_inline)) plait_status
submit(plait_group *group, const struct collective *arguments, plait_request **handle)
{
    static char nothing; /* For NULL buffers, to which even 0 may not be added. */
    plait_request local;
    plait_request *request = request_enter(group, &local, handle);

    if (!request) {
        free(arguments->arrays);
        return break_for_memory(group);
    }

    struct collective *collective = &request->collective;

    /* Field by field, so that a short call's arguments stay in registers. */
    collective->signature = arguments->signature;
    collective->send = arguments->send ? arguments->send : &nothing;
    collective->recv = arguments->recv ? arguments->recv : &nothing;
    collective->count = arguments->count;
    collective->longest = arguments->longest;
    collective->total = arguments->total;
    collective->send_parts = arguments->send_parts;
    collective->recv_parts = arguments->recv_parts;
    collective->buckets = arguments->buckets;
    collective->bucket_count = arguments->bucket_count;
    collective->arrays = arguments->arrays;
    if (group->runtime->gpu_span_count && gpu_check_collective(group, collective) != PLAIT_OK) {
        free(collective->arrays);
        return request_refuse(request, handle, PLAIT_ERROR_ARGUMENT);
    }
    collective_start(&group->team, collective);
    return request_leave(request, handle);
}

#endif
