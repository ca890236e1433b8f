#include "lib/link/verbs/device.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

plait_status fail_port(const struct port *port, const char *action)
{
    return fail(errno == ENOMEM ? PLAIT_ERROR_RESOURCE : PLAIT_ERROR_DEVICE, "Cannot %s on %s:%u: %s.",
                action, port->device, port->number, strerror(errno));
}

struct ibv_context *device_open_named(const struct verbs_api *api, const char *name)
{
    int count = 0;
    struct ibv_device **devices = api->get_device_list(api, &count);
    struct ibv_context *context = NULL;

    if (!devices)
        return NULL;

    errno = ENODEV;
    for (int index = 0; index < count && !context; index++) {
        if (!strcmp(devices[index]->name, name))
            context = api->open_device(devices[index]);
    }

    int error = errno;

    api->free_device_list(devices);
    errno = error;
    return context;
}

plait_status device_open(struct device *device, const struct verbs_api *api, const struct port *port,
                         struct ibv_device_attr *limits)
{
    device->context = device_open_named(api, port->device);
    if (!device->context)
        return fail_port(port, "open the device");

    errno = api->query_device(device->context, limits);
    if (errno)
        return fail_port(port, "read the limits");

    device->pd = api->alloc_pd(device->context);
    if (!device->pd)
        return fail_port(port, "allocate a protection domain");

    device->completion_channel = api->create_comp_channel(device->context);
    return device->completion_channel ? PLAIT_OK : fail_port(port, "create a completion channel");
}

void device_close(struct device *device, const struct verbs_api *api)
{
    if (device->completion_channel)
        api->destroy_comp_channel(device->completion_channel);
    if (device->pd)
        api->dealloc_pd(device->pd);
    if (device->context)
        api->close_device(device->context);
}

/* Once the kernel has removed a device, polling either descriptor returns at once, for ever. */
void device_give_up(struct device *device, const char *reason)
{
    device->loss = reason;
    if (device->context->async_fd < 0)
        return;

    int silent = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

    if (silent < 0)
        return;

    dup3(silent, device->context->async_fd, O_CLOEXEC);
    dup3(silent, device->completion_channel->fd, O_CLOEXEC);
    close(silent);
}

/* No attribute gives the limit. Most providers refuse a QP that asks for more, but hns grants less. */
struct ibv_qp *device_create_inline_qp(const struct device *device, const struct verbs_api *api,
                                       struct ibv_qp_init_attr *attributes)
{
    static const uint32_t limits[] = {220, 96, 48, 0};

    for (size_t index = 0; index < LENGTH_OF(limits); index++) {
        struct ibv_qp_init_attr attempt = *attributes;

        attempt.cap.max_inline_data = limits[index];

        struct ibv_qp *qp = api->create_qp(device->pd, &attempt);

        if (qp) {
            attributes->cap.max_inline_data = (uint32_t)smaller(attempt.cap.max_inline_data, limits[index]);
            return qp;
        }
    }
    return NULL;
}

void device_arm(const struct device *device, const struct verbs_api *api, struct ibv_cq *cq)
{
    struct ibv_cq *notified;
    void *user;

    while (api->get_cq_event(device->completion_channel, &notified, &user) == 0)
        api->ack_cq_events(notified, 1);
    ibv_req_notify_cq(cq, 0);
}
