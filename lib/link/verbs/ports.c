#include "lib/link/verbs/ports.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/link/verbs/survey.h"
#include "lib/topology/nearness.h"

#include <errno.h>
#include <stdlib.h>

/* Ranks share out only the ports of the best grade: on different fabrics, or with no address, they could not
 * reach each other. 0 is unusable. */
static unsigned grade(const struct port *port)
{
    return port_is_usable(port) ? 2 * (unsigned)port->fabric + gid_is_routable(&port->gid) : 0;
}

static unsigned best_grade(const struct port_survey *survey)
{
    unsigned best = 0;

    for (size_t i = 0; i < survey->count; i++)
        best = (unsigned)larger(best, grade(&survey->ports[i]));
    return best;
}

static plait_status choose_nearest(struct port_survey *survey, unsigned wanted_grade, unsigned spread)
{
    struct device_place *places = calloc(survey->count, sizeof *places);
    size_t rivals = 0;

    if (!places)
        return fail_out_of_memory();

    for (struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (grade(port) == wanted_grade)
            places[rivals++] = (struct device_place){.name = port->device, .numa_node = port->numa_node};
    }

    places_locate(places, rivals);
    const struct device_place *pick = &places[places_pick(places, rivals, spread)];
    const struct device_place *place = places;
    size_t ties = 0;

    for (struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (grade(port) != wanted_grade)
            continue;
        if (place == pick)
            survey->chosen = port;

        port->is_rail = true;
        port->numa_node = place->numa_node;
        ties += place->nearness == pick->nearness;
        place++;
    }

    free(places);
    survey_explain_choice(survey, rivals, ties);
    return PLAIT_OK;
}

plait_status port_survey_take(const struct verbs_api *api, const struct settings *settings, unsigned spread,
                              struct port_survey *out)
{
    struct device_filter filter;
    plait_status status = device_filter_parse(settings->devices, &filter);

    if (status != PLAIT_OK)
        return status;

    struct port_survey survey = {0};
    int count = 0;
    struct ibv_device **devices = api->get_device_list(api, &count);
    int list_errno = devices ? 0 : errno;

    if (devices) {
        for (int i = 0; i < count && status == PLAIT_OK; i++)
            status = survey_add_device(&survey, api, devices[i], &filter, settings->gid_index);
        api->free_device_list(devices);
    }

    unsigned best = best_grade(&survey);

    if (best == 0)
        survey_explain_none(&survey, list_errno);
    else if (status == PLAIT_OK)
        status = choose_nearest(&survey, best, spread);

    if (status != PLAIT_OK) {
        port_survey_free(&survey);
        return status;
    }

    *out = survey;
    return PLAIT_OK;
}

unsigned port_survey_gpu_access(const struct port_survey *survey, const struct settings *settings)
{
    bool has_rc = settings->transport == TRANSPORT_AUTO || settings->transport == TRANSPORT_RC;
    bool has_room = settings->max_qps == SETTING_UNSET || settings->max_qps >= GPU_BUDGET_LEAST;
    unsigned access = GPU_BY_DMABUF | GPU_BY_PEER_MEMORY;

    if (settings->gpu_memory == GPU_MEMORY_OFF || !survey->chosen || !has_rc || !has_room)
        return 0;

    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (port->is_rail)
            access &= port->gpu_access;
    }
    return settings->gpu_memory == GPU_MEMORY_ON ? access | GPU_BY_PEER_MEMORY : access;
}

void port_refresh(struct port *port, const struct verbs_api *api, struct ibv_context *context,
                  int64_t gid_index)
{
    struct ibv_port_attr attributes;
    struct ibv_gid_entry gid;

    if (api->query_port(context, port->number, &attributes) == 0 &&
        gid_choose(api, context, port->number, &attributes, gid_index, &gid)) {
        port->attributes = attributes;
        port->gid = gid;
    }
}

void port_survey_free(struct port_survey *survey)
{
    free(survey->ports);
    *survey = (struct port_survey){0};
}
