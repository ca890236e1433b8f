/* Opens the device and sizes the shared queues to its limits. */
#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/internal.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    /* Leaves room for 64 ranks on a device, and stays near what a NIC's context cache holds. */
    DEFAULT_BUDGET_DIVISOR = 64,
    DEFAULT_BUDGET_MAX = 256,
    SENDS_LEAST = 2048,
    /* Its one queue serves every QP at a CPU's pace. More would wait past the timeout, and all be sent again.
     */
    SOFT_ROCE_SENDS = 256,
    MELLANOX_VENDOR = 0x02c9,
    BROADCOM_VENDOR = 0x14e4,
};

static int access_to(const struct region *region, bool remotely_writable)
{
    /* The caller's memory may be read-only. */
    int local = region->is_callers ? 0 : IBV_ACCESS_LOCAL_WRITE;
    /* Only the QP that flushes accepts a READ, so this gives peers nothing. */
    int flushing = region->is_gpu ? IBV_ACCESS_REMOTE_READ : 0;

    return flushing | (remotely_writable ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : local);
}

static int enrol(struct registrar *registrar, struct region *region, bool remotely_writable)
{
    struct verbs_link *link = container_of(registrar, struct verbs_link, base.registrar);

    region->registration = NULL;
    if (link->device.loss)
        return 0;

    int access = access_to(region, remotely_writable);
    struct ibv_mr *mr = region->is_dmabuf
                            ? link->api->reg_dmabuf_mr(link->device.pd, region->dmabuf_offset, region->size,
                                                       (uintptr_t)region->base, region->dmabuf, access)
                            : link->api->reg_mr(link->device.pd, region->base, region->size, access);

    if (!mr)
        return errno;

    region->registration = mr;
    region->local_key = mr->lkey;
    region->remote_key = mr->rkey;
    return 0;
}

static void withdraw(struct registrar *registrar, struct region *region)
{
    container_of(registrar, struct verbs_link, base.registrar)->api->dereg_mr(region->registration);
}

static void verbs_abandon(struct link *base)
{
    struct verbs_link *link = verbs_link_of(base);

    close(base->data_fd);
    close(base->service_fd);
    close(link->device.context->async_fd);
    close(link->device.context->cmd_fd);
    if (link->cm_events)
        close(link->cm_events->fd);
}

static void verbs_destroy(struct link *base)
{
    struct verbs_link *link = verbs_link_of(base);
    const struct verbs_api *api = link->api;

    list_append_all(&link->open, &link->closing);
    list_append_all(&link->open, &link->spare);
    list_for_each (node, &link->open)
        verbs_free_channel(container_of(node, struct verbs_channel, node));
    verbs_cm_stop(link);
    verbs_flusher_stop(link);

    verbs_receives_stop(link);
    if (link->cq)
        api->destroy_cq(link->cq);
    device_close(&link->device, api);
    if (base->service_fd >= 0)
        close(base->service_fd);

    table_destroy(&link->channels_by_number);
    free(link);
}

static const struct link_ops verbs_ops = {
    .open = verbs_open,
    .prepare = verbs_prepare,
    .describe = verbs_describe,
    .connect = verbs_connect,
    .close = verbs_close,
    .room = verbs_room,
    .post = verbs_post,
    .signal = verbs_signal,
    .shed = verbs_shed,
    .flush = verbs_flush,
    .copy = verbs_copy,
    .poll = verbs_poll,
    .arm = verbs_arm,
    .service = verbs_service,
    .abandon = verbs_abandon,
    .destroy = verbs_destroy,
};

