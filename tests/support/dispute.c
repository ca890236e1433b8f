#include "tests/support/dispute.h"

#include "lib/reduce/reduce.h"

#include <stdio.h>

enum {
    PHRASE_MAX = 64
};

enum subject {
    ABOUT_KIND,
    ABOUT_COUNT,
    ABOUT_TYPE,
    ABOUT_OPERATOR,
    ABOUT_ROOT,
    SUBJECTS
};

/* Only the two ends of a pair know its count. */
static bool has_private_counts(enum trial_kind kind)
{
    return kind == GATHERV || kind == SCATTERV || kind == ALLTOALLV;
}

static uint64_t other_than(uint64_t value, uint64_t bound)
{
    return (value + 1 + below(bound - 1)) % bound;
}

/* One that is next to it, or one that may well get another algorithm. */
static size_t other_count(size_t count, size_t most)
{
    size_t other = one_in(2) ? count + 1 : one_in(3) ? 0 : of_any_magnitude(0, log2_down(most));

    return other == count ? count + 1 : other;
}

/* A part whose count both the dissenter and another rank use. */
static size_t draw_disputed_part(const struct dispute *dispute, size_t ranks)
{
    const struct trial *call = &dispute->calls[MAJORITY];
    size_t own = (size_t)dispute->dissenter;
    size_t other = other_than(own, ranks);

    if (call->kind == ALLTOALLV)
        return one_in(2) ? own * ranks + other : other * ranks + own;
    if (has_private_counts(call->kind))
        return call->root == dispute->dissenter ? other : own;
    return below(ranks);
}

static void change_a_count(struct dispute *dispute, size_t ranks, size_t most)
{
    struct trial *call = &dispute->calls[DISSENTER];
    size_t *counts = dispute->counts[DISSENTER];

    if (!kind_traits[call->kind].is_uneven) {
        call->count = other_count(call->count, most);
        return;
    }

    size_t part = dispute->disputed_part = draw_disputed_part(dispute, ranks);
    bool may_keep_sum = call->kind != ALLREDUCE_MANY && !has_private_counts(call->kind) && counts[part];

    if (may_keep_sum && one_in(2)) {
        counts[part]--;
        counts[other_than(part, ranks)]++;
    } else {
        counts[part] = other_count(counts[part], most);
    }
}

static bool applies(enum subject subject, enum trial_kind kind)
{
    if (subject == ABOUT_OPERATOR)
        return kind_traits[kind].reduces;
    if (subject == ABOUT_ROOT)
        return kind_traits[kind].has_root;
    return subject == ABOUT_KIND || kind != BARRIER;
}

static void dissent(struct dispute *dispute, size_t ranks, size_t most_bytes)
{
    struct trial *call = &dispute->calls[DISSENTER];
    enum subject subject;

    do
        subject = (enum subject)below(SUBJECTS);
    while (!applies(subject, call->kind));

    if (subject == ABOUT_KIND)
        call->kind = (enum trial_kind)other_than(call->kind, COLLECTIVE_KINDS);
    else if (subject == ABOUT_COUNT)
        change_a_count(dispute, ranks, most_bytes / plait_type_size(call->type));
    else if (subject == ABOUT_TYPE)
        call->type = (plait_type)(call->type ^ 1); /* It takes the same operators. */
    else if (subject == ABOUT_OPERATOR)
        call->op = (plait_op)other_than(smaller(call->op, PLAIT_AVG), PLAIT_AVG + 1);
    else
        call->root = (int)other_than((uint64_t)call->root, ranks);
}

void draw_dispute(const struct drawn_group *group, enum trial_kind kind, size_t most_bytes,
                  struct dispute *out)
{
    size_t ranks = (size_t)group->size;
    struct trial call = draw_call(group, kind, most_bytes);

    ck_assert_uint_le(ranks, DISPUTE_RANKS_MOST);
    call.buffer_count = ranks;
    *out = (struct dispute){.calls = {call, call}, .dissenter = (int)below(ranks)};
    for (size_t part = 0; part < ranks * ranks; part++)
        out->counts[MAJORITY][part] = out->counts[DISSENTER][part] = one_in(5) ? 0 : below(call.count + 1);
    for (enum party party = 0; party < PARTIES; party++)
        out->calls[party].counts = out->counts[party];
    dissent(out, ranks, most_bytes / ranks);
}

struct trial dispute_call_of(const struct dispute *dispute, int rank)
{
    return as_made_by(dispute->calls[rank == dispute->dissenter ? DISSENTER : MAJORITY], rank);
}

static size_t shown_count(const struct dispute *dispute, const struct trial *call, int ranks)
{
    size_t sum = 0;

    if (!kind_traits[call->kind].is_uneven)
        return call->count;
    if (has_private_counts(call->kind))
        return call->counts[dispute->disputed_part];
    for (int rank = 0; rank < ranks; rank++)
        sum += call->counts[rank];
    return sum;
}

/* What the error must say of one party's call. */
static void describe(const struct dispute *dispute, enum party party, int ranks, char phrase[PHRASE_MAX])
{
    const struct trial *call = &dispute->calls[party];
    const struct trial *other = &dispute->calls[!party];

    if (call->kind != other->kind)
        snprintf(phrase, PHRASE_MAX, " %s(", kind_traits[call->kind].name);
    else if (call->type != other->type)
        snprintf(phrase, PHRASE_MAX, "%s", type_name(call->type));
    else if (call->op != other->op)
        snprintf(phrase, PHRASE_MAX, ", %s", op_name(call->op));
    else if (call->root != other->root)
        snprintf(phrase, PHRASE_MAX, "root %d)", call->root);
    else
        snprintf(phrase, PHRASE_MAX, " %s(count %zu", kind_traits[call->kind].name,
                 shown_count(dispute, call, ranks));
}

static void assert_both_shown(const struct dispute *dispute, const struct trial *trial, plait_status status)
{
    char phrases[PARTIES][PHRASE_MAX];
    const char *error = status == PLAIT_OK ? "success" : plait_last_error();

    for (enum party party = 0; party < PARTIES; party++)
        describe(dispute, party, plait_size(trial->group), phrases[party]);
    if (status != PLAIT_ERROR_MISMATCH || !strstr(error, phrases[MAJORITY]) ||
        !strstr(error, phrases[DISSENTER]))
        trial_report(trial, "rank %d had \"%s\" and the others \"%s\", but the outcome was: %s",
                     dispute->dissenter, phrases[DISSENTER], phrases[MAJORITY], error);
}

void dispute_judge_call(const struct dispute *dispute, const struct trial *trial, plait_status status)
{
    if (status != PLAIT_OK || !(kind_traits[trial->kind].has_root || has_private_counts(trial->kind)))
        assert_both_shown(dispute, trial, status);
    trial_check(trial, status);
}

void dispute_judge_barrier(const struct dispute *dispute, struct trial *trial, plait_status status)
{
    assert_both_shown(dispute, trial, status);
    trial_free(trial);
}
