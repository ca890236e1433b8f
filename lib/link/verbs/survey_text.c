/* Puts a survey of ports into words. */
#include "lib/link/verbs/survey.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    PORT_NAME_MAX = IBV_SYSFS_NAME_MAX + sizeof ":255",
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

static const char *port_name(const struct port *port, char text[PORT_NAME_MAX])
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

static void report_number(plait_fact_fn *report, void *user, const char *item, const char *field, int number)
{
    char text[16];

    snprintf(text, sizeof text, "%d", number);
    report(user, "port", item, field, number < 0 ? "unknown" : text);
}

static void report_attributes(const struct port *port, const char *item, plait_fact_fn *report, void *user)
{
    enum ibv_mtu mtu = port->attributes.active_mtu;
    char gid[GID_TEXT_MAX];
    char guid[17];

    snprintf(guid, sizeof guid, "%016" PRIx64, port->guid);
    report(user, "port", item, "state", state_name(port->attributes.state));
    report(user, "port", item, "link layer", port->fabric == FABRIC_INFINIBAND ? "InfiniBand" : "Ethernet");
    report(user, "port", item, "fabric", fabric_name(port->fabric));
    report_number(report, user, item, "MTU", mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128 << mtu : -1);
    report(user, "port", item, "GID", gid_text(&port->gid, gid));
    report_number(report, user, item, "NUMA node", port->numa_node);
    report_number(report, user, item, "max QPs", port->max_qps);
    report(user, "port", item, "GUID", guid);
    report(user, "port", item, "GPU memory", gpu_access_name(port->gpu_access));
}

void port_survey_report(const struct port_survey *survey, plait_fact_fn *report, void *user)
{
    for (size_t i = 0; i < survey->count; i++) {
        const struct port *port = &survey->ports[i];
        char text[PORT_NAME_MAX];
        const char *item = port_name(port, text);

        if (port->fabric != FABRIC_NONE)
            report_attributes(port, item, report, user);
        if (!port_is_usable(port))
            report(user, "port", item, "problem", port->problem);
        report(user, "port", item, "rail", port->is_rail ? "yes" : "no");
        report(user, "port", item, "chosen", port == survey->chosen ? "yes" : "no");
    }
}
