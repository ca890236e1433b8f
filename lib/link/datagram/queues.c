/* The QPs, their CQ and the registered buffers: made for the first channel, and grown as traffic needs. */
#include "lib/base/error.h"
#include "lib/link/datagram/state.h"

#include <errno.h>
#include <string.h>

enum {
    POLL_BATCH = 16,
    NOTES = 128,
    SENDS_MAX = 512,
    RECEIVES_MAX = 4096,
    /* Before rdma-core 46, bnxt_re leaves other fields in `byte_len`, above these bits. */
    LENGTH_MASK = 0x3fff,
};

#define FIRST_SLAB_BYTES (128 * KIB)

/* A receive's id is its index. A send's has its QP's index plus one, above that QP's count of postings. */
static uint64_t send_id(const struct datagram_qp *qp)
{
    return (uint64_t)(qp->index + 1) << 32 | qp->posted;
}

static int enrol(struct registrar *registrar, struct region *region, bool remotely_writable)
{
    struct datagram_link *link = container_of(registrar, struct datagram_link, queues.registrar);
    struct ibv_mr *mr =
        link->api->reg_mr(link->device.pd, region->base, region->size, IBV_ACCESS_LOCAL_WRITE);

    (void)remotely_writable;
    if (!mr)
        return errno;

    region->registration = mr;
    region->local_key = mr->lkey;
    link->base.registrar.used += region->size;
    return 0;
}

static void withdraw(struct registrar *registrar, struct region *region)
{
    struct datagram_link *link = container_of(registrar, struct datagram_link, queues.registrar);

    link->api->dereg_mr(region->registration);
    link->base.registrar.used -= region->size;
}

static void plan_pool(struct datagram_queues *queues, struct buffer_pool *pool, size_t size,
                      size_t most_bytes)
{
    pool_init(pool, &queues->registrar, size, 0, (uint32_t)(smaller(most_bytes, FIRST_SLAB_BYTES) / size),
              most_bytes);
}

void datagram_queues_init(struct datagram_link *link, const struct ibv_device_attr *device,
                          const struct datagram_link_options *options)
{
    struct datagram_queues *queues = &link->queues;
    size_t locked =
        smaller(options->locked_max, larger(link->base.registrar.bound / 4, DATAGRAM_LOCKED_LEAST));
    /* An eighth is for the notes, and for the rest of each slab's last page. */
    size_t half = (locked - locked / 8) / 2;
    /* The largest MTU of any peer, since a datagram that is too long for its buffer would break the QP. */
    size_t receive_bytes = DATAGRAM_GRH_BYTES + datagram_mtu_bytes(link->port.attributes.active_mtu);
    uint64_t entries = (uint64_t)device->max_cqe;
    uint64_t receives = smaller(smaller((uint64_t)device->max_qp_wr, RECEIVES_MAX), entries / 2);

    queues->registrar = (struct registrar){.enrol = enrol,
                                           .withdraw = withdraw,
                                           .numa_node = link->port.numa_node,
                                           .region_max = device->max_mr_size,
                                           .bound = locked};
    queues->qps_max = link->port.fabric == FABRIC_SOFT_ROCE
                          ? (uint32_t)larger(smaller(options->qps_max, DATAGRAM_QPS_MAX), 1)
                          : 1;
    queues->sends_max = (uint32_t)smaller(SENDS_MAX, entries / 2);
    queues->send_depth = (uint32_t)smaller((uint64_t)device->max_qp_wr, DATAGRAM_SEND_DEPTH);
    plan_pool(queues, &queues->notes, DATAGRAM_NOTE_BYTES, (size_t)NOTES * DATAGRAM_NOTE_BYTES);
    plan_pool(queues, &queues->segments, receive_bytes - DATAGRAM_GRH_BYTES, half);
    plan_pool(queues, &queues->receives, receive_bytes, smaller(half, receives * receive_bytes));
}

