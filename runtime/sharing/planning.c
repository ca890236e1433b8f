/* Agreeing on a plan. Rank 0 gathers the costs and solves, so only it holds a number for every pair. */
#include "lib/base/random.h"
#include "runtime/sharing/consent.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SOLVER = 0
};

struct verdict {
    uint64_t status;
    uint64_t digest;
    double figures[PLAN_FIGURES];
    char error[ERROR_TEXT_MAX];
};

/* What one call needs for its duration. */
struct round {
    struct market market; /* Its arrays and `flows` are the solver's alone. */
    uint64_t *flows;
    struct price *links;
    uint64_t *received;
};

static const char call[] = "plait_sharer_plan";

static bool is_amount(double value)
{
    return value >= 0 && value <= PLAIT_PLAN_MAX_COST;
}

static bool is_cost(double value)
{
    return is_amount(value) || value == PLAIT_MEASURED;
}

static plait_status check_stated(const plait_sharer *sharer)
{
    if (!is_cost(sharer->compute.cost))
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the compute cost %g. Allowed: 0 to %g, or PLAIT_MEASURED.", call,
                    sharer->compute.cost, PLAIT_PLAN_MAX_COST);
    for (int rank = 0; rank < sharer->size; rank++) {
        if (!is_cost(sharer->neighbours[rank].link.cost))
            return fail(
                PLAIT_ERROR_ARGUMENT,
                "%s cannot take the cost %g for the link to rank %d. Allowed: 0 to %g, or PLAIT_MEASURED.",
                call, sharer->neighbours[rank].link.cost, rank, PLAIT_PLAN_MAX_COST);
    }
    if (!is_amount(sharer->error_weight))
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the error weight %g. Allowed: 0 to %g.", call,
                    sharer->error_weight, PLAIT_PLAN_MAX_COST);
    if (sharer->term != PLAIT_TERM_LINEAR && sharer->term != PLAIT_TERM_CONVEX)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the error term %d. Allowed: PLAIT_TERM_LINEAR or PLAIT_TERM_CONVEX.",
                    call, (int)sharer->term);
    return PLAIT_OK;
}

static plait_status check_arguments(const plait_sharer *sharer, plait_objective objective, size_t count,
                                    const size_t *batch_count)
{
    /* One rank may be sent everybody's samples. */
    size_t most = smaller(PLAIT_PLAN_MAX_SAMPLES, PTRDIFF_MAX / sharer->sample_bytes / (size_t)sharer->size);

    if (objective != PLAIT_LEAST_COST && objective != PLAIT_SHORTEST_STEP)
        return fail(PLAIT_ERROR_ARGUMENT,
                    "%s cannot take the objective %d. Allowed: PLAIT_LEAST_COST or PLAIT_SHORTEST_STEP.",
                    call, (int)objective);
    if (count > most)
        return fail(PLAIT_ERROR_ARGUMENT, "%s cannot take the count %zu. Allowed: 0 to %zu.", call, count,
                    most);
    if (!batch_count)
        return fail(PLAIT_ERROR_ARGUMENT, "%s needs a place for the batch count, not NULL.", call);
    return check_stated(sharer);
}

static double known_compute_cost(const plait_sharer *sharer)
{
    bool is_metered = sharer->compute.cost == PLAIT_MEASURED && sharer->meter.readings;

    return is_metered ? meter_cost(&sharer->meter) : sharer->compute.cost;
}

static void fill_statement(const plait_sharer *sharer, const plait_group *group, plait_objective objective,
                           struct statement *own)
{
    own->conditions[CONDITION_OBJECTIVE] = objective;
    own->conditions[CONDITION_ERROR_TERM] = sharer->term;
    own->conditions[CONDITION_DISCARDING] = sharer->may_discard;
    own->compute_cost = known_compute_cost(sharer);
    for (int rank = 0; rank < sharer->size; rank++)
        own->has_links_to_measure |= wants_probe(sharer, group, rank);
}

