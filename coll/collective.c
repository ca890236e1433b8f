#include "coll/algorithm.h"
#include "coll/board/rounds.h"
#include "coll/board/setup.h"
#include "coll/lanes.h"
#include "coll/overlay/overlay.h"
#include "coll/tracing.h"

/* Integers, minima and maxima have the same bits in any order. */
static inline bool must_keep_order(const struct team *team, const struct collective *collective)
{
    plait_op op = collective->signature.op;

    return team->is_reproducible && collective->shape->combines && collective->signature.type >= PLAIT_F16 &&
           op != PLAIT_MIN && op != PLAIT_MAX;
}

static inline void prepare(struct team *team, struct collective *collective)
{
    struct signature *signature = &collective->signature;

    collective->shape = &shapes[signature->call];
    collective->terrain = &team->terrain;
    collective->working_type = signature->type;
    if (must_keep_order(team, collective)) {
        signature->algorithm = SIGNATURE_REPRODUCIBLE;
        if (team->league->kernels->widen[signature->type])
            collective->working_type = PLAIT_F32;
    }

    collective->shift = log2_down(type_size(collective->working_type));
    collective->is_plain = !collective->buckets && signature->op != PLAIT_SCALED_SUM &&
                           collective->working_type == signature->type;
    collective_plan(team, collective);
    signature->algorithm |= (uint8_t)collective->algorithm->name;
}

static inline void finish(struct team *team)
{
    struct collective *collective = collective_in(team->collectives.next);

    if (collective->arrays)
        free(collective->arrays);
    request_finish(&collective->request, team->status);
    if (collective->then)
        collective->then(team);
}

static __attribute__((cold, noinline)) void precede(struct team *team)
{
    if (team->wants_board && team->status == PLAIT_OK)
        board_setup_begin(team);

    struct collective *collective = collective_in(team->collectives.next);

    if (team->is_traced)
        tracing_begin(&collective->request, collective->then ? TRACE_SETUP : TRACE_COLLECTIVE);
}

/* Returns whether it is over already. */
static inline bool run_first(struct team *team)
{
    /* The two flags lie side by side, so this is one test. */
    if (team->wants_board || team->is_traced)
        precede(team);

    struct collective *collective = collective_in(team->collectives.next);

    prepare(team, collective);
    /* Other ranks, and errors, are told of the caller's call and not of one that Plait has put before it. */
    team->recent_calls[++team->calls_started % CALLS_REMEMBERED] =
        (collective->then ? collective_in(collective->request.node.next) : collective)->signature;
    if (team->status != PLAIT_OK)
        return true;
    if (team->board)
        *board_call(team->board, team->rank, team->calls_started) = collective->signature;
    if (collective->algorithm->stages[0])
        return rounds_run(team->board, collective);
    return collective->algorithm->scheduler ? overlay_run(team, collective) : lanes_run(team, collective);
}

static inline void run_waiting(struct team *team)
{
    while (!list_is_empty(&team->collectives) && run_first(team))
        finish(team);
}

void collective_end(struct team *team)
{
    finish(team);
    run_waiting(team);
}

void collective_start(struct team *team, struct collective *collective)
{
    bool is_first = list_is_empty(&team->collectives);

    if (call_has_root(collective->signature.call))
        team_note_root(team, &collective->signature);
    else
        collective->signature.root = team->roots;

    collective->scale = team->scale;
    collective->then = NULL;
    request_begin(&collective->request, team, &team->collectives);
    if (is_first)
        run_waiting(team);
}

void collective_insert(struct team *team, struct collective *collective)
{
    request_begin(&collective->request, team, team->collectives.next);
}
