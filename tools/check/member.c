#include "tools/check/member.h"

#include "tools/info/facts.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define copy_text(array, text) snprintf(array, sizeof(array), "%s", text)

static const char *setting_of(const json_t *facts, const char *name)
{
    return field_of(facts_item(facts, "setting", name), "value");
}

static bool says_yes(const json_t *port, const char *field)
{
    return !strcmp(field_of(port, field), "yes");
}

static void identify_host(const json_t *facts, struct member *member)
{
    copy_text(member->host, setting_of(facts, "PLAIT_HOST"));
    if (*member->host)
        return;

    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

    gethostname(member->host, sizeof member->host - 1);
    if (file) {
        member->boot[fread(member->boot, 1, sizeof member->boot - 1, file)] = '\0';
        fclose(file);
    }
}

/* The last byte of an IPv4 address, and the last eight of any other, name only the host. */
static void name_network(const char *gid, struct rail_port *port)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;

    snprintf(text, sizeof text, "%.*s", (int)strcspn(gid, " "), gid);
    if (inet_pton(AF_INET6, text, &address) != 1)
        return;

    size_t kept = IN6_IS_ADDR_V4MAPPED(&address) ? 15 : 8;

    memset(address.s6_addr + kept, 0, sizeof address - kept);
    inet_ntop(AF_INET6, &address, port->network, sizeof port->network);
}

static void list_rails(const json_t *facts, struct member *member)
{
    const char *name;
    json_t *port;

    json_object_foreach(json_object_get(facts, "port"), name, port)
    {
        if (!says_yes(port, "rail") || member->port_count == PORTS_MAX)
            continue;

        struct rail_port *rail = &member->ports[member->port_count++];

        copy_text(rail->name, name);
        name_network(field_of(port, "GID"), rail);
        rail->mtu = (int)strtol(field_of(port, "MTU"), NULL, 10);
        copy_text(member->fabric, field_of(port, "fabric"));
    }
}

static void find_idle_port(const json_t *facts, struct member *member)
{
    const char *name;
    json_t *port;

    json_object_foreach(json_object_get(facts, "port"), name, port)
    {
        const char *problem = field_of(facts_item(facts, "problem", name), "problem");

        if (!says_yes(port, "rail") && *problem) {
            copy_text(member->idle_port, name);
            copy_text(member->idle_reason, problem);
            return;
        }
    }
    copy_text(member->idle_reason, field_of(facts_item(facts, "problem", "PLAIT_DEVICES"), "problem"));
}

void member_describe(const json_t *facts, struct member *out)
{
    memset(out, 0, sizeof *out);
    identify_host(facts, out);
    copy_text(out->transport, setting_of(facts, "PLAIT_TRANSPORT"));
    if (member_wants(out, "tcp") || member_wants(out, "shm"))
        return;

    out->names_ports = *setting_of(facts, "PLAIT_DEVICES") == '=';
    list_rails(facts, out);
    find_idle_port(facts, out);
}

bool member_wants(const struct member *member, const char *transport)
{
    return !strcmp(member->transport, transport);
}

bool member_wants_rdma(const struct member *member)
{
    return member_wants(member, "rc") || member_wants(member, "ud");
}
