#include "lib/link/sim/host.h"

#include "lib/link/sim/addresses.h"
#include "lib/link/sim/async.h"
#include "lib/link/sim/completions.h"
#include "lib/link/sim/gpu.h"
#include "lib/link/sim/handles.h"
#include "lib/link/sim/memory.h"
#include "lib/link/sim/qp.h"
#include "lib/link/sim/shaper.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LOWEST_QP_NUMBER = 16,
    QP_NUMBER_SPREAD = 4096
};

static size_t lockable_memory(const struct verbs_api *api)
{
    return container_of(api, struct sim_host, api)->lockable_memory;
}

static bool has_peer_memory(const struct verbs_api *api)
{
    return container_of(api, struct sim_host, api)->has_peer_memory;
}

static const struct verbs_api simulated_verbs = {
    .get_device_list = sim_get_device_list,
    .free_device_list = sim_free_device_list,
    .open_device = sim_open_device,
    .close_device = sim_close_device,
    .query_device = sim_query_device,
    .query_port = sim_query_port,
    .query_gid = sim_query_gid,
    .alloc_pd = sim_alloc_pd,
    .dealloc_pd = sim_dealloc_pd,
    .reg_mr = sim_reg_mr,
    .reg_dmabuf_mr = sim_reg_dmabuf_mr,
    .dereg_mr = sim_dereg_mr,
    .create_comp_channel = sim_create_comp_channel,
    .destroy_comp_channel = sim_destroy_comp_channel,
    .create_cq = sim_create_cq,
    .destroy_cq = sim_destroy_cq,
    .get_cq_event = sim_get_cq_event,
    .ack_cq_events = sim_ack_cq_events,
    .create_srq = sim_create_srq,
    .destroy_srq = sim_destroy_srq,
    .create_qp = sim_create_qp,
    .modify_qp = sim_modify_qp,
    .destroy_qp = sim_destroy_qp,
    .create_ah = sim_create_ah,
    .destroy_ah = sim_destroy_ah,
    .get_async_event = sim_get_async_event,
    .ack_async_event = sim_ack_async_event,
    .lockable_memory = lockable_memory,
    .has_peer_memory = has_peer_memory,
};

static struct sim_profile overridden(struct sim_profile profile, const struct sim_host_options *options)
{
    profile.mtu = (enum ibv_mtu)given_or(options->mtu, profile.mtu);
    profile.max_srq_depth = options->no_srq ? 0 : given_or(options->max_srq_depth, profile.max_srq_depth);
    profile.max_inline = options->no_inline ? 0 : given_or(options->max_inline, profile.max_inline);
    profile.max_sge = given_or(options->max_sge, profile.max_sge);
    profile.max_depth = given_or(options->max_depth, profile.max_depth);
    profile.max_cq_entries = given_or(options->max_cq_entries, profile.max_cq_entries);
    profile.max_mr_size = given_or(options->max_mr_size, profile.max_mr_size);
    return profile;
}

/* Appends the device that `options->devices[described]` describes. */
static void add_device(struct sim_host *host, const struct sim_host_options *options, uint32_t described)
{
    struct sim *sim = host->sim;
    const struct sim_device_options *wanted = &options->devices[described];
    const struct sim_profile *profile = options->profile ? options->profile : &sim->profile;
    struct sim_device *device = &host->devices[host->device_count];
    unsigned number = 0;

    device->host = host;
    device->profile = overridden(wanted->soft_roce ? *sim_profile_named("soft_roce") : *profile, options);
    device->port_down = wanted->port_down;
    device->bits_per_second = given_or(wanted->bits_per_second, sim->fabric.host_bits_per_second);
    device->rail = (options->first_rail + described) % sim->fabric.rails;
    device->address = sim_address_on(device->rail, ++sim->devices_on_rail[device->rail]);
    list_init(&device->ready_qps);
    list_init(&device->cached_qps);
    table_insert(&sim->devices, &device->entry, device->address);

    for (uint32_t earlier = 0; earlier < host->device_count; earlier++)
        number += host->devices[earlier].profile.vendor_id == device->profile.vendor_id;

    device->verbs.node_type = IBV_NODE_CA;
    device->verbs.transport_type = IBV_TRANSPORT_IB;
    snprintf(device->verbs.name, sizeof(device->verbs.name), "%s%u", device->profile.device_prefix, number);
    snprintf(device->verbs.dev_name, sizeof(device->verbs.dev_name), "uverbs%u", host->device_count++);
}

