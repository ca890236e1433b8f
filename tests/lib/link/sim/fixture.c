#include "tests/lib/link/sim/fixture.h"

#include "lib/link/sim/device.h"

static void choose_gid(struct end *end)
{
    for (int index = 0; index < end->port.gid_tbl_len; index++) {
        struct ibv_gid_entry entry;
        int error = end->api->query_gid(end->context, 1, (uint32_t)index, &entry);

        ck_assert(error == 0 || error == ENODATA);
        if (error == 0 && entry.gid_type != IBV_GID_TYPE_ROCE_V1)
            end->gid = entry;
    }
}

void end_open(struct end *end, struct sim *sim, const struct sim_host_options *options)
{
    end_open_device(end, sim, sim_host_add(sim, options), 0);
}

void end_open_device(struct end *end, struct sim *sim, struct sim_host *host, uint32_t device)
{
    *end = (struct end){.sim = sim, .host = host, .memory = calloc(1, MEMORY_BYTES)};
    ck_assert(end->host && end->memory);
    end->api = sim_host_verbs(end->host);
    end->statistics = sim_host_statistics(end->host);

    struct ibv_device **devices = end->api->get_device_list(end->api, NULL);

    end->context = end->api->open_device(devices[device]);
    end->api->free_device_list(devices);
    ck_assert_int_eq(end->api->query_device(end->context, &end->device), 0);
    ck_assert_int_eq(end->api->query_port(end->context, 1, &end->port), 0);
    choose_gid(end);

    end->pd = end->api->alloc_pd(end->context);
    end->cq = end->api->create_cq(end->context, CQ_ENTRIES, NULL, NULL, 0);
    end->mr = end->api->reg_mr(end->pd, end->memory, MEMORY_BYTES, FULL_ACCESS);
    ck_assert(end->cq && end->mr);

    if (end->device.max_srq > 0 && !sim_device_of(end->context)->profile.crashes_with_srq) {
        struct ibv_srq_init_attr wanted = {.attr = {.max_wr = CQ_ENTRIES / 2, .max_sge = 2}};

        end->srq = end->api->create_srq(end->pd, &wanted);
        ck_assert_ptr_nonnull(end->srq);
    }
    end->qp = add_qp(end);
}

struct ibv_qp_init_attr qp_options(const struct end *end)
{
    return (struct ibv_qp_init_attr){
        .qp_type = IBV_QPT_RC,
        .send_cq = end->cq,
        .recv_cq = end->cq,
        .srq = end->srq,
        .cap.max_send_wr = DEPTH,
        .cap.max_recv_wr = DEPTH,
        .cap.max_send_sge = 2,
        .cap.max_recv_sge = 2,
        .cap.max_inline_data = INLINE_BYTES,
    };
}

struct ibv_qp *add_qp(const struct end *end)
{
    struct ibv_qp_init_attr options = qp_options(end);
    struct ibv_qp *qp = end->api->create_qp(end->pd, &options);

    ck_assert_ptr_nonnull(qp);
    return qp;
}

void end_close(struct end *end)
{
    ck_assert(!end->qp || end->api->destroy_qp(end->qp) == 0);
    ck_assert(!end->srq || end->api->destroy_srq(end->srq) == 0);
    ck_assert(!end->mr || end->api->dereg_mr(end->mr) == 0);
    ck_assert_int_eq(end->api->destroy_cq(end->cq), 0);
    ck_assert_int_eq(end->api->dealloc_pd(end->pd), 0);
    ck_assert_int_eq(end->api->close_device(end->context), 0);
    ck_assert_uint_eq(end->statistics->objects, 0);
    ck_assert_uint_eq(end->statistics->pinned_bytes, 0);
    free(end->memory);
}

struct ibv_qp_attr attributes_for(const struct end *end, const struct end *peer, uint32_t psn)
{
    return (struct ibv_qp_attr){
        .port_num = 1,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .path_mtu = (enum ibv_mtu)smaller(end->port.active_mtu, peer->port.active_mtu),
        .dest_qp_num = peer->qp->qp_num,
        .rq_psn = psn,
        .sq_psn = psn,
        .min_rnr_timer = RNR_CODE,
        .timeout = TIMEOUT_CODE,
        .retry_cnt = RETRIES,
        .rnr_retry = 7,
        .ah_attr.port_num = 1,
        .ah_attr.dlid = peer->port.lid,
        .ah_attr.is_global = (end->port.flags & IBV_QPF_GRH_REQUIRED) != 0,
        .ah_attr.grh = {.dgid = peer->gid.gid, .sgid_index = (uint8_t)end->gid.gid_index, .hop_limit = 255},
    };
}

int move_to(const struct end *end, struct ibv_qp_attr *attributes, enum ibv_qp_state state)
{
    static const int masks[IBV_QPS_ERR + 1] = {
        [IBV_QPS_INIT] = INIT_MASK, [IBV_QPS_RTR] = RTR_MASK, [IBV_QPS_RTS] = RTS_MASK};

    attributes->qp_state = state;
    return end->api->modify_qp(end->qp, attributes, IBV_QP_STATE | masks[state]);
}

void set_state(const struct end *end, enum ibv_qp_state state)
{
    ck_assert_int_eq(move_to(end, &(struct ibv_qp_attr){.port_num = 1}, state), 0);
}

void bring_up(const struct end *end, struct ibv_qp_attr attributes)
{
    ck_assert(move_to(end, &attributes, IBV_QPS_INIT) == 0 && move_to(end, &attributes, IBV_QPS_RTR) == 0 &&
              move_to(end, &attributes, IBV_QPS_RTS) == 0);
}

