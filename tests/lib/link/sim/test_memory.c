/* Keys, bounds, rights, and the order in which bytes land. */
#include "tests/lib/link/sim/fixture.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void register_again(struct end *end, size_t length, int access)
{
    ck_assert_int_eq(end->api->dereg_mr(end->mr), 0);
    end->mr = end->api->reg_mr(end->pd, end->memory, length, access);
    ck_assert_ptr_nonnull(end->mr);
}

static void step_until_set(struct sim *sim, const unsigned char *byte)
{
    while (*byte == 0)
        ck_assert(sim_step(sim));
}

START_TEST(the_last_byte_of_a_write_lands_before_the_first)
{
    for (uint32_t length = 2; length < MEMORY_BYTES; length *= 50) {
        struct pair pair = pair_connect(sim_profile_at(_i));

        fill(&pair.sender, 0, length);
        post_write(&pair.sender, &pair.receiver, 0, length);
        step_until_set(pair.sim, &pair.receiver.memory[length - 1]);
        ck_assert_uint_eq(pair.receiver.memory[0], 0);
        expect_clean(&pair);
    }
}
END_TEST

enum notice {
    FLAG_IN_RELAXED_MR,
    FLAG_IN_STRICT_MR,
    COMPLETION
};

/* Writes data into an MR with relaxed ordering, and says whether it was all there when the notice came. */
static bool data_came_first(struct pair *pair, struct ibv_mr *relaxed, size_t offset, enum notice notice)
{
    struct ibv_sge data = entry_at(&pair->sender, offset, 8);
    struct ibv_sge flag = entry_at(&pair->sender, offset + 8, 1);
    struct ibv_send_wr first = write_request(&pair->receiver, &data, offset);
    struct ibv_send_wr second = write_request(&pair->receiver, &flag, offset + 8);

    first.send_flags = 0;
    first.next = &second;
    first.wr.rdma.rkey = relaxed->rkey;
    if (notice != FLAG_IN_STRICT_MR)
        second.wr.rdma.rkey = relaxed->rkey;
    if (notice == COMPLETION) {
        second.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
        post_receive(&pair->receiver, 1, 0, 0);
    }
    ck_assert_int_eq(post_request(&pair->sender, first), 0);

    if (notice == COMPLETION)
        expect_completion(&pair->receiver, 1, IBV_WC_SUCCESS);
    else
        step_until_set(pair->sim, &pair->receiver.memory[offset + 8]);

    bool whole = memcmp(pair->receiver.memory + offset, pair->sender.memory + offset, 8) == 0;

    expect_completion(&pair->sender, 0, IBV_WC_SUCCESS);
    ck_assert_mem_eq(pair->receiver.memory + offset, pair->sender.memory + offset, 9);
    return whole;
}

START_TEST(only_a_flag_in_a_relaxed_mr_overtakes_its_data)
{
    struct pair pair = pair_connect(NULL);
    struct end *end = &pair.receiver;
    struct ibv_mr *relaxed =
        end->api->reg_mr(end->pd, end->memory, 4096, FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING);
    int overtaken = 0;

    fill(&pair.sender, 0, 4096);
    for (size_t offset = 0; offset < 1024; offset += 16)
        overtaken += !data_came_first(&pair, relaxed, offset, (enum notice)_i);

    ck_assert_int_eq(overtaken > 0, _i == FLAG_IN_RELAXED_MR);
    ck_assert_int_eq(end->api->dereg_mr(relaxed), 0);
    expect_clean(&pair);
}
END_TEST

START_TEST(nothing_lands_after_err)
{
    struct pair pair = pair_connect(NULL);

    register_again(&pair.receiver, MEMORY_BYTES, FULL_ACCESS | (_i ? IBV_ACCESS_RELAXED_ORDERING : 0));
    fill(&pair.sender, 0, 100000);
    post_write(&pair.sender, &pair.receiver, 0, 100000);
    while (pair.receiver.statistics->bytes_received == 0)
        ck_assert(sim_step(pair.sim));

    set_state(&pair.receiver, IBV_QPS_ERR);
    memset(pair.receiver.memory, 0, 100000);
    expect_completion(&pair.sender, 0, IBV_WC_RETRY_EXC_ERR);
    for (size_t offset = 0; offset < 100000; offset += 1000)
        ck_assert_uint_eq(pair.receiver.memory[offset], 0);
    expect_clean(&pair);
}
END_TEST

static void expect_write_refused(struct pair *pair, struct ibv_send_wr request, const char *part)
{
    fill(&pair->sender, 0, 64);
    ck_assert_int_eq(post_request(&pair->sender, request), 0);
    expect_completion(&pair->sender, 0, IBV_WC_REM_ACCESS_ERR);
    expect_event(&pair->receiver, IBV_EVENT_QP_ACCESS_ERR);
    ck_assert_mem_eq(pair->receiver.memory, (char[64]){0}, 64);
    expect_violation(pair, part);
}

