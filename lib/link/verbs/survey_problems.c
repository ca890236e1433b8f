/* What an operator should mend on the ports of a survey, and how. */
#include "lib/base/numbers.h"
#include "lib/link/verbs/survey.h"
#include "lib/link/verbs/verbs.h"

#include <ctype.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    COMMAND_MAX = 256
};

void advise(const struct adviser *adviser, const char *item, bool stops_jobs, const char *fix,
            const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    adviser->report(adviser->user, "problem", item, "severity", stops_jobs ? "error" : "warning");
    adviser->report(adviser->user, "problem", item, "problem", text);
    adviser->report(adviser->user, "problem", item, "fix", fix);
}

/* A name goes into a command only if no shell could take it for anything else. */
static const char *plain_or(const char *name, const char *placeholder)
{
    for (const char *letter = name; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && !strchr("_.-", *letter))
            return placeholder;
    }
    return *name ? name : placeholder;
}

static void advise_on_unusable(const struct adviser *adviser, const struct port *port, bool stops_jobs)
{
    char interface[IF_NAMESIZE];
    char text[PORT_NAME_MAX];
    char fix[COMMAND_MAX];
    const char *name = port_name(port, text);
    const char *link = plain_or(survey_interface_of(adviser, port, interface), "INTERFACE");
    const char *device = plain_or(port->device, "DEVICE");
    const char *more = "";

    if (port->flaw == FLAW_DOWN && port->fabric == FABRIC_INFINIBAND) {
        more = " Check its cable and its switch port, and enable it.";
        snprintf(fix, sizeof fix, "sudo ibportstate -C %s -P %u -D 0 %u enable", device, port->number,
                 port->number);
    } else if (port->flaw == FLAW_DOWN) {
        more = " If its interface is up already, check the cable and the switch port.";
        snprintf(fix, sizeof fix, "sudo ip link set %s up", link);
    } else if (port->flaw == FLAW_NO_MANAGER) {
        more = " Start one on a host or a switch of the subnet.";
        snprintf(fix, sizeof fix, "sudo systemctl start opensm");
    } else if (port->flaw == FLAW_NO_GID) {
        snprintf(fix, sizeof fix, "sudo ip address add ADDRESS/PREFIX dev %s", link);
    } else if (port->flaw == FLAW_GID_INDEX) {
        more = " Indexes differ between hosts, and Plait finds the right one by itself.";
        snprintf(fix, sizeof fix, "unset PLAIT_GID_INDEX");
    } else if (port->flaw == FLAW_PERMISSION) {
        more = " A container needs `--device /dev/infiniband`.";
        snprintf(fix, sizeof fix, "sudo chmod a+rw /dev/infiniband/uverbs*");
    } else if (port->flaw == FLAW_KIND) {
        more = " Switch it to RoCE if it can, or leave it out.";
        snprintf(fix, sizeof fix, "export PLAIT_DEVICES='^=%s'", device);
    } else {
        more = " The kernel's log may say why.";
        snprintf(fix, sizeof fix, "sudo dmesg | grep -i -e %s -e infiniband", device);
    }
    advise(adviser, name, stops_jobs, fix, "%s cannot be used: %s.%s", name, port->problem, more);
}

static void advise_on_roce(const struct adviser *adviser, const struct port *port)
{
    char interface[IF_NAMESIZE];
    char text[PORT_NAME_MAX];
    char item[PORT_NAME_MAX + sizeof " MTU"];
    char fix[COMMAND_MAX];
    const char *name = port_name(port, text);
    const char *link = plain_or(survey_interface_of(adviser, port, interface), "INTERFACE");
    bool is_forced = adviser->settings->gid_index != SETTING_UNSET;

    snprintf(fix, sizeof fix, "sudo ip address add ADDRESS/PREFIX dev %s", link);
    if (!gid_is_routable(&port->gid))
        advise(adviser, name, false, is_forced ? "unset PLAIT_GID_INDEX" : fix,
               "%s has no RoCE v2 GID with a routable address%s, so %s.", name,
               is_forced ? " at PLAIT_GID_INDEX" : "",
               port->is_rail ? "it cannot cross a router" : "it is not used");

    snprintf(item, sizeof item, "%s MTU", name);
    snprintf(fix, sizeof fix, "sudo ip link set %s mtu 9000", link);
    if (port->is_rail && port->attributes.active_mtu < port->attributes.max_mtu)
        advise(
            adviser, item, false, fix,
            "%s has an MTU of %d and could have %d, which is faster. Raise the switches' first, or full-size "
            "packets will vanish.",
            name, mtu_bytes(port->attributes.active_mtu), mtu_bytes(port->attributes.max_mtu));
}

