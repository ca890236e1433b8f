/* The steps of port_survey_take that have files of their own, and the advice that follows from a survey. */
#ifndef PLAIT_LINK_VERBS_SURVEY_H
#define PLAIT_LINK_VERBS_SURVEY_H

#include "lib/link/verbs/filter.h"
#include "lib/link/verbs/ports.h"

#include <net/if.h>

enum {
    PORT_NAME_MAX = IBV_SYSFS_NAME_MAX + sizeof ":255"
};

/* Appends the device's ports, or one entry that says why it was passed over. Fails only for want of memory.
 */
plait_status survey_add_device(struct port_survey *survey, const struct verbs_api *api,
                               struct ibv_device *device, const struct device_filter *filter,
                               int64_t gid_index);

/* These write `reason`. `rivals` counts the ports as good as the chosen one but for their place, and `ties`
 * those of them that are as near; both include it. `list_errno` is 0 if the devices could be listed. */
void survey_explain_choice(struct port_survey *survey, size_t rivals, size_t ties);
void survey_explain_none(struct port_survey *survey, int list_errno);

/* "mlx5_0:1", or the device's name if the whole of it was passed over. */
const char *port_name(const struct port *port, char text[PORT_NAME_MAX]);

/* Takes the "problem" section of plait_inspect. */
struct adviser {
    const struct settings *settings;
    const char *root; /* Where /sys and /dev are: "" but in tests. */
    size_t lockable;
    plait_fact_fn *report;
    void *user;
};

/* Reports one problem. `fix` is a command, with capitals for what the user must fill in. */
void advise(const struct adviser *adviser, const char *item, bool stops_jobs, const char *fix,
            const char *format, ...) __attribute__((format(printf, 5, 6)));

void survey_advise(const struct adviser *adviser, const struct port_survey *survey);
void survey_advise_on_host(const struct adviser *adviser, const struct port_survey *survey, bool stops_jobs);

/* The port's network interface, or "". */
const char *survey_interface_of(const struct adviser *adviser, const struct port *port,
                                char name[IF_NAMESIZE]);

/* -1 if it is no MTU. */
static inline int mtu_bytes(enum ibv_mtu mtu)
{
    return mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128 << mtu : -1;
}

static inline bool port_is_usable(const struct port *port)
{
    return port->problem[0] == '\0';
}

#endif