START_TEST(a_local_key_is_no_remote_key)
{
    struct pair pair = pair_connect(sim_profile_at(_i));
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_send_wr request = write_request(&pair.receiver, &entry, 0);

    request.wr.rdma.rkey = pair.receiver.mr->lkey;
    expect_write_refused(&pair, request, "remote key");
}
END_TEST

START_TEST(a_key_dies_with_its_mr)
{
    struct pair pair = pair_connect(NULL);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_send_wr request = write_request(&pair.receiver, &entry, 0);

    register_again(&pair.receiver, MEMORY_BYTES, FULL_ACCESS);
    expect_write_refused(&pair, request, "remote key");
}
END_TEST

START_TEST(a_write_stays_inside_its_mr)
{
    struct pair pair = pair_connect(NULL);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);

    register_again(&pair.receiver, 32, FULL_ACCESS);
    expect_write_refused(&pair, write_request(&pair.receiver, &entry, _i ? 25 : SIZE_MAX), "outside the MR");
}
END_TEST

START_TEST(a_write_needs_the_right_on_the_mr)
{
    struct pair pair = pair_connect(NULL);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);

    register_again(&pair.receiver, 32, IBV_ACCESS_LOCAL_WRITE);
    expect_write_refused(&pair, write_request(&pair.receiver, &entry, 0), "an MR without");
}
END_TEST

START_TEST(a_write_needs_the_right_on_the_qp)
{
    struct pair pair = pair_open(NULL, NULL);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_qp_attr attributes = attributes_for(&pair.receiver, &pair.sender, 1);

    attributes.qp_access_flags = 0;
    bring_up(&pair.receiver, attributes);
    bring_up(&pair.sender, attributes_for(&pair.sender, &pair.receiver, 1));
    expect_write_refused(&pair, write_request(&pair.receiver, &entry, 0), "a QP without");
}
END_TEST

START_TEST(a_bad_local_buffer_fails_in_its_turn)
{
    struct pair pair = pair_connect(NULL);
    struct ibv_sge entry = entry_at(&pair.sender, _i ? MEMORY_BYTES - 7 : 0, 8);
    struct ibv_send_wr request = write_request(&pair.receiver, &entry, 0);

    if (_i == 0)
        entry.lkey = pair.sender.mr->rkey;
    request.wr_id = 1;
    post_write(&pair.sender, &pair.receiver, 0, 8);
    ck_assert_int_eq(post_request(&pair.sender, request), 0);
    ck_assert_int_eq(post_send(&pair.sender, 2, 0, 8, 0), 0);

    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    expect_completion(&pair.sender, 1, IBV_WC_LOC_PROT_ERR);
    expect_completion(&pair.sender, 2, IBV_WC_WR_FLUSH_ERR);
    expect_violation(&pair, _i ? "outside its MR" : "local key");
}
END_TEST

START_TEST(a_receive_needs_local_write)
{
    struct pair pair = pair_connect(NULL);

    register_again(&pair.receiver, 32, 0);
    post_receive(&pair.receiver, 1, 0, 8);
    ck_assert_int_eq(post_send(&pair.sender, 2, 0, 8, 0), 0);
    expect_completion(&pair.receiver, 1, IBV_WC_LOC_PROT_ERR);
    expect_violation(&pair, "without IBV_ACCESS_LOCAL_WRITE");
}
END_TEST

START_TEST(a_send_must_fit_its_receive)
{
    struct pair pair = pair_connect(sim_profile_at(_i));

    post_receive(&pair.receiver, 1, 0, 8);
    ck_assert_int_eq(post_send(&pair.sender, 2, 0, 9, 0), 0);
    expect_completion(&pair.receiver, 1, IBV_WC_LOC_LEN_ERR);
    expect_completion(&pair.sender, 2, IBV_WC_REM_INV_REQ_ERR);
    expect_violation(&pair, "sent 9 bytes to a receive of 8");
}
END_TEST

