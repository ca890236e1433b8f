/* Usage: census RANKS GROUPS [COMMAND...]
 *
 * Runs a verified all-to-all in every group at once, and prints the most QPs that the kernel showed in one
 * rank. COMMAND runs at the end, while the ranks are stopped and still have their QPs.
 *
 * The kernel's list is not atomic: it could show a QP and also the one that replaced it. So every rank is
 * stopped for each count. */
#include "bench/collective/trial.h"
#include "bench/kernel_qps.h"
#include "lib/base/clock.h"
#include "lib/base/numbers.h"
#include "tools/run/job.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RANKS_MOST = 64,
    GROUPS_MOST = 16,
    /* The ranks run this many times as long as a count stopped them, or a slow machine would starve them. */
    RUNNING_PER_STOPPED = 4,
    SECONDS_MOST = 200
};

/* Elements for each peer, by group in turn: parts that wait for a grant, and parts that go at once. */
static const size_t part_counts[] = {5000, 16, 300, 16};

struct census {
    int rank_count;
    int group_count;
    pid_t ranks[RANKS_MOST];
    int finished[2]; /* A pipe, to which each rank writes a byte. */
    int release[2];  /* A pipe, whose end lets the ranks leave. */
    int counts_taken;
    int peak;
    int total; /* Over all ranks, in the latest count. */
};

static void require(plait_status status)
{
    if (status != PLAIT_OK)
        errx(EXIT_FAILURE, "%s", plait_last_error());
}

static struct trial make_trial(plait_group *group, size_t count, uint64_t run)
{
    struct trial trial;

    require(trial_create(collective_named("alltoall"), group, &trial));
    trial.problem.type = element_type_named("uint32");
    trial.problem.run = run;
    trial_set_count(&trial, count);

    trial.send = malloc(trial.bytes);
    trial.receive = malloc(trial.bytes);
    if (!trial.send || !trial.receive)
        err(EXIT_FAILURE, "malloc");

    trial_prepare(&trial);
    return trial;
}

static void exchange_in_all(plait_group **groups, int group_count)
{
    struct trial trials[GROUPS_MOST];
    plait_request *requests[GROUPS_MOST];

    for (int group = 0; group < group_count; group++)
        trials[group] =
            make_trial(groups[group], part_counts[group % LENGTH_OF(part_counts)], (uint64_t)group);
    for (int group = 0; group < group_count; group++)
        require(trials[group].collective->call(&trials[group], &requests[group]));

    for (int group = 0; group < group_count; group++) {
        require(plait_wait(requests[group]));
        if (trial_count_wrong(&trials[group]))
            errx(EXIT_FAILURE, "rank %d of group %d has wrong elements", trials[group].rank, group);
        free(trials[group].send);
        free(trials[group].receive);
        trial_destroy(&trials[group]);
    }
}

_Noreturn static void be_rank(const struct census *census, int rank)
{
    plait_group *groups[GROUPS_MOST];
    plait_group *world;
    char byte = 0;

    close(census->release[1]);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || !export_number("PLAIT_RANK", rank))
        err(EXIT_FAILURE, "starting rank %d", rank);
    require(plait_init(NULL, &world));

    /* Each group has the ranks in another order, so the groups want different peers at the same time. */
    for (int group = 0; group < census->group_count; group++)
        require(plait_group_split(world, 0, (int)(scramble((uint64_t)group, (uint64_t)rank) % 1000),
                                  &groups[group]));
    exchange_in_all(groups, census->group_count);

    if (write(census->finished[1], &byte, 1) != 1 || read(census->release[0], &byte, 1) != 0)
        err(EXIT_FAILURE, "waiting for the last count");

    for (int group = 0; group < census->group_count; group++)
        require(plait_group_free(groups[group]));
    require(plait_finalize(world));
    exit(EXIT_SUCCESS);
}

static void start_ranks(struct census *census)
{
    struct job job = {.local_ranks = census->rank_count, .size = census->rank_count};

    if (!job_export(&job) || pipe(census->finished) != 0 || pipe(census->release) != 0)
        err(EXIT_FAILURE, "preparing the job");

    for (int rank = 0; rank < census->rank_count; rank++) {
        census->ranks[rank] = fork();
        if (census->ranks[rank] < 0)
            err(EXIT_FAILURE, "fork");
        if (census->ranks[rank] == 0)
            be_rank(census, rank);
    }
}

static void signal_ranks(const struct census *census, int number)
{
    for (int rank = 0; rank < census->rank_count; rank++)
        kill(census->ranks[rank], number);
}

/* A stop is reported only once every thread of the process has stopped. */
static void stop_and_count(struct census *census)
{
    int counts[RANKS_MOST];
    int status;

    signal_ranks(census, SIGSTOP);
    for (int rank = 0; rank < census->rank_count; rank++) {
        if (waitpid(census->ranks[rank], &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
            errx(EXIT_FAILURE, "rank %d ended early", rank);
    }

    if (!kernel_qps_count(census->ranks, (size_t)census->rank_count, counts))
        err(EXIT_FAILURE, "listing the kernel's QPs");

    census->counts_taken++;
    census->total = 0;
    for (int rank = 0; rank < census->rank_count; rank++) {
        census->total += counts[rank];
        census->peak = counts[rank] > census->peak ? counts[rank] : census->peak;
    }
}

static void count_until_finished(struct census *census)
{
    struct pollfd finished = {.fd = census->finished[0], .events = POLLIN};
    char bytes[RANKS_MOST];

    for (ssize_t working = census->rank_count; working > 0;) {
        uint64_t start = monotonic_now();

        stop_and_count(census);
        signal_ranks(census, SIGCONT);
        if (poll(&finished, 1, (int)(RUNNING_PER_STOPPED * (monotonic_now() - start) / MILLISECOND)) > 0)
            working -= read(finished.fd, bytes, sizeof bytes);
    }
}

static void await_success(pid_t process, const char *name)
{
    int status;

    if (waitpid(process, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "%s failed", name);
}

static void run_command(char **command)
{
    pid_t process;

    if (posix_spawnp(&process, *command, NULL, NULL, command, environ) != 0)
        errx(EXIT_FAILURE, "cannot run %s", *command);
    await_success(process, *command);
}

static int number_up_to(const char *text, int most)
{
    long number = text ? strtol(text, NULL, 10) : 0;

    if (number < 1 || number > most)
        errx(EXIT_FAILURE, "usage: census RANKS GROUPS [COMMAND...]");
    return (int)number;
}

int main(int argc, char **argv)
{
    struct census census = {.rank_count = number_up_to(argv[1], RANKS_MOST)};

    census.group_count = number_up_to(argv[2], GROUPS_MOST);
    alarm(SECONDS_MOST);
    start_ranks(&census);
    count_until_finished(&census);

    stop_and_count(&census);
    if (argc > 3)
        run_command(argv + 3);
    signal_ranks(&census, SIGCONT);

    close(census.release[1]);
    for (int rank = 0; rank < census.rank_count; rank++)
        await_success(census.ranks[rank], "a rank");

    printf("counts %d\npeak %d\ntotal %d\n", census.counts_taken, census.peak, census.total);
    return EXIT_SUCCESS;
}