static int make_ready(const struct datagram_link *link, struct ibv_qp *qp)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_INIT,
                                     .pkey_index = (uint16_t)link->settings->pkey_index,
                                     .port_num = link->port.number,
                                     .qkey = DATAGRAM_QUEUE_KEY};
    int error =
        link->api->modify_qp(qp, &attributes, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);

    attributes.qp_state = IBV_QPS_RTR;
    if (!error)
        error = link->api->modify_qp(qp, &attributes, IBV_QP_STATE);
    attributes.qp_state = IBV_QPS_RTS;
    return error ? error : link->api->modify_qp(qp, &attributes, IBV_QP_STATE | IBV_QP_SQ_PSN);
}

static plait_status make_qp(struct datagram_link *link, uint32_t index)
{
    struct datagram_queues *queues = &link->queues;
    struct datagram_qp *qp = calloc(1, sizeof *qp);

    if (!qp)
        return fail_out_of_memory();

    struct ibv_qp_init_attr attributes = {.send_cq = queues->cq,
                                          .recv_cq = queues->cq,
                                          .qp_type = IBV_QPT_UD,
                                          .cap = {.max_send_wr = queues->send_depth,
                                                  .max_send_sge = 1,
                                                  .max_recv_wr = index ? 1 : queues->receives.most,
                                                  .max_recv_sge = 1}};

    qp->qp = device_create_inline_qp(&link->device, link->api, &attributes);
    qp->inline_max = attributes.cap.max_inline_data;

    int error = qp->qp ? make_ready(link, qp->qp) : errno;

    if (!qp->qp || error) {
        if (qp->qp)
            link->api->destroy_qp(qp->qp);
        free(qp);
        return fail(PLAIT_ERROR_RESOURCE, "%s refused a queue pair: %s.", link->base.name, strerror(error));
    }

    qp->index = index;
    queues->qps[index] = qp;
    queues->qp_count++;
    return PLAIT_OK;
}

static bool post_receive(struct datagram_queues *queues, uint32_t index)
{
    const struct buffer *buffer = queues->posted_receives[index];
    struct ibv_sge part = {.addr = (uintptr_t)buffer->data,
                           .length = (uint32_t)queues->receives.buffer_size,
                           .lkey = buffer->local_key};
    struct ibv_recv_wr request = {.wr_id = index, .sg_list = &part, .num_sge = 1};
    struct ibv_recv_wr *refused;

    return ibv_post_recv(queues->qps[0]->qp, &request, &refused) == 0;
}

static bool post_new_receives(struct datagram_queues *queues)
{
    for (struct buffer *buffer; (buffer = buffer_take(&queues->receives));) {
        queues->posted_receives[queues->receive_count] = buffer;
        if (!post_receive(queues, queues->receive_count++))
            return false;
    }
    return true;
}

static plait_status make_queues(struct datagram_link *link)
{
    struct datagram_queues *queues = &link->queues;
    struct buffer_pool *pools[] = {&queues->notes, &queues->segments, &queues->receives};
    plait_status status = PLAIT_OK;

    queues->posted_receives = calloc(queues->receives.most, sizeof(struct buffer *));
    if (!queues->posted_receives)
        return fail_out_of_memory();

    queues->cq = link->api->create_cq(link->device.context, (int)(queues->sends_max + queues->receives.most),
                                      NULL, link->device.completion_channel, 0);
    if (!queues->cq)
        return fail(PLAIT_ERROR_RESOURCE, "%s refused a completion queue: %s.", link->base.name,
                    strerror(errno));

    /* A thread may have gone to sleep on data_fd before there was a CQ to arm. */
    ibv_req_notify_cq(queues->cq, 0);

    for (size_t index = 0; index < LENGTH_OF(pools) && status == PLAIT_OK; index++)
        status = pool_grow(pools[index]);
    if (status == PLAIT_OK)
        status = make_qp(link, 0);
    if (status == PLAIT_OK && !post_new_receives(queues))
        return fail(PLAIT_ERROR_DEVICE, "%s refused a receive buffer.", link->base.name);
    return status;
}