/* Returns the entries that the CQ needs, which is every work request that can be outstanding at once. */
static uint32_t choose_sizes(struct verbs_link *link, const struct ibv_device_attr *device)
{
    struct registrar *registrar = &link->base.registrar;
    uint32_t flushes = link->base.gpu_access ? 1 : 0;
    uint64_t entries_max = (uint64_t)device->max_cqe - flushes;
    uint64_t budget = smaller((uint64_t)device->max_qp / DEFAULT_BUDGET_DIVISOR, DEFAULT_BUDGET_MAX);
    uint64_t receives = smaller(smaller((uint64_t)device->max_srq_wr, SHARED_RECEIVES_MAX), entries_max / 4);

    registrar->region_max = device->max_mr_size;

    if (link->qps_max != NO_QP_LIMIT)
        budget = smaller(link->qps_max, (uint64_t)device->max_qp);
    budget = smaller(budget, entries_max / 2 / 2);

    if (device->max_srq) {
        receives = smaller(receives, larger(registrar->bound / 4 / RECEIVE_BYTES, SHARED_RECEIVES_PER_QP));
        pool_init(&link->receive_pool, registrar, RECEIVE_BYTES, 0,
                  (uint32_t)smaller(receives, SHARED_RECEIVES_PER_QP), receives * RECEIVE_BYTES);
    } else {
        uint64_t own = smaller(smaller((uint64_t)device->max_qp_wr, OWN_RECEIVES_MAX), entries_max / 4);

        own = larger(smaller(own, registrar->region_max / RECEIVE_BYTES), 1);
        budget = smaller(budget, registrar->bound / 4 / RECEIVE_BYTES / own);
        budget = smaller(budget, entries_max / 2 / own);
        receives = larger(budget, BUDGET_LEAST) * own;
        link->own_receive_count = (uint32_t)own;
        pool_init(&link->receive_pool, registrar, RECEIVE_BYTES, 0, 0, 0);
    }

    link->base.channels_max = (uint32_t)smaller(larger(budget, BUDGET_LEAST), link->qps_max);
    link->send_depth = (uint32_t)smaller((uint64_t)device->max_qp_wr, LINK_DEPTH);

    uint64_t sends =
        link->port.fabric == FABRIC_SOFT_ROCE ? SOFT_ROCE_SENDS : larger(SENDS_LEAST, 4 * budget);

    link->sends_max = (uint32_t)smaller(sends, entries_max - receives);
    return link->sends_max + (uint32_t)receives + flushes;
}

static plait_status find_inline_limit(struct verbs_link *link)
{
    struct ibv_qp_init_attr attributes = verbs_qp_attributes(link);
    struct ibv_qp *qp = device_create_inline_qp(&link->device, link->api, &attributes);

    if (!qp)
        return fail_port(&link->port, "create a queue pair");

    link->api->destroy_qp(qp);
    link->base.inline_max = attributes.cap.max_inline_data;
    return PLAIT_OK;
}

static void allow_for_provider(struct verbs_link *link, struct ibv_device_attr *device)
{
    /* No error tells of a RESET that did not work. irdma stays in the error state, and bnxt_re before
     * rdma-core 47 goes on flushing whatever is posted. */
    link->reuses_qps = link->port.fabric == FABRIC_SOFT_ROCE || device->vendor_id == MELLANOX_VENDOR;

    /* Before rdma-core 64, polling flushes the own receive queue of every QP in error, and crashes if it has
     * none. Later versions still drop the completion of a shared receive that was flushed. */
    if (device->vendor_id == BROADCOM_VENDOR)
        device->max_srq = 0;
}

static plait_status create_queues(struct verbs_link *link)
{
    const struct verbs_api *api = link->api;
    struct ibv_device_attr device;
    plait_status status = device_open(&link->device, api, &link->port, &device);

    if (status != PLAIT_OK)
        return status;

    allow_for_provider(link, &device);

    uint32_t entries = choose_sizes(link, &device);

    link->base.data_fd = link->device.completion_channel->fd;

    link->cq = api->create_cq(link->device.context, (int)entries, NULL, link->device.completion_channel, 0);
    if (!link->cq)
        return fail_port(&link->port, "create a completion queue");

    if (device.max_srq) {
        link->srq = verbs_create_srq(link);
        if (!link->srq)
            return fail_port(&link->port, "create a shared receive queue");
    }

    status = verbs_receives_start(link);
    return status == PLAIT_OK ? find_inline_limit(link) : status;
}

