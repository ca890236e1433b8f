#include "tests/support/ranks.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A call gives up first, then a job, then Check: the earlier, the more the report says. */
#define CALL_SECONDS "60"
#define CONDITION_LIMIT (60 * SECOND)

struct board {
    pthread_barrier_t barrier;
    atomic_bool dies[MOST_RANKS];
    atomic_bool has_exited[MOST_RANKS];
    _Atomic pid_t processes[MOST_RANKS];
};

int this_rank = -1;
int rank_count;
int job_seconds = 100;

static struct board *board;
static int logs[MOST_RANKS];
static void (*job_preparation)(void);
static void (*job_body)(plait_group *world);

void *shared_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    ck_assert_ptr_ne(memory, MAP_FAILED);
    return memory;
}

void set_variable(const char *name, const char *format, ...)
{
    char value[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    ck_assert_int_eq(setenv(name, value, true), 0);
}

void run_command(const char *command)
{
    int status = system(command); /* NOLINT(cert-env33-c): the text is the test's own. */

    ck_assert_msg(status == 0, "%s failed", command);
}

/* The kernel gives nobody else a bound port, but SO_REUSEADDR lets rank 0 bind it too and listen. */
void reserve_root(char root[32])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    ck_assert_int_eq(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    ck_assert_int_eq(bind(holder, (struct sockaddr *)&address, length), 0);
    ck_assert_int_eq(getsockname(holder, (struct sockaddr *)&address, &length), 0);
    snprintf(root, 32, "127.0.0.1:%d", ntohs(address.sin_port));
}

const char *rank_log(int rank)
{
    static char text[256 * KIB];
    ssize_t length = pread(logs[rank], text, sizeof text - 1, 0);

    text[length < 0 ? 0 : length] = '\0';
    return text;
}

void assert_no_rank_logged(void)
{
    for (int rank = 0; rank < rank_count; rank++)
        ck_assert_msg(!*rank_log(rank), "rank %d logged: %.1000s", rank, rank_log(rank));
}

static void set_stage(int size)
{
    pthread_barrierattr_t attributes;
    char root[32];

    for (int rank = 0; rank < rank_count; rank++)
        close(logs[rank]);
    rank_count = size;
    for (int rank = 0; rank < size; rank++)
        logs[rank] = memfd_create("log", MFD_CLOEXEC);

    board = shared_memory(sizeof *board);
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &attributes, (unsigned)size);

    reserve_root(root);
    set_variable("PLAIT_ROOT", "%s", root);
    set_variable("PLAIT_SIZE", "%d", size);
    setenv("PLAIT_TIMEOUT", CALL_SECONDS, false);
}

static pid_t start_rank(int rank, void (*body)(void))
{
    pid_t process = fork();

    if (process < 0)
        ck_abort_msg("cannot fork rank %d", rank);
    if (process)
        return process;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(logs[rank], STDERR_FILENO);
    this_rank = rank;
    board->processes[rank] = getpid();
    set_variable("PLAIT_RANK", "%d", rank);
    body();
    exit(EXIT_SUCCESS);
}

static void abort_job(const pid_t *processes, int culprit, const char *what, int number)
{
    for (int rank = 0; rank < rank_count; rank++) {
        if (!board->has_exited[rank]) {
            kill(processes[rank], SIGKILL);
            waitpid(processes[rank], NULL, 0);
        }
        fputs(rank_log(rank), stderr);
    }

    /* Check keeps only the first failure, which is the rank's own if it had one. */
    fprintf(stderr, "Rank %d of %d %s %d.\n", culprit, rank_count, what, number);
    ck_abort_msg("rank %d of %d %s %d", culprit, rank_count, what, number);
}

static void reap(const pid_t *processes, int rank)
{
    int status = 0;

    waitpid(processes[rank], &status, 0);
    board->has_exited[rank] = true;
    if (WIFSIGNALED(status) && !board->dies[rank])
        abort_job(processes, rank, "was ended by signal", WTERMSIG(status));
    if (WIFEXITED(status) && WEXITSTATUS(status))
        abort_job(processes, rank, "exited with status", WEXITSTATUS(status));
}

