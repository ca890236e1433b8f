/* A query is a byte and its arguments. A key or a value is a length of 8 bytes, and then its own. */
#include "cm/launch/torch_store.h"

#include "cm/launch/launcher.h"
#include "cm/launch/variable.h"
#include "cm/rendezvous/address.h"
#include "cm/rendezvous/dial.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The numbers of PyTorch's TCPStoreBackend.hpp. */
enum query {
    QUERY_VALIDATE = 0,
    QUERY_SET = 1,
    QUERY_GET = 3,
    QUERY_CHECK = 5
};
enum {
    KEY_READY,
    KEY_NOT_READY
};
#define VALIDATION_MAGIC UINT32_C(0x3c85f7ce)

struct torch_store {
    const struct settings *settings;
    char address[SETTING_TEXT_MAX];
    struct root_address server;
    int fd;
    int error; /* The first errno. Nothing is sent or received after it. */
    uint64_t deadline;
    size_t unsent_bytes;
    char unsent[4 * KIB];
};

/* Queries leave whole. PyTorch's server drops a client whose first one comes in two reads. */
static void put(struct torch_store *store, const void *data, size_t bytes)
{
    if (!store->error && bytes > sizeof store->unsent - store->unsent_bytes)
        store->error = EMSGSIZE;
    if (store->error)
        return;

    memcpy(store->unsent + store->unsent_bytes, data, bytes);
    store->unsent_bytes += bytes;
}

static void take(struct torch_store *store, void *data, size_t bytes)
{
    if (!store->error && store->unsent_bytes)
        store->error = dial_send(store->fd, store->unsent, store->unsent_bytes, store->deadline);
    store->unsent_bytes = 0;
    if (!store->error)
        store->error =
            dial_receive(store->fd, data, bytes, (uint64_t)store->settings->timeout, store->deadline);
}

static void put_query(struct torch_store *store, enum query query)
{
    put(store, &(uint8_t){query}, 1);
}

static void put_counted(struct torch_store *store, const void *data, uint64_t bytes)
{
    put(store, &bytes, sizeof bytes);
    put(store, data, bytes);
}

/* Several runs may share a store. */
static void put_key(struct torch_store *store, const char *key)
{
    char whole[2 * SETTING_TEXT_MAX];

    snprintf(whole, sizeof whole, "/%s/%s", variable_read("TORCHELASTIC_RUN_ID").text, key);
    put_counted(store, whole, strlen(whole));
}

static bool has_key(struct torch_store *store, const char *key)
{
    uint8_t answer = KEY_NOT_READY;

    put_query(store, QUERY_CHECK);
    put(store, &(uint64_t){1}, sizeof(uint64_t));
    put_key(store, key);
    take(store, &answer, 1);
    if (answer > KEY_NOT_READY)
        store->error = EPROTO;
    return answer == KEY_READY;
}

static plait_status fail_to_use(const struct torch_store *store, const char *reason)
{
    return fail(
        PLAIT_ERROR_PEER,
        "The job cannot start: rank %d cannot use torchrun's store at %s, which MASTER_ADDR and MASTER_PORT "
        "name: %s. Check the address, or set PLAIT_ROOT to meet without the store.",
        (int)store->settings->rank, store->address, reason);
}

static plait_status outcome(const struct torch_store *store)
{
    return store->error ? fail_to_use(store, strerror(store->error)) : PLAIT_OK;
}

/* The agent listens before it starts any rank, so a refusal is final. */
static plait_status connect_once(struct torch_store *store)
{
    struct root_candidates candidates;
    uint64_t patience = smaller((uint64_t)store->settings->peer_timeout, (uint64_t)store->settings->timeout);

    store->deadline = monotonic_now() + (uint64_t)store->settings->timeout;
    if (store->fd >= 0)
        return PLAIT_OK;

    int error = root_address_resolve(&store->server, &candidates);

    if (error)
        return fail_to_use(store, gai_strerror(error));

    for (size_t index = 0; index < candidates.count && store->fd < 0; index++)
        store->error = dial(&candidates.addresses[index], monotonic_now() + patience, &store->fd);
    put_query(store, QUERY_VALIDATE);
    put(store, &(uint32_t){VALIDATION_MAGIC}, sizeof(uint32_t));
    return outcome(store);
}

static plait_status set(void *user, const char *key, const void *value, size_t bytes)
{
    struct torch_store *store = user;
    plait_status status = connect_once(store);

    if (status != PLAIT_OK)
        return status;

    put_query(store, QUERY_SET);
    put_key(store, key);
    put_counted(store, value, bytes);

    /* Setting has no answer of its own. */
    if (!has_key(store, key) && !store->error)
        store->error = EPROTO;
    return outcome(store);
}

static plait_status get(void *user, const char *key, void *value, size_t capacity, size_t *bytes,
                        double seconds)
{
    struct torch_store *store = user;
    plait_status status = connect_once(store);
    uint64_t length = 0;

    (void)seconds;
    if (status != PLAIT_OK)
        return status;
    if (!has_key(store, key) && !store->error)
        return PLAIT_ERROR_TIMEOUT;

    put_query(store, QUERY_GET);
    put_key(store, key);
    take(store, &length, sizeof length);
    if (length > capacity)
        store->error = EMSGSIZE;
    take(store, value, length);
    *bytes = length;
    return outcome(store);
}

static void close_store(void *user)
{
    struct torch_store *store = user;

    if (store->fd >= 0)
        close(store->fd);
    free(store);
}

plait_status torch_store_open(const struct settings *settings, struct courier *out)
{
    struct torch_store draft = {.settings = settings, .fd = -1};
    plait_status status = launcher_store_address(draft.address);

    if (status != PLAIT_OK)
        return status;
    if (root_address_parse(draft.address, &draft.server) != PLAIT_OK)
        return fail(PLAIT_ERROR_ARGUMENT, "MASTER_ADDR is \"%s\", but must be a host name or an IP address.",
                    variable_read("MASTER_ADDR").text);

    struct torch_store *store = malloc(sizeof *store);

    if (!store)
        return fail_out_of_memory();

    *store = draft;
    *out = (struct courier){.set = set, .get = get, .close = close_store, .user = store};
    return PLAIT_OK;
}
