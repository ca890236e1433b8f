/* Bad arguments to the public calls, and settings with which a job cannot start. */
#include "tests/support/trial.h"

#define assert_refused(call, part) assert_fails(call, PLAIT_ERROR_ARGUMENT, part)

static void misuse_collectives(plait_group *world)
{
    float data[8] = {0};

    assert_refused(plait_barrier(NULL, NULL), "plait_barrier was given NULL");
    assert_refused(plait_allreduce(world, NULL, data, 1, PLAIT_F32, PLAIT_SUM, NULL), "NULL for send");
    assert_refused(plait_allreduce(world, data, NULL, 1, PLAIT_F32, PLAIT_SUM, NULL), "NULL for recv");
    assert_refused(plait_allreduce(world, data, data + 3, 4, PLAIT_F32, PLAIT_SUM, NULL), "overlap");
    assert_refused(plait_alltoall(world, data + 3, data, 2, PLAIT_F32, NULL), "overlap");
    assert_refused(plait_allreduce(world, data, data, 1, (plait_type)10, PLAIT_SUM, NULL),
                   "type 10. Allowed");
    assert_refused(plait_allreduce(world, data, data, 1, PLAIT_F32, (plait_op)9, NULL),
                   "operator 9. Allowed");
    assert_refused(plait_allreduce(world, data, data, 1, PLAIT_F32, PLAIT_BOR, NULL), "integer types only");
    assert_refused(plait_allreduce(world, data, data, SIZE_MAX / 4 + 2, PLAIT_F32, PLAIT_SUM, NULL),
                   "overflow");
    assert_refused(plait_alltoall(world, data, data, SIZE_MAX / 2 + 2, PLAIT_U8, NULL), "overflow");
    assert_refused(plait_broadcast(world, data, 1, PLAIT_F32, 2, NULL),
                   "root 2. Allowed in this group: 0 to 1");
    assert_refused(plait_broadcast(world, data, 1, PLAIT_F32, -1, NULL), "root -1");
}

/* The caller is rank 0 of two. */
static void misuse_even_parts(plait_group *world)
{
    float data[8] = {0};

    assert_refused(plait_group_set_timeout(NULL, 1), "plait_group_set_timeout was given NULL");
    assert_refused(plait_group_set_timeout(world, 0), "cannot take 0 seconds");
    assert_refused(plait_group_set_timeout(world, __builtin_nan("")), "cannot take nan seconds");
    assert_refused(plait_group_set_scale(NULL, 1), "plait_group_set_scale was given NULL");
    assert_refused(plait_reduce(world, data, data, 1, PLAIT_I32, PLAIT_SCALED_SUM, 0, NULL),
                   "floating-point");
    assert_refused(plait_reduce(world, data, NULL, 1, PLAIT_F32, PLAIT_SUM, 0, NULL), "NULL for recv");
    assert_refused(plait_reduce(world, data, data, 1, PLAIT_F32, PLAIT_SUM, 2, NULL), "root 2. Allowed");
    assert_refused(plait_gather(world, NULL, data, 1, PLAIT_F32, 1, NULL), "NULL for send");
    assert_refused(plait_scatter(world, NULL, data, 1, PLAIT_F32, 0, NULL), "NULL for send");

    /* In place, but in the other rank's part. */
    assert_refused(plait_reduce_scatter(world, data, data + 2, 2, PLAIT_F32, PLAIT_SUM, NULL), "overlap");
    assert_refused(plait_allgather(world, data + 2, data, 2, PLAIT_F32, NULL), "overlap");
    assert_refused(plait_gather(world, data + 2, data, 2, PLAIT_F32, 0, NULL), "overlap");
    assert_refused(plait_scatter(world, data, data + 2, 2, PLAIT_F32, 0, NULL), "overlap");

    /* One part would fit. A rank that is not the root must refuse what the root does. */
    size_t too_many = SIZE_MAX / 16 + 1;

    assert_refused(plait_reduce_scatter(world, data, data, too_many, PLAIT_F32, PLAIT_SUM, NULL), "overflow");
    assert_refused(plait_allgather(world, data, data, too_many, PLAIT_F32, NULL), "overflow");
    assert_refused(plait_gather(world, data, NULL, too_many, PLAIT_F32, 1, NULL), "overflow");
    assert_refused(plait_scatter(world, NULL, data, too_many, PLAIT_F32, 1, NULL), "overflow");
}

