/* Questions one device, and judges each of its ports. */
#include "lib/base/error.h"
#include "lib/link/verbs/survey.h"
#include "lib/topology/numa.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The rxe driver's vendor ids, whatever its device is named. Early kernels left it at 0. */
enum {
    SOFT_ROCE_VENDOR = 0xffffff,
    EARLY_SOFT_ROCE_VENDOR = 0
};

#define set_problem(port, ...) snprintf((port)->problem, sizeof(port)->problem, __VA_ARGS__)

#define set_flaw(port, kind, ...) ((port)->flaw = (kind), set_problem(port, __VA_ARGS__))

static plait_status append(struct port_survey *survey, const struct port *port)
{
    struct port *ports = realloc(survey->ports, (survey->count + 1) * sizeof *ports);

    if (!ports)
        return fail_out_of_memory();

    ports[survey->count++] = *port;
    survey->ports = ports;
    return PLAIT_OK;
}

static void exclude(struct port *port)
{
    port->excluded = true;
    set_problem(port, "PLAIT_DEVICES leaves it out");
}

static enum fabric fabric_of(const struct ibv_device_attr *device, const struct ibv_port_attr *port)
{
    if (port->link_layer != IBV_LINK_LAYER_ETHERNET)
        return FABRIC_INFINIBAND;
    if (device->vendor_id == SOFT_ROCE_VENDOR || device->vendor_id == EARLY_SOFT_ROCE_VENDOR)
        return FABRIC_SOFT_ROCE;
    return FABRIC_ROCE;
}

static bool awaits_subnet_manager(const struct port *port)
{
    return port->fabric == FABRIC_INFINIBAND &&
           (port->attributes.state == IBV_PORT_INIT || port->attributes.state == IBV_PORT_ARMED);
}

static void examine_port(const struct verbs_api *api, struct ibv_context *context,
                         const struct ibv_device_attr *device, int64_t gid_index, struct port *port)
{
    struct ibv_port_attr attributes = {0};
    int error = api->query_port(context, port->number, &attributes);

    if (error) {
        set_problem(port, "it cannot be queried (%s)", strerror(error));
        return;
    }

    port->attributes = attributes;
    port->fabric = fabric_of(device, &attributes);
    bool has_gid = gid_choose(api, context, port->number, &attributes, gid_index, &port->gid);

    if (awaits_subnet_manager(port))
        set_flaw(port, FLAW_NO_MANAGER, "no subnet manager has made it active");
    else if (attributes.state != IBV_PORT_ACTIVE)
        set_flaw(port, FLAW_DOWN, "it is down");
    else if (!has_gid && gid_index != SETTING_UNSET)
        set_flaw(port, FLAW_GID_INDEX, "PLAIT_GID_INDEX is %" PRId64 ", and it has no such GID", gid_index);
    else if (!has_gid)
        set_flaw(port, FLAW_NO_GID, "it has no GID, so give its network interface an IP address");
}

/* No attribute tells of dma-bufs. A device that takes them finds fault with the descriptor instead. */
static bool takes_dmabufs(const struct verbs_api *api, struct ibv_context *context)
{
    struct ibv_pd *pd = api->alloc_pd(context);

    if (!pd)
        return false;

    api->reg_dmabuf_mr(pd, 0, 0, 0, -1, 0);

    bool is_supported = errno != EOPNOTSUPP && errno != EPROTONOSUPPORT;

    api->dealloc_pd(pd);
    return is_supported;
}

/* Soft-RoCE moves bytes with the CPU, whatever the kernel has loaded. */
static unsigned gpu_access_of(const struct verbs_api *api, struct ibv_context *context, enum fabric fabric)
{
    if (fabric == FABRIC_NONE || fabric == FABRIC_SOFT_ROCE)
        return 0;
    return (takes_dmabufs(api, context) ? GPU_BY_DMABUF : 0) |
           (api->has_peer_memory(api) ? GPU_BY_PEER_MEMORY : 0);
}

static plait_status add_ports(struct port_survey *survey, const struct verbs_api *api,
                              struct ibv_context *context, const struct device_filter *filter,
                              int64_t gid_index, struct port *whole)
{
    struct ibv_device_attr device = {0};
    int error = api->query_device(context, &device);

    if (error)
        set_problem(whole, "it cannot be queried (%s)", strerror(error));
    else if (device.phys_port_cnt == 0)
        set_problem(whole, "it has no ports");

    if (!port_is_usable(whole))
        return append(survey, whole);

    plait_status status = PLAIT_OK;

    for (unsigned number = 1; number <= device.phys_port_cnt && status == PLAIT_OK; number++) {
        struct port port = *whole;

        port.number = (uint8_t)number;
        port.max_qps = device.max_qp;
        port.max_cq_entries = device.max_cqe;
        port.max_shared_receives = device.max_srq ? device.max_srq_wr : 0;
        port.max_region = device.max_mr_size;
        examine_port(api, context, &device, gid_index, &port);
        port.guid = be64toh(device.node_guid);
        port.gpu_access = gpu_access_of(api, context, port.fabric);
        if (!device_filter_admits(filter, port.device, port.number))
            exclude(&port);

        status = append(survey, &port);
    }
    return status;
}

/* libibverbs says ENOENT of a device file that it may not open, having looked for another in vain. */
static int cause_of_refusal(const struct ibv_device *device, int error)
{
    char path[sizeof "/dev/infiniband/" + sizeof device->dev_name];

    snprintf(path, sizeof path, "/dev/infiniband/%s", device->dev_name);
    return *device->dev_name && eaccess(path, R_OK | W_OK) != 0 && errno != ENOENT ? errno : error;
}

plait_status survey_add_device(struct port_survey *survey, const struct verbs_api *api,
                               struct ibv_device *device, const struct device_filter *filter,
                               int64_t gid_index)
{
    struct port whole = {.numa_node = numa_node_in_sysfs(device->ibdev_path)};

    snprintf(whole.device, sizeof whole.device, "%s", device->name);

    /* A device that is left out stays unopened: it may have been left out because opening it hangs. */
    if (!device_filter_admits(filter, whole.device, 0))
        exclude(&whole);
    else if (device->transport_type == IBV_TRANSPORT_IWARP)
        set_flaw(&whole, FLAW_KIND, "it speaks iWARP, and Plait needs InfiniBand or RoCE");
    else if (device->transport_type != IBV_TRANSPORT_IB)
        set_flaw(&whole, FLAW_KIND, "it speaks neither InfiniBand nor RoCE");

    if (!port_is_usable(&whole))
        return append(survey, &whole);

    struct ibv_context *context = api->open_device(device);

    if (!context) {
        errno = cause_of_refusal(device, errno);
        set_flaw(&whole, errno == EACCES || errno == EPERM ? FLAW_PERMISSION : FLAW_OTHER,
                 "it cannot be opened (%s)", strerror(errno));
        return append(survey, &whole);
    }

    plait_status status = add_ports(survey, api, context, filter, gid_index, &whole);

    api->close_device(context);
    return status;
}
