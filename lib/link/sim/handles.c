#include "lib/link/sim/handles.h"

#include "lib/link/sim/memory.h"

#include <errno.h>
#include <stdlib.h>

enum {
    DISTINCT_FLOW_LABELS = 0x3fff
};

struct sim_handle {
    struct sim_object object;
    struct ibv_ah verbs;
    struct sim_destination *destination;
};

static struct sim_handle *handle_of(struct ibv_ah *verbs)
{
    return container_of(verbs, struct sim_handle, verbs);
}

struct sim_destination *sim_destination_hold(struct ibv_ah *verbs)
{
    struct sim_destination *destination = handle_of(verbs)->destination;

    destination->references++;
    return destination;
}

void sim_destination_release(struct sim_destination *destination)
{
    if (--destination->references == 0)
        free(destination);
}

static void release_handle(struct sim_object *object)
{
    struct sim_handle *handle = container_of(object, struct sim_handle, object);

    sim_destination_release(handle->destination);
    sim_pd_of(handle->verbs.pd)->users--;
    object->host->statistics.handles--;
}

struct ibv_ah *sim_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes)
{
    struct sim_device *device = sim_device_of(pd->context);
    const struct sim_profile *profile = &device->profile;
    struct sim_host *host = device->host;
    struct sim_route route;
    int error = device->is_dead ? EIO : sim_route_resolve(device, attributes, &route);

    if (error)
        return sim_no_object(error);

    /* As mlx5 does, which draws a UDP port for a handle without a label. */
    if (route.flow_label == 0 && !profile->infiniband && !profile->ignores_flow_label)
        route.flow_label = 1 + sim_random_below(host->sim, DISTINCT_FLOW_LABELS);

    struct sim_destination *destination = malloc(sizeof(*destination));
    struct sim_handle *handle = destination ? sim_object_create(host, sizeof(*handle), release_handle) : NULL;

    if (!handle) {
        free(destination);
        return sim_no_object(ENOMEM);
    }

    *destination = (struct sim_destination){.route = route, .references = 1};
    handle->verbs = (struct ibv_ah){.context = pd->context, .pd = pd};
    handle->destination = destination;
    sim_pd_of(pd)->users++;
    host->statistics.handles++;
    host->statistics.cpu_time += profile->create_handle_time;
    return &handle->verbs;
}

int sim_destroy_ah(struct ibv_ah *verbs)
{
    struct sim_handle *handle = handle_of(verbs);

    if (handle->destination->references > 1)
        sim_violate(handle->object.host,
                    "destroyed the address handle of a send whose completion it had not polled");

    sim_object_destroy(&handle->object);
    return 0;
}