static void add_devices(struct sim_host *host, const struct sim_host_options *options, uint32_t count)
{
    uint32_t order[SIM_DEVICES_MAX] = {0};

    for (uint32_t index = 0; index < count; index++) {
        uint32_t place = options->shuffles_devices ? sim_random_below(host->sim, index + 1) : index;

        order[index] = order[place];
        order[place] = index;
    }
    for (uint32_t index = 0; index < count; index++)
        add_device(host, options, order[index]);
}

struct sim_host *sim_host_add(struct sim *sim, const struct sim_host_options *options)
{
    static const struct sim_host_options defaults;

    if (!options)
        options = &defaults;

    uint32_t device_count = options->no_devices ? 0 : given_or(options->device_count, sim->fabric.rails);

    if (device_count > SIM_DEVICES_MAX || sim->devices.count + device_count > SIM_ADDRESS_MAX)
        return NULL;

    struct sim_leaf *leaf = sim_topology_leaf(sim, sim->host_count);
    struct sim_host *host = leaf ? calloc(1, sizeof(*host) + device_count * sizeof(host->devices[0])) : NULL;

    if (!host)
        return NULL;

    host->api = simulated_verbs;
    host->sim = sim;
    host->index = sim->host_count++;
    host->leaf = leaf;
    host->wake = options->wake;
    host->user = options->user;
    host->lockable_memory = given_or(options->lockable_memory, SIZE_MAX);
    host->qp_limit = given_or(options->qp_limit, UINT32_MAX);
    host->numbers.first = LOWEST_QP_NUMBER + sim_random_below(sim, QP_NUMBER_SPREAD);
    host->next_key = (uint32_t)random_next(&sim->random);
    host->has_peer_memory = options->peer_memory;
    list_init(&host->gpu_memories);
    list_init(&host->objects);
    table_init(&host->mrs);
    list_append(&sim->hosts, &host->node);

    add_devices(host, options, device_count);
    return host;
}

void sim_host_free(struct sim_host *host)
{
    for (struct list *node = host->objects.previous, *older; node != &host->objects; node = older) {
        older = node->previous;
        sim_object_destroy(container_of(node, struct sim_object, node));
    }

    for (uint32_t index = 0; index < host->device_count; index++)
        sim_timer_cancel(host->sim, &host->devices[index].turn);

    sim_gpu_free_all(host);
    sim_shapers_free(host);
    table_destroy(&host->mrs);
    free(host->numbers.slots);
    free(host);
}

const struct verbs_api *sim_host_verbs(const struct sim_host *host)
{
    return &host->api;
}

const struct sim_statistics *sim_host_statistics(const struct sim_host *host)
{
    return &host->statistics;
}

uint64_t sim_host_take_cpu_time(struct sim_host *host)
{
    uint64_t time = host->statistics.cpu_time - host->cpu_time_taken;

    host->cpu_time_taken += time;
    return time;
}

void *sim_no_object(int error)
{
    errno = error;
    return NULL;
}

void *sim_object_create(struct sim_host *host, size_t size, void (*release)(struct sim_object *object))
{
    sim_check_process(host);
    if (++host->statistics.allocating_calls == host->failing_call)
        return sim_no_object(ENOMEM);

    struct sim_object *object = calloc(1, size);

    if (!object) {
        sim_out_of_memory(host->sim);
        return sim_no_object(ENOMEM);
    }

    object->host = host;
    object->release = release;
    list_append(&host->objects, &object->node);
    host->statistics.objects++;
    return object;
}

void sim_object_destroy(struct sim_object *object)
{
    sim_check_process(object->host);
    if (object->release)
        object->release(object);

    object->host->statistics.objects--;
    list_remove(&object->node);
    free(object);
}