static void finish_sends(struct datagram_link *link, struct datagram_qp *qp, uint32_t through)
{
    for (; qp->finished != through; qp->finished++) {
        struct posting *posting = &qp->postings[qp->finished % DATAGRAM_SEND_DEPTH];
        struct datagram_channel *channel = posting->channel;
        struct segment *segment = posting->segment;

        if (segment) {
            segment->is_posted = false;
            if (!list_is_linked(&segment->node))
                datagram_segment_drop(link, segment);
        } else {
            buffer_return(posting->buffer);
        }

        link->queues.sends_unfinished--;
        link->has_freed = true;
        if (channel->awaits_device && channel->phase == DATAGRAM_UP)
            datagram_schedule(channel);
        channel->awaits_device = false;
        channel->postings--;
        datagram_free_if_unused(channel);
    }
}

static void unmake_queues(struct datagram_link *link)
{
    struct datagram_queues *queues = &link->queues;

    for (uint32_t index = 0; index < queues->qps_max; index++) {
        struct datagram_qp *qp = queues->qps[index];

        if (qp) {
            link->api->destroy_qp(qp->qp);
            finish_sends(link, qp, qp->posted);
            free(qp);
        }
        queues->qps[index] = NULL;
    }
    if (queues->cq)
        link->api->destroy_cq(queues->cq);

    pool_destroy(&queues->notes);
    pool_destroy(&queues->segments);
    pool_destroy(&queues->receives);
    free(queues->posted_receives);
    queues->posted_receives = NULL;
    queues->cq = NULL;
    queues->qp_count = 0;
    queues->receive_count = 0;
    queues->registrar.has_refused = false;
}

plait_status datagram_queues_provide(struct datagram_channel *channel)
{
    struct datagram_link *link = datagram_home(channel);
    struct datagram_queues *queues = &link->queues;
    uint32_t index = channel->wish.path % queues->qps_max;

    pthread_mutex_lock(&queues->making);

    plait_status status = queues->exist ? PLAIT_OK : make_queues(link);

    if (status == PLAIT_OK) {
        queues->exist = true;
        /* A refusal costs only the path's own way through the network. */
        channel->qp = queues->qps[queues->qps[index] || make_qp(link, index) == PLAIT_OK ? index : 0];
        channel->own_qp_number = queues->qps[0]->qp->qp_num;
    } else {
        unmake_queues(link);
    }

    pthread_mutex_unlock(&queues->making);
    return status;
}

void datagram_queues_stop(struct datagram_link *link)
{
    struct datagram_queues *queues = &link->queues;

    pthread_mutex_lock(&queues->making);
    unmake_queues(link);
    queues->exist = false;
    queues->fault = NULL;
    pthread_mutex_unlock(&queues->making);

    recycler_empty(&link->spare_segments);
    free(link->spare_assembly);
    link->spare_assembly = NULL;
    datagram_queues_report(link);
}

void datagram_queues_report(struct datagram_link *link)
{
    uint32_t count = link->queues.qp_count;

    if (count != link->reported_qps)
        link->base.tally->shared_qps += (uint64_t)count - link->reported_qps;
    link->reported_qps = count;
}

static bool is_running_out(const struct buffer_pool *pool)
{
    return pool->taken >= pool->count - pool->count / 4;
}

struct segment *datagram_segment_take(struct datagram_link *link, bool is_first)
{
    struct buffer_pool *pool = &link->queues.segments;

    if (is_running_out(pool) && pool_next_slab(pool))
        pool_grow(pool);

    /* The last quarter goes out one to a channel, so that a few silent peers cannot stop the rest. */
    if (!pool->free || (is_running_out(pool) && !is_first))
        return NULL;

    struct segment *segment = recycler_take(&link->spare_segments, sizeof *segment);

    if (segment) {
        *segment = (struct segment){.buffer = buffer_take(pool)};
        list_init(&segment->node);
    }
    return segment;
}

void datagram_segment_drop(struct datagram_link *link, struct segment *segment)
{
    list_remove(&segment->node);
    if (segment->is_posted)
        return;

    buffer_return(segment->buffer);
    recycler_give(&link->spare_segments, segment);
    link->has_freed = true;
}

