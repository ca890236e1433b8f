/* The addresses that a listener or an invitation gives out. */
#ifndef PLAIT_CM_INTERFACE_H
#define PLAIT_CM_INTERFACE_H

#include <netinet/in.h>
#include <plait/plait.h>

/* The address of the interface named `wanted`, or, if that is "", of the likeliest one to reach other hosts.
 */
plait_status interface_choose(const char *wanted, struct in6_addr *out);

/* The same, with the less likely ones after it. Loopback is listed only where there is nothing else. */
plait_status interface_list(const char *wanted, struct in6_addr *out, size_t capacity, size_t *count);

#endif