void connect_ends(const struct end *one, const struct end *other, uint32_t psn)
{
    bring_up(one, attributes_for(one, other, psn));
    bring_up(other, attributes_for(other, one, psn));
}

struct pair pair_open(const struct sim_profile *profile, const struct sim_host_options *options)
{
    struct pair pair = {
        .sim = sim_create(&(struct sim_options){.seed = 1, .profile = profile, .fabric.hosts_per_leaf = 1})};

    ck_assert_ptr_nonnull(pair.sim);
    end_open(&pair.sender, pair.sim, options);
    end_open(&pair.receiver, pair.sim, options);
    return pair;
}

struct pair pair_on(struct sim_options options)
{
    options.fabric.hosts_per_leaf = 1;

    struct pair pair = {.sim = sim_create(&options)};

    ck_assert_ptr_nonnull(pair.sim);
    end_open(&pair.sender, pair.sim, NULL);
    end_open(&pair.receiver, pair.sim, NULL);
    return pair;
}

struct pair pair_connect(const struct sim_profile *profile)
{
    struct pair pair = pair_open(profile, NULL);

    /* So that the PSN wraps around in every test. */
    connect_ends(&pair.sender, &pair.receiver, 0xfffffe);
    return pair;
}

void expect_clean(struct pair *pair)
{
    end_close(&pair->sender);
    end_close(&pair->receiver);
    ck_assert_msg(sim_violations(pair->sim) == 0, "%s", sim_first_violation(pair->sim));
    sim_destroy(pair->sim);
}

void expect_violation(struct pair *pair, const char *part)
{
    ck_assert_uint_gt(sim_violations(pair->sim), 0);
    assert_contains(sim_first_violation(pair->sim), part);

    /* In this order, to show that tearing down live objects touches none of their memory. */
    free(pair->sender.memory);
    free(pair->receiver.memory);
    sim_destroy(pair->sim);
}

struct ibv_sge entry_at(const struct end *end, size_t offset, uint32_t length)
{
    return (struct ibv_sge){.addr = (uintptr_t)end->memory + offset, .length = length, .lkey = end->mr->lkey};
}

int post_request(const struct end *end, struct ibv_send_wr request)
{
    struct ibv_send_wr *bad;

    return ibv_post_send(end->qp, &request, &bad);
}

int post_send(const struct end *end, uint64_t id, size_t offset, uint32_t length, unsigned flags)
{
    struct ibv_sge entry = entry_at(end, offset, length);

    return post_request(end, (struct ibv_send_wr){.wr_id = id,
                                                  .opcode = IBV_WR_SEND,
                                                  .send_flags = flags,
                                                  .sg_list = &entry,
                                                  .num_sge = length > 0});
}

struct ibv_send_wr write_request(const struct end *peer, struct ibv_sge *entry, size_t offset)
{
    return (struct ibv_send_wr){
        .opcode = IBV_WR_RDMA_WRITE,
        .send_flags = IBV_SEND_SIGNALED,
        .sg_list = entry,
        .num_sge = 1,
        .wr.rdma = {.remote_addr = (uintptr_t)peer->memory + offset, .rkey = peer->mr->rkey},
    };
}

void post_write(const struct end *end, const struct end *peer, size_t offset, uint32_t length)
{
    struct ibv_sge entry = entry_at(end, offset, length);

    ck_assert_int_eq(post_request(end, write_request(peer, &entry, offset)), 0);
}

int post_entries(const struct end *end, uint64_t id, struct ibv_sge *entries, int count)
{
    struct ibv_recv_wr request = {.wr_id = id, .sg_list = entries, .num_sge = count};
    struct ibv_recv_wr *bad;

    return end->srq ? ibv_post_srq_recv(end->srq, &request, &bad) : ibv_post_recv(end->qp, &request, &bad);
}

void post_receive(const struct end *end, uint64_t id, size_t offset, uint32_t length)
{
    struct ibv_sge entry = entry_at(end, offset, length);

    ck_assert_int_eq(post_entries(end, id, &entry, length > 0), 0);
}

void run(struct sim *sim)
{
    while (sim_step(sim))
        continue;
}

struct ibv_wc expect_completion(const struct end *end, uint64_t id, enum ibv_wc_status status)
{
    struct ibv_wc completion;
    int count = ibv_poll_cq(end->cq, 1, &completion);

    while (count == 0 && sim_step(end->sim))
        count = ibv_poll_cq(end->cq, 1, &completion);

    ck_assert_int_eq(count, 1);
    ck_assert_int_eq(completion.status, status);
    ck_assert_uint_eq(completion.wr_id, id);
    return completion;
}

void expect_no_completion(const struct end *end)
{
    struct ibv_wc completion;

    ck_assert_int_eq(ibv_poll_cq(end->cq, 1, &completion), 0);
}

void expect_event(const struct end *end, enum ibv_event_type type)
{
    struct ibv_async_event event;

    ck_assert_int_eq(end->api->get_async_event(end->context, &event), 0);
    ck_assert_int_eq(event.event_type, type);
    ck_assert(type == IBV_EVENT_CQ_ERR ? event.element.cq == end->cq : event.element.qp == end->qp);
    end->api->ack_async_event(&event);
}

void fill(const struct end *end, size_t offset, size_t length)
{
    for (size_t index = offset; index < offset + length; index++)
        end->memory[index] = (unsigned char)(1 + index % 251);
}
