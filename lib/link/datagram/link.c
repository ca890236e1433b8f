/* Opens the device, and shares out the link's memory. */
#include "lib/base/error.h"
#include "lib/base/random.h"
#include "lib/link/datagram/state.h"

#include <stdio.h>
#include <unistd.h>

static void datagram_abandon(struct link *base)
{
    close(base->data_fd);
    close(base->service_fd);
    close(datagram_link_of(base)->device.context->cmd_fd);
}

static void datagram_destroy(struct link *base)
{
    struct datagram_link *link = datagram_link_of(base);

    list_for_each (node, &link->channels) {
        struct datagram_channel *channel = container_of(node, struct datagram_channel, member);

        datagram_close(&channel->base, false);
        datagram_retire(channel);
    }
    datagram_queues_stop(link);
    device_close(&link->device, link->api);

    pthread_mutex_destroy(&link->queues.making);
    table_destroy(&link->channels_by_key);
    free(link);
}

static const struct link_ops datagram_ops = {
    .open = datagram_open,
    .prepare = datagram_prepare,
    .describe = datagram_describe,
    .connect = datagram_connect,
    .close = datagram_close,
    .room = datagram_room,
    .post = datagram_post,
    .signal = datagram_signal,
    .poll = datagram_poll,
    .poll_due = datagram_poll_due,
    .arm = datagram_arm,
    .service = datagram_service,
    .abandon = datagram_abandon,
    .destroy = datagram_destroy,
};

static uint32_t count_paths(const struct datagram_link *link)
{
    return link->port.fabric == FABRIC_SOFT_ROCE ? link->queues.qps_max : port_flow_labels(&link->port);
}

static plait_status start(struct datagram_link *link, const struct datagram_link_options *options)
{
    struct ibv_device_attr device;
    plait_status status = device_open(&link->device, link->api, &link->port, &device);

    if (status != PLAIT_OK)
        return status;

    datagram_queues_init(link, &device, options);
    link->base.data_fd = link->device.completion_channel->fd;
    link->base.service_fd = link->device.context->async_fd;
    link->base.paths_max = count_paths(link);
    return PLAIT_OK;
}

plait_status datagram_link_create(const struct datagram_link_options *options, struct link **out)
{
    const struct port *port = options->port;
    size_t max_memory = options->max_memory ? options->max_memory : (size_t)options->settings->max_memory;

    if (options->locked_max < DATAGRAM_LOCKED_LEAST)
        return fail(PLAIT_ERROR_RESOURCE,
                    "Datagrams on %s:%u need %zu KiB of locked memory, and the limit leaves them %zu KiB. "
                    "Raise it with `ulimit -l unlimited`.",
                    port->device, port->number, DATAGRAM_LOCKED_LEAST / KIB, options->locked_max / KIB);

    struct datagram_link *link = malloc(sizeof *link);

    if (!link)
        return fail_out_of_memory();

    *link = (struct datagram_link){
        .base = {.ops = &datagram_ops,
                 .kind = LINK_DATAGRAM,
                 .payload_max = DATAGRAM_PAYLOAD_MAX,
                 .channels_max = (uint32_t)(options->settings->max_memory / DATAGRAM_PAYLOAD_MAX),
                 .rail_count = 1,
                 .rails = {port_rail(port)},
                 .registrar = {.numa_node = port->numa_node, .bound = max_memory}},
        .next_due = NEVER,
        /* The engine's packets take 9/16 of the bound, and registered buffers a quarter. */
        .reassembly_max = max_memory / 16 * 3,
        .api = options->api,
        .settings = options->settings,
        .logger = options->logger,
        .clock = options->clock,
        .port = *port,
        .random = options->seed,
    };
    snprintf(link->base.name, sizeof link->base.name, "%s:%u (UD)", port->device, port->number);
    link->first_flow_label = (uint32_t)(random_next(&link->random) % FLOW_LABELS);
    pthread_mutex_init(&link->queues.making, NULL);
    table_init(&link->channels_by_key);
    list_init(&link->channels);
    list_init(&link->pending);
    list_init(&link->blocked);
    list_init(&link->timed);

    plait_status status = start(link, options);

    if (status != PLAIT_OK) {
        datagram_destroy(&link->base);
        return status;
    }
    *out = &link->base;
    return PLAIT_OK;
}
