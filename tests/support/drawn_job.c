#include "tests/support/drawn_job.h"

static int hosts[MOST_RANKS];

static void move_to_host(void)
{
    if (transport_is("auto"))
        set_variable("PLAIT_HOST", "host%d", hosts[this_rank]);
}

void run_drawn_job(int size, void (*body)(plait_group *world))
{
    draw_hosts(size, hosts);
    if (one_in(3))
        set_variable("PLAIT_MAX_QPS", "%d", transport_is("ud") ? 1 : 2);
    if (one_in(4))
        set_variable("PLAIT_MAX_MEMORY", "%zu", 2 * MIB);
    run_prepared_job(size, move_to_host, body);
}

plait_group *join_drawn_group(plait_group *world, const struct drawn_group *drawn, const char *timeout)
{
    plait_group *group = NULL;
    plait_config *config;

    assert_ok(plait_config_create(&config));
    assert_ok(plait_config_set(config, "PLAIT_ALGO", algorithm_name(drawn->algorithm)));
    assert_ok(plait_config_set(config, "PLAIT_REPRODUCIBLE", drawn->is_reproducible ? "1" : "0"));
    if (timeout)
        assert_ok(plait_config_set(config, "PLAIT_TIMEOUT", timeout));
    for (int index = 0; index < drawn->size; index++) {
        if (drawn->ranks[index] == this_rank)
            assert_ok(plait_group_create(world, drawn->ranks, drawn->size, config, &group));
    }
    plait_config_free(config);
    return group;
}
