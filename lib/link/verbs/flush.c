/* Flushes WRITEs to a GPU by reading a byte back through the same NIC: on PCIe a read does not overtake
 * writes. The QP is connected to itself and outside the pool, so a flush waits for neither a peer nor a slot.
 * It also copies between two buffers of this process, which the CPU may not touch. */
#include "lib/base/clock.h"
#include "lib/link/verbs/internal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    GPU_LINE_BYTES = 128,
    ATTEMPTS = 2 /* The first may only find that the QP broke while it was idle. */
};

static void destroy_qp(struct verbs_link *link)
{
    if (link->flusher.qp)
        link->api->destroy_qp(link->flusher.qp);
    link->flusher.qp = NULL;
}

static bool create_qp(struct verbs_link *link)
{
    struct ibv_qp_init_attr attributes = {
        .send_cq = link->cq,
        .recv_cq = link->cq,
        .qp_type = IBV_QPT_RC,
        .cap = {.max_send_wr = 1, .max_send_sge = 1, .max_recv_wr = 1, .max_recv_sge = 1},
    };

    link->flusher.qp = link->api->create_qp(link->device.pd, &attributes);
    return link->flusher.qp;
}

static int connect_qp(struct verbs_link *link)
{
    int error = verbs_init_qp(link, link->flusher.qp, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);

    return error ? error : verbs_loop_qp(link, link->flusher.qp);
}

plait_status verbs_flusher_start(struct verbs_link *link)
{
    plait_status status = region_create(&link->base.registrar, (size_t)getpagesize(), 0, &link->flusher.sink);

    if (status != PLAIT_OK)
        return status;

    if (create_qp(link))
        errno = connect_qp(link);
    return link->flusher.qp && !errno ? PLAIT_OK
                                      : fail_port(&link->port, "set up the QP that flushes GPU memory");
}

void verbs_flusher_stop(struct verbs_link *link)
{
    destroy_qp(link);
    if (link->flusher.sink.base)
        region_destroy(&link->base.registrar, 0, &link->flusher.sink);
}

static struct rail_flush *first_of(const struct flusher *flusher)
{
    return list_is_empty(&flusher->queue) ? NULL : container_of(flusher->queue.next, struct rail_flush, node);
}

static uint32_t next_piece(const struct verbs_link *link, const struct link_flush *copy)
{
    return (uint32_t)smaller(copy->length, round_down(link->base.write_max, GPU_LINE_BYTES));
}

static int post(const struct verbs_link *link, const struct rail_flush *part)
{
    const struct flusher *flusher = &link->flusher;
    const struct link_flush *whole = part->whole;
    struct ibv_sge source = {
        .addr = (uintptr_t)whole->source, .length = next_piece(link, whole), .lkey = whole->source_key};
    struct ibv_sge sink = {
        .addr = (uintptr_t)flusher->sink.base, .length = 1, .lkey = flusher->sink.local_key};
    struct ibv_send_wr request = {
        .wr_id = WORK_FLUSH,
        .sg_list = whole->length ? &source : &sink,
        .num_sge = 1,
        .opcode = whole->length ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
        .send_flags = IBV_SEND_SIGNALED,
        .wr.rdma = {.remote_addr = (uintptr_t)whole->address, .rkey = part->key},
    };
    struct ibv_send_wr *refused;

    return ibv_post_send(flusher->qp, &request, &refused);
}

/* Keeps the QP where it can, since the device may refuse another. Returns 0 or an errno. */
static int reset_qp(struct verbs_link *link)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RESET};

    if (link->device.loss)
        return ENODEV;
    if (link->reuses_qps)
        return link->api->modify_qp(link->flusher.qp, &attributes, IBV_QP_STATE);

    destroy_qp(link);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (create_qp(link))
            return 0;
    }
    return ENOMEM;
}

static int reconnect(struct verbs_link *link)
{
    int error = reset_qp(link);

    if (!error)
        error = connect_qp(link);
    link->flusher.is_broken = error != 0;
    return error;
}

/* A port that is down may not even reach itself. Failing would end the job that the other rails have saved.
 */
