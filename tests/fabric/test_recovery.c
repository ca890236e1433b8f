/* Queue pairs of a real device that fail in the middle of a call, under both ways of connecting. */
#include "runtime/calls.h"
#include "tests/support/trial.h"

#include <rdma/rdma_cma.h>

enum {
    BYTES = 4 * MIB,
    FAULTS = 3
};

static const char *const connect_methods[] = {"cm", "direct"};

static bool from_plait_alloc;
static atomic_int *cm_connects;

int __real_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters);
int __wrap_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters);

int __wrap_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters)
{
    ++*cm_connects;
    return __real_rdma_connect(id, parameters);
}

struct strike {
    struct engine *engine;
    uint64_t after_bytes;
    uint64_t after_connects; /* Or the same QP could be struck twice, before it has been replaced. */
};

static bool strike_when_due(void *user)
{
    const struct strike *fault = user;

    return engine_counter(fault->engine, COUNTER_BYTES_RECEIVED) >= fault->after_bytes &&
           engine_counter(fault->engine, COUNTER_CONNECTS) >= fault->after_connects &&
           engine_inject_qp_errors(fault->engine);
}

/* This thread holds the lock before the other ranks start, so the call cannot slip past a fault. */
static void break_qps_during(const struct trial *trial)
{
    struct runtime *runtime = trial->group->runtime;
    struct strike fault = {.engine = &runtime->engine};

    runtime_enter(runtime);
    meet_other_ranks();
    fault.after_bytes = engine_counter(fault.engine, COUNTER_BYTES_RECEIVED);
    for (int strikes = 0; strikes < FAULTS; strikes++) {
        fault.after_bytes += BYTES / (2 * FAULTS);
        ck_assert(driver_wait_until(runtime->driver, strike_when_due, &fault, monotonic_now() + 60 * SECOND));
        ck_assert(!trial->request->request.done);
        fault.after_connects = engine_counter(fault.engine, COUNTER_CONNECTS) + 1;
    }
    runtime_leave(runtime);
}

static void reduce_through_faults(plait_group *world)
{
    struct trial trial = {ALLREDUCE,        BYTES / sizeof(int32_t), PLAIT_I32,
                          .in_place = true, .non_blocking = true,    .from_plait_alloc = from_plait_alloc};

    if (this_rank == 1) {
        trial_start(world, &trial);
        break_qps_during(&trial);
    } else {
        meet_other_ranks();
        trial_start(world, &trial);
    }
    trial_finish(&trial);

    try_each_collective(world, 100000);

    /* On Linux 6.1 a QP with nothing posted fails in silence, and only its peer notices. */
    uint64_t breaks = process_counter("breaks");

    assert_ok(plait_allreduce(world, &breaks, &breaks, 1, PLAIT_U64, PLAIT_SUM, NULL));
    ck_assert_uint_ge(breaks, FAULTS);
}

START_TEST(an_in_place_allreduce_is_exact_though_its_qps_fail)
{
    const char *method = connect_methods[_i % 2];

    from_plait_alloc = _i / 2;
    cm_connects = shared_memory(sizeof *cm_connects);
    set_variable("PLAIT_TRANSPORT", "rc");
    set_variable("PLAIT_CONNECT", "%s", method);
    run_job(_i % 3 ? 2 : 3, reduce_through_faults);

    ck_assert(strstr(rank_log(0), "warning") || strstr(rank_log(1), "warning"));
    if (strcmp(method, "cm") == 0)
        ck_assert_int_gt(*cm_connects, FAULTS);
    else
        ck_assert_int_eq(*cm_connects, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_in_place_allreduce_is_exact_though_its_qps_fail, 0, 4);
}
