/* Random jobs under random faults. Passing faults must be hidden. After a lasting one, each call must end
 * with an exact result or the right error, and never touch its buffers again. Nothing may hang or leak.
 *
 * A test's index is its seed, and Check prints it after the name of one that fails. SWEEP_FIRST and
 * SWEEP_SEEDS in the environment choose others than the usual few, as scripts/sweep does. SWEEP_LOG prints
 * the faults and the ranks' logs. */
#include "tests/qp/schedule.h"

#include "qp/peer.h"

#include <stdio.h>

enum {
    USUAL_SEEDS = 500,
    GROUPS_MOST = 4,
    CALLS_AT_ONCE = 2,
    CALLS_MOST = GROUPS_MOST * CALLS_AT_ONCE,
    ROUNDS = 3
};

static struct members groups[GROUPS_MOST];
static struct drawn_group drawn[GROUPS_MOST];
static int group_count;
static int call_count;
static struct joint calls[CALLS_MOST];

static enum fate fate;
static int victim;

static void prepare_calls(void)
{
    for (int call = 0; call < call_count; call++)
        joint_prepare(&calls[call], &groups[call % group_count],
                      draw_random_call(&drawn[call % group_count]));
}

static void run_round(void)
{
    prepare_calls();
    start_passing_faults();

    for (int call = 0; call < call_count; call++) {
        for (int rank = 0; rank < calls[call].size; rank++) {
            joint_start_rank(&calls[call], rank);
            if (one_in(6))
                cluster_advance(cluster, of_any_magnitude(10, 25));
        }
    }
    for (int call = 0; call < call_count; call++)
        joint_finish(&calls[call]);

    stop_passing_faults();
    if (one_in(3))
        cluster_advance(cluster, of_any_magnitude(26, 31));
    assert_nothing_came_twice();
}

static bool is_victim(const plait_group *group)
{
    return group->team.league == cluster->ranks[victim].world->team.league;
}

static bool has_victim(const struct joint *call)
{
    for (int rank = 0; rank < call->size; rank++) {
        if (is_victim(call->of[rank].group))
            return true;
    }
    return false;
}

static bool loses_nobody(void)
{
    return fate == FATE_TIMED_OUT || fate == FATE_ABORTED;
}

static void judge_error(int call, int rank, plait_status status)
{
    const char *error = plait_last_error();
    char culprit[32];

    if (loses_nobody()) {
        ck_assert_msg(call % group_count == 0, "another group's end failed this one: %s", error);
        assert_contains(error, fate == FATE_TIMED_OUT ? "PLAIT_TIMEOUT" : "plait_abort");
        return;
    }

    ck_assert_msg(has_victim(&calls[call]), "a group that lost nobody failed: %s", error);
    ck_assert_msg(status == PLAIT_ERROR_PEER, "%s", error);
    snprintf(culprit, sizeof culprit, "rank %d on host%d", victim, victim);
    if (!is_victim(calls[call].of[rank].group))
        assert_contains(error, culprit);
}

static bool is_over(plait_request *request)
{
    return !request || !is_pending(request);
}

/* Returns false while the rank's part of the call is pending. Then its buffers are the caller's again. */
static bool collect(int call, int rank)
{
    struct trial *trial = &calls[call].of[rank];

    if (!is_over(trial->request) || !is_over(trial->receipt))
        return false;
    if (!trial->request)
        return true;

    plait_status status = trial_wait(trial);

    if (status != PLAIT_OK)
        judge_error(call, rank, status);
    trial_check(trial, status);
    return true;
}

static void report_hang(int call, int rank)
{
    print_routes();
    trial_report(&calls[call].of[rank], "call %d hangs after fate %d of rank %d", call, fate, victim);
}

static uint64_t count_finished(void)
{
    uint64_t finished = 0;

    for (int rank = 0; rank < cluster->size; rank++)
        finished += cluster->ranks[rank].runtime.league.finished;
    return finished;
}

/* Looks after every event, so that a buffer is wiped as soon as its call is over. */
static void collect_all(bool awaits_victim)
{
    uint64_t deadline = now() + options.time_limit;
    uint64_t finished = UINT64_MAX;

    cluster_advance(cluster, 0);
    for (bool all_over = false; !all_over;) {
        bool is_stuck = now() > deadline || cluster->spinner || !sim_step(cluster->sim);

        if (!is_stuck && finished == count_finished())
            continue;
        finished = count_finished();
        all_over = true;
        for (int call = 0; call < call_count; call++) {
            for (int rank = 0; rank < calls[call].size; rank++) {
                if (collect(call, rank) || (!awaits_victim && is_victim(calls[call].of[rank].group)))
                    continue;
                if (is_stuck)
                    report_hang(call, rank);
                all_over = false;
            }
        }
    }
}

/* The victim is its rank 0. */
static struct members create_doomed_group(struct drawn_group *group)
{
    struct settings own = settings;

    for (int index = 0; index < group->size; index++)
        group->ranks[index] = (victim + index) % cluster->size;
    if (fate == FATE_TIMED_OUT)
        own.timeout = (int64_t)(100 * MILLISECOND);
    return create_drawn_group(group, own);
}

/* A late WRITE that misses the caller's buffers still shows, as a packet that its receiver cannot explain. */
static void assert_rightly_lost(struct table_entry *entry, void *rank)
{
    const struct peer *peer = container_of(entry, struct peer, by_id);
    bool involves_victim = rank == &cluster->ranks[victim] ||
                           peer->name.id == cluster->ranks[victim].runtime.engine.environment.control.self.id;

    ck_assert_msg(!peer->lost || (involves_victim && !loses_nobody() && !strstr(peer->obituary, "it sent")),
                  "%s was lost, because %s", peer->name.host, peer->obituary);
}

static void run_doomed_round(void)
{
    prepare_calls();
    for (int call = 0; call < call_count; call++)
        joint_start(&calls[call]);
    start_passing_faults();
    schedule_fate(fate, victim, groups[0].of[0]);
    collect_all(false);
    wake_victim();
    collect_all(true);
    stop_passing_faults();

    cluster_advance(cluster, 10 * SECOND);
    for (int call = 0; call < call_count; call++) {
        for (int rank = 0; rank < calls[call].size; rank++)
            trial_free(&calls[call].of[rank]);
    }
    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++)
        table_visit(&rank->runtime.engine.peers, assert_rightly_lost, rank);
}

START_TEST(seed)
{
    start_random_job(_i);
    fate = (enum fate)below(FATES);
    victim = (int)below((uint64_t)cluster->size);
    group_count = 1 + (int)below(is_large_job ? GROUPS_MOST : 2);
    call_count = group_count * CALLS_AT_ONCE;
    for (int index = 0; index < group_count; index++)
        groups[index] = create_random_group(&drawn[index]);

    for (int round = 0; is_large_job && round < ROUNDS - 1; round++) {
        uint64_t replaced = below((uint64_t)group_count);

        run_round();
        free_group(&groups[replaced]);
        groups[replaced] = create_random_group(&drawn[replaced]);
    }
    run_round();

    struct members patient = groups[0];

    if (loses_nobody())
        groups[0] = create_doomed_group(&drawn[0]);
    run_doomed_round();

    if (loses_nobody())
        free_group(&patient);
    for (int index = 0; index < group_count; index++)
        free_group(&groups[index]);
    lift_fate();
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    add_seeded_test(tests, seed, "SWEEP", USUAL_SEEDS);
}
