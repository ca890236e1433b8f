/* A host whose RDMA devices can be listed, opened and queried, and nothing else. */
#ifndef PLAIT_TESTS_MOCK_HOST_H
#define PLAIT_TESTS_MOCK_HOST_H

#include "lib/link/verbs/api.h"

enum {
    MOCK_DEVICES_MAX = 32,
    MOCK_GIDS = 8,
    MOCK_MAX_QPS = 4000,
    HARDWARE_VENDOR = 0x02c9,
};

struct mock_gid {
    const char *address; /* In IPv6 notation. NULL is a hole. */
    enum ibv_gid_type type;
};

struct mock_port {
    struct ibv_port_attr attributes;
    struct mock_gid gids[MOCK_GIDS];
    int query_error;
};

struct mock_device {
    struct ibv_device device;
    struct ibv_context context;
    struct ibv_device_attr attributes;
    struct mock_port ports[2];
    struct ibv_pd pd;
    int dmabuf_error; /* Of registering a descriptor that is none. */
    int open_error;
    int query_error;
    int opens;
    int closes;
};

struct mock_host {
    struct verbs_api api;
    struct mock_device devices[MOCK_DEVICES_MAX];
    int count;
    int list_error;
    bool has_peer_memory;
};

void mock_host_init(struct mock_host *host);

/* Each adds a device with one active port. Its second is the same, and appears if phys_port_cnt is raised.
 * A RoCE port has a link-local and an IPv4 address, each as v1 and then as v2. */
struct mock_device *mock_add_roce(struct mock_host *host, const char *name, uint32_t vendor);
struct mock_device *mock_add_infiniband(struct mock_host *host, const char *name);

#endif
