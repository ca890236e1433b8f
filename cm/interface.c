#include "cm/interface.h"

#include "lib/base/error.h"
#include "lib/link/inet.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <strings.h>

enum {
    MERIT_OF_LOOPBACK = 3, /* At most. */
    MERIT_MOST = 7
};

/* Higher is better, and 0 is of no use. Bridges for containers and virtual machines lead to no other host. */
static int merit(const struct ifaddrs *interface, const char *wanted)
{
    const struct sockaddr *address = interface->ifa_addr;
    const char *name = interface->ifa_name;

    if (!address || !(interface->ifa_flags & IFF_UP) || (*wanted && strcasecmp(name, wanted) != 0))
        return 0;
    if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
        return 0;

    struct sockaddr_in6 mapped = inet_mapped(address);
    bool is_bridge = !strncmp(name, "docker", strlen("docker")) || !strncmp(name, "virbr", strlen("virbr"));
    int reach = interface->ifa_flags & IFF_LOOPBACK ? 1 : is_bridge ? 2 : 3;

    return IN6_IS_ADDR_LINKLOCAL(&mapped.sin6_addr) ? 0 : 2 * reach + (address->sa_family == AF_INET);
}

plait_status interface_list(const char *wanted, struct in6_addr *out, size_t capacity, size_t *count)
{
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) != 0)
        return fail_errno("list the network interfaces");

    *count = 0;
    for (int level = MERIT_MOST; level > (*count ? MERIT_OF_LOOPBACK : 0); level--) {
        for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next) {
            if (merit(interface, wanted) == level && *count < capacity)
                out[(*count)++] = inet_mapped(interface->ifa_addr).sin6_addr;
        }
    }
    freeifaddrs(interfaces);

    if (*count)
        return PLAIT_OK;
    return fail(PLAIT_ERROR_ARGUMENT,
                "PLAIT_INTERFACE is \"%s\", but no such interface is up with an address. `ip -br address` "
                "lists them.",
                wanted);
}

plait_status interface_choose(const char *wanted, struct in6_addr *out)
{
    size_t count;

    return interface_list(wanted, out, 1, &count);
}
