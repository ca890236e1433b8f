/* All-reduces on changing data while the links between two of tests/fabric/hosts fail, over the transport
 * that PLAIT_TRANSPORT names. Each test prints the longest call that it saw.
 *
 * OUTAGES in the environment chooses others than the usual few, as scripts/outages does. */
#include "lib/base/random.h"
#include "tests/support/trial.h"

#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

#define USUAL_OUTAGES "one-way address port"
#define PORT "$(ls -d /sys/class/infiniband/rxe_host0*/ports/1 | head -n 1)"
#define ADDRESS_AS_GID "ffff:c612:0001"

/* The kernel forgets an interface's neighbours and routes with its address, or when it goes down. */
#define PORT_UP                                                                                              \
    "link set host0 up\n"                                                                                    \
    "address replace 198.18.0.1/24 dev host0\n"                                                              \
    "neighbour replace 198.18.0.254 lladdr 02:00:00:00:00:02 dev host0\n"                                    \
    "route replace default via 198.18.0.254 dev host0 table 1000\n"

enum {
    FLAPS = 50,
    CALL_BYTES = 512 * KIB, /* Enough to earn extra paths. */
    HEAP_SLACK = 32 * KIB
};

static const struct outage {
    const char *name;
    void (*strike)(void);
    bool has_two_rails;
} * outage;

static atomic_uint calls_done;
static atomic_bool is_over;

static void await_calls(unsigned count)
{
    unsigned goal = calls_done + count;

    await_condition(calls_done >= goal);
}

/* The length of an outage, and no way to synchronise. */
static void last_for(uint64_t duration)
{
    struct timespec time = to_timespec(duration);

    nanosleep(&time, NULL);
}

static uint64_t read_number(const char *path)
{
    FILE *file = fopen(path, "re");
    char text[32];

    ck_assert_ptr_nonnull(file);
    ck_assert_ptr_nonnull(fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text, NULL, 10);
}

static void await_traffic_on(int rail)
{
    const char *path =
        rail ? "/sys/class/net/host1r1/statistics/rx_bytes" : "/sys/class/net/host1/statistics/rx_bytes";
    uint64_t goal = read_number(path) + CALL_BYTES / 2;

    await_condition(read_number(path) >= goal);
}

static void set_loss(const char *link, int percent)
{
    char command[96];

    snprintf(command, sizeof command, "tc qdisc replace dev %s root netem limit 10000 loss %d%%", link,
             percent);
    run_command(command);
}

static void bring_port_back(void)
{
    run_command("ip -b - <<END\n" PORT_UP "END");
}

static void lose_a_rail(void)
{
    await_traffic_on(0);
    await_traffic_on(1);
    run_command("ip link set host0 down");
    await_calls(20);
}

static void lose_a_rail_silently_and_regain_it(void)
{
    await_traffic_on(0);
    await_traffic_on(1);
    set_loss("host0", 100);
    await_calls(4);
    set_loss("host0", 0);
    await_traffic_on(0);
}

static void cut(const char *const *links, uint64_t duration)
{
    for (const char *const *link = links; *link; link++)
        set_loss(*link, 100);

    unsigned before = calls_done;

    last_for(duration);
    ck_assert_msg(calls_done <= before + 1, "the cut stopped nothing");
    for (const char *const *link = links; *link; link++)
        set_loss(*link, 0);
    await_calls(2);
}

/* Control messages and TCP go over loopback here. On a host with one link they would be cut too. */
static const char *const every_link[] = {"host0", "host1", "lo", NULL};

static void cut_for_10_s(void)
{
    cut(every_link, 100 * MILLISECOND);
    cut(every_link, 10 * SECOND);
}

static void cut_for_20_s(void)
{
    cut(every_link, 20 * SECOND);
}

/* For longer than a QP tries. What the other end sends still arrives, and must not be added again. */
static void cut_one_way(void)
{
    cut((const char *const[]){"host1", NULL}, 5 * SECOND);
}

static void take_the_port_down(void)
{
    run_command("ip link set host0 down");
    last_for(SECOND);
    bring_port_back();
    await_calls(2);
}

/* A slot stays taken for as long as a QP uses it, so another address is put there only after the wait. */
static void move_the_address(void)
{
    run_command("grep -q " ADDRESS_AS_GID " " PORT "/gids/1 && ip address delete 198.18.0.1/24 dev host0");
    last_for(SECOND);
    run_command("ip address add fe80::99/64 dev host0 nodad");
    bring_port_back();
    await_calls(3);
    run_command("grep -q " ADDRESS_AS_GID " " PORT "/gids/[2-4]");
}

static FILE *start_batch(const char *command)
{
    FILE *batch = popen(command, "we"); /* NOLINT(cert-env33-c): the text is the test's own. */

    ck_assert_ptr_nonnull(batch);
    setvbuf(batch, NULL, _IONBF, 0);
    return batch;
}

/* Some come while the job is still reconnecting after the one before. The two tools stay running, because
 * starting one takes longer than most flaps. */
