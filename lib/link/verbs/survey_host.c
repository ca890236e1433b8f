/* What sysfs and /dev tell of devices that libibverbs does not list, and of those that it does. */
#include "lib/base/numbers.h"
#include "lib/link/verbs/survey.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool exists(const struct adviser *adviser, const char *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s/%s", adviser->root, folder, name);
    return access(path, F_OK) == 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void free_entries(struct dirent **entries, int count)
{
    for (int index = 0; index < count; index++)
        free(entries[index]);
    free(entries);
}

const char *survey_interface_of(const struct adviser *adviser, const struct port *port,
                                char name[IF_NAMESIZE])
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;

    if (port->gid.ndev_ifindex && if_indextoname(port->gid.ndev_ifindex, name))
        return name;

    /* Soft-RoCE names its parent. A NIC lists its interfaces, of which only a lone one is surely this port's.
     */
    snprintf(path, sizeof path, "%s/sys/class/infiniband/%s/parent", adviser->root, port->device);
    name[0] = '\0';

    FILE *parent = fopen(path, "re");

    if (parent) {
        name[fread(name, 1, IF_NAMESIZE - 1, parent)] = '\0';
        name[strcspn(name, "\n")] = '\0';
        fclose(parent);
        return name;
    }

    snprintf(path, sizeof path, "%s/sys/class/infiniband/%s/device/net", adviser->root, port->device);

    int count = scandir(path, &entries, is_visible, NULL);

    if (count == 1)
        snprintf(name, IF_NAMESIZE, "%.*s", IF_NAMESIZE - 1, entries[0]->d_name);
    free_entries(entries, count);
    return name;
}

static bool is_listed(const struct port_survey *survey, const char *device)
{
    for (const struct port *port = survey->ports; port < survey->ports + survey->count; port++) {
        if (!strcmp(port->device, device))
            return true;
    }
    return false;
}

static void advise_on_hidden(const struct adviser *adviser, const char *device, bool stops_jobs)
{
    if (!exists(adviser, "/sys/class", "infiniband_verbs"))
        advise(adviser, "devices", stops_jobs, "sudo modprobe ib_uverbs",
               "The kernel has %s, but not the module that lets programs use it.", device);
    else if (!exists(adviser, "/dev", "infiniband"))
        advise(adviser, "devices", stops_jobs,
               "docker run --device /dev/infiniband --ulimit memlock=-1 IMAGE",
               "The kernel has %s, but /dev/infiniband is missing, as in a container that was not given it.",
               device);
    else
        advise(adviser, "devices", stops_jobs, "sudo apt-get install ibverbs-providers",
               "The kernel has %s, but libibverbs does not list it: it has no provider for it, or the "
               "device's file "
               "in /dev/infiniband is missing.",
               device);
}

/* Returns whether there is a device that the kernel has and libibverbs lacks. */
static bool find_hidden(const struct adviser *adviser, const struct port_survey *survey, bool stops_jobs)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;

    snprintf(path, sizeof path, "%s/sys/class/infiniband", adviser->root);

    int count = scandir(path, &entries, is_visible, alphasort);
    int index = 0;

    while (index < count && is_listed(survey, entries[index]->d_name))
        index++;

    /* A container is often given only some of the devices. */
    bool is_missed = index < count && !survey->chosen;

    if (is_missed)
        advise_on_hidden(adviser, entries[index]->d_name, stops_jobs);
    free_entries(entries, count);
    return is_missed;
}

static void advise_on_absence(const struct adviser *adviser, bool stops_jobs)
{
    static const char *const drivers[][2] = {
        {"mlx5_core", "mlx5_ib"}, {"mlx4_core", "mlx4_ib"}, {"bnxt_en", "bnxt_re"},
        {"ice", "irdma"},         {"qede", "qedr"},
    };
    char fix[64];

    for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
        const char *const *driver = drivers[index];

        if (!exists(adviser, "/sys/module", driver[0]) || exists(adviser, "/sys/module", driver[1]))
            continue;

        snprintf(fix, sizeof fix, "sudo modprobe -a ib_uverbs %s", driver[1]);
        advise(adviser, "devices", stops_jobs, fix, "The driver %s is loaded, but not its RDMA part.",
               driver[0]);
        return;
    }
    advise(adviser, "devices", stops_jobs, "sudo rdma link add rxe0 type rxe netdev INTERFACE",
           "There is no RDMA device. If `lspci` shows an RDMA NIC, install its driver. Otherwise Soft-RoCE "
           "serves "
           "for trying Plait, and PLAIT_TRANSPORT=tcp does without.");
}

void survey_advise_on_host(const struct adviser *adviser, const struct port_survey *survey, bool stops_jobs)
{
    int64_t connect = adviser->settings->connect;

    if (!find_hidden(adviser, survey, stops_jobs) && !survey->count)
        advise_on_absence(adviser, stops_jobs);

    if (!survey->chosen || connect == CONNECT_DIRECT || exists(adviser, "/dev/infiniband", "rdma_cm"))
        return;
    if (connect == CONNECT_CM || survey->chosen->fabric != FABRIC_INFINIBAND)
        advise(adviser, "rdma_cm", connect == CONNECT_CM, "sudo modprobe rdma_ucm",
               "/dev/infiniband/rdma_cm is missing, so only direct connections can be made.");
}
