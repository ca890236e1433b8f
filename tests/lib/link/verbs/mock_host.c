#include "tests/lib/link/verbs/mock_host.h"

#include "lib/base/list.h"

#include <arpa/inet.h>
#include <check.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static struct ibv_device **get_device_list(const struct verbs_api *api, int *count)
{
    struct mock_host *host = container_of(api, struct mock_host, api);

    if (host->list_error) {
        errno = host->list_error;
        return NULL;
    }

    struct ibv_device **list = calloc(host->count + 1, sizeof(struct ibv_device *));

    ck_assert_ptr_nonnull(list);
    for (int i = 0; i < host->count; i++)
        list[i] = &host->devices[i].device;
    *count = host->count;
    return list;
}

static void free_device_list(struct ibv_device **list)
{
    free(list);
}

static struct ibv_context *open_device(struct ibv_device *device)
{
    struct mock_device *mock = container_of(device, struct mock_device, device);

    if (mock->open_error) {
        errno = mock->open_error;
        return NULL;
    }

    mock->opens++;
    return &mock->context;
}

static struct mock_device *device_of(struct ibv_context *context)
{
    return container_of(context, struct mock_device, context);
}

static int close_device(struct ibv_context *context)
{
    ck_assert_ptr_null(device_of(context)->pd.context);
    device_of(context)->closes++;
    return 0;
}

static int query_device(struct ibv_context *context, struct ibv_device_attr *out)
{
    *out = device_of(context)->attributes;
    return device_of(context)->query_error;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *out)
{
    ck_assert(port >= 1 && port <= device_of(context)->attributes.phys_port_cnt);
    *out = device_of(context)->ports[port - 1].attributes;
    return device_of(context)->ports[port - 1].query_error;
}

static int query_gid(struct ibv_context *context, uint8_t port, uint32_t index, struct ibv_gid_entry *out)
{
    ck_assert_uint_lt(index, MOCK_GIDS);
    const struct mock_gid *gid = &device_of(context)->ports[port - 1].gids[index];

    if (!gid->address)
        return ENODATA;

    *out = (struct ibv_gid_entry){.gid_index = index, .port_num = port, .gid_type = gid->type};
    ck_assert_int_eq(inet_pton(AF_INET6, gid->address, out->gid.raw), 1);
    return 0;
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
    ck_assert_ptr_null(device_of(context)->pd.context);
    device_of(context)->pd.context = context;
    return &device_of(context)->pd;
}

static int dealloc_pd(struct ibv_pd *pd)
{
    pd->context = NULL;
    return 0;
}

static struct ibv_mr *reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t address,
                                    int fd, int access)
{
    (void)offset, (void)length, (void)address, (void)access;
    ck_assert_int_eq(fd, -1);
    errno = device_of(pd->context)->dmabuf_error;
    return NULL;
}

static bool has_peer_memory(const struct verbs_api *api)
{
    return container_of(api, struct mock_host, api)->has_peer_memory;
}

void mock_host_init(struct mock_host *host)
{
    *host = (struct mock_host){0};
    host->api = (struct verbs_api){
        .get_device_list = get_device_list,
        .free_device_list = free_device_list,
        .open_device = open_device,
        .close_device = close_device,
        .query_device = query_device,
        .query_port = query_port,
        .query_gid = query_gid,
        .alloc_pd = alloc_pd,
        .dealloc_pd = dealloc_pd,
        .reg_dmabuf_mr = reg_dmabuf_mr,
        .has_peer_memory = has_peer_memory,
    };
}

static struct mock_device *add_device(struct mock_host *host, const char *name, uint32_t vendor,
                                      struct mock_port port)
{
    ck_assert_int_lt(host->count, MOCK_DEVICES_MAX);
    struct mock_device *mock = &host->devices[host->count++];

    snprintf(mock->device.name, sizeof mock->device.name, "%s", name);
    mock->device.transport_type = IBV_TRANSPORT_IB;
    mock->dmabuf_error = EOPNOTSUPP;
    mock->attributes =
        (struct ibv_device_attr){.vendor_id = vendor, .phys_port_cnt = 1, .max_qp = MOCK_MAX_QPS};

    port.attributes.state = IBV_PORT_ACTIVE;
    port.attributes.gid_tbl_len = MOCK_GIDS;
    mock->ports[0] = port;
    mock->ports[1] = port;
    return mock;
}

struct mock_device *mock_add_roce(struct mock_host *host, const char *name, uint32_t vendor)
{
    struct mock_port port = {
        .attributes = {.link_layer = IBV_LINK_LAYER_ETHERNET, .active_mtu = IBV_MTU_1024},
        .gids = {{"fe80::1", IBV_GID_TYPE_ROCE_V1},
                 {"fe80::1", IBV_GID_TYPE_ROCE_V2},
                 {"::ffff:192.0.2.1", IBV_GID_TYPE_ROCE_V1},
                 {"::ffff:192.0.2.1", IBV_GID_TYPE_ROCE_V2}},
    };

    return add_device(host, name, vendor, port);
}

struct mock_device *mock_add_infiniband(struct mock_host *host, const char *name)
{
    struct mock_port port = {
        .attributes = {.link_layer = IBV_LINK_LAYER_INFINIBAND, .active_mtu = IBV_MTU_4096, .lid = 7},
        .gids = {{"fe80::2:c903:0:1", IBV_GID_TYPE_IB}},
    };

    return add_device(host, name, HARDWARE_VENDOR, port);
}