/* With no cost known at all, the first steps should measure every rank. Free computing has each keep its
 * samples, and for the shortest step a cost far above any link's splits them evenly. */
static double guess_compute_cost(const plait_sharer *sharer, plait_objective objective)
{
    double sum = 0;
    int known = 0;

    for (int rank = 0; rank < sharer->size; rank++) {
        if (sharer->statements[rank].compute_cost != PLAIT_MEASURED) {
            sum += sharer->statements[rank].compute_cost;
            known++;
        }
    }
    if (known)
        return fmin(sum / known, PLAIT_PLAN_MAX_COST);
    return objective == PLAIT_LEAST_COST ? 0 : 1;
}

static double compute_cost(const plait_sharer *sharer, plait_objective objective)
{
    if (sharer->compute.cost != PLAIT_MEASURED)
        return sharer->compute.cost;
    return meter_discount(&sharer->meter) *
           (sharer->meter.readings ? meter_cost(&sharer->meter) : guess_compute_cost(sharer, objective));
}

void share_free(struct share *share)
{
    if (!share)
        return;
    free(share->link_costs);
    free(share->sent);
    free(share->send_bytes);
    free(share->send_offsets);
    free(share->receive_bytes);
    free(share);
}

static struct share *share_create(const struct team *team, size_t count)
{
    size_t size = (size_t)team->size;
    struct share *share = malloc(sizeof *share);

    if (!share)
        return NULL;
    *share = (struct share){.group_id = team->context.id,
                            .rank = team->rank,
                            .size = team->size,
                            .collected = count,
                            .link_costs = calloc(size, sizeof *share->link_costs),
                            .sent = calloc(size, sizeof *share->sent),
                            .send_bytes = calloc(size, sizeof *share->send_bytes),
                            .send_offsets = calloc(size, sizeof *share->send_offsets),
                            .receive_bytes = calloc(size, sizeof *share->receive_bytes)};
    if (share->link_costs && share->sent && share->send_bytes && share->send_offsets && share->receive_bytes)
        return share;
    share_free(share);
    return NULL;
}

static void share_lay_out(struct share *share, const uint64_t *received, size_t sample_bytes)
{
    size_t next = share->sent[share->rank] * sample_bytes;

    for (int rank = 0; rank < share->size; rank++) {
        share->send_bytes[rank] = share->sent[rank] * sample_bytes;
        share->receive_bytes[rank] = received[rank] * sample_bytes;
        share->processed += received[rank];
        if (rank != share->rank) {
            share->send_offsets[rank] = next;
            next += share->send_bytes[rank];
        }
    }
}

static bool round_open(struct round *round, const struct team *team)
{
    size_t size = (size_t)team->size;

    round->links = calloc(size, sizeof *round->links);
    round->received = calloc(size, sizeof *round->received);
    if (team->rank == SOLVER) {
        round->market.offers = calloc(size, sizeof *round->market.offers);
        round->market.links = calloc(size * size, sizeof *round->market.links);
        round->flows = calloc(size * size, sizeof *round->flows);
    }
    return round->links && round->received &&
           (team->rank != SOLVER || (round->market.offers && round->market.links && round->flows));
}

static void round_close(struct round *round)
{
    free(round->links);
    free(round->received);
    free(round->market.offers);
    free(round->market.links);
    free(round->flows);
}

static plait_status gather_market(const plait_sharer *sharer, plait_group *group, struct round *round,
                                  struct share *share)
{
    struct offer own = {
        share->collected, {share->compute_cost, sharer->compute.capacity}, sharer->error_weight};

    for (int rank = 0; rank < share->size; rank++) {
        if (rank != share->rank && sharer->neighbours[rank].link.capacity)
            round->links[rank] = sharer->neighbours[rank].link;
        share->link_costs[rank] = round->links[rank].cost;
    }

    plait_status status = plait_gather(group, &own, round->market.offers, sizeof own, PLAIT_U8, SOLVER, NULL);

