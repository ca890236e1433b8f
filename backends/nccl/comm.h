/* One end of a connection of NCCL's, which is a stream that is used in one direction. The calls that NCCL's
 * tables take as they are have its `void *` for a comm, a request and a handle of memory. */
#ifndef PLAIT_NCCL_COMM_H
#define PLAIT_NCCL_COMM_H

#include "backends/nccl/registrations.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

enum {
    NET_GROUP_MAX = 8,
    NET_MESSAGE_MAX = 1 << 30
};

/* NCCL's handle of memory. */
struct net_memory {
    LIST_ENTRY(net_memory) node;
    struct net_range *range; /* One of these two is NULL. */
    plait_gpu_memory *gpu;
};

struct net_comm {
    pthread_mutex_t mutex; /* One thread may deregister while another transfers. */
    plait_stream *stream;
    bool has_history; /* It was accepted, or has sent. */
    LIST_HEAD(, net_request) requests;
    LIST_HEAD(, net_request) spare_requests;
    LIST_HEAD(, net_memory) memories;
};

/* connections.c */
nccl_result net_listen(void *handle, void **listener);
nccl_result net_connect(const void *handle, int traffic_class, void **comm);
nccl_result net_accept(void *listener, void **comm, void *offload);
nccl_result net_close_listener(void *listener);
nccl_result net_close(void *comm);
nccl_result net_register(void *comm, void *data, size_t size, int kind, void **memory);
nccl_result net_register_dmabuf(void *comm, void *data, size_t size, int kind, uint64_t offset, int fd,
                                void **memory);
nccl_result net_deregister(void *comm, void *memory);

/* transfers.c */
nccl_result net_send(void *comm, void *data, size_t size, int tag, void *memory, void **request);
nccl_result net_receive(void *comm, int count, void **data, size_t *sizes, int *tags, void **memories,
                        void **request);
nccl_result net_flush(void *comm, int count, void **data, int *sizes, void **memories, void **request);
nccl_result net_test(void *request, int *done, int *sizes);

/* These need the comm's mutex. After the second the comm is broken, and nothing touches its buffers. */
bool net_requests_use(const struct net_comm *comm, const void *memory);
void net_requests_cancel(struct net_comm *comm);

/* Cancels those that are unfinished. */
void net_requests_free(struct net_comm *comm);

#endif
