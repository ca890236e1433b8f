#include "tests/qp/mistake.h"

#include "lib/link/verbs/internal.h"

static enum mistake next_mistake = NO_MISTAKE;
static size_t range_bytes;
static uint32_t last_key;
static int (*true_post_send)(struct ibv_qp *qp, struct ibv_send_wr *first, struct ibv_send_wr **refused);

static int post_send_with_mistake(struct ibv_qp *qp, struct ibv_send_wr *first, struct ibv_send_wr **refused)
{
    for (struct ibv_send_wr *request = first; request; request = request->next) {
        if (request->opcode != IBV_WR_RDMA_WRITE_WITH_IMM)
            continue;

        if (next_mistake == OLD_KEY)
            request->wr.rdma.rkey = last_key;
        else if (next_mistake == BEFORE_THE_RANGE)
            request->wr.rdma.remote_addr--;
        else if (next_mistake == AFTER_THE_RANGE)
            request->wr.rdma.remote_addr += range_bytes - request->sg_list->length + 1;
        next_mistake = NO_MISTAKE;
        last_key = request->wr.rdma.rkey;
    }
    return true_post_send(qp, first, refused);
}

void watch_writes(struct engine *engine)
{
    struct ibv_context_ops *ops = &verbs_link_of(engine->carriers[LINK_VERBS].link)->device.context->ops;

    true_post_send = ops->post_send;
    ops->post_send = post_send_with_mistake;
}

void spoil_next_write(enum mistake mistake, size_t granted_bytes)
{
    next_mistake = mistake;
    range_bytes = granted_bytes;
}
