#include "cm/launch/pmix_client.h"

#include "cm/launch/variable.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/random.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pmix.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libpmix.so.2"
#define LOAD(library, field, name) ((pmix.field = (__typeof__(pmix.field))dlsym(library, #name)) != NULL)

/* Plain calls only: many of the header's macros would need the library at link time. */
static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence_nb) *fence;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Error_string) *error_string;

    pid_t owner; /* The process that connected. */
    pmix_proc_t self;
    pmix_proc_t job;
    int64_t size;
    char problem[ERROR_TEXT_MAX / 2]; /* Why there is no connection. */
} pmix;

struct client {
    const struct settings *settings;
    pmix_info_t collect;
    sem_t fenced;
    _Atomic pmix_status_t fence_status;
    bool is_fencing; /* PMIx may still call back, so this must stay. */
};

static plait_status check(pmix_status_t status, const char *call)
{
    if (status == PMIX_SUCCESS)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_SYSTEM, "The launcher's PMIx failed in %s: %s.", call, pmix.error_string(status));
}

static plait_status load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library || !LOAD(library, init, PMIx_Init) || !LOAD(library, finalize, PMIx_Finalize) ||
        !LOAD(library, put, PMIx_Put) || !LOAD(library, commit, PMIx_Commit) ||
        !LOAD(library, fence, PMIx_Fence_nb) || !LOAD(library, get, PMIx_Get) ||
        !LOAD(library, error_string, PMIx_Error_string))
        return fail(PLAIT_ERROR_SYSTEM, "PMIx cannot be loaded: %s.", dlerror());
    return PLAIT_OK;
}

/* A launcher fails the job of a client that leaves without this. */
static void disconnect(void)
{
    if (getpid() == pmix.owner)
        pmix.finalize(NULL, 0);
}

static plait_status learn_size(void)
{
    pmix_value_t *value;

    pmix.job = pmix.self;
    pmix.job.rank = PMIX_RANK_WILDCARD;

    plait_status status = check(pmix.get(&pmix.job, PMIX_JOB_SIZE, NULL, 0, &value), "PMIx_Get");

    if (status == PLAIT_OK) {
        pmix.size = value->type == PMIX_UINT32 ? value->data.uint32 : 0;
        free(value);
    }
    return status;
}

/* A script may run several programs in turn as one rank. PMIx takes them for one process: it serves the
 * values of the first from its caches, and the exit of one breaks the fence of the next. So only the first
 * uses it, and leaves a mark in the server's folder, which the launcher removes. The URI tells servers apart.
 */
static plait_status claim_rank(void)
{
    uint64_t job =
        hash_text(hash_text(0, variable_read("PMIX_NAMESPACE").text), variable_read("PMIX_SERVER_URI2").text);
    char path[2 * SETTING_TEXT_MAX];

    if (!variable_is_set("PMIX_SERVER_TMPDIR"))
        return PLAIT_OK;

    snprintf(path, sizeof path, "%s/plait.%" PRIx64 ".%" PRId64, variable_read("PMIX_SERVER_TMPDIR").text,
             job, variable_number("PMIX_RANK"));
    if (mknod(path, S_IFREG | S_IRUSR, 0) != 0 && errno == EEXIST)
        return fail(PLAIT_ERROR_SYSTEM, "PMIx has already served an earlier program as this rank.");
    return PLAIT_OK;
}

/* The connection lasts as long as the process, because MPI_Init fails after another user's PMIx_Finalize. */
static void connect_to_server(void)
{
    plait_status status = load();

    if (status == PLAIT_OK)
        status = claim_rank();
    if (status == PLAIT_OK)
        status = check(pmix.init(&pmix.self, NULL, 0), "PMIx_Init");
    if (status == PLAIT_OK) {
        pmix.owner = getpid();
        atexit(disconnect);
        status = learn_size();
    }
    if (status != PLAIT_OK)
        snprintf(pmix.problem, sizeof pmix.problem, "%s", plait_last_error());
}

static void end_fence(pmix_status_t status, void *user)
{
    struct client *client = user;

    client->fence_status = status;
    sem_post(&client->fenced);
}

/* A server need not honour PMIX_TIMEOUT, so the time is kept here. */
static plait_status fence(struct client *client)
{
    const struct settings *settings = client->settings;
    struct timespec deadline = to_timespec(monotonic_now() + (uint64_t)settings->timeout);
    pmix_status_t status = pmix.fence(&pmix.job, 1, &client->collect, 1, end_fence, client);

    if (status != PMIX_SUCCESS)
        return status == PMIX_OPERATION_SUCCEEDED ? PLAIT_OK : check(status, "PMIx_Fence_nb");

    while (sem_clockwait(&client->fenced, CLOCK_MONOTONIC, &deadline) != 0) {
        if (errno == EINTR)
            continue;

        client->is_fencing = true;
        return fail(
            PLAIT_ERROR_TIMEOUT,
            "PLAIT_TIMEOUT (%g s) passed while rank %d waited in PMIx for the other ranks. Check that all %d "
            "of them call plait_init.",
            to_seconds((uint64_t)settings->timeout), (int)settings->rank, (int)settings->size);
    }
    return check(client->fence_status, "PMIx_Fence_nb");
}

static plait_status fetch(const char *key, void *data, size_t bytes)
{
    pmix_proc_t root = pmix.self;
    pmix_value_t *value;

    root.rank = 0;

    plait_status status = check(pmix.get(&root, key, NULL, 0, &value), "PMIx_Get");

    if (status != PLAIT_OK)
        return status;

    if (value->type == PMIX_BYTE_OBJECT) {
        if (value->data.bo.size == bytes)
            memcpy(data, value->data.bo.bytes, bytes);
        free(value->data.bo.bytes);
    }
    free(value);
    return PLAIT_OK;
}

static plait_status broadcast(void *user, void *data, size_t bytes)
{
    /* PMIx caches values, so each of a process's jobs has a key of its own. */
    static atomic_uint jobs;
    struct client *client = user;
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {data, bytes}};
    pmix_key_t key;
    plait_status status = PLAIT_OK;

    snprintf(key, sizeof key, "plait.root.%u", jobs++);
    if (pmix.self.rank == 0)
        status = check(pmix.put(PMIX_GLOBAL, key, &value), "PMIx_Put");
    if (status == PLAIT_OK)
        status = check(pmix.commit(), "PMIx_Commit");
    if (status == PLAIT_OK)
        status = fence(client);
    return status != PLAIT_OK || pmix.self.rank == 0 ? status : fetch(key, data, bytes);
}

static void close_client(void *user)
{
    struct client *client = user;

    if (!client->is_fencing) {
        sem_destroy(&client->fenced);
        free(client);
    }
}

plait_status pmix_client_open(struct settings *settings, struct courier *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, connect_to_server);
    if (*pmix.problem)
        return fail(PLAIT_ERROR_SYSTEM, "%s", pmix.problem);
    if (pmix.size > RANKS_MAX || pmix.self.rank >= pmix.size ||
        (settings->size != SETTING_UNSET && pmix.size != settings->size))
        return fail(PLAIT_ERROR_MISMATCH, "PMIx is of another job, in which this process is rank %u of %u.",
                    pmix.self.rank, (unsigned)pmix.size);

    struct client *client = malloc(sizeof *client);

    if (!client)
        return fail_out_of_memory();

    *client = (struct client){
        .settings = settings,
        .collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}}};
    sem_init(&client->fenced, 0, 0);
    settings->rank = pmix.self.rank;
    settings->size = pmix.size;
    *out = (struct courier){.broadcast = broadcast, .close = close_client, .user = client};
    return PLAIT_OK;
}
