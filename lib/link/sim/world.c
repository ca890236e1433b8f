#include "lib/link/sim/world.h"

#include "lib/link/sim/fabric.h"
#include "lib/link/sim/host.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

void sim_check_process(struct sim_host *host)
{
    if (host->sim->forks != forks)
        sim_violate(host, "used its parent's verbs objects in a forked child");
}

struct sim *sim_create(const struct sim_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sim *sim = options->fabric.rails <= SIM_DEVICES_MAX ? calloc(1, sizeof(*sim)) : NULL;

    if (!sim || !sim_topology_init(sim, &options->fabric)) {
        free(sim);
        return NULL;
    }

    pthread_once(&once, watch_forks);
    sim->forks = forks;
    sim->now = 1;
    sim->seed = options->seed;
    sim->random = options->seed;
    sim->noise_random = hash_text(options->seed, "noise");
    sim->profile = options->profile ? *options->profile : *sim_profile_at(0);
    list_init(&sim->hosts);
    table_init(&sim->devices);
    list_init(&sim->bursts);
    return sim;
}

void sim_destroy(struct sim *sim)
{
    if (!sim)
        return;

    while (!list_is_empty(&sim->hosts))
        sim_host_free(container_of(list_pop(&sim->hosts), struct sim_host, node));

    sim_fabric_destroy(sim);
    sim_topology_destroy(sim);
    table_destroy(&sim->devices);
    free(sim->events.heap);
    free(sim);
}

void sim_violate(struct sim_host *host, const char *format, ...)
{
    struct sim *sim = host->sim;
    char deed[256];
    va_list arguments;

    if (sim->violations++ > 0)
        return;

    va_start(arguments, format);
    vsnprintf(deed, sizeof(deed), format, arguments);
    va_end(arguments);
    snprintf(sim->first_violation, sizeof(sim->first_violation), "Host %u %s.", host->index, deed);
}

void sim_out_of_memory(struct sim *sim)
{
    if (sim->violations++ == 0)
        snprintf(sim->first_violation, sizeof(sim->first_violation), "The simulator is out of memory.");
}

uint64_t sim_violations(const struct sim *sim)
{
    return sim->violations;
}

const char *sim_first_violation(const struct sim *sim)
{
    return sim->first_violation;
}