static void misuse_uneven_parts(plait_group *world)
{
    static const size_t counts[] = {1, 2};
    static const size_t halves[] = {SIZE_MAX / 16 + 1, SIZE_MAX / 16 + 1};
    float in[8] = {0};
    float out[8] = {0};

    assert_refused(plait_reduce_scatterv(world, in, out, NULL, PLAIT_F32, PLAIT_SUM, NULL), "of the counts");
    assert_refused(plait_allgatherv(world, in, out, NULL, NULL, PLAIT_F32, NULL), "of the counts");
    assert_refused(plait_gatherv(world, in, 1, out, NULL, NULL, PLAIT_F32, 0, NULL), "of the counts");
    assert_refused(plait_scatterv(world, in, NULL, NULL, out, 1, PLAIT_F32, 0, NULL), "of the counts");
    assert_refused(plait_alltoallv(world, in, counts, NULL, out, NULL, NULL, PLAIT_F32, NULL),
                   "of the counts");
    assert_refused(plait_allgatherv(world, NULL, out, counts, NULL, PLAIT_F32, NULL), "NULL for send");
    assert_refused(plait_gatherv(world, in, 1, out, counts, NULL, PLAIT_F32, 2, NULL), "root 2. Allowed");
    assert_refused(plait_gatherv(world, in, 3, out, counts, NULL, PLAIT_F32, 0, NULL),
                   "sends itself 3 elements, but receives 1");

    assert_refused(plait_allgatherv(world, in, out, counts, (size_t[]){1, 0}, PLAIT_F32, NULL), "overlap");
    assert_refused(plait_scatterv(world, in, counts, NULL, in + 2, 1, PLAIT_F32, 0, NULL), "overlap");
    assert_refused(plait_alltoallv(world, in, counts, NULL, in, counts, NULL, PLAIT_F32, NULL), "overlap");

    assert_refused(plait_reduce_scatterv(world, in, out, halves, PLAIT_F32, PLAIT_SUM, NULL),
                   "address space");
    assert_refused(plait_allgatherv(world, in, out, (size_t[]){1, SIZE_MAX}, NULL, PLAIT_U8, NULL),
                   "overflow");
    assert_refused(plait_allgatherv(world, in, out, counts, (size_t[]){0, SIZE_MAX - 1}, PLAIT_F32, NULL),
                   "part for rank 1");
}

static plait_status reduce_two(plait_group *world, plait_buffer first, plait_buffer second)
{
    return plait_allreduce_many(world, (plait_buffer[]){first, second}, 2, PLAIT_F32, PLAIT_SUM, NULL);
}

static void misuse_many_buffers(plait_group *world)
{
    float data[8] = {0};
    plait_buffer good = {data, data + 2, 2};
    plait_buffer half = {data, data, SIZE_MAX / 16 + 1};

    assert_refused(plait_allreduce_many(world, NULL, 1, PLAIT_F32, PLAIT_SUM, NULL), "NULL for the buffers");
    assert_refused(reduce_two(world, good, (plait_buffer){data + 4, NULL, 1}), "NULL for a buffer's recv");
    assert_refused(reduce_two(world, good, good), "overlap");
    assert_refused(reduce_two(world, good, (plait_buffer){data + 3, data + 6, 1}), "overlap");
    assert_refused(reduce_two(world, good, (plait_buffer){data + 4, data + 5, 2}), "overlap");
    assert_refused(reduce_two(world, half, half), "overflow");
}

static void misuse_messages(plait_group *world)
{
    char data = 0;

    assert_refused(plait_send(world, &data, 1, PLAIT_U8, 0, 0, NULL), "another rank than the caller's");
    assert_refused(plait_send(world, &data, 1, PLAIT_U8, PLAIT_ANY_SOURCE, 0, NULL), "-1. Allowed");
    assert_refused(plait_send(world, &data, 1, PLAIT_U8, 1, PLAIT_ANY_TAG, NULL), "tag -1. Allowed");
    assert_refused(plait_recv(world, &data, 1, PLAIT_U8, 2, 0, NULL, NULL), "2. Allowed");
    assert_refused(plait_recv(world, &data, 1, PLAIT_U8, 1, -2, NULL, NULL), "or PLAIT_ANY_TAG");
    assert_refused(plait_wait(NULL), "plait_wait was given NULL");
}