bool datagram_can_post(const struct datagram_channel *channel)
{
    const struct datagram_queues *queues = &datagram_home(channel)->queues;

    return !queues->fault && queues->sends_unfinished < queues->sends_max &&
           channel->qp->posted - channel->qp->finished < queues->send_depth;
}

void datagram_batch_add(struct datagram_batch *batch, struct posting posting, uint32_t length)
{
    struct datagram_channel *channel = batch->channel;
    struct datagram_qp *qp = channel->qp;
    uint32_t index = batch->count++;

    posting.channel = channel;
    qp->postings[qp->posted++ % DATAGRAM_SEND_DEPTH] = posting;
    channel->postings++;
    datagram_home(channel)->queues.sends_unfinished++;

    batch->parts[index] = (struct ibv_sge){
        .addr = (uintptr_t)posting.buffer->data, .length = length, .lkey = posting.buffer->local_key};
    batch->requests[index] = (struct ibv_send_wr){
        .wr_id = send_id(qp),
        .sg_list = &batch->parts[index],
        .num_sge = 1,
        .opcode = IBV_WR_SEND,
        .send_flags = length <= qp->inline_max ? IBV_SEND_INLINE : 0,
        .wr.ud = {.ah = channel->address_handle,
                  .remote_qpn = channel->remote_qp_number,
                  .remote_qkey = DATAGRAM_QUEUE_KEY},
    };
    /* So that more can be posted before the queue runs dry. */
    if (batch->count == DATAGRAM_POSTINGS_MAX / 2)
        batch->requests[index].send_flags |= IBV_SEND_SIGNALED;
    if (index)
        batch->requests[index - 1].next = &batch->requests[index];
}

void datagram_batch_post(struct datagram_batch *batch)
{
    struct ibv_send_wr *refused;

    if (!batch->count)
        return;

    batch->requests[batch->count - 1].send_flags |= IBV_SEND_SIGNALED;
    if (ibv_post_send(batch->channel->qp->qp, batch->requests, &refused) != 0)
        datagram_home(batch->channel)->queues.fault = "a send was refused";
    batch->count = 0;
}

static void complete(struct datagram_link *link, const struct ibv_wc *completion, uint64_t now)
{
    struct datagram_queues *queues = &link->queues;
    uint32_t number = (uint32_t)completion->wr_id;

    if (completion->status != IBV_WC_SUCCESS) {
        queues->fault = ibv_wc_status_str(completion->status);
    } else if (completion->wr_id >> 32) {
        finish_sends(link, queues->qps[(completion->wr_id >> 32) - 1], number);
    } else {
        uint32_t length = (uint32_t)larger(completion->byte_len & LENGTH_MASK, DATAGRAM_GRH_BYTES);

        datagram_receive(link, queues->posted_receives[number]->data + DATAGRAM_GRH_BYTES,
                         length - DATAGRAM_GRH_BYTES, now);
        queues->burst++;
        if (!post_receive(queues, number))
            queues->fault = "a receive buffer was refused";
    }
}

/* A datagram that finds no receive is lost without a sign, so the queue grows well before that. */
static void grow_receives(struct datagram_queues *queues)
{
    queues->burst = 0;
    if (pool_next_slab(&queues->receives) && pool_grow(&queues->receives) == PLAIT_OK &&
        !post_new_receives(queues))
        queues->fault = "a receive buffer was refused";
}

bool datagram_queues_poll(struct datagram_link *link)
{
    struct datagram_queues *queues = &link->queues;
    struct ibv_wc completions[POLL_BATCH];
    int count = ibv_poll_cq(queues->cq, POLL_BATCH, completions);
    uint64_t now = count > 0 ? clock_now(&link->clock) : 0;

    if (count < 0)
        queues->fault = "the completion queue cannot be read";
    for (int index = 0; index < count && !queues->fault; index++)
        complete(link, &completions[index], now);

    if (queues->burst > queues->receive_count / 2 && !queues->fault)
        grow_receives(queues);
    if (count < POLL_BATCH)
        queues->burst = 0;
    return count != 0;
}
