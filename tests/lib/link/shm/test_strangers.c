/* Descriptors that are not from the job, at a running rank's own doorbell. */
#include "lib/link/shm/doorbell.h"
#include "runtime/runtime.h"
#include "tests/support/trial.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static uint64_t own_doorbell(plait_group *world)
{
    struct sockaddr_un address = {0};
    socklen_t length = sizeof address;

    ck_assert_int_eq(getsockname(world->runtime->engine.carriers[LINK_SHM].link->data_fd,
                                 (struct sockaddr *)&address, &length),
                     0);
    return strtoull(strchr(address.sun_path + 1, '-') + 1, NULL, 16);
}

/* The first offer comes before the rank's first connection, whose own offer then queues behind it. */
static void work_among_strangers(plait_group *world)
{
    int stranger = socket(AF_UNIX, SOCK_DGRAM, 0);

    for (uint64_t cookie = 0; cookie < 3; cookie++) {
        int ends[2];
        char byte;

        ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
        ck_assert_int_eq(doorbell_ring(stranger, own_doorbell(world), cookie, ends[1]), 0);
        close(ends[1]);
        meet_other_ranks();
        try_each_collective(world, 100000);
        await_condition(read(ends[0], &byte, 1) == 0);
        close(ends[0]);
    }
    ck_assert_uint_eq(process_counter("breaks"), 0);
    close(stranger);
}

START_TEST(a_descriptor_without_the_cookie_is_closed_and_disturbs_no_call)
{
    run_job(2, work_among_strangers);
    assert_no_rank_logged();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_descriptor_without_the_cookie_is_closed_and_disturbs_no_call);
}
