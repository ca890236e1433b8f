/* rdma_cm requests that are not from the job, at a running rank's own listener. */
#include "lib/link/inet.h"
#include "lib/link/verbs/internal.h"
#include "runtime/runtime.h"
#include "tests/support/trial.h"

#include <rdma/rdma_cma.h>

enum {
    PRIVATE_DATA_MAX = 56,
    PATIENCE_MILLISECONDS = 20000
};

static void expect_event(struct rdma_event_channel *events, enum rdma_cm_event_type type)
{
    struct rdma_cm_event *event;

    ck_assert_int_eq(rdma_get_cm_event(events, &event), 0);
    ck_assert_str_eq(rdma_event_str(event->event), rdma_event_str(type));
    rdma_ack_cm_event(event);
}

/* The listener's end is given all 56 bytes whatever was sent, padded with zeros. */
static void be_refused(const struct sockaddr_in6 *listener, uint8_t length)
{
    struct rdma_event_channel *events = rdma_create_event_channel();
    struct sockaddr_storage target;
    char data[PRIVATE_DATA_MAX];
    struct rdma_conn_param parameters = {.private_data = data, .private_data_len = length, .qp_num = 9999};
    struct rdma_cm_id *id;

    pattern_fill(data, sizeof data, length);
    inet_native(listener, &target);
    ck_assert_int_eq(rdma_create_id(events, &id, NULL, RDMA_PS_TCP), 0);
    ck_assert_int_eq(rdma_resolve_addr(id, NULL, (struct sockaddr *)&target, PATIENCE_MILLISECONDS), 0);
    expect_event(events, RDMA_CM_EVENT_ADDR_RESOLVED);
    ck_assert_int_eq(rdma_resolve_route(id, PATIENCE_MILLISECONDS), 0);
    expect_event(events, RDMA_CM_EVENT_ROUTE_RESOLVED);
    ck_assert_int_eq(rdma_connect(id, &parameters), 0);
    expect_event(events, RDMA_CM_EVENT_REJECTED);
    rdma_destroy_id(id);
    rdma_destroy_event_channel(events);
}

static void work_among_strangers(plait_group *world)
{
    static const uint8_t lengths[] = {0, 3, PRIVATE_DATA_MAX};
    const struct verbs_link *link = verbs_link_of(world->runtime->engine.carriers[LINK_VERBS].link);

    for (size_t index = 0; index < LENGTH_OF(lengths); index++) {
        struct trial trial = {ALLREDUCE, 10000, .salt = index, .non_blocking = true};

        trial_start(world, &trial);
        be_refused(&link->cm_address, lengths[index]);
        trial_finish(&trial);
    }
    ck_assert_uint_eq(process_counter("breaks"), 0);
}

START_TEST(a_request_without_a_cookie_is_refused_and_disturbs_no_call)
{
    set_variable("PLAIT_TRANSPORT", "rc");
    set_variable("PLAIT_CONNECT", "cm");
    set_variable("PLAIT_DEVICES", "=rxe0");
    run_job(2, work_among_strangers);
    assert_no_rank_logged();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_request_without_a_cookie_is_refused_and_disturbs_no_call);
}
