/* What the collectives ask of a simulated network: connections, rails and copies. */
#include "tests/qp/joint.h"

#include "qp/peer.h"

#include <stdio.h>

enum {
    HOSTS = 4,
    RAILS = 2
};

static const enum trial_kind two_level_kinds[] = {ALLREDUCE, ALLGATHER, ALLTOALL};
static int ranks_per_host;

static void move_to_host(int rank, struct sim_host_options *host, struct settings *own)
{
    (void)host;
    snprintf(own->host, sizeof own->host, "%d", rank / ranks_per_host);
}

/* A host's ranks are under one leaf, so the spines carry just what passes between hosts. */
static struct members start_on_hosts(int ranks_on_each, uint32_t rails, const char *algorithm)
{
    ranks_per_host = ranks_on_each;
    setenv("HWLOC_SYNTHETIC", "pu:1", false);
    configure(0, HOSTS * ranks_per_host);
    options.customize = move_to_host;
    options.sim.fabric =
        (struct sim_fabric){.hosts_per_leaf = (uint32_t)ranks_per_host, .spines = 1, .rails = rails};
    set("PLAIT_PATHS", "1");
    start();
    return create_group(NULL, 0, "PLAIT_ALGO", algorithm);
}

struct census {
    uint64_t host_id;
    unsigned remote_routes;
};

static void count_route(struct table_entry *entry, void *user)
{
    struct census *census = user;

    census->remote_routes += container_of(entry, struct route, by_key)->peer->name.host_id != census->host_id;
}

static unsigned most_remote_routes(void)
{
    unsigned most = 0;

    for (struct rank *rank = cluster->ranks; rank < cluster->ranks + cluster->size; rank++) {
        struct census census = {rank->runtime.engine.environment.control.self.host_id, 0};

        table_visit(&rank->runtime.engine.routes, count_route, &census);
        most = (unsigned)larger(most, census.remote_routes);
    }
    return most;
}

static void run_two_level_calls(struct members *group, size_t count)
{
    for (size_t index = 0; index < LENGTH_OF(two_level_kinds); index++)
        joint_run(group, (struct trial){two_level_kinds[index], count, .type = PLAIT_F32});
}

START_TEST(connections_between_hosts_follow_hosts_and_not_ranks)
{
    struct members levelled = start_on_hosts(2 << _i, 1, "hierarchical");
    struct members flat = create_group(NULL, 0, "PLAIT_ALGO", "pairwise");

    run_two_level_calls(&levelled, 1000);
    ck_assert_uint_eq(most_remote_routes(), HOSTS - 1);
    joint_run(&flat, (struct trial){ALLTOALL, .count = 1});
    ck_assert_uint_eq(most_remote_routes(), (uint64_t)(HOSTS - 1) * (uint64_t)ranks_per_host);

    free_group(&flat);
    free_group(&levelled);
    stop();
}
END_TEST

static uint64_t bytes_leaving(int host, uint32_t rail)
{
    return sim_spine_traffic(cluster->ranks[(ptrdiff_t)host * ranks_per_host].host, rail, 0, SIM_OUTBOUND)
        ->bytes;
}

/* Each connection has one path, so it is the sharing of the data among a host's ranks that uses the rails. */
START_TEST(two_levels_send_each_byte_from_a_host_once_and_over_every_rail)
{
    struct members group = start_on_hosts(4, RAILS, "hierarchical");
    uint64_t share = 2 * (HOSTS - 1) * (4 * MIB / HOSTS) / RAILS;

    joint_run(&group, (struct trial){ALLREDUCE, .count = 4 * MIB});
    for (int host = 0; host < HOSTS; host++) {
        for (uint32_t rail = 0; rail < RAILS; rail++) {
            ck_assert_uint_ge(bytes_leaving(host, rail), share);
            ck_assert_uint_le(bytes_leaving(host, rail), share + share / 10);
        }
    }
    free_group(&group);
    stop();
}
END_TEST

static uint64_t bytes_copied(void)
{
    return cluster_total(cluster, COUNTER_BYTES_SENT) + cluster_total(cluster, COUNTER_BYTES_RECEIVED) -
           cluster_total(cluster, COUNTER_ZERO_COPY_BYTES);
}

/* What is to be added lands in a buffer, and is read from there. Nothing else passes through one. */
START_TEST(registered_buffers_travel_without_a_copy)
{
    static const enum trial_kind kinds[] = {BROADCAST, ALLGATHER, GATHER, SCATTER, ALLTOALL, ALLREDUCE};
    static struct joint joint = {.size = 4};
    enum memory_source source = _i ? FROM_PLAIT_REGISTER : FROM_PLAIT_ALLOC;

    configure(0, joint.size);
    start();
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        uint64_t before = bytes_copied();

        for (int rank = 0; rank < joint.size; rank++) {
            joint.of[rank] =
                (struct trial){kinds[index], MIB, .non_blocking = true, .memory = {source, source}};
            assert_ok(trial_prepare(cluster->ranks[rank].world, &joint.of[rank]));
        }
        joint_start(&joint);
        joint_finish(&joint);
        ck_assert_msg(bytes_copied() - before == (kinds[index] == ALLREDUCE ? (joint.size - 1) * MIB : 0),
                      "%s copied %ju bytes", kind_traits[kinds[index]].name, bytes_copied() - before);
    }
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, connections_between_hosts_follow_hosts_and_not_ranks, 0, 3);
    tcase_add_test(tests, two_levels_send_each_byte_from_a_host_once_and_over_every_rail);
    tcase_add_loop_test(tests, registered_buffers_travel_without_a_copy, 0, 2);
}
