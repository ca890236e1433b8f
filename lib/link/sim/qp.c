/* Creating, numbering and destroying QPs. */
#include "lib/link/sim/qp.h"

#include "lib/link/sim/completions.h"
#include "lib/link/sim/transport.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FIRST_SLOTS = 16
};

static bool reserve_number(struct sim_qp_numbers *numbers)
{
    if (numbers->next_free < numbers->capacity)
        return true;

    uint32_t capacity = larger(FIRST_SLOTS, 2 * (uint64_t)numbers->capacity);
    struct sim_qp_slot *slots = realloc(numbers->slots, capacity * sizeof(*slots));

    if (!slots)
        return false;

    for (uint32_t slot = numbers->capacity; slot < capacity; slot++)
        slots[slot] = (struct sim_qp_slot){.next_free = slot + 1};
    numbers->slots = slots;
    numbers->capacity = capacity;
    return true;
}

static uint32_t take_number(struct sim_qp_numbers *numbers, struct sim_qp *qp)
{
    uint32_t slot = numbers->next_free;

    numbers->next_free = numbers->slots[slot].next_free;
    numbers->slots[slot].qp = qp;
    return numbers->first + slot;
}

static void free_number(struct sim_qp_numbers *numbers, uint32_t number)
{
    uint32_t slot = number - numbers->first;

    numbers->slots[slot] = (struct sim_qp_slot){.next_free = numbers->next_free};
    numbers->next_free = slot;
}

static void count_users(struct ibv_qp *qp, int change)
{
    sim_pd_of(qp->pd)->users += change;
    sim_cq_of(qp->send_cq)->users += change;
    sim_cq_of(qp->recv_cq)->users += change;
    if (qp->srq)
        sim_srq_of(qp->srq)->users += change;
}

static void release_qp(struct sim_object *object)
{
    struct sim_qp *qp = container_of(object, struct sim_qp, object);

    sim_qp_reset(qp);
    sim_async_forget(&qp->async);
    count_users(&qp->verbs, -1);
    free_number(&object->host->numbers, qp->verbs.qp_num);
    object->host->statistics.qps--;
}

static bool has_own_queues(const struct ibv_context *context, const struct ibv_qp_init_attr *attributes)
{
    return attributes->send_cq && attributes->send_cq->context == context && attributes->recv_cq &&
           attributes->recv_cq->context == context &&
           (!attributes->srq || attributes->srq->context == context);
}

static int check_creation(struct ibv_context *context, const struct ibv_qp_init_attr *attributes)
{
    const struct sim_profile *profile = &sim_device_of(context)->profile;
    struct sim_host *host = sim_device_of(context)->host;
    const struct ibv_qp_cap *wanted = &attributes->cap;
    uint32_t depth = larger(wanted->max_send_wr, attributes->srq ? 0 : wanted->max_recv_wr);
    uint32_t entries = larger(wanted->max_send_sge, attributes->srq ? 0 : wanted->max_recv_sge);

    if (attributes->qp_type != IBV_QPT_RC && attributes->qp_type != IBV_QPT_UD)
        return sim_refuse(host, EOPNOTSUPP, "asked for a type of QP that is not simulated");
    if (!has_own_queues(context, attributes))
        return sim_refuse(host, EINVAL, "gave a QP no CQ, or a CQ or SRQ of another context");
    if (depth > profile->max_depth)
        return sim_refuse(host, EINVAL, "asked for a queue of %u, but max_qp_wr is %u", depth,
                          profile->max_depth);
    if (entries > profile->max_sge)
        return sim_refuse(host, EINVAL, "asked for %u SGEs, but max_sge is %u", entries, profile->max_sge);

    if (sim_device_of(context)->is_dead)
        return EIO;

    /* No query gives these two limits, so meeting them breaks no rule. */
    if (wanted->max_inline_data > profile->max_inline && !profile->lowers_inline)
        return EINVAL;
    if (host->statistics.qps >= smaller(host->qp_limit, profile->max_qps))
        return ENOMEM;
    return reserve_number(&host->numbers) ? 0 : ENOMEM;
}

struct ibv_qp *sim_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attributes)
{
    struct sim_device *device = sim_device_of(pd->context);
    struct sim_host *host = device->host;
    struct ibv_qp_cap *capacity = &attributes->cap;
    int error = check_creation(pd->context, attributes);

    if (error)
        return sim_no_object(error);

    struct sim_qp *qp = sim_object_create(host, sizeof(*qp), release_qp);

    if (!qp)
        return NULL;

    capacity->max_inline_data = smaller(capacity->max_inline_data, device->profile.max_inline);
    if (attributes->srq) {
        capacity->max_recv_wr = 0;
        capacity->max_recv_sge = 0;
    }

    qp->verbs = (struct ibv_qp){
        .context = pd->context,
        .qp_context = attributes->qp_context,
        .pd = pd,
        .send_cq = attributes->send_cq,
        .recv_cq = attributes->recv_cq,
        .srq = attributes->srq,
        .qp_num = take_number(&host->numbers, qp),
        .qp_type = attributes->qp_type,
    };
    qp->device = device;
    qp->max_inline = capacity->max_inline_data;
    qp->signals_all = attributes->sq_sig_all;
    sim_queue_init(&qp->sends, pd, capacity->max_send_wr, capacity->max_send_sge);
    sim_queue_init(&qp->receives, pd, capacity->max_recv_wr, capacity->max_recv_sge);
    list_init(&qp->finished_sends);
    list_init(&qp->taken_receives);
    list_init(&qp->late_writes);
    list_init(&qp->in_ready);
    list_init(&qp->in_cache);
    list_init(&qp->async.unread);
    count_users(&qp->verbs, 1);

    host->statistics.created_qps++;
    host->statistics.qps++;
    host->statistics.peak_qps = larger(host->statistics.peak_qps, host->statistics.qps);
    host->statistics.cpu_time += device->profile.create_qp_time;
    return &qp->verbs;
}

int sim_destroy_qp(struct ibv_qp *verbs)
{
    struct sim_qp *qp = sim_qp_of(verbs);
    struct sim_host *host = qp->object.host;

    if (qp->async.unacknowledged > 0)
        return sim_refuse(host, EBUSY, "destroyed QP %u with an unacknowledged event, which blocks",
                          verbs->qp_num);

    host->statistics.cpu_time += qp->device->profile.destroy_qp_time;
    sim_late_writes_land(qp);
    sim_object_destroy(&qp->object);
    return 0;
}
