/* Finds the RDMA ports of this host, and chooses one with its GID. */
#ifndef PLAIT_LINK_VERBS_PORTS_H
#define PLAIT_LINK_VERBS_PORTS_H

#include "lib/base/settings.h"
#include "lib/link/link.h"
#include "lib/link/verbs/api.h"

/* In rising order of preference. Two processes use RDMA only if theirs are the same: Soft-RoCE and hardware
 * are never mixed. */
enum fabric {
    FABRIC_NONE,
    FABRIC_SOFT_ROCE,
    FABRIC_ROCE,
    FABRIC_INFINIBAND
};

enum {
    GPU_BUDGET_LEAST = 3 /* A QP that flushes, and two that carry. */
};

/* The kinds of a port's problem that have a fix of their own. */
enum flaw {
    FLAW_OTHER,
    FLAW_KIND,
    FLAW_PERMISSION,
    FLAW_DOWN,
    FLAW_NO_MANAGER,
    FLAW_NO_GID,
    FLAW_GID_INDEX
};

struct port {
    char device[IBV_SYSFS_NAME_MAX];
    uint8_t number;    /* 0 if the whole device was passed over. */
    char problem[192]; /* Why it cannot be used, as a clause, or "". */
    enum flaw flaw;
    bool excluded; /* The problem is PLAIT_DEVICES. */
    bool is_rail;  /* It is as good as the chosen one, apart from its distance. */
    enum fabric fabric;
    struct ibv_port_attr attributes;
    struct ibv_gid_entry gid; /* All zero if it has none. */
    uint64_t guid;            /* The device's. */
    unsigned gpu_access;
    int max_qps;
    int max_cq_entries;
    int max_shared_receives;
    uint64_t max_region;
    int numa_node; /* Negative if unknown. */
};

struct port_survey {
    struct port *ports;
    size_t count;
    const struct port *chosen; /* NULL if none can be used. */
    char reason[512];          /* Why that one; or why none, and how to get Soft-RoCE. Full sentences. */
};

/* Looks at every port, and applies PLAIT_DEVICES and PLAIT_GID_INDEX. It prefers the better fabric, then a
 * port with a routable address, then the one nearest the calling thread's CPUs. Among equally near ones
 * `spread` (a rank) takes turns. A host with no RDMA at all is no error, but a malformed PLAIT_DEVICES is. */
plait_status port_survey_take(const struct verbs_api *api, const struct settings *settings, unsigned spread,
                              struct port_survey *out);
void port_survey_free(struct port_survey *survey);

/* The "port" section of plait_inspect. */
void port_survey_report(const struct port_survey *survey, const struct verbs_api *api, plait_fact_fn *report,
                        void *user);

/* "Soft-RoCE", "RoCE", "InfiniBand" or "no RDMA". */
const char *fabric_name(enum fabric fabric);

/* "none", "dma-buf", "peer memory" or "dma-buf and peer memory". */
const char *gpu_access_name(unsigned access);

/* The ways to GPU memory that the rails all offer and the settings allow. */
unsigned port_survey_gpu_access(const struct port_survey *survey, const struct settings *settings);

/* Chooses a port's GID by type and address, or takes entry `index` unless that is SETTING_UNSET. */
bool gid_choose(const struct verbs_api *api, struct ibv_context *context, uint8_t port,
                const struct ibv_port_attr *attributes, int64_t index, struct ibv_gid_entry *out);

/* Reads the port's attributes and GID again, since an address that went away may come back in another slot of
 * the table. If either cannot be had, both stay as they were. */
void port_refresh(struct port *port, const struct verbs_api *api, struct ibv_context *context,
                  int64_t gid_index);

/* Whether it is a RoCE v2 GID whose address is neither link-local nor loopback. */
bool gid_is_routable(const struct ibv_gid_entry *entry);

/* What the port looks like to those that pair rails. */
struct rail port_rail(const struct port *port);

/* Whether it is a hole in the table. */
bool gid_is_empty(const struct ibv_gid_entry *entry);

#endif
