/* The timed loop, the same for every library. Rank 0 prints a line of JSON for each collective and size.
 * Usage: PROGRAM RANKS CPUS BUDGET_MILLISECONDS LIMIT_SECONDS (COLLECTIVE BYTES)...
 * With a budget of 0 it times three calls, after three untimed ones. */
#include "values.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_ROW_ARGUMENT = 5,
    CALLS_MIN = 3
};

struct job {
    int rank;
    int ranks;
    const char *cpus;
    double budget;       /* Seconds of timed calls for each row. */
    char **rows;         /* Pairs of arguments, up to a NULL. */
    size_t buffer_bytes; /* Every row uses the same two buffers, which saves the time of page faults. */
    struct call vote;    /* An element per rank. */
    pthread_t thread;
};

static long parse_number(const char *text)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);

    if (end == text || number < 0)
        errx(EXIT_FAILURE, "'%s' is not a number.", text);
    return number;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Done before the library starts, so that its threads and memory follow. `cpus` has commas between numbers.
 */
static void bind_to_cpu(const char *cpus, int rank)
{
    const char *entry = cpus;
    cpu_set_t set;

    for (int i = 0; i < rank; i++) {
        const char *comma = strchr(entry, ',');

        entry = comma ? comma + 1 : cpus;
    }

    long cpu = parse_number(entry);

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        err(EXIT_FAILURE, "Cannot bind rank %d to CPU %ld", rank, cpu);
}

static void *allocate(size_t bytes)
{
    void *memory = (library.allocate ? library.allocate : malloc)(bytes);

    if (!memory)
        err(EXIT_FAILURE, "Cannot allocate %zu bytes", bytes);

    /* Not 0, which a compiler may turn into a calloc that touches no page. */
    return memset(memory, 1, bytes);
}

static struct call call_with_buffers(const struct job *job, size_t bytes)
{
    return (struct call){
        .rank = job->rank, .ranks = job->ranks, .send = allocate(bytes), .recv = allocate(bytes)};
}

static void release_buffers(const struct call *call)
{
    void (*release)(void *) = library.release ? library.release : free;

    release(call->send);
    release(call->recv);
}

static void prepare(struct call *call, const char *collective, size_t bytes)
{
    call_shape(call, collective, bytes);
    if (library.prepare)
        library.prepare(call);
}

/* The largest `value` of any rank. It is also the barrier. */
static double largest(const struct job *job, double value)
{
    float result = 0;

    memset(job->vote.send, 0, job->vote.count * sizeof(float));
    job->vote.send[job->rank] = (float)value;
    library.run(&job->vote);

    for (int rank = 0; rank < job->ranks; rank++)
        result = job->vote.recv[rank] > result ? job->vote.recv[rank] : result;
    return result;
}

/* The seconds that the slowest rank took for all the calls. So a root that only posts them gains nothing. */
static double time_calls(const struct job *job, const struct call *call, long calls)
{
    largest(job, 0);
    double start = now();

    for (long i = 0; i < calls; i++)
        library.run(call);
    return largest(job, now() - start);
}

/* Returns how many calls fill the budget. Every rank computes that from the same numbers. */
static long warm_up(const struct job *job, const struct call *call)
{
    if (job->budget == 0) {
        time_calls(job, call, CALLS_MIN - 1);
        return CALLS_MIN;
    }

    for (long calls = 1;; calls *= 2) {
        double seconds = time_calls(job, call, calls);

        if (seconds >= job->budget / 8) {
            long fitting = (long)((double)calls * job->budget / seconds);

            return fitting > CALLS_MIN ? fitting : CALLS_MIN;
        }
    }
}

/* The most bytes that this process has had resident so far. */
static double peak_memory(void)
{
    static const char label[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];

    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            fclose(file);
            return (double)parse_number(line + strlen(label)) * 1024;
        }
    }
    errx(EXIT_FAILURE, "/proc/self/status has no %s", label);
}

static void measure(const struct job *job, struct call *call, const char *collective, size_t bytes)
{
    prepare(call, collective, bytes);
    call_fill(call, 1);

    /* The first call connects, and registers memory. */
    library.run(call);

    const char *algorithm = library.algorithm ? library.algorithm() : "";
    long calls = warm_up(job, call);

    call_check(call, 1);

    /* New values, so that nothing left from the warm-up passes the check. */
    call_fill(call, 2);
    double seconds = time_calls(job, call, calls);

    call_check(call, 2);

    double memory = largest(job, peak_memory() - 2 * (double)job->buffer_bytes);

    if (job->rank == 0)
        printf("{\"collective\": \"%s\", \"bytes\": %zu, \"calls\": %ld, \"seconds\": %.6e, "
               "\"extra_memory\": %.0f, \"algorithm\": \"%s\"}\n",
               collective, bytes, calls, seconds / (double)calls, memory, algorithm);
}

static size_t largest_buffer(const struct job *job)
{
    struct call call = {.ranks = job->ranks};
    size_t bytes = sizeof(float);

    for (char **row = job->rows; *row; row += 2) {
        call_shape(&call, row[0], parse_number(row[1]));
        bytes = call_bytes(&call) > bytes ? call_bytes(&call) : bytes;
    }
    return bytes;
}

static void *run_rank(void *argument)
{
    struct job *job = argument;

    bind_to_cpu(job->cpus, job->rank);
    if (library.start)
        library.start(job->rank, job->ranks);
    job->vote = call_with_buffers(job, job->ranks * sizeof(float));
    prepare(&job->vote, "allreduce", job->ranks * sizeof(float));

    struct call call = call_with_buffers(job, job->buffer_bytes);

    for (char **row = job->rows; *row; row += 2)
        measure(job, &call, row[0], parse_number(row[1]));

    release_buffers(&call);
    release_buffers(&job->vote);
    if (library.stop)
        library.stop();
    return NULL;
}

static void run_threads(const struct job *model)
{
    struct job *jobs = calloc(model->ranks, sizeof *jobs);

    if (!jobs)
        err(EXIT_FAILURE, "Cannot allocate the ranks");
    for (int rank = 0; rank < model->ranks; rank++) {
        jobs[rank] = *model;
        jobs[rank].rank = rank;
        if (pthread_create(&jobs[rank].thread, NULL, run_rank, &jobs[rank]))
            errx(EXIT_FAILURE, "Cannot start the thread of rank %d.", rank);
    }
    for (int rank = 0; rank < model->ranks; rank++)
        pthread_join(jobs[rank].thread, NULL);
    free(jobs);
}

int main(int argc, char **argv)
{
    const char *rank = library.rank_variable ? getenv(library.rank_variable) : "0";

    if (argc <= FIRST_ROW_ARGUMENT || (argc - FIRST_ROW_ARGUMENT) % 2 || !rank)
        errx(EXIT_FAILURE, "bench/compare starts this program.");

    struct job job = {.rank = (int)parse_number(rank),
                      .ranks = (int)parse_number(argv[1]),
                      .cpus = argv[2],
                      .budget = (double)parse_number(argv[3]) / 1000,
                      .rows = argv + FIRST_ROW_ARGUMENT};

    job.buffer_bytes = largest_buffer(&job);

    /* A rank that outlives its launcher must not spin under the next program. */
    alarm((unsigned)parse_number(argv[4]));
    if (library.rank_variable)
        run_rank(&job);
    else
        run_threads(&job);
    return EXIT_SUCCESS;
}