    if (status != PLAIT_OK)
        return status;
    return plait_gather(group, round->links, round->market.links, (size_t)share->size * sizeof *round->links,
                        PLAIT_U8, SOLVER, NULL);
}

static void solve(const struct round *round, struct verdict *verdict)
{
    size_t pairs = (size_t)round->market.size * (size_t)round->market.size;

    verdict->status = placement_solve(&round->market, round->flows, verdict->figures);
    if (verdict->status != PLAIT_OK)
        snprintf(verdict->error, sizeof verdict->error, "%s", plait_last_error());
    for (size_t pair = 0; pair < pairs; pair++)
        verdict->digest = hash_combine(verdict->digest, round->flows[pair]);
}

static plait_status settle(const plait_sharer *sharer, plait_group *group, struct round *round,
                           struct share *share)
{
    struct verdict verdict = {.status = PLAIT_OK};
    plait_status status = gather_market(sharer, group, round, share);

    if (status != PLAIT_OK)
        return status;
    if (round->flows)
        solve(round, &verdict);
    if (verdict.status == PLAIT_ERROR_RESOURCE)
        return break_for_memory(group);

    status = plait_broadcast(group, &verdict, sizeof verdict, PLAIT_U8, SOLVER, NULL);
    if (status != PLAIT_OK)
        return status;
    if (verdict.status != PLAIT_OK)
        return fail(PLAIT_ERROR_ARGUMENT, "%.*s", ERROR_TEXT_MAX - 1, verdict.error);

    share->digest = verdict.digest;
    memcpy(share->figures, verdict.figures, sizeof share->figures);
    status = plait_scatter(group, round->flows, share->sent, (size_t)share->size, PLAIT_U64, SOLVER, NULL);
    if (status == PLAIT_OK)
        status = plait_alltoall(group, share->sent, round->received, 1, PLAIT_U64, NULL);
    if (status == PLAIT_OK)
        share_lay_out(share, round->received, sharer->sample_bytes);
    return status;
}

static plait_status replace_share(plait_sharer *sharer, plait_group *group, plait_objective objective,
                                  size_t count)
{
    struct round round = {.market = {.size = sharer->size,
                                     .objective = objective,
                                     .term = sharer->term,
                                     .may_discard = sharer->may_discard}};
    struct share *share = share_create(&group->team, count);

    if (!share)
        return break_for_memory(group);
    share->compute_cost = compute_cost(sharer, objective);

    plait_status status =
        round_open(&round, &group->team) ? settle(sharer, group, &round, share) : break_for_memory(group);

    round_close(&round);
    share_free(status == PLAIT_OK ? sharer->share : share);
    if (status == PLAIT_OK) {
        sharer->share = share;
        sharer->meter.awaits_work = sharer->compute.capacity > 0;
    }
    return status;
}

static bool has_links_to_measure(const plait_sharer *sharer)
{
    for (int rank = 0; rank < sharer->size; rank++) {
        if (sharer->statements[rank].has_links_to_measure)
            return true;
    }
    return false;
}

plait_status plait_sharer_plan(plait_sharer *sharer, plait_group *group, plait_objective objective,
                               size_t count, size_t *batch_count)
{
    struct statement own = {.call = SHARING_PLAN};
    plait_status status = check_handle(group, call);

    if (status != PLAIT_OK)
        return status;

    status = sharer_adopt(sharer, group, call);
    if (status == PLAIT_OK)
        status = check_arguments(sharer, objective, count, batch_count);
    if (status != PLAIT_OK)
        return sharer_leave(sharer, consent_refuse(group, status));

    fill_statement(sharer, group, objective, &own);
    status = consent_seek(sharer, group, &own);
    if (status == PLAIT_OK && has_links_to_measure(sharer))
        status = probe_links(sharer, group, count);
    if (status == PLAIT_OK)
        status = replace_share(sharer, group, objective, count);
    if (status == PLAIT_OK)
        *batch_count = sharer->share->processed;
    return sharer_leave(sharer, status);
}
