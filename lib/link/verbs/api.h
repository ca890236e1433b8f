/* The verbs calls that Plait makes, as a table, so that a simulated device can stand in for libibverbs.
 *
 * Posting, polling and arming are absent: libibverbs' inline ibv_post_send, ibv_post_recv, ibv_post_srq_recv,
 * ibv_poll_cq and ibv_req_notify_cq already call through `ibv_context.ops`. Each entry behaves as its man
 * page says, and none blocks: the two event readers fail with EAGAIN when there is no event. */
#ifndef PLAIT_LINK_VERBS_API_H
#define PLAIT_LINK_VERBS_API_H

#include <infiniband/verbs.h>
#include <stdbool.h>

struct verbs_api {
    /* The only call with no object to tell one simulated host from another, so it takes the table. */
    struct ibv_device **(*get_device_list)(const struct verbs_api *api, int *count);
    void (*free_device_list)(struct ibv_device **list);
    struct ibv_context *(*open_device)(struct ibv_device *device);
    int (*close_device)(struct ibv_context *context);
    int (*query_device)(struct ibv_context *context, struct ibv_device_attr *out);
    int (*query_port)(struct ibv_context *context, uint8_t port, struct ibv_port_attr *out);
    int (*query_gid)(struct ibv_context *context, uint8_t port, uint32_t index, struct ibv_gid_entry *out);

    struct ibv_pd *(*alloc_pd)(struct ibv_context *context);
    int (*dealloc_pd)(struct ibv_pd *pd);
    struct ibv_mr *(*reg_mr)(struct ibv_pd *pd, void *address, size_t length, int access);
    struct ibv_mr *(*reg_dmabuf_mr)(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t address,
                                    int fd, int access);
    int (*dereg_mr)(struct ibv_mr *mr);

    struct ibv_comp_channel *(*create_comp_channel)(struct ibv_context *context);
    int (*destroy_comp_channel)(struct ibv_comp_channel *channel);
    struct ibv_cq *(*create_cq)(struct ibv_context *context, int entries, void *user,
                                struct ibv_comp_channel *channel, int vector);
    int (*destroy_cq)(struct ibv_cq *cq);
    int (*get_cq_event)(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user);
    void (*ack_cq_events)(struct ibv_cq *cq, unsigned count);

    struct ibv_srq *(*create_srq)(struct ibv_pd *pd, struct ibv_srq_init_attr *attributes);
    int (*destroy_srq)(struct ibv_srq *srq);
    struct ibv_qp *(*create_qp)(struct ibv_pd *pd, struct ibv_qp_init_attr *attributes);
    int (*modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask);
    int (*destroy_qp)(struct ibv_qp *qp);
    struct ibv_ah *(*create_ah)(struct ibv_pd *pd, struct ibv_ah_attr *attributes);
    int (*destroy_ah)(struct ibv_ah *ah);

    int (*get_async_event)(struct ibv_context *context, struct ibv_async_event *out);
    void (*ack_async_event)(struct ibv_async_event *event);

    /* The process's limit on lockable memory in bytes, or SIZE_MAX. */
    size_t (*lockable_memory)(const struct verbs_api *api);
    /* Whether the kernel has a module through which reg_mr reaches a GPU's memory. */
    bool (*has_peer_memory)(const struct verbs_api *api);
    bool has_rdma_cm;
};

/* libibverbs itself. */
extern const struct verbs_api system_verbs;

#endif