static void note_failure(struct verbs_link *link, const char *reason)
{
    struct flusher *flusher = &link->flusher;

    flusher->is_broken = true;
    if (++flusher->failures < ATTEMPTS)
        return;

    flusher->settling_writes = link->writes;
    flusher->settled_at = 0;
    log_write(link->logger, LOG_WARN,
              "%s cannot reach GPU memory to flush or copy it (%s). Waiting a second for what it has written "
              "instead.",
              link->base.name, reason);
}

static void start_first(struct verbs_link *link)
{
    struct flusher *flusher = &link->flusher;

    while (first_of(flusher) && flusher->failures < ATTEMPTS) {
        int error = flusher->is_broken ? reconnect(link) : 0;

        if (!error)
            error = post(link, first_of(flusher));
        if (!error)
            return;
        note_failure(link, strerror(error));
    }
}

void verbs_flusher_give_up(struct verbs_link *link)
{
    destroy_qp(link);
    link->flusher.is_broken = true;
    start_first(link);
}

static void enqueue(struct verbs_link *link, struct link_flush *whole, const struct region *region,
                    const void *address)
{
    uint32_t rail = link->base.rail_index;
    struct rail_flush *part = &whole->rails[rail];

    whole->address = address;
    whole->unfinished_rails = 1;
    part->whole = whole;
    part->writes = link->writes;
    part->key = region->rail_keys ? region->rail_keys->remote[rail] : region->remote_key;
    list_append(&link->flusher.queue, &part->node);
    if (first_of(&link->flusher) == part)
        start_first(link);
}

bool verbs_flush(struct link *base, struct link_flush *flush, const struct region *region,
                 const void *address)
{
    struct verbs_link *link = verbs_link_of(base);

    if (link->writes == link->flusher.settled_writes)
        return false;

    flush->source = NULL;
    flush->source_key = 0;
    flush->length = 0;
    enqueue(link, flush, region, address);
    return true;
}

void verbs_copy(struct link *base, struct link_flush *copy, const struct region *to_region, void *to,
                const struct region *from_region, const void *from, size_t length)
{
    const struct rail_keys *keys = from_region->rail_keys;

    copy->source = from;
    copy->source_key = keys ? keys->local[base->rail_index] : from_region->local_key;
    copy->length = length;
    enqueue(verbs_link_of(base), copy, to_region, to);
}

/* Returns whether any of it is left. */
static bool advance_copy(struct verbs_link *link, struct link_flush *copy)
{
    uint32_t piece = next_piece(link, copy);

    link->writes++;
    copy->address += piece;
    copy->source += piece;
    copy->length -= piece;
    return copy->length;
}

/* The next one starts first, because `done` may ask for another flush. */
static void finish(struct verbs_link *link, struct list *finished)
{
    link->flusher.failures = 0;
    start_first(link);
    while (!list_is_empty(finished)) {
        struct link_flush *flush = container_of(list_pop(finished), struct rail_flush, node)->whole;

        flush->has_failed = flush->length;
        if (!--flush->unfinished_rails)
            flush->done(flush);
    }
}

void verbs_flush_complete(struct verbs_link *link, enum ibv_wc_status status)
{
    struct list finished;

    if (status != IBV_WC_SUCCESS) {
        note_failure(link, ibv_wc_status_str(status));
        start_first(link);
        return;
    }

    struct link_flush *whole = first_of(&link->flusher)->whole;

    list_init(&finished);
    if (!whole->length || !advance_copy(link, whole))
        list_append(&finished, list_pop(&link->flusher.queue));
    finish(link, &finished);
}

uint64_t verbs_flush_check_deadline(struct verbs_link *link, uint64_t now)
{
    struct flusher *flusher = &link->flusher;
    struct list finished;

    if (flusher->failures == ATTEMPTS && flusher->settled_at && now >= flusher->settled_at) {
        flusher->settled_writes = flusher->settling_writes;
        list_init(&finished);
        while (first_of(flusher) && first_of(flusher)->writes <= flusher->settled_writes)
            list_append(&finished, list_pop(&flusher->queue));
        finish(link, &finished);
    }

    if (flusher->failures < ATTEMPTS)
        return NEVER;
    if (!flusher->settled_at)
        flusher->settled_at = now + VERBS_SETTLING_TIME;
    return flusher->settled_at;
}
