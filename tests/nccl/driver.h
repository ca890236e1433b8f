/* Loads the plugin as NCCL does, and hides the differences between the versions of its table. */
#ifndef PLAIT_TESTS_NCCL_DRIVER_H
#define PLAIT_TESTS_NCCL_DRIVER_H

#include "backends/nccl/abi.h"
#include "tests/support/ranks.h"

enum {
    FIRST_VERSION = 8,
    LAST_VERSION = 12,
    GROUP_MAX = 8,
    REQUESTS_MAX = 32
};

/* Its calls are the same in every version, apart from those that have a function below. */
extern const struct nccl_net_v8 *net;
extern int net_version;

#define assert_result(call, expected)                                                                        \
    do {                                                                                                     \
        nccl_result returned = (call);                                                                       \
        if (returned != (expected))                                                                          \
            ck_abort_msg("%s returned %d. The log:\n%.1500s", #call, returned, net_warnings());              \
    } while (0)
#define assert_success(call) assert_result(call, NCCL_SUCCESS)

/* Runs the processes, each between net_init and net_finalize. `prepare` comes before, and may be NULL. */
void run_with_plugin(int version, int size, void (*prepare)(void), void (*body)(void));

void net_load(int version);
nccl_result net_init(int traffic_class);

/* Finalizes, where the version can, and unloads. */
void net_finalize(void);

/* What has gone through NCCL's logger, a line each. */
const char *net_warnings(void);
const char *net_notes(void);

/* As the last finalize logged it. */
uint64_t net_counter(const char *name);

void *net_listen(char handle[NCCL_HANDLE_BYTES]);

/* These return NULL for "not yet". */
void *net_try_connect(char handle[NCCL_HANDLE_BYTES]);
void *net_try_accept(void *listener);

/* Opens connections from `sender` to `receiver`, which may be one rank. Every rank calls it. */
void net_open(int sender, int receiver, int count, void **send_comms, void **receive_comms);

/* For connections from rank 1 to rank 0: gives each its own ends. */
void net_open_pair(int count, void **comms);
void net_close(void *comm);

void *net_register(void *comm, void *data, size_t size);

/* Stands in for a GPU's memory on Soft-RoCE, which keeps to the pages that it has pinned. The plugin gets
 * `address`, where the CPU faults once it is registered, and the test reaches the same pages at `view`. */
struct net_buffer {
    char *address;
    char *view;
    size_t size;
    void *memory;
};

/* For host memory the two addresses both work. */
struct net_buffer net_buffer_create(void *comm, size_t size, int kind);
void net_buffer_free(void *comm, const struct net_buffer *buffer);

/* These ask until they have a request. */
void *net_send(void *comm, void *data, size_t size, int tag, void *memory);
void *net_receive_group(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories);
void *net_receive(void *comm, void *data, size_t size, int tag, void *memory);

/* Returns NULL if there is nothing to wait for. */
void *net_flush(void *comm, int count, void **data, int *sizes, void **memories);

bool net_is_done(void *request, int *sizes);

/* Tests until the request is done or has failed. */
nccl_result net_await(void *request, int *sizes);

#endif
