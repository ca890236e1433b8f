/* The rates of tests/fabric/pairs, whose path is in PAIRS, and adaptive on them. There are four hosts. */
#include "tests/support/trial.h"

#include <arpa/inet.h>
#include <linux/sockios.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HOSTS = 4,
    PACKETS = 16,
    PAYLOAD_BYTES = 958,
    PACKET_BITS = 8000, /* With the headers of UDP, IP and Ethernet. */
    MESSAGE_BYTES = 128 * KIB,
    LEARNING_CALLS = 4,
    COUNTED_CALLS = 4
};

/* Rates in kb/s, or counts of bytes. */
struct pairs {
    long from_to[HOSTS][HOSTS];
};

static struct pairs run_pairs(const char *arguments)
{
    struct pairs pairs = {0};
    char text[128];
    int lines = 0;

    snprintf(text, sizeof text, "\"$PAIRS\" %s", arguments);

    FILE *output = popen(text, "re"); // NOLINT(cert-env33-c)

    ck_assert_ptr_nonnull(output);
    for (; fgets(text, sizeof text, output); lines++) {
        char *rest = text;
        unsigned long from = strtoul(rest, &rest, 10);
        unsigned long to = strtoul(rest, &rest, 10);

        ck_assert(from < HOSTS && to < HOSTS);
        pairs.from_to[from][to] = strtol(rest, NULL, 10);
    }
    ck_assert_int_eq(pclose(output), 0);
    ck_assert_int_eq(lines, HOSTS * (HOSTS - 1));
    return pairs;
}

/* When the kernel received the socket's latest packet, in ms. The first look turns those stamps on. */
static double latest_arrival(int socket)
{
    struct timeval time = {0};

    ioctl(socket, SIOCGSTAMP, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static int socket_on(int host, struct sockaddr_in *address)
{
    int result = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    socklen_t length = sizeof *address;
    char text[32];

    snprintf(text, sizeof text, "198.18.%d.1", host);
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(text)};
    ck_assert_int_eq(bind(result, (struct sockaddr *)address, length), 0);
    ck_assert_int_eq(getsockname(result, (struct sockaddr *)address, &length), 0);
    latest_arrival(result);
    return result;
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Bursts packets at the hosts from `first` to `last` at once. A busy machine only adds pauses, so the whole
 * must be no faster than the rate, and the briefest round of all the receivers no slower. */
static void assert_rate(int from, int first, int last, double kilobits)
{
    static char payload[PAYLOAD_BYTES];
    struct sockaddr_in addresses[HOSTS];
    int sockets[HOSTS];
    double arrivals[HOSTS * PACKETS];
    int receivers = last - first + 1;
    int count = receivers * PACKETS;
    double gap = PACKET_BITS / kilobits;
    double briefest = 1e9;

    for (int host = 0; host < HOSTS; host++)
        sockets[host] = socket_on(host, &addresses[host]);
    for (int index = 0; index < count; index++) {
        ck_assert_int_eq(sendto(sockets[from], payload, sizeof payload, 0,
                                (struct sockaddr *)&addresses[first + index % receivers], sizeof *addresses),
                         sizeof payload);
    }
    for (int index = 0; index < count; index++) {
        ck_assert_int_eq(recv(sockets[first + index % receivers], payload, sizeof payload, 0),
                         sizeof payload);
        arrivals[index] = latest_arrival(sockets[first + index % receivers]);
    }
    for (int host = 0; host < HOSTS; host++)
        close(sockets[host]);

    qsort(arrivals, (size_t)count, sizeof *arrivals, compare_times);
    for (int index = PACKETS / 2; index + receivers < count; index++)
        briefest = fmin(briefest, arrivals[index + receivers] - arrivals[index]);
    ck_assert_double_ge(arrivals[count - 1] - arrivals[receivers], 0.8 * gap * (count - 1 - receivers));
    ck_assert_double_le(briefest, 1.2 * gap * receivers);
}

START_TEST(pairs_and_uplinks_keep_to_their_rates)
{
    run_pairs("even --uplink 2000 --pair 0,1,500");
    assert_rate(0, 1, 1, 500);
    assert_rate(1, 0, 0, 2000);
    assert_rate(3, 0, 2, 2000);
}
END_TEST

START_TEST(b_is_a_with_a_quarter_of_the_pairs_slow)
{
    struct pairs a = run_pairs("A --seed 7");
    struct pairs b = run_pairs("B --seed 7");
    int slow = 0;

    for (int from = 0; from < HOSTS; from++) {
        for (int to = 0; to < HOSTS; to++) {
            ck_assert(from == to || (a.from_to[from][to] >= 2000 && a.from_to[from][to] <= 15500));
            ck_assert(b.from_to[from][to] == a.from_to[from][to] || b.from_to[from][to] == 200);
            if (b.from_to[from][to] == 200 && !slow++)
                assert_rate(from, to, to, 200);
        }
    }
    ck_assert_int_eq(slow, HOSTS * (HOSTS - 1) / 4);
}
END_TEST

static void move_to_own_host(void)
{
    set_variable("PLAIT_HOST", "host%d", this_rank);
    set_variable("PLAIT_DEVICES", "=rxe_host%d", this_rank);
}

static void broadcast(plait_group *world, int calls)
{
    for (int call = 0; call < calls; call++)
        trial_run(world,
                  (struct trial){.kind = BROADCAST, .count = MESSAGE_BYTES, .type = PLAIT_U8, .salt = call});
    ck_assert_str_eq(plait_last_algorithm(world), "adaptive");
}

static struct pairs count_bytes(void)
{
    meet_other_ranks();

    struct pairs counts = this_rank ? (struct pairs){0} : run_pairs("count");

    meet_other_ranks();
    return counts;
}

static void avoid_the_slow_pair(plait_group *world)
{
    broadcast(world, LEARNING_CALLS);

    struct pairs before = count_bytes();

    broadcast(world, COUNTED_CALLS);

    struct pairs after = count_bytes();

    if (this_rank == 0) {
        long relayed =
            after.from_to[2][1] - before.from_to[2][1] + after.from_to[3][1] - before.from_to[3][1];

        /* An even share would be a third. */
        ck_assert_int_lt(after.from_to[0][1] - before.from_to[0][1], COUNTED_CALLS * MESSAGE_BYTES / 8);
        ck_assert_int_gt(relayed, COUNTED_CALLS * MESSAGE_BYTES * 7 / 8);
    }
    trial_run(world, (struct trial){
                         .kind = ALLREDUCE, .count = MESSAGE_BYTES / 4, .type = PLAIT_I32, .op = PLAIT_SUM});
    ck_assert_uint_eq(process_counter("breaks"), 0);
}

START_TEST(adaptive_is_exact_and_avoids_a_slow_pair)
{
    run_pairs("even --pair 0,1,200");
    set_variable("PLAIT_TRANSPORT", "rc");
    set_variable("PLAIT_ALGO", "adaptive");
    run_prepared_job(HOSTS, move_to_own_host, avoid_the_slow_pair);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, pairs_and_uplinks_keep_to_their_rates);
    tcase_add_test(tests, b_is_a_with_a_quarter_of_the_pairs_slow);
    tcase_add_test(tests, adaptive_is_exact_and_avoids_a_slow_pair);
}
