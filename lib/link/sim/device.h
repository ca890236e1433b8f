/* Listing, opening and querying devices. */
#ifndef PLAIT_LINK_SIM_DEVICE_H
#define PLAIT_LINK_SIM_DEVICE_H

#include "lib/link/sim/host.h"

enum {
    SIM_PORT = 1,
    SIM_PKEYS = 1,
    SIM_GIDS = 16
};

struct sim_context {
    struct sim_object object;
    struct ibv_context verbs;
    struct list events; /* Async events not yet read. */
    uint32_t users;     /* PDs, CQs and channels. */
    bool knows_of_death;
};

struct ibv_device **sim_get_device_list(const struct verbs_api *api, int *count);
void sim_free_device_list(struct ibv_device **devices);
struct ibv_context *sim_open_device(struct ibv_device *device);
int sim_close_device(struct ibv_context *verbs);
int sim_query_device(struct ibv_context *context, struct ibv_device_attr *out);
int sim_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *out);

static inline struct sim_context *sim_context_of(struct ibv_context *context)
{
    return container_of(context, struct sim_context, verbs);
}

static inline struct sim_device *sim_device_of(const struct ibv_context *context)
{
    return container_of(context->device, struct sim_device, verbs);
}

static inline uint32_t sim_mtu_bytes(enum ibv_mtu mtu)
{
    return 128U << mtu;
}

#endif
