/* Flushes WRITEs to a GPU by reading a byte back through the same NIC: on PCIe a read does not overtake
 * writes. The QP is connected to itself and outside the pool, so a flush waits for neither a peer nor a slot.
 */
#include "lib/base/clock.h"
#include "lib/link/verbs/internal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    ATTEMPTS = 2 /* The first may only find that the QP broke while it was idle. */
};

static int connect_qp(struct verbs_link *link)
{
    int error = verbs_init_qp(link, link->flusher.qp, IBV_ACCESS_REMOTE_READ);

    return error ? error : verbs_loop_qp(link, link->flusher.qp);
}

plait_status verbs_flusher_start(struct verbs_link *link)
{
    struct flusher *flusher = &link->flusher;
    struct ibv_qp_init_attr attributes = {
        .send_cq = link->cq,
        .recv_cq = link->cq,
        .qp_type = IBV_QPT_RC,
        .cap = {.max_send_wr = 1, .max_send_sge = 1, .max_recv_wr = 1, .max_recv_sge = 1},
    };
    plait_status status = region_create(&link->base.registrar, (size_t)getpagesize(), 0, &flusher->sink);

    if (status != PLAIT_OK)
        return status;

    flusher->qp = link->api->create_qp(link->device.pd, &attributes);
    if (flusher->qp)
        errno = connect_qp(link);
    return flusher->qp && !errno ? PLAIT_OK : fail_port(&link->port, "set up the QP that flushes GPU memory");
}

void verbs_flusher_stop(struct verbs_link *link)
{
    if (link->flusher.qp)
        link->api->destroy_qp(link->flusher.qp);
    if (link->flusher.sink.base)
        region_destroy(&link->base.registrar, 0, &link->flusher.sink);
}

static struct rail_flush *first_of(const struct flusher *flusher)
{
    return list_is_empty(&flusher->queue) ? NULL : container_of(flusher->queue.next, struct rail_flush, node);
}

static int post_read(const struct flusher *flusher, const struct rail_flush *part)
{
    struct ibv_sge sink = {
        .addr = (uintptr_t)flusher->sink.base, .length = 1, .lkey = flusher->sink.local_key};
    struct ibv_send_wr request = {
        .wr_id = WORK_FLUSH,
        .sg_list = &sink,
        .num_sge = 1,
        .opcode = IBV_WR_RDMA_READ,
        .send_flags = IBV_SEND_SIGNALED,
        .wr.rdma = {.remote_addr = (uintptr_t)part->whole->address, .rkey = part->key},
    };
    struct ibv_send_wr *refused;

    return ibv_post_send(flusher->qp, &request, &refused);
}

static int reconnect(struct verbs_link *link)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RESET};
    int error = link->api->modify_qp(link->flusher.qp, &attributes, IBV_QP_STATE);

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
              "%s cannot read GPU memory to flush it (%s). Waiting a second for what it has written instead.",
              link->base.name, reason);
}

static void read_first(struct verbs_link *link)
{
    struct flusher *flusher = &link->flusher;

    while (first_of(flusher) && flusher->failures < ATTEMPTS) {
        int error = flusher->is_broken ? reconnect(link) : 0;

        if (!error)
            error = post_read(flusher, first_of(flusher));
        if (!error)
            return;
        note_failure(link, strerror(error));
    }
}

bool verbs_flush(struct link *base, struct link_flush *flush, const struct region *region,
                 const void *address)
{
    struct verbs_link *link = verbs_link_of(base);
    struct rail_flush *part = &flush->rails[base->rail_index];

    if (link->writes == link->flusher.settled_writes)
        return false;

    flush->address = address;
    flush->unfinished_rails = 1;
    part->whole = flush;
    part->writes = link->writes;
    part->key = region->rail_keys ? region->rail_keys->remote[base->rail_index] : region->remote_key;
    list_append(&link->flusher.queue, &part->node);
    if (first_of(&link->flusher) == part)
        read_first(link);
    return true;
}

/* The next READ starts first, because `done` may ask for another flush. */
static void finish(struct verbs_link *link, struct list *finished)
{
    link->flusher.failures = 0;
    read_first(link);
    while (!list_is_empty(finished)) {
        struct link_flush *flush = container_of(list_pop(finished), struct rail_flush, node)->whole;

        if (!--flush->unfinished_rails)
            flush->done(flush);
    }
}

void verbs_flush_complete(struct verbs_link *link, enum ibv_wc_status status)
{
    struct list finished;

    if (status != IBV_WC_SUCCESS) {
        note_failure(link, ibv_wc_status_str(status));
        read_first(link);
        return;
    }

    list_init(&finished);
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