static void misuse_groups(plait_group *world)
{
    plait_group *group;
    plait_request *request;

    assert_refused(plait_group_split(world, -2, 0, &group), "color -2. Allowed");
    assert_refused(plait_group_split(world, 0, 0, NULL), "not NULL");
    assert_refused(plait_group_create(world, (int[]){0, 0}, 2, NULL, &group), "rank 0 twice");
    assert_refused(plait_group_create(world, (int[]){0, 2}, 2, NULL, &group), "2. Allowed");
    assert_refused(plait_group_create(world, (int[]){0}, 0, NULL, &group), "at least one rank");
    assert_refused(plait_group_free(world), "Call plait_finalize");

    assert_ok(plait_group_create(world, (int[]){0}, 1, NULL, &group));
    assert_refused(plait_finalize(group), "takes a world");
    assert_ok(plait_barrier(group, &request));
    assert_refused(plait_test(request, NULL), "not NULL");
    assert_refused(plait_group_free(group), "1 of its requests unfinished");
    assert_ok(plait_wait(request));
    assert_ok(plait_group_free(group));
}

/* Only one rank errs, so a refused call that still counted would put the two out of step. */
static void misuse_on_one_rank(plait_group *world)
{
    if (this_rank == 0) {
        misuse_collectives(world);
        misuse_even_parts(world);
        misuse_uneven_parts(world);
        misuse_many_buffers(world);
        misuse_messages(world);
        misuse_groups(world);
    }
    try_each_collective(world, 64);
}

START_TEST(a_bad_argument_is_named_and_breaks_nothing)
{
    run_job(2, misuse_on_one_rank);
    assert_no_rank_logged();
}
END_TEST

START_TEST(a_process_needs_its_whole_identity_or_none)
{
    plait_group *world;

    assert_refused(plait_init(NULL, NULL), "not NULL");
    assert_ok(plait_init(NULL, &world));
    ck_assert_int_eq(plait_size(world), 1);
    assert_ok(plait_finalize(world));

    set_variable("PLAIT_RANK", "2");
    assert_refused(plait_init(NULL, &world), "PLAIT_SIZE is not set");
    set_variable("PLAIT_SIZE", "2");
    assert_refused(plait_init(NULL, &world), "PLAIT_ROOT is not set");
    set_variable("PLAIT_SIZE", "1");
    assert_refused(plait_init(NULL, &world), "PLAIT_RANK is 2, but with PLAIT_SIZE=1");
}
END_TEST

static const struct {
    const char *name;
    const char *value;
    plait_status own_status;
    plait_status others_status;
    const char *text;
} odd_settings[] = {
    {"PLAIT_MAX_QPS", "0", PLAIT_ERROR_ARGUMENT, PLAIT_ERROR_PEER, "Allowed: a whole number from 1"},
    {"PLAIT_GROUP_QUOTA", "1", PLAIT_ERROR_ARGUMENT, PLAIT_ERROR_PEER, "Allowed: a whole number from 2"},
    {"PLAIT_TRANSPORT", "tcp", PLAIT_ERROR_MISMATCH, PLAIT_ERROR_MISMATCH, "tcp"},
    {"PLAIT_HOST", "elsewhere", PLAIT_ERROR_MISMATCH, PLAIT_ERROR_MISMATCH, "needs all ranks on one host"},
};
static int odd;

static void start_with_one_odd_rank(void)
{
    plait_group *world;

    if (this_rank == 1)
        set_variable(odd_settings[odd].name, "%s", odd_settings[odd].value);
    meet_other_ranks();

    assert_fails(plait_init(NULL, &world),
                 this_rank == 1 ? odd_settings[odd].own_status : odd_settings[odd].others_status,
                 odd_settings[odd].name);
    assert_contains(plait_last_error(), odd_settings[odd].text);
    if (this_rank != 1)
        assert_contains(plait_last_error(), "rank 1 on ");
}

START_TEST(every_rank_learns_whose_setting_stops_the_job)
{
    odd = _i;
    run_processes(3, start_with_one_odd_rank);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_bad_argument_is_named_and_breaks_nothing);
    tcase_add_test(tests, a_process_needs_its_whole_identity_or_none);
    tcase_add_loop_test(tests, every_rank_learns_whose_setting_stops_the_job, 0, LENGTH_OF(odd_settings));
}
