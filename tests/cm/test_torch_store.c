/* The client of torchrun's store, on a socket that keeps the bounds of each write. */
#include "cm/launch/torch_store.h"
#include "tests/support/test.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];

int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd);
int __wrap_dial(const struct sockaddr_in6 *address, uint64_t deadline, int *fd)
{
    (void)address, (void)deadline;
    *fd = ends[0];
    return 0;
}

START_TEST(the_validation_and_the_first_query_leave_in_one_write)
{
    static const char expected[] = "\0\xce\xf7\x85\x3c"
                                   "\5\1\0\0\0\0\0\0\0"
                                   "\10\0\0\0\0\0\0\0/run/key";
    struct settings settings;
    struct courier courier;
    char heard[64];
    size_t bytes;

    settings_init(&settings);
    setenv("MASTER_ADDR", "127.0.0.1", 1);
    setenv("MASTER_PORT", "1", 1);
    setenv("TORCHELASTIC_RUN_ID", "run", 1);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
    ck_assert_int_eq(write(ends[1], "\1", 1), 1); /* The key is not there. */

    assert_ok(torch_store_open(&settings, &courier));
    ck_assert_int_eq(courier.get(courier.user, "key", heard, sizeof heard, &bytes, 0), PLAIT_ERROR_TIMEOUT);
    ck_assert_int_eq(read(ends[1], heard, sizeof heard), sizeof expected - 1);
    ck_assert_mem_eq(heard, expected, sizeof expected - 1);
    courier_close(&courier);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_validation_and_the_first_query_leave_in_one_write);
}
