/* What the RC and datagram links both hold of the device behind their port. */
#ifndef PLAIT_LINK_VERBS_DEVICE_H
#define PLAIT_LINK_VERBS_DEVICE_H

#include "lib/link/verbs/ports.h"

enum {
    FLOW_LABELS = 0x3fff /* A label's low 14 bits become the UDP source port, and 0 means none. */
};

struct device {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *completion_channel;
    /* Why the link has given it up for good, or NULL. Its channels then fail as they connect, and it takes
     * memory without registering it, so that other rails can go on. */
    const char *_Atomic loss;
};

/* `device` starts as zeros, and needs device_close even after a failure. */
plait_status device_open(struct device *device, const struct verbs_api *api, const struct port *port,
                         struct ibv_device_attr *limits);
void device_close(struct device *device, const struct verbs_api *api);

/* Sets `loss`, to a string that lasts, and lets the device's descriptors wake nobody again. */
void device_give_up(struct device *device, const char *reason);

/* Makes a QP that takes as much inline data as is useful and possible, and leaves that in `attributes`. */
struct ibv_qp *device_create_inline_qp(const struct device *device, const struct verbs_api *api,
                                       struct ibv_qp_init_attr *attributes);

/* Takes the completion channel's events, and asks `cq` for the next. */
void device_arm(const struct device *device, const struct verbs_api *api, struct ibv_cq *cq);

/* "Cannot <action> on <port>", with the reason in errno. */
plait_status fail_port(const struct port *port, const char *action);

/* InfiniBand routes by LID, and RoCE v1 has no header for switches to hash. */
static inline uint32_t port_flow_labels(const struct port *port)
{
    return port->gid.gid_type == IBV_GID_TYPE_ROCE_V2 ? FLOW_LABELS : 1;
}

/* NULL with errno set if it cannot be opened. */
struct ibv_context *device_open_named(const struct verbs_api *api, const char *name);

#endif
