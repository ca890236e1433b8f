#include "backends/nccl/device.h"

#include "backends/nccl/pci.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct survey {
    struct net_device device;
    unsigned rails;
    uint64_t latest_guid;
    char link[128]; /* What joins hosts, and why. */
    char reason[512];
    char gpu_access[32];
    bool is_automatic;
    bool writes_are_wide;
    bool insists_on_gpu;
};

/* `port` is "DEVICE:NUMBER". The kernel writes its rate as "100 Gb/sec (4X EDR)", or "2.5 Gb/sec". */
static int megabits_of(const char *port)
{
    const char *colon = strrchr(port, ':');
    char path[PATH_MAX];
    char rate[64] = "";
    char *end;

    snprintf(path, sizeof path, "/sys/class/infiniband/%.*s/ports/%s/rate", (int)(colon - port), port,
             colon + 1);

    FILE *file = fopen(path, "re");

    if (!file)
        return 0;

    /* Not strtod, which follows the program's locale. */
    long gigabits = strtol(fgets(rate, sizeof rate, file) ? rate : "", &end, 10);

    fclose(file);
    return (int)(1000 * gigabits + (*end == '.' ? 100 * (end[1] - '0') : 0));
}

static void add_rail(struct survey *survey, const char *port)
{
    struct net_device *device = &survey->device;
    const char *colon = strrchr(port, ':');
    char path[PATH_MAX];
    char resolved[PATH_MAX];

    snprintf(path, sizeof path, "/sys/class/infiniband/%.*s/device", (int)(colon - port), port);
    if (!realpath(path, resolved))
        *resolved = '\0';

    /* NCCL merges what the ranks of a host see by name, and each may have been given other ports. */
    if (!survey->rails++) {
        snprintf(device->name, sizeof device->name, "plait-%s", port);
        memcpy(device->pci_path, resolved, strlen(resolved) + 1);
        device->guid = survey->latest_guid;
        device->port = (int)strtol(colon + 1, NULL, 10);
    }
    if (!pci_share_root_port(device->pci_path, resolved))
        *device->pci_path = '\0';
    device->megabits += megabits_of(port);
}

static void note_choice(struct survey *survey, const char *item, const char *field, const char *value)
{
    if (!strcmp(item, "between hosts") && !strcmp(field, "choice"))
        snprintf(survey->link, sizeof survey->link, "%s", value);
    else if (!strcmp(item, "between hosts"))
        snprintf(survey->reason, sizeof survey->reason, "%s", value);
    else if (!strcmp(item, "GPU memory") && !strcmp(field, "choice"))
        snprintf(survey->gpu_access, sizeof survey->gpu_access, "%s", value);
}

static void note_setting(struct survey *survey, const char *name, const char *value)
{
    if (!strcmp(name, "PLAIT_TRANSPORT"))
        survey->is_automatic = !strcmp(value, "auto");
    else if (!strcmp(name, "PLAIT_REMOTE_WRITE"))
        survey->writes_are_wide = !strcmp(value, "wide");
    else if (!strcmp(name, "PLAIT_GPU_MEMORY"))
        survey->insists_on_gpu = !strcmp(value, "on");
}

static void note_fact(void *user, const char *section, const char *item, const char *field, const char *value)
{
    struct survey *survey = user;

    if (!strcmp(section, "choice"))
        note_choice(survey, item, field, value);
    else if (!strcmp(field, "value"))
        note_setting(survey, item, value);
    else if (!strcmp(field, "GUID"))
        survey->latest_guid = strtoull(value, NULL, 16);
    else if (!strcmp(field, "rail") && !strcmp(value, "yes"))
        add_rail(survey, item);
}

/* Returns NULL if nothing does. */
static const char *what_bars_gpu_memory(const struct survey *survey)
{
    if (!strcmp(survey->gpu_access, "none"))
        return "It needs PLAIT_GPU_MEMORY to be auto or on, RC, 3 QPs, and dma-buf or peer memory on every "
               "rail.";
    return survey->writes_are_wide ? NULL : "It needs PLAIT_REMOTE_WRITE=wide.";
}

static nccl_result settle_gpu_memory(struct survey *survey, plait_config *config)
{
    const char *obstacle = what_bars_gpu_memory(survey);

    if (obstacle && survey->insists_on_gpu)
        return net_fail(NCCL_INVALID_USAGE, "PLAIT_GPU_MEMORY is on, but GPU memory cannot be used. %s",
                        obstacle);
    if (obstacle) {
        net_log(PLAIT_LOG_INFO, "No GPU memory, so NCCL will stage through the host. %s", obstacle);
        return net_result(plait_config_set(config, "PLAIT_GPU_MEMORY", "off"));
    }

    if (strstr(survey->gpu_access, "peer memory"))
        survey->device.memory_kinds |= NCCL_MEMORY_CUDA;
    if (strstr(survey->gpu_access, "dma-buf"))
        survey->device.memory_kinds |= NCCL_MEMORY_DMABUF;
    net_log(
        PLAIT_LOG_INFO, "GPU memory by %s.%s", survey->gpu_access,
        *survey->device.pci_path
            ? ""
            : " The rails are not below one PCIe root port, so NCCL will use it only if NCCL_NET_GDR_LEVEL "
              "allows that.");

    /* Within a host auto would take shared memory, which the CPU copies. */
    return net_result(plait_config_set(config, "PLAIT_TRANSPORT", "rc"));
}

nccl_result net_device_survey(plait_config *config, struct net_device *out)
{
    static const struct net_device without_rdma = {.name = "plait", .memory_kinds = NCCL_MEMORY_HOST};
    struct survey survey = {.device = without_rdma};
    nccl_result result = net_result(plait_inspect(config, note_fact, &survey));

    if (result != NCCL_SUCCESS)
        return result;
    if (!strcmp(survey.link, "TCP") && survey.is_automatic)
        return net_fail(NCCL_SYSTEM_ERROR, "%s PLAIT_TRANSPORT=tcp runs the plugin without RDMA.",
                        survey.reason);
    if (!strcmp(survey.link, "TCP") || !strcmp(survey.link, "none"))
        survey.device = without_rdma;

    net_log(PLAIT_LOG_INFO, "Plait %s. Between hosts: %s.", plait_version(), survey.link);
    result = settle_gpu_memory(&survey, config);
    if (result == NCCL_SUCCESS)
        *out = survey.device;
    return result;
}
