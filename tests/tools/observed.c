/* A rank for status.sh and trace.sh. Usage: observed SCENE [NUMBER]
 *
 * A rank that is told to stay away does so until the file `go` exists. With SKEW_SECONDS, each rank's clocks
 * run that much ahead of the one's before it. */
#include <plait/plait.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ELEMENTS = 1 << 18,
    SPARE_GROUPS = 7,
    PAUSE_MICROSECONDS = 10000
};

static plait_group *world;
static int rank;
static int size;
static long skew;
static int32_t values[ELEMENTS];

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = __real_clock_gettime(clock, time);

    time->tv_sec += skew;
    return result;
}

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "Rank %d failed. %s\n", rank, plait_last_error());
        exit(EXIT_FAILURE);
    }
}

static void check(plait_status status)
{
    require(status == PLAIT_OK);
}

static void stay_away(void)
{
    while (access("go", F_OK) != 0)
        usleep(PAUSE_MICROSECONDS);
}

static void sum(size_t count)
{
    for (size_t index = 0; index < count; index++)
        values[index] = rank + 1;
    check(plait_allreduce(world, values, values, count, PLAIT_I32, PLAIT_SUM, NULL));
    require(values[0] == size * (size + 1) / 2 && values[count - 1] == values[0]);
}

static void be_late(int culprit)
{
    if (rank == culprit)
        stay_away();
    sum(ELEMENTS);
}

/* The culprit hears from everyone first, so that no rank's barrier is cut short. */
static void strike(int culprit, int signal)
{
    for (int other = 1; rank == culprit && other < size; other++)
        check(plait_recv(world, NULL, 0, PLAIT_U8, PLAIT_ANY_SOURCE, 0, NULL, NULL));
    if (rank == culprit)
        raise(signal);
    else
        check(plait_send(world, NULL, 0, PLAIT_U8, culprit, 0, NULL));
}

static void freeze(int culprit)
{
    strike(culprit, SIGSTOP);
    sum(ELEMENTS);
}

static void die(int culprit)
{
    strike(culprit, SIGKILL);
    require(plait_barrier(world, NULL) == PLAIT_ERROR_PEER);
    stay_away();
}

static void deadlock(int tag)
{
    if (rank < 2)
        check(plait_recv(world, values, 1, PLAIT_I32, !rank, tag, NULL, NULL));
    check(plait_barrier(world, NULL));
}

/* Rank 0 waits for 1 in the world, and 1 for 2 in a pair. Rank 2 has only left a receive from 0 pending. */
static void chain(int tag)
{
    plait_group *groups[SPARE_GROUPS + 1];
    plait_request *request;

    for (int index = 0; index <= SPARE_GROUPS; index++)
        check(plait_group_split(world, rank > 0, 0, &groups[index]));

    if (rank == 2) {
        check(plait_recv(world, values, 1, PLAIT_I32, 0, tag, NULL, &request));
        stay_away();
    }
    check(plait_barrier(groups[0], NULL));
    if (rank == 0) {
        check(plait_recv(world, values, 1, PLAIT_I32, 1, tag, NULL, NULL));
        check(plait_send(world, values, 1, PLAIT_I32, 2, tag, NULL));
    }
    if (rank == 1)
        check(plait_send(world, values, 1, PLAIT_I32, 0, tag, NULL));
    if (rank == 2)
        check(plait_wait(request));

    for (int index = 0; index <= SPARE_GROUPS; index++)
        check(plait_group_free(groups[index]));
}

static void save_counters(plait_format format, const char *ending)
{
    char name[32];
    char *text;

    check(plait_export_counters(format, &text));
    snprintf(name, sizeof name, "own-%d.%s", rank, ending);

    FILE *file = fopen(name, "we");

    require(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(text);
}

static void make_traffic(int rounds)
{
    plait_request *request;
    int32_t word;

    for (int round = 0; round < rounds; round++) {
        sum(ELEMENTS);
        check(plait_send(world, &rank, 1, PLAIT_I32, (rank + 1) % size, round, &request));
        check(plait_recv(world, &word, 1, PLAIT_I32, PLAIT_ANY_SOURCE, round, NULL, NULL));
        check(plait_wait(request));
    }
    check(plait_alltoall(world, values, values, 1, PLAIT_I32, NULL));
    save_counters(PLAIT_FORMAT_JSON, "json");
    save_counters(PLAIT_FORMAT_PROMETHEUS, "prom");
}

/* Bursts of short calls. It forks among them, and ends without finalizing. */
static void chatter(int bursts)
{
    for (int burst = 0; burst < bursts; burst++) {
        for (int call = 0; call < 1000; call++)
            sum(1);

        pid_t child = fork();

        if (!child)
            exit(EXIT_SUCCESS);
        require(waitpid(child, NULL, 0) == child);
    }
    sum(3);
    exit(EXIT_SUCCESS);
}

/* Two processes that are in no job. */
static int use_stream(void)
{
    plait_address address;
    plait_listener *listener;
    plait_stream *stream;
    int ends[2];
    int status;

    require(pipe(ends) == 0);
    if (!fork()) {
        require(read(ends[0], &address, sizeof address) == sizeof address);
        check(plait_connect(NULL, &address, &stream));
        check(plait_stream_send(stream, values, sizeof values, 0, NULL));
        return plait_stream_close(stream);
    }

    check(plait_listen(NULL, &address, &listener));
    require(write(ends[1], &address, sizeof address) == sizeof address);
    check(plait_accept(listener, &stream));
    check(plait_stream_recv(stream, values, sizeof values, 0, NULL, NULL));
    require(wait(&status) > 0 && !status);
    check(plait_listener_close(listener));
    return plait_stream_close(stream);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(int number);
    } scenes[] = {{"late", be_late}, {"freeze", freeze},        {"die", die},        {"deadlock", deadlock},
                  {"chain", chain},  {"traffic", make_traffic}, {"chatter", chatter}};
    const char *skew_text = getenv("SKEW_SECONDS");
    const char *rank_text = getenv("PLAIT_RANK");
    size_t scene = 0;

    require(argc > 1);
    if (!strcmp(argv[1], "stream"))
        return use_stream();
    while (strcmp(argv[1], scenes[scene].name) != 0)
        require(++scene < sizeof scenes / sizeof *scenes);
    if (skew_text && rank_text)
        skew = strtol(skew_text, NULL, 10) * strtol(rank_text, NULL, 10);

    check(plait_init(NULL, &world));
    rank = plait_rank(world);
    size = plait_size(world);
    check(plait_barrier(world, NULL));
    scenes[scene].play(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    check(plait_finalize(world));
    return EXIT_SUCCESS;
}
