#include "backends/nccl/settings.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WHITE_SPACE " \t\r\n"

enum {
    VALUE_MAX = 512,
    USUAL_PATHS = 8,
    PATHS_MAX = 64,
    USUAL_TIMEOUT_EXPONENT = 20, /* NCCL's default, which is also about Plait's. */
    TIMEOUT_EXPONENT_MAX = 31,
    RETRIES = 7,
    TIMEOUT_MAX_SECONDS = 10000000
};

/* Turns NCCL's value into Plait's, or into "" if it asks for nothing. */
typedef nccl_result translate_fn(const char *name, const char *value, char out[VALUE_MAX]);

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, WHITE_SPACE)];
}

static nccl_result as_text(const char *name, const char *value, char out[VALUE_MAX])
{
    if (snprintf(out, VALUE_MAX, "%s", value) >= VALUE_MAX)
        return net_fail(NCCL_INVALID_USAGE, "%s is too long.", name);
    return NCCL_SUCCESS;
}

/* NCCL takes C's notations, and -1 for "not set". */
static nccl_result as_number(const char *name, const char *value, char out[VALUE_MAX])
{
    char *end;
    long long number = strtoll(value, &end, 0);

    if (end == value || !is_blank(end))
        return net_fail(NCCL_INVALID_USAGE, "%s is \"%s\", which is no whole number.", name, value);
    if (number != NCCL_UNDEFINED)
        snprintf(out, VALUE_MAX, "%lld", number);
    return NCCL_SUCCESS;
}

static nccl_result as_transport(const char *name, const char *value, char out[VALUE_MAX])
{
    char number[VALUE_MAX] = "";
    nccl_result result = as_number(name, value, number);

    if (strcmp(number, "0") != 0)
        snprintf(out, VALUE_MAX, "tcp");
    return result;
}

/* NCCL counts QPs on each NIC and Plait over all rails, so a small number would cost rails. */
static nccl_result as_more_paths(const char *name, const char *value, char out[VALUE_MAX])
{
    char number[VALUE_MAX] = "";
    nccl_result result = as_number(name, value, number);
    long long paths = strtoll(number, NULL, 10);

    if (paths > USUAL_PATHS)
        snprintf(out, VALUE_MAX, "%lld", paths < PATHS_MAX ? paths : PATHS_MAX);
    return result;
}

/* Each retry lasts 4096 ns times two to this power, or for ever if it is out of range. A short one is not
 * taken over: a NIC answers for a process that is stalled, but Plait's timeout waits for the process. */
static nccl_result as_longer_timeout(const char *name, const char *value, char out[VALUE_MAX])
{
    char number[VALUE_MAX] = "";
    nccl_result result = as_number(name, value, number);
    long long exponent = *number ? strtoll(number, NULL, 10) : USUAL_TIMEOUT_EXPONENT;

    if (!exponent || exponent > TIMEOUT_EXPONENT_MAX)
        snprintf(out, VALUE_MAX, "%d", TIMEOUT_MAX_SECONDS);
    else if (exponent > USUAL_TIMEOUT_EXPONENT)
        snprintf(out, VALUE_MAX, "%lld", RETRIES * (4096LL << exponent) / 1000000000);
    return result;
}

/* The list has prefixes. A leading ^ excludes them, and a = after that makes them whole names. */
static bool is_selected(const char *list, const char *interface)
{
    list += strspn(list, WHITE_SPACE);

    bool excludes = *list == '^';
    bool is_exact = list[excludes] == '=';

    for (list += excludes + is_exact; *list; list += strcspn(list, ",")) {
        list += strspn(list, "," WHITE_SPACE);

        size_t length = strcspn(list, ",:" WHITE_SPACE);

        if (length && !strncmp(interface, list, length) && (!is_exact || !interface[length]))
            return !excludes;
    }
    return excludes;
}

static bool has_usable_address(const struct ifaddrs *interface)
{
    const struct sockaddr *address = interface->ifa_addr;

    if (!address || !(interface->ifa_flags & IFF_UP))
        return false;
    return address->sa_family == AF_INET ||
           (address->sa_family == AF_INET6 &&
            !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)(const void *)address)->sin6_addr));
}

/* The first that the list selects, but loopback only if there is no other. */
static nccl_result as_interface(const char *name, const char *value, char out[VALUE_MAX])
{
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) != 0)
        return net_fail(NCCL_SYSTEM_ERROR, "Cannot list the network interfaces: %s.", strerror(errno));

    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        if (!has_usable_address(each) || !is_selected(value, each->ifa_name))
            continue;
        snprintf(out, VALUE_MAX, "%s", each->ifa_name);
        if (!(each->ifa_flags & IFF_LOOPBACK))
            break;
    }
    freeifaddrs(interfaces);

    if (*out)
        return NCCL_SUCCESS;
    return net_fail(NCCL_INVALID_USAGE,
                    "%s is \"%s\", but no such interface is up with an address. `ip -br address` lists them.",
                    name, value);
}