static void flap(void)
{
    FILE *ip = start_batch("ip -b -");
    FILE *tc = start_batch("tc -b -");
    uint64_t random = 1;

    for (int count = 0; count < FLAPS; count++) {
        uint64_t longest = 50 * MILLISECOND << random_next(&random) % 6;

        if (count % 2)
            fprintf(tc, "qdisc replace dev host%d root netem loss 100%%\n", count / 2 % 2);
        else
            fputs("link set host0 down\n", ip);
        last_for(random_next(&random) % longest);
        if (count % 2)
            fprintf(tc, "qdisc replace dev host%d root netem loss 0%%\n", count / 2 % 2);
        else
            fputs(PORT_UP, ip);
        if (count % 3 != 2)
            await_calls(2);
    }
    ck_assert_int_eq(pclose(ip), 0);
    ck_assert_int_eq(pclose(tc), 0);
    await_calls(2);
}

static const struct outage outages[] = {
    {"return", lose_a_rail_silently_and_regain_it, true},
    {"one-way", cut_one_way, false},
    {"address", move_the_address, false},
    {"port", take_the_port_down, false},
    {"rail", lose_a_rail, true},
    {"cut-10", cut_for_10_s, false},
    {"cut-20", cut_for_20_s, false},
    {"flaps", flap, false},
};

static void *strike(void *unused)
{
    await_calls(2);
    outage->strike();
    is_over = true;
    return unused;
}

static uint64_t reduce_until_over(plait_group *group)
{
    uint64_t longest = 0;

    for (uint8_t over = false; !over; calls_done++) {
        struct trial trial = {ALLREDUCE,
                              CALL_BYTES / sizeof(int32_t) / (outage->has_two_rails ? 1 : 8),
                              PLAIT_I32,
                              .salt = calls_done,
                              .in_place = calls_done % 2,
                              .from_plait_alloc = calls_done % 3 == 0};
        uint64_t start = monotonic_now();

        trial_run(group, trial);
        over = is_over;
        assert_ok(plait_allreduce(group, &over, &over, 1, PLAIT_U8, PLAIT_MAX, NULL));
        longest = larger(longest, calls_done < 2 ? 0 : monotonic_now() - start);
    }
    return longest;
}

struct holdings {
    size_t descriptors;
    size_t pinned;
    uint64_t buffer_bytes;
    size_t heap;
};

static struct holdings count_holdings(void)
{
    struct holdings holdings = {.pinned = process_status("VmPin"),
                                .buffer_bytes = process_counter("buffer_bytes"),
                                .heap = mallinfo2().uordblks};
    glob_t found;

    ck_assert_int_eq(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found), 0);
    holdings.descriptors = found.gl_pathc;
    globfree(&found);
    return holdings;
}

static void assert_back_at(struct holdings baseline)
{
    await_condition(!process_counter("qps") && process_counter("buffer_bytes") == baseline.buffer_bytes);
    meet_other_ranks();
    /* Spare QPs are gone within a second. */
    if (this_rank == 0)
        run_command("timeout 20 sh -c 'while rdma resource show qp | grep -qE \"type (RC|UD)\"; do :; done'");
    meet_other_ranks();

    struct holdings held = count_holdings();

    ck_assert_uint_eq(held.descriptors, baseline.descriptors);
    ck_assert_uint_eq(held.pinned, baseline.pinned);
    ck_assert_uint_le(held.heap, baseline.heap + HEAP_SLACK);
}

static void ride_out(plait_group *world)
{
    void *memory;

    /* The first allocation makes a file, which stays. */
    assert_ok(plait_alloc(world, 1, &memory));
    assert_ok(plait_free(world, memory));

    struct holdings baseline = count_holdings();
    plait_group *group = group_with_timeout(world, "60");
    pthread_t thread;

    meet_other_ranks();
    if (this_rank == 1) {
        reduce_until_over(group);
    } else {
        ck_assert_int_eq(pthread_create(&thread, NULL, strike, NULL), 0);

        uint64_t longest = reduce_until_over(group);

        pthread_join(thread, NULL);
        printf("%s on %s: %u exact calls, %u breaks; the longest took %.2f s\n", outage->name,
               getenv("PLAIT_TRANSPORT"), calls_done, (unsigned)process_counter("breaks"),
               to_seconds(longest));
    }
    assert_ok(plait_group_free(group));
    if (outage->strike == flap)
        assert_back_at(baseline);
}

static void move_to_own_host(void)
{
    set_variable("PLAIT_HOST", "host%d", this_rank);
    set_variable("PLAIT_DEVICES", "=rxe_host%1$d,rxe_host%1$d_0,rxe_host%1$d_%2$d", this_rank,
                 outage->has_two_rails);
}

START_TEST(results_stay_exact_through_an_outage)
{
    outage = &outages[_i];
    run_prepared_job(2, move_to_own_host, ride_out);

    if (outage->strike == move_the_address)
        run_command("ip address delete 198.18.0.1/24 dev host0 && ip address delete fe80::99/64 dev host0");
    bring_port_back();
    run_command("state=" PORT "/state; until grep -q ACTIVE $state; do :; done");
}
END_TEST

void add_tests(TCase *tests)
{
    const char *chosen = getenv("OUTAGES");

    job_seconds = 300;
    tcase_set_timeout(tests, job_seconds + 20);
    for (int index = 0; index < (int)LENGTH_OF(outages); index++) {
        if (strstr(chosen ? chosen : USUAL_OUTAGES, outages[index].name))
            tcase_add_loop_test(tests, results_stay_exact_through_an_outage, index, index + 1);
    }
}
