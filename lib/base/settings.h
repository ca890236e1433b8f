/* Every setting. One table in settings.c feeds the environment, plait_config, `plait info` and the docs. */
#ifndef PLAIT_BASE_SETTINGS_H
#define PLAIT_BASE_SETTINGS_H

#include "lib/base/courier.h"
#include "lib/base/log.h"

#include <plait/plait.h>
#include <stdbool.h>

enum {
    SETTING_TEXT_MAX = 256,
    SETTINGS_MAX = 48,
    SETTING_UNSET = -1,
    RANKS_MAX = 1 << 20
};

enum transport {
    TRANSPORT_AUTO,
    TRANSPORT_RC,
    TRANSPORT_UD,
    TRANSPORT_SHM,
    TRANSPORT_TCP
};
enum connect_method {
    CONNECT_AUTO,
    CONNECT_CM,
    CONNECT_DIRECT
};
enum remote_write {
    REMOTE_WRITE_STRICT,
    REMOTE_WRITE_NARROW,
    REMOTE_WRITE_WIDE
};
enum gpu_memory {
    GPU_MEMORY_OFF,
    GPU_MEMORY_AUTO,
    GPU_MEMORY_ON
};
enum policy {
    POLICY_SHARED,
    POLICY_DEDICATED
};
enum algorithm_name {
    ALGO_AUTO,
    ALGO_DOUBLING,
    ALGO_HALVING,
    ALGO_RING,
    ALGO_TREE,
    ALGO_BINARY,
    ALGO_CHAIN,
    ALGO_BRUCK,
    ALGO_PAIRWISE,
    ALGO_HIERARCHICAL,
    ALGO_DIRECT,
    ALGO_SLICED,
    ALGO_SERIAL,
    ALGO_RELAY,
    ALGO_ADAPTIVE,
    ALGO_TSENGINE,
    ALGORITHMS
};

/* These reduce in the order in which the ranks and their data arrive. */
static inline bool algorithm_learns(enum algorithm_name algorithm)
{
    return algorithm == ALGO_ADAPTIVE || algorithm == ALGO_TSENGINE;
}

enum fault {
    FAULT_NONE,
    FAULT_BREAK,
    FAULT_FREEZE,
    FAULT_KILL
};
enum setting_source {
    SOURCE_DEFAULT,
    SOURCE_ENVIRONMENT,
    SOURCE_CONFIG
};

/* A number with no value is SETTING_UNSET, and a text is "". Choices hold the enums above. */
struct settings {
    int64_t rank;
    int64_t size;
    char root[SETTING_TEXT_MAX];
    bool root_is_found; /* Plait chose `root`, and no setting gave it. */
    int64_t port;
    char token[SETTING_TEXT_MAX];
    bool token_is_derived; /* From the launcher's job, so it can be guessed. */
    char host[SETTING_TEXT_MAX];
    char interface[SETTING_TEXT_MAX];
    int64_t transport;
    char devices[SETTING_TEXT_MAX];
    int64_t connect;
    int64_t gid_index;
    int64_t traffic_class;
    int64_t service_level;
    int64_t pkey_index;
    int64_t remote_write;
    int64_t gpu_memory;
    int64_t max_qps;
    int64_t policy;
    int64_t quota;
    int64_t max_memory; /* Bytes. */
    int64_t paths;
    int64_t algo;
    int64_t reproducible;
    int64_t timeout;      /* Nanoseconds. */
    int64_t peer_timeout; /* Nanoseconds. */
    int64_t log;
    char trace[SETTING_TEXT_MAX];
    int64_t trace_limit; /* Bytes. */
    char counters[SETTING_TEXT_MAX];
    int64_t fault;
    int64_t fault_rank;
    int64_t fault_after; /* Nanoseconds. */
    uint8_t sources[SETTINGS_MAX];
};

struct plait_config {
    struct settings settings;
    struct courier courier;
};

void settings_init(struct settings *settings);

/* Case and surrounding white space do not matter, and an empty value restores the default. */
plait_status settings_set(struct settings *settings, const char *name, const char *value,
                          enum setting_source source);

/* Applies the PLAIT_ variables of `environment`, and warns of those that are no setting. */
plait_status settings_read_environment(struct settings *settings, char *const *environment);

/* Fails, naming the setting, if the two differ in one that belongs to the process and not to a job. */
plait_status settings_check_same_process(const struct settings *running, const struct settings *wanted);

/* The "setting" section of plait_inspect. */
void settings_report(const struct settings *settings, plait_fact_fn *report, void *user);

/* The word for a value of PLAIT_TRANSPORT, PLAIT_CONNECT, PLAIT_ALGO or PLAIT_FAULT. */
const char *transport_name(enum transport transport);
const char *connect_method_name(enum connect_method method);
const char *algorithm_name(enum algorithm_name algorithm);
const char *fault_name(enum fault fault);

static inline bool transport_needs_rdma(int64_t transport)
{
    return transport == TRANSPORT_RC || transport == TRANSPORT_UD;
}

static inline struct logger settings_logger(const struct settings *settings)
{
    return (struct logger){.level = (enum log_level)settings->log, .rank = (int)settings->rank};
}

#endif
