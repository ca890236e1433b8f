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
    ROUNDS = 3,
    POISON = 0x5a
};

static struct members groups[GROUPS_MOST];
static int group_count;
static int call_count;

/* The last round's calls, which were exact. The doomed ones repeat them, and so have the same results. */
static struct exercise calls[CALLS_MOST];
static struct exercise doomed[CALLS_MOST];

static enum fate fate;
static int victim;

static void run_round(int round)
{
    for (int call = 0; call < call_count; call++)
        prepare_random_call(&calls[call], &groups[call % group_count], (uint16_t)(round * call_count + call));
    start_passing_faults();

    for (int call = 0; call < call_count; call++) {
        for (int rank = 0; rank < calls[call].size; rank++) {
            assert_ok(exercise_start_rank(&calls[call], rank));
            if (one_in(6))
                cluster_advance(cluster, of_any_magnitude(10, 25));
        }
    }
    for (int call = 0; call < call_count; call++)
        assert_exact(&calls[call]);

    stop_passing_faults();
    if (one_in(3))
        cluster_advance(cluster, of_any_magnitude(26, 31));
    assert_nothing_came_twice();
}

static void free_calls(struct exercise *exercises)
{
    for (int call = 0; call < call_count; call++)
        exercise_free(&exercises[call]);
}

static bool is_victim(const plait_group *group)
{
    return group->team.league == cluster->ranks[victim].world->team.league;
}

static bool has_victim(const struct exercise *exercise)
{
    for (int rank = 0; rank < exercise->size; rank++) {
        if (is_victim(exercise->parts[rank].group))
            return true;
    }
    return false;
}

static size_t bytes_of(const struct exercise *exercise)
{
    return exercise_length(exercise) * sizeof(uint32_t);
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

    ck_assert_msg(has_victim(&doomed[call]), "a group that lost nobody failed: %s", error);
    ck_assert_msg(status == PLAIT_ERROR_PEER, "%s", error);
    snprintf(culprit, sizeof culprit, "rank %d on host%d", victim, victim);
    if (!is_victim(doomed[call].parts[rank].group))
        assert_contains(error, culprit);
}

static bool is_over(plait_request *request)
{
    return !request || !is_pending(request);
}

/* Returns false while the rank's part of the call is pending. Then its buffers are the caller's again. */
static bool collect(int call, int rank)
{
    struct exercise *exercise = &doomed[call];
    const struct part *part = &exercise->parts[rank];
    plait_request **requests = &exercise->requests[2 * (size_t)rank];
    bool failed = false;

    if (!is_over(requests[0]) || !is_over(requests[1]))
        return false;
    if (!requests[0])
        return true;

    for (int index = 0; index < 2 && requests[index]; index++) {
        plait_status status = plait_wait(requests[index]);

        requests[index] = NULL;
        if (status != PLAIT_OK)
            judge_error(call, rank, status);
        failed |= status != PLAIT_OK;
    }
    ck_assert_msg(failed || !memcmp(part->recv, calls[call].parts[rank].recv, bytes_of(exercise)),
                  "a call succeeded with a wrong result");
    memset(part->send, POISON, bytes_of(exercise));
    memset(part->recv, POISON, bytes_of(exercise));
    return true;
}

static void report_hang(int call, int rank)
{
    print_routes();
    ck_abort_msg("after fate %d of rank %d, call %d of kind %d hangs on rank %d of its group", fate, victim,
                 call, doomed[call].kind, rank);
}

static uint64_t count_finished(void)
{
    uint64_t finished = 0;

    for (int rank = 0; rank < cluster->size; rank++)
        finished += cluster->ranks[rank].runtime.league.finished;
    return finished;
}

/* Looks after every event, so that a buffer is poisoned as soon as its call is over. */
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
            for (int rank = 0; rank < doomed[call].size; rank++) {
                if (collect(call, rank) || (!awaits_victim && is_victim(doomed[call].parts[rank].group)))
                    continue;
                if (is_stuck)
                    report_hang(call, rank);
                all_over = false;
            }
        }
    }
}

static void assert_poisoned(const void *buffer, size_t size)
{
    const unsigned char *bytes = buffer;

    ck_assert_msg(!size || (bytes[0] == POISON && !memcmp(bytes, bytes + 1, size - 1)),
                  "a buffer was written after its call was over");
}

/* The victim is its rank 0. */
static struct members create_doomed_group(int count)
{
    struct settings own = settings;
    int ranks[RANKS_MOST];

    for (int index = 0; index < count; index++)
        ranks[index] = (victim + index) % cluster->size;
    if (fate == FATE_TIMED_OUT)
        own.timeout = (int64_t)(100 * MILLISECOND);
    return create_group_with(ranks, count, &own);
}

/* A late WRITE that misses the caller's buffers still shows, as a packet that its receiver cannot explain. */
static void assert_rightly_lost(struct table_entry *entry, void *rank)
{
    const struct peer *peer = container_of(entry, struct peer, by_id);
    bool involves_victim = rank == &cluster->ranks[victim] || peer->name.host_id == (uint64_t)victim + 1;

    ck_assert_msg(!peer->lost || (involves_victim && !loses_nobody() && !strstr(peer->obituary, "it sent")),
                  "%s was lost, because %s", peer->name.host, peer->obituary);
}

static void run_doomed_round(void)
{
    for (int call = 0; call < call_count; call++) {
        doomed[call] = calls[call];
        prepare_call(&doomed[call], &groups[call % group_count]);
        assert_ok(exercise_start(&doomed[call]));
    }
    start_passing_faults();
    schedule_fate(fate, victim, groups[0].of[0]);
    collect_all(false);
    wake_victim();
    collect_all(true);
    stop_passing_faults();

    cluster_advance(cluster, 10 * SECOND);
    for (int call = 0; call < call_count; call++) {
        for (int rank = 0; rank < doomed[call].size; rank++)
            assert_poisoned(doomed[call].parts[rank].recv, bytes_of(&doomed[call]));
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
        groups[index] = create_random_group();

    for (int round = 0; is_large_job && round < ROUNDS - 1; round++) {
        struct members *replaced = &groups[below((uint64_t)group_count)];

        run_round(round);
        free_calls(calls);
        free_group(replaced);
        *replaced = create_random_group();
    }
    run_round(ROUNDS - 1);

    struct members patient = groups[0];

    if (loses_nobody())
        groups[0] = create_doomed_group(patient.count);
    run_doomed_round();
    free_calls(calls);
    free_calls(doomed);

    if (loses_nobody())
        free_group(&patient);
    for (int index = 0; index < group_count; index++)
        free_group(&groups[index]);
    lift_fate();
    stop();
}
END_TEST

static int number_from_environment(const char *name, int fallback)
{
    const char *text = getenv(name);

    return text ? (int)strtol(text, NULL, 10) : fallback;
}

void add_tests(TCase *tests)
{
    /* Each has shown a fault. They keep their meaning only until the schedule or the protocol's timing
     * changes. */
    static const int telling_seeds[] = {1981, 3683, 8443, 8981, 11475, 13063, 23500};
    int first = number_from_environment("SWEEP_FIRST", 0);

    for (size_t index = 0; index < LENGTH_OF(telling_seeds) && !getenv("SWEEP_FIRST"); index++)
        tcase_add_loop_test(tests, seed, telling_seeds[index], telling_seeds[index] + 1);
    tcase_add_loop_test(tests, seed, first, first + number_from_environment("SWEEP_SEEDS", USUAL_SEEDS));
}