START_TEST(remote_write_needs_local_write)
{
    struct pair pair = pair_open(NULL, NULL);
    struct end *end = &pair.sender;

    ck_assert(!end->api->reg_mr(end->pd, end->memory, 8, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
    expect_violation(&pair, "without IBV_ACCESS_LOCAL_WRITE");
}
END_TEST

START_TEST(registration_keeps_to_lockable_memory_and_the_largest_mr)
{
    struct sim_host_options options = {.lockable_memory = MEMORY_BYTES + 8192, .max_mr_size = MEMORY_BYTES};
    struct pair pair = pair_open(NULL, &options);
    struct end *end = &pair.sender;

    ck_assert_uint_eq(end->api->lockable_memory(end->api), options.lockable_memory);
    ck_assert(!end->api->reg_mr(end->pd, end->memory, MEMORY_BYTES + 1, 0) && errno == EINVAL);
    ck_assert(!end->api->reg_mr(end->pd, end->memory, 8193, 0) && errno == ENOMEM);

    struct ibv_mr *mr = end->api->reg_mr(end->pd, end->memory, 4097, 0);

    ck_assert_uint_eq(end->statistics->pinned_bytes, options.lockable_memory);
    ck_assert_uint_eq(end->statistics->mrs, 2);
    ck_assert_int_eq(end->api->dereg_mr(mr), 0);
    ck_assert_uint_eq(end->statistics->peak_pinned_bytes, options.lockable_memory);
    expect_clean(&pair);
}
END_TEST

START_TEST(memory_must_outlive_its_mr)
{
    struct pair pair = pair_open(NULL, NULL);
    struct end *end = &pair.sender;
    void *pages = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ibv_mr *mr = end->api->reg_mr(end->pd, pages, MEMORY_BYTES, FULL_ACCESS);

    ck_assert_int_eq(munmap(pages, MEMORY_BYTES), 0);
    end->api->dereg_mr(mr);
    expect_violation(&pair, "unmapped memory before deregistering");
}
END_TEST

START_TEST(a_dmabuf_is_reached_by_its_offset_and_needs_the_same_page_offset)
{
    struct pair pair = pair_connect(NULL);
    struct end *end = &pair.receiver;
    uint64_t offset = (uint64_t)getpagesize() + 5;
    uint64_t address = MIB + 5;
    int file = memfd_create("dma-buf", 0);
    char landed[8];

    ck_assert_int_eq(ftruncate(file, (off_t)offset + 8), 0);
    ck_assert(!end->api->reg_dmabuf_mr(end->pd, offset, 8, address, -1, 0) && errno == EBADF);
    ck_assert(!end->api->reg_dmabuf_mr(end->pd, offset, 9, address, file, 0) && errno == EINVAL);

    struct ibv_mr *mr = end->api->reg_dmabuf_mr(end->pd, offset, 8, address, file, FULL_ACCESS);
    struct ibv_sge entry = entry_at(&pair.sender, 0, 8);
    struct ibv_send_wr request = write_request(end, &entry, 0);

    request.wr.rdma.remote_addr = address;
    request.wr.rdma.rkey = mr->rkey;
    fill(&pair.sender, 0, 8);
    ck_assert_int_eq(post_request(&pair.sender, request), 0);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    ck_assert_int_eq(pread(file, landed, 8, (off_t)offset), 8);
    ck_assert_mem_eq(landed, pair.sender.memory, 8);
    ck_assert_int_eq(end->api->dereg_mr(mr), 0);

    ck_assert(!end->api->reg_dmabuf_mr(end->pd, offset, 8, address + 1, file, 0) && errno == EINVAL);
    expect_violation(&pair, "page offset");
}
END_TEST

START_TEST(a_forked_child_may_not_use_its_parents_objects)
{
    struct pair pair = pair_connect(NULL);
    pid_t child = fork();
    int status;

    if (child == 0) {
        if (_i)
            post_write(&pair.sender, &pair.receiver, 0, 8);
        else
            pair.sender.api->dereg_mr(pair.sender.mr);
        _exit(!strstr(sim_first_violation(pair.sim), "in a forked child"));
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    post_write(&pair.sender, &pair.receiver, 0, 8);
    expect_completion(&pair.sender, 0, IBV_WC_SUCCESS);
    expect_clean(&pair);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, memory_must_outlive_its_mr);
    tcase_add_test(tests, a_dmabuf_is_reached_by_its_offset_and_needs_the_same_page_offset);
    tcase_add_loop_test(tests, a_forked_child_may_not_use_its_parents_objects, 0, 2);
    tcase_add_loop_test(tests, the_last_byte_of_a_write_lands_before_the_first, 0, SIM_PROFILES);
    tcase_add_loop_test(tests, only_a_flag_in_a_relaxed_mr_overtakes_its_data, 0, COMPLETION + 1);
    tcase_add_loop_test(tests, nothing_lands_after_err, 0, 2);
    tcase_add_loop_test(tests, a_local_key_is_no_remote_key, 0, SIM_PROFILES);
    tcase_add_test(tests, a_key_dies_with_its_mr);
    tcase_add_loop_test(tests, a_write_stays_inside_its_mr, 0, 2);
    tcase_add_test(tests, a_write_needs_the_right_on_the_mr);
    tcase_add_test(tests, a_write_needs_the_right_on_the_qp);
    tcase_add_loop_test(tests, a_bad_local_buffer_fails_in_its_turn, 0, 2);
    tcase_add_test(tests, a_receive_needs_local_write);
    tcase_add_loop_test(tests, a_send_must_fit_its_receive, 0, SIM_PROFILES);
    tcase_add_test(tests, remote_write_needs_local_write);
    tcase_add_test(tests, registration_keeps_to_lockable_memory_and_the_largest_mr);
}