static const struct counterpart {
    const char *theirs;
    const char *ours;
    translate_fn *translate;
} counterparts[] = {
    {"NCCL_IB_HCA", "PLAIT_DEVICES", as_text},
    {"NCCL_IB_GID_INDEX", "PLAIT_GID_INDEX", as_number},
    {"NCCL_IB_TC", "PLAIT_TRAFFIC_CLASS", as_number},
    {"NCCL_IB_SL", "PLAIT_SERVICE_LEVEL", as_number},
    {"NCCL_IB_PKEY", "PLAIT_PKEY_INDEX", as_number},
    {"NCCL_IB_QPS_PER_CONNECTION", "PLAIT_PATHS", as_more_paths},
    {"NCCL_IB_TIMEOUT", "PLAIT_PEER_TIMEOUT", as_longer_timeout},
    {"NCCL_IB_DISABLE", "PLAIT_TRANSPORT", as_transport},
    {"NCCL_SOCKET_IFNAME", "PLAIT_INTERFACE", as_interface},
    {NULL, NULL, NULL},
};

static nccl_result take_over(plait_config *config, const struct counterpart *setting)
{
    const char *value = getenv(setting->theirs);
    char translated[VALUE_MAX] = "";

    if (is_blank(value))
        return NCCL_SUCCESS;
    if (!is_blank(getenv(setting->ours))) {
        net_log(PLAIT_LOG_INFO, "%s overrides %s.", setting->ours, setting->theirs);
        return NCCL_SUCCESS;
    }

    nccl_result result = setting->translate(setting->theirs, value, translated);

    if (result != NCCL_SUCCESS)
        return result;
    if (!*translated) {
        net_log(PLAIT_LOG_INFO, "%s leaves %s as it is.", setting->theirs, setting->ours);
        return NCCL_SUCCESS;
    }
    if (plait_config_set(config, setting->ours, translated) != PLAIT_OK)
        return net_fail(NCCL_INVALID_USAGE, "%s stands for %s. %s", setting->theirs, setting->ours,
                        plait_last_error());

    net_log(PLAIT_LOG_INFO, "%s sets %s to %s.", setting->theirs, setting->ours, translated);
    return NCCL_SUCCESS;
}

static void mention_if_unused(const char *variable)
{
    size_t length = strcspn(variable, "=");

    if (strncmp(variable, "NCCL_IB_", strlen("NCCL_IB_")) != 0)
        return;
    for (const struct counterpart *setting = counterparts; setting->theirs; setting++) {
        if (strlen(setting->theirs) == length && !strncmp(variable, setting->theirs, length))
            return;
    }
    net_log(PLAIT_LOG_INFO, "%.*s has no effect on Plait.", (int)length, variable);
}

static nccl_result set_default(plait_config *config, const char *name, const char *value)
{
    return is_blank(getenv(name)) ? net_result(plait_config_set(config, name, value)) : NCCL_SUCCESS;
}

nccl_result net_settings_read(plait_config **out)
{
    plait_config *config = NULL;
    nccl_result result = net_result(plait_config_create(&config));

    /* NCCL_DEBUG decides what is shown. */
    if (result == NCCL_SUCCESS)
        result = set_default(config, "PLAIT_LOG", "info");
    /* As in NCCL's own transport, a buffer is registered once, and not for each message. */
    if (result == NCCL_SUCCESS)
        result = set_default(config, "PLAIT_REMOTE_WRITE", "wide");
    if (result == NCCL_SUCCESS)
        result = set_default(config, "PLAIT_GPU_MEMORY", "auto");
    for (const struct counterpart *each = counterparts; each->theirs && result == NCCL_SUCCESS; each++)
        result = take_over(config, each);
    if (result != NCCL_SUCCESS) {
        plait_config_free(config);
        return result;
    }

    for (char **variable = environ; variable && *variable; variable++)
        mention_if_unused(*variable);
    *out = config;
    return NCCL_SUCCESS;
}

bool net_settings_fix_traffic_class(void)
{
    const char *theirs = getenv("NCCL_IB_TC");

    return !is_blank(getenv("PLAIT_TRAFFIC_CLASS")) ||
           (!is_blank(theirs) && strtoll(theirs, NULL, 0) != NCCL_UNDEFINED);
}
