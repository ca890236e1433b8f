/* Puts a survey of ports into words. */
#include "lib/base/numbers.h"
#include "lib/link/verbs/device.h"
#include "lib/link/verbs/survey.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    GID_TEXT_MAX = INET6_ADDRSTRLEN + 48,
};

static const char soft_roce_advice[] = " To get Soft-RoCE, run `scripts/rxe add` or `rdma link add rxe0 type "
                                       "rxe netdev IF` as root, or run the job under `scripts/guest`.";

const char *fabric_name(enum fabric fabric)
{
    static const char *const names[] = {
        [FABRIC_NONE] = "no RDMA",
        [FABRIC_SOFT_ROCE] = "Soft-RoCE",
        [FABRIC_ROCE] = "RoCE",
        [FABRIC_INFINIBAND] = "InfiniBand",
    };

    return (unsigned)fabric <= FABRIC_INFINIBAND ? names[fabric] : names[FABRIC_NONE];
}

const char *port_name(const struct port *port, char text[PORT_NAME_MAX])
{
    if (port->number == 0)
        return port->device;

    snprintf(text, PORT_NAME_MAX, "%s:%u", port->device, port->number);
    return text;
}

static const char *gid_type_name(uint32_t type)
{
    if (type == IBV_GID_TYPE_IB)
        return "InfiniBand";
    return type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "RoCE v1";
}

static const char *gid_text(const struct ibv_gid_entry *entry, char text[GID_TEXT_MAX])
{
    char address[INET6_ADDRSTRLEN];

    if (gid_is_empty(entry))
        return "none";

    inet_ntop(AF_INET6, entry->gid.raw, address, sizeof address);
    snprintf(text, GID_TEXT_MAX, "%s (index %u, %s)", address, entry->gid_index,
             gid_type_name(entry->gid_type));
    return text;
}

__attribute__((format(printf, 2, 3))) static void say(struct port_survey *survey, const char *format, ...)
{
    size_t length = strlen(survey->reason);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(survey->reason + length, sizeof survey->reason - length, format, arguments);
    va_end(arguments);
}

void survey_explain_choice(struct port_survey *survey, size_t rivals, size_t ties)
{
    const struct port *port = survey->chosen;
    const char *fabric = fabric_name(port->fabric);
    bool needs_address = port->fabric != FABRIC_INFINIBAND;
    const char *routable = needs_address && gid_is_routable(&port->gid) ? " with a routable address" : "";
    char name[PORT_NAME_MAX];
    char gid[GID_TEXT_MAX];

    say(survey, "%s is ", port_name(port, name));
    if (rivals == 1)
        say(survey, "the only usable %s port%s.", fabric, routable);
    else if (ties == 1)
        say(survey, "the nearest to this rank's CPUs of %zu %s ports%s.", rivals, fabric, routable);
    else
        say(survey, "this rank's turn among %zu equally near %s ports%s.", ties, fabric, routable);

    say(survey, " Its GID is %s%s.", gid_text(&port->gid, gid),
        needs_address && !*routable ? ", which cannot cross a router" : "");
    if (port->fabric == FABRIC_SOFT_ROCE)
        say(survey, " No hardware port is usable.");
}

/* Returns how many ports did not fit. */
static size_t say_problems(struct port_survey *survey, bool excluded)
{
    size_t kept_free = sizeof soft_roce_advice + sizeof " `plait info` lists 65535 more.";
    size_t left_out = 0;

    for (size_t i = 0; i < survey->count; i++) {
        const struct port *port = &survey->ports[i];
        char text[PORT_NAME_MAX];
        const char *name = port_name(port, text);
        size_t length = strlen(name) + strlen(port->problem) + strlen(" : .");

        if (port->excluded != excluded)
            continue;

        if (strlen(survey->reason) + length + kept_free <= sizeof survey->reason)
            say(survey, " %s: %s.", name, port->problem);
        else
            left_out++;
    }
    return left_out;
}

void survey_explain_none(struct port_survey *survey, int list_errno)
{
    if (list_errno == ENOSYS)
        say(survey, "This host has no RDMA device, and its kernel has no RDMA support loaded.");
    else if (list_errno != 0)
        say(survey, "The RDMA devices cannot be listed (%s).", strerror(list_errno));
    else if (survey->count == 0)
        say(survey, "This host has no RDMA device.");
    else
        say(survey, "No RDMA port is usable.");

    /* The ports that the user asked for come first. */
    size_t left_out = say_problems(survey, false);

    left_out += say_problems(survey, true);
    if (left_out > 0)
        say(survey, " `plait info` lists %zu more.", left_out);

    say(survey, "%s", soft_roce_advice);
}