static size_t count_admitted(const struct port_survey *survey, const struct device_filter *filter)
{
    size_t count = 0;

    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++)
        count += device_filter_admits(filter, port->device, port->number);
    return count;
}

static void advise_on_filter(const struct adviser *adviser, const struct port_survey *survey, bool stops_jobs)
{
    struct device_filter filter;

    if (!*adviser->settings->devices || device_filter_parse(adviser->settings->devices, &filter) != PLAIT_OK)
        return;

    if (!count_admitted(survey, &filter)) {
        advise(adviser, "PLAIT_DEVICES", stops_jobs, "unset PLAIT_DEVICES",
               "PLAIT_DEVICES is \"%s\", which admits no port of this host.", adviser->settings->devices);
        return;
    }
    for (size_t index = 0; index < filter.count && !filter.excludes; index++) {
        struct device_filter one = {.exact = filter.exact, .count = 1, .entries = {filter.entries[index]}};
        size_t matches = count_admitted(survey, &one);

        one.exact = true;

        size_t exact = count_admitted(survey, &one);

        if (!matches)
            advise(adviser, "PLAIT_DEVICES", false, "unset PLAIT_DEVICES",
                   "The entry \"%s\" of PLAIT_DEVICES matches no port of this host.", one.entries->name);
        else if (exact && exact < matches)
            advise(
                adviser, "PLAIT_DEVICES prefix", false, "export PLAIT_DEVICES=\"=$PLAIT_DEVICES\"",
                "The entry \"%s\" of PLAIT_DEVICES is a prefix, so it also admits devices with longer names.",
                one.entries->name);
    }
}

static void advise_on_locking(const struct adviser *adviser, const struct port_survey *survey)
{
    static const char lasting[] =
        "For good, set memlock in /etc/security/limits.conf, LimitMEMLOCK=infinity for "
        "the launcher's service, or `--ulimit memlock=-1` for a container.";
    static const char fix[] = "sudo prlimit --pid $$ --memlock=unlimited";
    size_t wanted = (size_t)adviser->settings->max_memory;
    size_t lockable = adviser->lockable;
    size_t rails = 0;

    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++)
        rails += port->is_rail;

    size_t bound = verbs_memory_bound(wanted, lockable / larger(smaller(rails, RAILS_MAX), 1));

    if (lockable < VERBS_LOCKABLE_LEAST && adviser->settings->transport != TRANSPORT_UD)
        advise(adviser, "locked memory", true, fix, "The limit is %zu KiB, and RDMA needs %zu KiB. %s",
               lockable / KIB, VERBS_LOCKABLE_LEAST / KIB, lasting);
    else if (bound < wanted)
        advise(adviser, "locked memory", false, fix,
               "The limit of %zu KiB keeps RDMA's buffers under PLAIT_MAX_MEMORY%s, and leaves little for "
               "plait_alloc. %s",
               lockable / KIB, lockable / VERBS_LOCKABLE_LEAST < rails ? ", leaves rails unused" : "",
               lasting);
}

void survey_advise(const struct adviser *adviser, const struct port_survey *survey)
{
    int64_t transport = adviser->settings->transport;
    bool stops_jobs = !survey->chosen && transport_needs_rdma(transport);

    if (transport == TRANSPORT_TCP || transport == TRANSPORT_SHM)
        return;

    survey_advise_on_host(adviser, survey, stops_jobs);
    advise_on_filter(adviser, survey, stops_jobs);
    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (port->excluded)
            continue;
        if (!port_is_usable(port))
            advise_on_unusable(adviser, port, stops_jobs);
        else if (port->fabric != FABRIC_INFINIBAND && survey->chosen &&
                 port->fabric == survey->chosen->fabric)
            advise_on_roce(adviser, port);
    }
    if (survey->chosen)
        advise_on_locking(adviser, survey);
}
