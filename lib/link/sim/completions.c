#include "lib/link/sim/completions.h"

#include "lib/link/sim/qp.h"

#include <errno.h>

enum {
    DATAGRAM_LENGTH_BITS = 14
};

static void release_cq(struct sim_object *object)
{
    struct sim_cq *cq = container_of(object, struct sim_cq, object);

    list_for_each (node, &cq->entries)
        sim_work_free(container_of(node, struct sim_work, completion));

    sim_async_forget(&cq->async);
    list_remove(&cq->in_channel);
    if (cq->verbs.channel)
        cq->verbs.channel->refcnt--;
    sim_context_of(cq->verbs.context)->users--;
}

struct ibv_cq *sim_create_cq(struct ibv_context *context, int entries, void *user,
                             struct ibv_comp_channel *channel, int vector)
{
    const struct sim_device *device = sim_device_of(context);
    struct sim_host *host = device->host;
    uint32_t limit = device->profile.max_cq_entries;

    if (device->is_dead)
        return sim_no_object(EIO);
    if (entries < 1 || (uint32_t)entries > limit)
        return sim_no_object(
            sim_refuse(host, EINVAL, "asked for a CQ of %d entries, not 1 to %u", entries, limit));
    if (vector < 0 || vector >= context->num_comp_vectors || (channel && channel->context != context))
        return sim_no_object(sim_refuse(host, EINVAL, "gave a CQ a vector or channel that its device lacks"));

    struct sim_cq *cq = sim_object_create(host, sizeof(*cq), release_cq);

    if (!cq)
        return NULL;

    cq->verbs = (struct ibv_cq){.context = context, .channel = channel, .cq_context = user, .cqe = entries};
    list_init(&cq->entries);
    list_init(&cq->async.unread);
    list_init(&cq->in_channel);
    if (channel)
        channel->refcnt++;
    sim_context_of(context)->users++;
    return &cq->verbs;
}

int sim_destroy_cq(struct ibv_cq *verbs)
{
    struct sim_cq *cq = sim_cq_of(verbs);

    if (cq->users > 0)
        return sim_refuse(cq->object.host, EBUSY, "destroyed a CQ that a QP still uses");
    if (cq->unacknowledged_notices > 0 || cq->async.unacknowledged > 0)
        return sim_refuse(cq->object.host, EBUSY,
                          "destroyed a CQ with an unacknowledged event, which blocks");

    sim_object_destroy(&cq->object);
    return 0;
}

void sim_cq_add(struct sim_cq *cq, struct sim_work *work)
{
    struct sim_host *host = cq->object.host;

    if (cq->overrun)
        return;

    if (cq->count == (uint32_t)cq->verbs.cqe) {
        cq->overrun = true;
        sim_violate(host, "overran a CQ of %u entries", cq->count);
        sim_async_raise(cq->verbs.context, &cq->async,
                        (struct ibv_async_event){.element.cq = &cq->verbs, .event_type = IBV_EVENT_CQ_ERR});
        return;
    }

    list_append(&cq->entries, &work->completion);
    cq->count++;
    host->statistics.completions++;
    sim_cq_notify(cq, work);
    sim_host_wake(host);
}

void sim_cq_remove(struct sim_cq *cq, struct sim_work *work)
{
    cq->count -= list_is_linked(&work->completion);
    list_remove(&work->completion);
}

/* Every field that verbs leaves undefined holds noise, and the opcode of an error is a believable lie. */
static struct ibv_wc describe(const struct sim_device *device, const struct sim_work *work)
{
    uint64_t noise = random_next(&device->host->sim->random);
    struct ibv_wc completion = {
        .wr_id = work->id,
        .status = work->status,
        .qp_num = work->qp_number,
        .opcode = sim_work_is_receive(work) ? IBV_WC_SEND : IBV_WC_RECV,
        .wc_flags = (unsigned)(noise >> 8),
        .byte_len = (uint32_t)noise,
        .imm_data = (uint32_t)(noise >> 32),
        .src_qp = (uint32_t)(noise >> 16),
        .pkey_index = (uint16_t)(noise >> 20),
        .slid = (uint16_t)(noise >> 24),
        .sl = (uint8_t)(noise >> 40),
        .dlid_path_bits = (uint8_t)(noise >> 48),
    };

    if (work->status != IBV_WC_SUCCESS)
        return completion;

    completion.opcode = work->opcode;
    completion.wc_flags = 0;
    if (!sim_work_is_receive(work))
        return completion;

    completion.byte_len = (uint32_t)work->length;
    if (work->has_immediate) {
        completion.wc_flags = IBV_WC_WITH_IMM;
        completion.imm_data = work->immediate;
    }
    if (work->is_datagram) {
        completion.wc_flags |= work->has_grh ? IBV_WC_GRH : 0;
        completion.src_qp = work->source_qp;
        if (device->profile.soils_datagram_lengths)
            completion.byte_len |= (uint32_t)noise << DATAGRAM_LENGTH_BITS;
        if (work->source_lid)
            completion.slid = work->source_lid;
    }
    return completion;
}

static void hand_back(struct sim_host *host, struct sim_work *work)
{
    if (sim_buffers_changed(&work->buffers))
        sim_violate(host, "changed the buffer of a %s on QP %u before it polled a completion for it",
                    sim_work_is_receive(work) ? "receive" : "send", work->qp_number);
    sim_work_free(work);
}

/* A send's completion also stands for the unsignalled ones before it. */
static void hand_back_earlier_sends(struct sim_host *host, const struct sim_work *work)
{
    list_for_each (node, &work->qp->finished_sends) {
        if (node == &work->node)
            break;
        hand_back(host, sim_work_of(node));
    }
}

int sim_poll_cq(struct ibv_cq *verbs, int capacity, struct ibv_wc *out)
{
    struct sim_cq *cq = sim_cq_of(verbs);
    struct sim_host *host = cq->object.host;
    const struct sim_device *device = sim_device_of(verbs->context);
    int count = 0;

    if (device->is_dead)
        return 0;
    if (cq->overrun)
        return -EOVERFLOW;

    list_for_each (node, &cq->entries) {
        struct sim_work *work = container_of(node, struct sim_work, completion);

        if (count >= capacity)
            break;

        out[count++] = describe(device, work);
        sim_cq_remove(cq, work);
        if (work->qp && !sim_work_is_receive(work))
            hand_back_earlier_sends(host, work);
        hand_back(host, work);
    }
    return count;
}
