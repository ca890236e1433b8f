/* Jobs that meet through the caller's own store or all-gather. */
#include "cm/rendezvous/invitation.h"
#include "tests/support/trial.h"

#include <sys/socket.h>
#include <unistd.h>

struct exchange {
    atomic_flag lock;
    size_t bytes;
    char value[1024];
    struct invitation first; /* The first value that was set. */
    atomic_int sets;
    atomic_int gets;
    char parts[MOST_RANKS * sizeof(struct invitation)];
};

static struct exchange *exchange;
static bool uses_store;
static int allgathers;

static void lock(void)
{
    await_condition(!atomic_flag_test_and_set(&exchange->lock));
}

static plait_status set(void *user, const char *key, const void *value, size_t bytes)
{
    ck_assert_ptr_eq(user, exchange);
    ck_assert_str_eq(key, "plait/root");
    ck_assert_uint_le(bytes, sizeof exchange->value);

    lock();
    memcpy(exchange->value, value, bytes);
    exchange->bytes = bytes;
    if (exchange->sets++ == 0)
        memcpy(&exchange->first, exchange->value, sizeof exchange->first);
    atomic_flag_clear(&exchange->lock);
    return PLAIT_OK;
}

static plait_status get(void *user, const char *key, void *value, size_t capacity, size_t *bytes,
                        double seconds)
{
    ck_assert_ptr_eq(user, exchange);
    ck_assert_str_eq(key, "plait/root");
    ck_assert(seconds >= 0 && seconds <= 600);

    lock();
    *bytes = exchange->bytes;
    memcpy(value, exchange->value, smaller(capacity, *bytes));
    exchange->gets++;
    atomic_flag_clear(&exchange->lock);
    return *bytes ? PLAIT_OK : PLAIT_ERROR_TIMEOUT;
}

static plait_status allgather(void *user, const void *send, void *recv, size_t bytes)
{
    ck_assert_ptr_eq(user, exchange);
    allgathers++;
    memcpy(exchange->parts + (size_t)this_rank * bytes, send, bytes);
    meet_other_ranks();
    memcpy(recv, exchange->parts, (size_t)rank_count * bytes);
    meet_other_ranks();
    return PLAIT_OK;
}

static plait_store_set_fn *setter = set;

static plait_status init_with(const char *name, const char *value, plait_group **world)
{
    plait_config *config;

    /* The environment is of another job, which must not matter. */
    set_variable("PLAIT_RANK", "70");
    set_variable("PLAIT_ROOT", "no address");
    assert_ok(plait_config_create(&config));
    assert_ok(plait_config_set(config, "PLAIT_INTERFACE", "lo"));
    if (name)
        assert_ok(plait_config_set(config, name, value));
    assert_ok(uses_store ? plait_config_set_store(config, this_rank, rank_count, setter, get, exchange)
                         : plait_config_set_allgather(config, this_rank, rank_count, allgather, exchange));

    int before = allgathers;
    plait_status status = plait_init(config, world);

    ck_assert_int_eq(allgathers - before, !uses_store && rank_count > 1);
    plait_config_free(config);
    return status;
}

static void work_with(const char *name, const char *value)
{
    plait_group *world;

    assert_ok(init_with(name, value, &world));
    ck_assert_int_eq(plait_rank(world), this_rank);
    ck_assert_int_eq(plait_size(world), rank_count);
    try_each_collective(world, 1000);
    assert_ok(plait_finalize(world));
}

static void run(bool with_store, int size, void (*body)(void))
{
    uses_store = with_store;
    exchange = shared_memory(sizeof *exchange);
    run_processes(size, body);
}

static void work_three_times(void)
{
    work_with(NULL, NULL);
    work_with("PLAIT_HOST", this_rank % 2 ? "odd" : "even");
    work_with("PLAIT_TOKEN", "a word");
}

START_TEST(jobs_meet_one_after_another)
{
    run(_i % 2, _i < 2 ? 1 : 4, work_three_times);
}
END_TEST

static void work_after_stale_reads(void)
{
    if (this_rank == 0) {
        int before = exchange->gets;

        await_condition(exchange->gets >= before + 3);
    }
    work_with(NULL, NULL);
}

START_TEST(the_address_of_a_crashed_job_is_passed_over)
{
    run(true, 2, work_after_stale_reads);
    ck_assert(exchange->first.port && exchange->first.token[0]);
    ck_assert_int_eq(((struct invitation *)exchange->value)->port, 0);

    char root[32];

    reserve_root(root);
    exchange->first.port = htons((uint16_t)strtol(strchr(root, ':') + 1, NULL, 10));
    set(exchange, "plait/root", &exchange->first, sizeof exchange->first);
    run_processes(2, work_after_stale_reads);
}
END_TEST

/* To rank 1, rank 0 is then on another host, whose first address leads nowhere. */
static plait_status set_as_from_afar(void *user, const char *key, const void *value, size_t bytes)
{
    struct invitation invitation = *(const struct invitation *)value;

    invitation.network++;
    invitation.addresses[invitation.count++] = invitation.addresses[0];
    invitation.addresses[0].s6_addr[15]++;
    return set(user, key, &invitation, bytes);
}

