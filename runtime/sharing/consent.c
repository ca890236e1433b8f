#include "runtime/sharing/consent.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    VALUE_TEXT_MAX = 32
};

static const char *const call_names[SHARING_CALLS] = {
    [SHARING_PLAN] = "plait_sharer_plan",
    [SHARING_MOVE] = "plait_sharer_move",
    [SHARING_STEP] = "plait_sharer_step",
    [SHARING_AVERAGE] = "plait_sharer_average",
};

static const struct {
    const char *name;
    const char *values[2];
} conditions[CONDITIONS] = {
    [CONDITION_SAMPLE_BYTES] = {.name = "the bytes of a sample"},
    [CONDITION_PERIOD] = {.name = "the period"},
    [CONDITION_OBJECTIVE] = {"the objective", {"PLAIT_LEAST_COST", "PLAIT_SHORTEST_STEP"}},
    [CONDITION_ERROR_TERM] = {"the error term", {"PLAIT_TERM_LINEAR", "PLAIT_TERM_CONVEX"}},
    [CONDITION_DISCARDING] = {"discarding", {"forbidden it", "allowed it"}},
    [CONDITION_PLAN] = {.name = "the digest of their plan"},
    [CONDITION_MODEL_COUNT] = {.name = "the model's count"},
    [CONDITION_MODEL_TYPE] = {.name = "the model's type"},
    [CONDITION_STEP] = {.name = "the number of the step"},
};

static const char *name_call(const struct statement *statement)
{
    return statement->call < SHARING_CALLS ? call_names[statement->call] : "another collective";
}

static const char *name_value(enum condition condition, uint64_t value, char text[VALUE_TEXT_MAX])
{
    if (condition == CONDITION_MODEL_TYPE)
        return type_name((plait_type)value);
    if (value < LENGTH_OF(conditions->values) && conditions[condition].values[value])
        return conditions[condition].values[value];
    snprintf(text, VALUE_TEXT_MAX, "%" PRIu64, value);
    return text;
}

static plait_status compare_with_first(const struct team *team, const struct statement *statements, int rank)
{
    int first = team_job_rank(team, 0);
    int other = team_job_rank(team, rank);
    const char *host = team_name(team, rank)->host;

    if (statements[rank].call != statements->call)
        return fail(
            PLAIT_ERROR_MISMATCH,
            "Ranks differ in their call: rank %d is in %s, and rank %d on %s in %s. They need the same "
            "period, and plait_sharer_average first on a new group.",
            first, name_call(statements), other, host, name_call(&statements[rank]));

    for (enum condition condition = 0; condition < CONDITIONS; condition++) {
        uint64_t expected = statements->conditions[condition];
        uint64_t found = statements[rank].conditions[condition];
        char texts[2][VALUE_TEXT_MAX];

        if (found != expected)
            return fail(PLAIT_ERROR_MISMATCH,
                        "In %s ranks differ in %s: rank %d has %s, and rank %d on %s has %s.",
                        name_call(statements), conditions[condition].name, first,
                        name_value(condition, expected, texts[0]), other, host,
                        name_value(condition, found, texts[1]));
    }
    return PLAIT_OK;
}

static plait_status hear_refusal(plait_group *group, int rank, char reason[ERROR_TEXT_MAX])
{
    plait_status status = plait_broadcast(group, reason, ERROR_TEXT_MAX, PLAIT_U8, rank, NULL);

    if (status != PLAIT_OK)
        return status;
    return fail(PLAIT_ERROR_ARGUMENT, "Rank %d on %s has a bad argument. %.*s",
                team_job_rank(&group->team, rank), team_name(&group->team, rank)->host, ERROR_TEXT_MAX - 1,
                reason);
}

static plait_status exchange(plait_group *group, const struct statement *own, struct statement *statements,
                             char reason[ERROR_TEXT_MAX])
{
    plait_status status = plait_allgather(group, own, statements, sizeof *own, PLAIT_U8, NULL);

    if (status != PLAIT_OK)
        return own->refuses
                   ? fail(status, "%s The other ranks could not be told. %s", reason, plait_last_error())
                   : status;

    for (int rank = 0; rank < group->team.size; rank++) {
        if (statements[rank].refuses)
            return hear_refusal(group, rank, reason);
    }
    for (int rank = 1; rank < group->team.size && status == PLAIT_OK; rank++)
        status = compare_with_first(&group->team, statements, rank);
    return status;
}

plait_status consent_seek(plait_sharer *sharer, plait_group *group, struct statement *own)
{
    char reason[ERROR_TEXT_MAX];

    own->conditions[CONDITION_SAMPLE_BYTES] = sharer->sample_bytes;
    own->conditions[CONDITION_PERIOD] = sharer->period;
    return exchange(group, own, sharer->statements, reason);
}

plait_status consent_refuse(plait_group *group, plait_status cause)
{
    struct statement own = {.refuses = true};
    struct statement *statements =
        cause == PLAIT_ERROR_RESOURCE ? NULL : calloc((size_t)group->team.size, sizeof *statements);
    char reason[ERROR_TEXT_MAX] = "";

    if (!statements)
        return break_for_memory(group);
    snprintf(reason, sizeof reason, "%s", plait_last_error());

    plait_status status = exchange(group, &own, statements, reason);

    free(statements);
    return status;
}
