#include "runtime/status/blame.h"

#include "lib/base/error.h"

/* One rank's side of one group. */
struct side {
    const struct plight *plight;
    uint32_t rank;
};

struct role {
    bool is_missed; /* A long call cannot go on until this rank does something. */
    bool misses;    /* It is in such a call itself. */
    bool is_lost;   /* Its loss has broken a group. */
};

struct inquest {
    const struct survey *survey;
    struct role *roles;
    bool has_long_call;
    bool has_broken_group;
};

static int compare_sides(const void *left_side, const void *right_side)
{
    const struct side *left = left_side;
    const struct side *right = right_side;

    if (left->plight->id != right->plight->id)
        return left->plight->id < right->plight->id ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static bool is_long(const struct pending *pending)
{
    return pending->count && pending->age >= LONG_CALL;
}

static bool is_behind(const struct plight *plight, const struct plight *other)
{
    return (int32_t)(plight->calls_started - other->calls_started) < 0;
}

/* A call with a root may be able to end without most of the ranks. */
static bool needs_everyone(const struct plight *plight)
{
    return is_long(&plight->collective) && !plight->is_in_council &&
           !call_has_root(plight->collective.signature.call);
}

static void miss(struct inquest *inquest, uint32_t waiter, uint32_t rank)
{
    inquest->roles[waiter].misses = true;
    inquest->roles[rank].is_missed = true;
}

static void weigh_collective(struct inquest *inquest, const struct side *side, const struct side *sides,
                             size_t count)
{
    const struct plight *ours = side->plight;

    for (int index = 0; index < ours->collective.awaited_count; index++) {
        struct side wanted = {ours, ours->collective.awaited[index]};
        const struct side *found = bsearch(&wanted, sides, count, sizeof wanted, compare_sides);

        if (!found || (ours->is_in_council ? !found->plight->is_in_council : is_behind(found->plight, ours)))
            miss(inquest, side->rank, wanted.rank);
    }
}

static void weigh_side(struct inquest *inquest, const struct side *side, const struct side *sides,
                       size_t count)
{
    const struct plight *plight = side->plight;
    const struct pending *message = &plight->message;

    inquest->has_long_call |= is_long(&plight->collective) || is_long(message);
    if (is_long(&plight->collective))
        weigh_collective(inquest, side, sides, count);

    for (int index = 0; is_long(message) && index < message->awaited_count; index++) {
        if (!message->is_under_way ||
            inquest->survey->ranks[message->awaited[index]].presence != PRESENCE_ANSWERED)
            miss(inquest, side->rank, message->awaited[index]);
    }

    if (plight->is_broken && !plight->is_replaced) {
        inquest->has_broken_group = true;
        if (plight->culprit != NOBODY)
            inquest->roles[plight->culprit].is_lost = true;
    }
}

static void weigh_group(struct inquest *inquest, const struct side *sides, size_t count)
{
    const struct side *last = sides;
    const struct side *first = NULL; /* Of those that need everyone. */

    for (const struct side *side = sides; side < sides + count; side++) {
        weigh_side(inquest, side, sides, count);
        if (is_behind(side->plight, last->plight))
            last = side;
        if (needs_everyone(side->plight) && (!first || is_behind(first->plight, side->plight)))
            first = side;
    }

    for (const struct side *side = sides; first && side < sides + count; side++) {
        if (is_behind(side->plight, first->plight))
            miss(inquest, first->rank, side->rank);
        if (needs_everyone(side->plight) && is_behind(last->plight, side->plight))
            miss(inquest, side->rank, last->rank);
    }
}

static bool weigh_groups(struct inquest *inquest)
{
    const struct survey *survey = inquest->survey;
    size_t count = 0;

    for (uint32_t rank = 0; rank < survey->size; rank++)
        count += survey->ranks[rank].plight_count;

    struct side *sides = calloc(count + 1, sizeof *sides);
    struct side *side = sides;

    if (!sides)
        return false;

    for (uint32_t rank = 0; rank < survey->size; rank++) {
        for (size_t index = 0; index < survey->ranks[rank].plight_count; index++)
            *side++ = (struct side){&survey->ranks[rank].plights[index], rank};
    }
    qsort(sides, count, sizeof *sides, compare_sides);

    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && sides[end].plight->id == sides[start].plight->id)
            end++;
        weigh_group(inquest, sides + start, end - start);
    }
    free(sides);
    return true;
}

/* In the order that they are tried. */
enum suspicion {
    ENDS_A_CHAIN,
    IS_ELSEWHERE, /* It has only left a request pending. */
    IS_IN_A_CIRCLE,
    IS_SILENT,
    IS_LOST,
    SUSPICIONS
};

static bool is_suspect(const struct inquest *inquest, uint32_t rank, enum suspicion suspicion)
{
    const struct respondent *respondent = &inquest->survey->ranks[rank];
    const struct role *role = &inquest->roles[rank];

    switch (suspicion) {
    case ENDS_A_CHAIN:
        return role->is_missed && !role->misses;
    case IS_ELSEWHERE:
        return role->is_missed && !respondent->waiters;
    case IS_IN_A_CIRCLE:
        return role->is_missed;
    case IS_SILENT:
        return inquest->has_long_call && respondent->presence == PRESENCE_SILENT;
    default:
        return role->is_lost;
    }
}

static enum finding conclude(const struct inquest *inquest, bool *is_blamed)
{
    for (enum suspicion suspicion = 0; suspicion < SUSPICIONS; suspicion++) {
        bool is_found = false;

        for (uint32_t rank = 0; rank < inquest->survey->size; rank++) {
            is_blamed[rank] = is_suspect(inquest, rank, suspicion);
            is_found |= is_blamed[rank];
        }
        if (is_found && suspicion == IS_LOST)
            return FINDING_FAILED;
        if (is_found)
            return suspicion == IS_IN_A_CIRCLE ? FINDING_DEADLOCK : FINDING_HELD_UP;
    }
    if (inquest->has_broken_group)
        return FINDING_FAILED;
    return inquest->has_long_call ? FINDING_SLOW : FINDING_RUNNING;
}

plait_status blame_for_holdup(const struct survey *survey, struct blame *out)
{
    struct inquest inquest = {.survey = survey, .roles = calloc(survey->size, sizeof *inquest.roles)};
    bool *is_blamed = calloc(survey->size, sizeof *is_blamed);
    bool has_memory = inquest.roles && is_blamed && weigh_groups(&inquest);

    if (has_memory)
        *out = (struct blame){conclude(&inquest, is_blamed), is_blamed};
    else
        free(is_blamed);
    free(inquest.roles);
    return has_memory ? PLAIT_OK : fail_out_of_memory();
}