START_TEST(a_distant_rank_tries_each_address)
{
    setter = set_as_from_afar;
    run(true, 2, work_after_stale_reads);
    ck_assert_int_eq(exchange->first.count, 2);
}
END_TEST

static void work_with_a_token(void)
{
    work_with("PLAIT_TOKEN", "a word");
}

START_TEST(a_token_of_the_users_stays_out_of_the_store)
{
    run(true, 2, work_with_a_token);
    ck_assert(exchange->first.port && !exchange->first.token[0] && !exchange->first.token[1]);
    ck_assert_ptr_null(memmem(&exchange->first, sizeof exchange->first, "a word", 6));
}
END_TEST

static void disagree(void)
{
    plait_group *world;

    assert_fails(init_with("PLAIT_ALGO", this_rank == 2 ? "ring" : "tree", &world), PLAIT_ERROR_MISMATCH,
                 "PLAIT_ALGO=ring");
}

START_TEST(every_rank_hears_of_a_mismatch)
{
    run(_i, 3, disagree);
}
END_TEST

static void fail_on_one_rank(void)
{
    plait_group *world;

    assert_fails(this_rank == 1 ? init_with("PLAIT_DEVICES", "x:y", &world) : init_with(NULL, NULL, &world),
                 this_rank == 1 ? PLAIT_ERROR_ARGUMENT : PLAIT_ERROR_PEER, "PLAIT_DEVICES");
}

START_TEST(every_rank_hears_of_a_failed_set_up)
{
    run(_i, 3, fail_on_one_rank);
}
END_TEST

static void lack_the_interface(void)
{
    plait_group *world;

    assert_fails(init_with("PLAIT_INTERFACE", "absent0", &world),
                 this_rank ? PLAIT_ERROR_PEER : PLAIT_ERROR_ARGUMENT,
                 this_rank ? "rank 0 could not open a port" : "absent0");
}

START_TEST(a_root_that_cannot_listen_still_joins_the_allgather)
{
    run(false, 2, lack_the_interface);
}
END_TEST

static plait_status init_alone(int rank)
{
    plait_config *config;
    plait_group *world;

    assert_ok(plait_config_create(&config));
    assert_ok(plait_config_set(config, "PLAIT_TIMEOUT", "0.05"));
    assert_ok(plait_config_set(config, "PLAIT_INTERFACE", "lo"));
    assert_ok(plait_config_set_store(config, rank, 3, setter, get, exchange));

    plait_status status = plait_init(config, &world);

    plait_config_free(config);
    return status;
}

static plait_status refuse_to_set(void *user, const char *key, const void *value, size_t bytes)
{
    set(user, key, value, bytes);
    return PLAIT_ERROR_SYSTEM;
}

START_TEST(trouble_with_the_store_is_named)
{
    exchange = shared_memory(sizeof *exchange);
    assert_fails(init_alone(1), PLAIT_ERROR_TIMEOUT, "rank 0 to put its address in the store");
    assert_fails(init_alone(0), PLAIT_ERROR_TIMEOUT, "Missing ranks: 1-2");
    ck_assert_ptr_null(strstr(plait_last_error(), "PLAIT_ROOT"));
    setter = refuse_to_set;
    assert_fails(init_alone(0), PLAIT_ERROR_SYSTEM, "function to set a key returned status 4");

    set(exchange, "plait/root", &exchange->first, sizeof exchange->first - 1);
    assert_fails(init_alone(1), PLAIT_ERROR_MISMATCH, "plait/root, which holds something else");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    plait_config *config;

    assert_ok(plait_config_create(&config));
    assert_fails(plait_config_set_store(NULL, 0, 1, set, get, NULL), PLAIT_ERROR_ARGUMENT, "not NULL");
    assert_fails(plait_config_set_store(config, 0, 1, set, NULL, NULL), PLAIT_ERROR_ARGUMENT, "not NULL");
    assert_fails(plait_config_set_allgather(config, 0, 1, NULL, NULL), PLAIT_ERROR_ARGUMENT, "not NULL");
    assert_fails(plait_config_set_store(config, 2, 2, set, get, NULL), PLAIT_ERROR_ARGUMENT, "rank 2 of 2");
    assert_fails(plait_config_set_allgather(config, -1, 2, allgather, NULL), PLAIT_ERROR_ARGUMENT,
                 "rank -1 of 2");
    plait_config_free(config);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, jobs_meet_one_after_another, 0, 4);
    tcase_add_test(tests, the_address_of_a_crashed_job_is_passed_over);
    tcase_add_test(tests, a_distant_rank_tries_each_address);
    tcase_add_test(tests, a_token_of_the_users_stays_out_of_the_store);
    tcase_add_loop_test(tests, every_rank_hears_of_a_mismatch, 0, 2);
    tcase_add_loop_test(tests, every_rank_hears_of_a_failed_set_up, 0, 2);
    tcase_add_test(tests, a_root_that_cannot_listen_still_joins_the_allgather);
    tcase_add_test(tests, trouble_with_the_store_is_named);
    tcase_add_test(tests, bad_arguments_are_refused);
}
