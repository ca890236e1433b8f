/* Keeps receive buffers posted: on the shared queue, which grows with the QPs, or else on each QP. */
#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/internal.h"

#include <string.h>

static int post_receive(struct verbs_link *link, struct ibv_qp *qp, const struct buffer *buffer,
                        bool is_shared, uint64_t id)
{
    struct ibv_sge part = {
        .addr = (uintptr_t)buffer->data, .length = RECEIVE_BYTES, .lkey = buffer->local_key};
    struct ibv_recv_wr request = {.wr_id = id, .sg_list = &part, .num_sge = 1};
    struct ibv_recv_wr *refused;

    return is_shared ? ibv_post_srq_recv(link->srq, &request, &refused)
                     : ibv_post_recv(qp, &request, &refused);
}

static void post_shared(struct verbs_link *link, uint32_t index)
{
    int error =
        post_receive(link, NULL, link->receives[index].buffer, true, work_id(WORK_SHARED_RECEIVE, index));

    link->receives[index].order = ++link->receives_posted;
    if (error)
        log_write(link->logger, LOG_ERROR, "%s refused a receive buffer: %s.", link->base.name,
                  strerror(error));
}

static void post_new_shared(struct verbs_link *link)
{
    for (struct buffer *buffer; (buffer = buffer_take(&link->receive_pool));) {
        link->receives[link->receive_count].buffer = buffer;
        post_shared(link, link->receive_count++);
    }
}

struct ibv_srq *verbs_create_srq(struct verbs_link *link)
{
    struct ibv_srq_init_attr attributes = {.attr = {.max_wr = link->receive_pool.most, .max_sge = 1}};

    return link->api->create_srq(link->device.pd, &attributes);
}

plait_status verbs_receives_start(struct verbs_link *link)
{
    plait_status status = link->srq ? pool_grow(&link->receive_pool) : PLAIT_OK;

    post_new_shared(link);

    /* The application may lock all the memory that is left, and the least budget must still work. */
    while (!link->srq && link->reserve_count < BUDGET_LEAST && status == PLAIT_OK) {
        status =
            slab_create(&link->receive_pool, link->own_receive_count, &link->reserve[link->reserve_count]);
        link->reserve_count += status == PLAIT_OK;
    }
    return status;
}

bool verbs_receives_have_grown(const struct verbs_link *link)
{
    return link->srq && link->receive_pool.slabs->next;
}

/* A posted receive cannot be taken back, so the whole queue is replaced. */
bool verbs_receives_shrink(struct verbs_link *link)
{
    struct ibv_srq *fresh = verbs_create_srq(link);

    if (!fresh)
        return false;

    link->api->destroy_srq(link->srq);
    link->srq = fresh;
    while (link->receive_count)
        buffer_return(link->receives[--link->receive_count].buffer);
    pool_trim(&link->receive_pool, 1);
    post_new_shared(link);
    return true;
}

void verbs_receives_stop(struct verbs_link *link)
{
    if (link->srq)
        link->api->destroy_srq(link->srq);
    while (link->reserve_count)
        slab_destroy(&link->receive_pool, link->reserve[--link->reserve_count]);
    pool_destroy(&link->receive_pool);
}

void verbs_receives_plan(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    if (!channel->own_receives && link->reserve_count)
        channel->own_receives = link->reserve[--link->reserve_count];

    if (link->srq && !link->receives_growing &&
        link->receive_count <= link->channel_count * SHARED_RECEIVES_PER_QP) {
        channel->wanted_receives = pool_next_slab(&link->receive_pool);
        link->receives_growing = channel->wanted_receives > 0;
    }
}

static plait_status prepare_own(struct verbs_link *link, struct verbs_channel *channel)
{
    if (!channel->own_receives) {
        plait_status status =
            slab_create(&link->receive_pool, link->own_receive_count, &channel->own_receives);

        if (status != PLAIT_OK)
            return status;
    }

    for (uint32_t index = 0; index < link->own_receive_count; index++) {
        int error = post_receive(link, channel->qp, &channel->own_receives->buffers[index], false,
                                 work_id(WORK_OWN_RECEIVE, index));

        if (error)
            return fail(PLAIT_ERROR_DEVICE, "%s refused a receive buffer: %s.", link->base.name,
                        strerror(error));
    }
    return PLAIT_OK;
}

plait_status verbs_receives_prepare(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    if (!link->srq)
        return prepare_own(link, channel);

    /* Without the slab the queue only stays as long as it is. */
    if (channel->wanted_receives)
        slab_create(&link->receive_pool, channel->wanted_receives, &channel->new_receives);
    return PLAIT_OK;
}

void verbs_receives_adopt(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    if (channel->wanted_receives)
        link->receives_growing = false;
    if (channel->new_receives) {
        pool_adopt(&link->receive_pool, channel->new_receives);
        post_new_shared(link);
    }
    channel->wanted_receives = 0;
    channel->new_receives = NULL;
}

void verbs_receives_release(struct verbs_channel *channel)
{
    struct verbs_link *link = verbs_link_of(channel->base.link);

    verbs_receives_adopt(channel);
    if (channel->own_receives && link->reserve_count < BUDGET_LEAST)
        link->reserve[link->reserve_count++] = channel->own_receives;
    else if (channel->own_receives)
        slab_destroy(&link->receive_pool, channel->own_receives);
}

struct buffer *verbs_receive_buffer(struct verbs_link *link, struct verbs_channel *channel, uint64_t id)
{
    uint64_t index = id / WORK_KINDS;

    return link->srq ? link->receives[index].buffer : &channel->own_receives->buffers[index];
}

void verbs_receive_repost(struct verbs_link *link, struct verbs_channel *channel, uint64_t id)
{
    uint32_t index = (uint32_t)(id / WORK_KINDS);

    if (link->srq) {
        link->newest_receive = larger(link->newest_receive, link->receives[index].order);
        if (channel)
            channel->receive_floor = link->receives[index].order;
        post_shared(link, index);
    } else if (channel && channel->state == VERBS_UP) {
        int error = post_receive(link, channel->qp, verbs_receive_buffer(link, channel, id), false, id);

        if (error)
            verbs_fail(channel, "a receive buffer was refused: %s", strerror(error));
    }
}

/* Soft-RoCE can drop, with no completion, the shared receive that a QP was filling when it failed. Its queue
 * hands receives out in order, so one that is older than anything a living QP could hold is lost. */
void verbs_receives_recover(struct verbs_link *link)
{
    struct verbs_channel *stalest = NULL;
    uint64_t floor = link->newest_receive;
    uint32_t doubtful = 0;

    if (link->port.fabric != FABRIC_SOFT_ROCE)
        return;

    list_for_each (node, &link->closing)
        floor = smaller(floor, container_of(node, struct verbs_channel, node)->receive_floor);
    list_for_each (node, &link->open) {
        struct verbs_channel *channel = container_of(node, struct verbs_channel, node);

        if (channel->state != VERBS_OPEN && channel->receive_floor < floor) {
            floor = channel->receive_floor;
            stalest = channel;
        }
    }

    for (uint32_t index = 0; index < link->receive_count; index++) {
        if (link->receives[index].order < floor)
            post_shared(link, index);
        else if (link->receives[index].order < link->newest_receive)
            doubtful++;
    }

    /* An idle QP proves nothing, so it has to go before the doubtful receives become too many. */
    if (stalest && doubtful > link->receive_count / 2)
        verbs_fail(stalest, "it was closed to recover receive buffers");
}