void run_processes(int size, void (*body)(void))
{
    uint64_t deadline = monotonic_now() + (uint64_t)job_seconds * SECOND;
    pid_t processes[MOST_RANKS] = {0};
    struct pollfd exits[MOST_RANKS];

    ck_assert_int_le(size, MOST_RANKS);
    set_stage(size);
    fflush(NULL);
    for (int rank = 0; rank < size; rank++)
        processes[rank] = start_rank(rank, body);
    for (int rank = 0; rank < size; rank++) {
        exits[rank] = (struct pollfd){.fd = pidfd_open(processes[rank], 0), .events = POLLIN};
        ck_assert_int_ge(exits[rank].fd, 0);
    }

    for (int running = size; running;) {
        poll(exits, (nfds_t)size, 1000);
        for (int rank = 0; rank < size; rank++) {
            if (exits[rank].revents) {
                reap(processes, rank);
                close(exits[rank].fd);
                exits[rank].fd = -1;
                running--;
            } else if (exits[rank].fd >= 0 && monotonic_now() > deadline) {
                abort_job(processes, rank, "hung, with a limit in seconds of", job_seconds);
            }
        }
    }
}

static void take_part(void)
{
    plait_group *world = NULL;

    if (job_preparation)
        job_preparation();
    assert_ok(plait_init(NULL, &world));
    ck_assert_int_eq(plait_rank(world), this_rank);
    ck_assert_int_eq(plait_size(world), rank_count);
    job_body(world);
    assert_ok(plait_finalize(world));
}

void run_prepared_job(int size, void (*prepare)(void), void (*body)(plait_group *world))
{
    job_preparation = prepare;
    job_body = body;
    run_processes(size, take_part);
}

void run_job(int size, void (*body)(plait_group *world))
{
    run_prepared_job(size, NULL, body);
}

void meet_other_ranks(void)
{
    pthread_barrier_wait(&board->barrier);
}

void expect_to_be_killed(void)
{
    board->dies[this_rank] = true;
}

void die(void)
{
    expect_to_be_killed();
    raise(SIGKILL);
    abort();
}

void freeze(void)
{
    raise(SIGSTOP);
}

static bool is_frozen(int rank)
{
    char text[256] = "";

    snprintf(text, sizeof text, "/proc/%d/stat", board->processes[rank]);

    int file = open(text, O_RDONLY | O_CLOEXEC);
    bool is_stopped = read(file, text, sizeof text - 1) > 0 && strstr(text, ") T ");

    close(file);
    return is_stopped;
}

void await_frozen(int rank)
{
    await_condition(is_frozen(rank));
}

void thaw_rank(int rank)
{
    ck_assert_int_eq(kill(board->processes[rank], SIGCONT), 0);
}

void kill_rank(int rank)
{
    board->dies[rank] = true;
    ck_assert_int_gt(board->processes[rank], 0);
    ck_assert_int_eq(kill(board->processes[rank], SIGKILL), 0);
}

plait_group *group_with_timeout(plait_group *parent, const char *seconds)
{
    int ranks[MOST_RANKS];
    plait_config *config;
    plait_group *group = NULL;

    for (int rank = 0; rank < MOST_RANKS; rank++)
        ranks[rank] = rank;
    assert_ok(plait_config_create(&config));
    assert_ok(plait_config_set(config, "PLAIT_TIMEOUT", seconds));
    assert_ok(plait_group_create(parent, ranks, plait_size(parent), config, &group));
    plait_config_free(config);
    return group;
}

void pause_between_looks(uint64_t since)
{
    if (monotonic_now() - since > CONDITION_LIMIT)
        ck_abort_msg("rank %d awaited a condition in vain", this_rank);
    poll(NULL, 0, 2);
}

void await_exit(int rank)
{
    await_condition(board->has_exited[rank]);
}

bool transport_is(const char *name)
{
    const char *transport = getenv("PLAIT_TRANSPORT");

    return !strcmp(transport ? transport : "auto", name);
}

bool in_guest(void)
{
    return access("/run/guest", F_OK) == 0;
}

size_t scaled(size_t native, size_t emulated)
{
    return in_guest() ? emulated : native;
}

uint64_t process_counter(const char *name)
{
    uint64_t value = 0;

    assert_ok(plait_process_counter(name, &value));
    return value;
}

uint64_t group_counter(plait_group *group, const char *name)
{
    uint64_t value = 0;

    assert_ok(plait_group_counter(group, name, &value));
    return value;
}

size_t process_status(const char *field)
{
    char text[8192] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);

    ck_assert_int_gt(read(file, text, sizeof text - 1), 0);
    close(file);
    assert_contains(text, field);
    return strtoul(strstr(text, field) + strlen(field) + 1, NULL, 10);
}