static plait_status start_rdma_cm(struct verbs_link *link)
{
    enum connect_method method = (enum connect_method)link->settings->connect;

    /* On InfiniBand rdma_cm needs IPoIB and loads the subnet manager, for nothing that a LID does not give.
     */
    if (method == CONNECT_DIRECT || (method == CONNECT_AUTO && link->port.fabric == FABRIC_INFINIBAND))
        return PLAIT_OK;

    plait_status status = verbs_cm_listen(link);

    if (status == PLAIT_OK)
        return PLAIT_OK;
    if (method == CONNECT_CM)
        return fail(status, "%s PLAIT_CONNECT=direct does without rdma_cm.", plait_last_error());

    log_write(link->logger, LOG_INFO, "%s Connecting by QP numbers instead.", plait_last_error());
    verbs_cm_stop(link);
    return PLAIT_OK;
}

static plait_status gather_descriptors(struct verbs_link *link)
{
    struct epoll_event readable = {.events = EPOLLIN};

    if (link->device.context->async_fd < 0)
        return PLAIT_OK;

    int events = epoll_create1(EPOLL_CLOEXEC);

    link->base.service_fd = events;
    if (events < 0 || epoll_ctl(events, EPOLL_CTL_ADD, link->device.context->async_fd, &readable) != 0 ||
        (link->cm_events && epoll_ctl(events, EPOLL_CTL_ADD, link->cm_events->fd, &readable) != 0))
        return fail_errno("watch the RDMA device's events");
    return PLAIT_OK;
}

static plait_status start(struct verbs_link *link, size_t lockable)
{
    if (lockable < VERBS_LOCKABLE_LEAST)
        return fail(
            PLAIT_ERROR_RESOURCE,
            "The locked-memory limit is %zu KiB, and RDMA on %s needs at least %zu KiB. Raise it with "
            "`ulimit -l unlimited`, memlock in /etc/security/limits.conf, or `--ulimit memlock=-1` for "
            "a container.",
            lockable / KIB, link->base.name, VERBS_LOCKABLE_LEAST / KIB);

    plait_status status = create_queues(link);

    if (status == PLAIT_OK && link->base.gpu_access)
        status = verbs_flusher_start(link);
    if (status == PLAIT_OK)
        status = start_rdma_cm(link);
    return status == PLAIT_OK ? gather_descriptors(link) : status;
}

plait_status verbs_link_create(const struct verbs_link_options *options, struct link **out)
{
    struct verbs_link *link = calloc(1, sizeof *link);

    if (!link)
        return fail_out_of_memory();

    link->base = (struct link){
        .ops = &verbs_ops,
        .kind = LINK_VERBS,
        .payload_max = VERBS_PAYLOAD_MAX,
        .write_max = options->port->attributes.max_msg_sz,
        .paths_max = port_flow_labels(options->port),
        .rail_count = 1,
        .rails = {port_rail(options->port)},
        .gpu_access = options->gpu_access,
        .data_fd = -1,
        .service_fd = -1,
        .registrar = {.enrol = enrol, .withdraw = withdraw, .numa_node = options->port->numa_node},
    };
    snprintf(link->base.name, sizeof link->base.name, "%s:%u", options->port->device, options->port->number);
    link->base.registrar.bound = verbs_memory_bound(options->max_memory, options->lockable);
    link->api = options->api;
    link->qps_max = options->qps_max;
    link->settings = options->settings;
    link->logger = options->logger;
    link->port = *options->port;
    link->random = options->seed;
    table_init(&link->channels_by_number);
    list_init(&link->pending);
    list_init(&link->closing);
    list_init(&link->open);
    list_init(&link->spare);
    list_init(&link->flusher.queue);

    plait_status status = start(link, options->lockable);

    if (status != PLAIT_OK) {
        verbs_destroy(&link->base);
        return status;
    }
    *out = &link->base;
    return PLAIT_OK;
}