static const char *state_name(enum ibv_port_state state)
{
    static const char *const names[] = {
        [IBV_PORT_NOP] = "unknown", [IBV_PORT_DOWN] = "down",     [IBV_PORT_INIT] = "initializing",
        [IBV_PORT_ARMED] = "armed", [IBV_PORT_ACTIVE] = "active", [IBV_PORT_ACTIVE_DEFER] = "deferred",
    };

    return (unsigned)state <= IBV_PORT_ACTIVE_DEFER ? names[state] : "unknown";
}

const char *gpu_access_name(unsigned access)
{
    static const char *const names[] = {
        [0] = "none",
        [GPU_BY_DMABUF] = "dma-buf",
        [GPU_BY_PEER_MEMORY] = "peer memory",
        [GPU_BY_DMABUF | GPU_BY_PEER_MEMORY] = "dma-buf and peer memory",
    };

    return names[access];
}

static void report_number(plait_fact_fn *report, void *user, const char *item, const char *field,
                          int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, number);
    report(user, "port", item, field, number < 0 ? "unknown" : text);
}

/* Each of the two attributes has one bit set. */
static int megabits_of(const struct ibv_port_attr *attributes)
{
    static const int lanes[] = {1, 4, 8, 12, 2};
    static const int lane_rates[] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
    int width = __builtin_ffs(attributes->active_width);
    int speed = __builtin_ffs(attributes->active_speed);

    return width && speed && width <= (int)LENGTH_OF(lanes) ? lanes[width - 1] * lane_rates[speed - 1] : -1;
}

static void report_gid_table(const struct port *port, const struct verbs_api *api, const char *item,
                             plait_fact_fn *report, void *user)
{
    struct ibv_context *context = device_open_named(api, port->device);

    if (!context)
        return;

    for (int index = 0; index < port->attributes.gid_tbl_len; index++) {
        struct ibv_gid_entry entry;
        char text[GID_TEXT_MAX];
        char field[32];

        /* An InfiniBand port fills its unused entries with its subnet's prefix. */
        if (api->query_gid(context, port->number, (uint32_t)index, &entry) != 0 ||
            !entry.gid.global.interface_id)
            continue;

        snprintf(field, sizeof field, "GID %d", index);
        report(user, "port", item, field, gid_text(&entry, text));
    }
    api->close_device(context);
}

static void report_attributes(const struct port *port, const char *item, plait_fact_fn *report, void *user)
{
    char gid[GID_TEXT_MAX];
    char guid[17];
    char interface[IF_NAMESIZE];
    char region[24];

    snprintf(guid, sizeof guid, "%016" PRIx64, port->guid);
    report(user, "port", item, "state", state_name(port->attributes.state));
    report(user, "port", item, "link layer", port->fabric == FABRIC_INFINIBAND ? "InfiniBand" : "Ethernet");
    report(user, "port", item, "fabric", fabric_name(port->fabric));
    report_number(report, user, item, "Mb/s", megabits_of(&port->attributes));
    report_number(report, user, item, "MTU", mtu_bytes(port->attributes.active_mtu));
    report_number(report, user, item, "max MTU", mtu_bytes(port->attributes.max_mtu));
    if (port->fabric == FABRIC_INFINIBAND)
        report_number(report, user, item, "LID", port->attributes.lid);
    if (port->gid.ndev_ifindex && if_indextoname(port->gid.ndev_ifindex, interface))
        report(user, "port", item, "interface", interface);
    report(user, "port", item, "GID", gid_text(&port->gid, gid));
    report_number(report, user, item, "NUMA node", port->numa_node);
    report_number(report, user, item, "max QPs", port->max_qps);
    report_number(report, user, item, "max CQ entries", port->max_cq_entries);
    report_number(report, user, item, "max SRQ entries", port->max_shared_receives);
    report_number(report, user, item, "max message", port->attributes.max_msg_sz);
    snprintf(region, sizeof region, "%" PRIu64, port->max_region);
    report(user, "port", item, "max region", region);
    report(user, "port", item, "GUID", guid);
    report(user, "port", item, "GPU memory", gpu_access_name(port->gpu_access));
}

void port_survey_report(const struct port_survey *survey, const struct verbs_api *api, plait_fact_fn *report,
                        void *user)
{
    for (size_t i = 0; i < survey->count; i++) {
        const struct port *port = &survey->ports[i];
        char text[PORT_NAME_MAX];
        const char *item = port_name(port, text);

        if (port->fabric != FABRIC_NONE) {
            report_attributes(port, item, report, user);
            report_gid_table(port, api, item, report, user);
        }
        if (!port_is_usable(port))
            report(user, "port", item, "problem", port->problem);
        report(user, "port", item, "rail", port->is_rail ? "yes" : "no");
        report(user, "port", item, "chosen", port == survey->chosen ? "yes" : "no");
    }
}
