#include "lib/base/settings_table.h"

#include "lib/base/clock.h"
#include "lib/base/numbers.h"

#define FIELD(name) .offset = offsetof(struct settings, name)

static const char *const transports[] = {"auto", "rc", "ud", "shm", "tcp", NULL};
static const char *const connect_methods[] = {"auto", "cm", "direct", NULL};
static const char *const remote_writes[] = {"strict", "narrow", "wide", NULL};
static const char *const gpu_memories[] = {"off", "auto", "on", NULL};
static const char *const policies[] = {"shared", "dedicated", NULL};
static const char *const algorithms[] = {"auto",   "doubling", "halving",  "ring",         "tree",   "binary",
                                         "chain",  "bruck",    "pairwise", "hierarchical", "direct", "sliced",
                                         "serial", "relay",    "adaptive", "tsengine",     NULL};
static const char *const log_levels[] = {"error", "warn", "info", "debug", NULL};
static const char *const faults[] = {"none", "break", "freeze", "kill", NULL};

const struct setting setting_table[] = {
    {"PLAIT_RANK", FIELD(rank), KIND_INTEGER, .most = RANKS_MAX - 1, .meaning = "This process's rank."},
    {"PLAIT_SIZE", FIELD(size), KIND_INTEGER, .least = 1, .most = RANKS_MAX,
     .meaning = "The number of ranks in the job."},
    {"PLAIT_ROOT", FIELD(root), KIND_TEXT,
     .meaning = "The rendezvous, as host:port or [IPv6 address]:port. Rank 0 listens there."},
    {"PLAIT_PORT", FIELD(port), KIND_INTEGER, .least = 1, .most = UINT16_MAX,
     .meaning = "Rank 0's port in a job without PLAIT_ROOT. Unset takes a free one, or one derived from the "
                "launcher's job."},
    {"PLAIT_TOKEN", FIELD(token), KIND_SECRET,
     .meaning = "A word that all ranks of the job share. The rendezvous admits no one without it."},
    {"PLAIT_HOST", FIELD(host), KIND_TEXT, true,
     .meaning = "Overrides this rank's host identity: ranks with different values are on different hosts."},
    {"PLAIT_INTERFACE", FIELD(interface), KIND_TEXT,
     .meaning = "The network interface whose address plait_listen gives out, and rank 0 through a store, an "
                "all-gather or PMIx. Unset takes those that can "
                "reach other hosts."},
    {"PLAIT_TRANSPORT", FIELD(transport), KIND_CHOICE, true, "auto", .choices = transports,
     .meaning = "auto is shared memory within a host, and between hosts RDMA hardware, else Soft-RoCE, else "
                "TCP. Any other value applies to every pair of ranks: rc is RDMA connections, and ud "
                "reliable datagrams."},
    {"PLAIT_DEVICES", FIELD(devices), KIND_TEXT, true,
     .meaning = "The RDMA devices to choose from, in NCCL_IB_HCA syntax. Unset means all."},
    {"PLAIT_CONNECT", FIELD(connect), KIND_CHOICE, true, "auto", .choices = connect_methods,
     .meaning = "How queue pairs are connected: cm through rdma_cm, direct by exchanging QP numbers. auto is "
                "rdma_cm where both ends have it and it finds a route, else direct."},
    {"PLAIT_GID_INDEX", FIELD(gid_index), KIND_INTEGER, true, .most = 255,
     .meaning = "The GID table entry to use. Unset chooses by type and address."},
    {"PLAIT_TRAFFIC_CLASS", FIELD(traffic_class), KIND_INTEGER, false, "0", .most = 255,
     .meaning = "The traffic class byte of RDMA packets. Its top six bits are the DSCP."},
    {"PLAIT_SERVICE_LEVEL", FIELD(service_level), KIND_INTEGER, true, "0", .most = 15,
     .meaning = "The InfiniBand service level of direct connections."},
    {"PLAIT_PKEY_INDEX", FIELD(pkey_index), KIND_INTEGER, true, "0", .most = 65535,
     .meaning = "The partition key index of direct connections."},
    {"PLAIT_REMOTE_WRITE", FIELD(remote_write), KIND_CHOICE, true, "narrow", .choices = remote_writes,
     .meaning = "What an RC peer can write to. strict is only the ranges that it is granted, each registered "
                "for that time. narrow adds Plait's landing buffers while they are in use. wide adds all "
                "allocated and registered memory, and so registers nothing for a message."},
    {"PLAIT_GPU_MEMORY", FIELD(gpu_memory), KIND_CHOICE, true, "off", .choices = gpu_memories,
     .meaning = "Whether GPU memory can be registered, which takes one of PLAIT_MAX_QPS on each rail. auto "
                "needs dma-buf or peer memory on every rail. on takes peer memory for granted."},
    {"PLAIT_MAX_QPS", FIELD(max_qps), KIND_INTEGER, true, .least = 1, .most = 1 << 20,
     .meaning = "Hard cap on the QPs of this process, of every type and state. 1 needs datagrams. Unset "
                "chooses from the device."},
    {"PLAIT_GROUP_POLICY", FIELD(policy), KIND_CHOICE, false, "shared", .choices = policies,
     .meaning = "Whether a group or stream shares QPs with others over the same peers, or has its own."},
    {"PLAIT_GROUP_QUOTA", FIELD(quota), KIND_INTEGER, .least = 2, .most = 1 << 20,
     .meaning = "The most QPs that may be open on one group's account. Unset means only PLAIT_MAX_QPS."},
    {"PLAIT_MAX_MEMORY", FIELD(max_memory), KIND_BYTES, true, "32M", .least = 2 << 20,
     .most = INT64_C(1) << 40,
     .meaning = "The bound on each link's buffers. RDMA also keeps within the locked-memory limit."},
    {"PLAIT_PATHS", FIELD(paths), KIND_INTEGER, true, "8", .least = 1, .most = 64,
     .meaning = "Most paths to a peer with bulk traffic, over all rails."},
    {"PLAIT_ALGO", FIELD(algo), KIND_CHOICE, false, "auto", .choices = algorithms,
     .meaning =
         "Forces an algorithm. A collective that lacks it, or cannot use it, takes the one that auto would."},
    {"PLAIT_REPRODUCIBLE", FIELD(reproducible), KIND_SWITCH, false, "0",
     .meaning = "With 1, a reduction's bits depend only on the values and the order of the ranks."},
    {"PLAIT_TIMEOUT", FIELD(timeout), KIND_SECONDS, false, "600", .least = MILLISECOND,
     .most = 10000000 * SECOND, .meaning = "Seconds until a call fails."},
    {"PLAIT_PEER_TIMEOUT", FIELD(peer_timeout), KIND_SECONDS, true, "30", .least = SECOND / 2,
     .most = 10000000 * SECOND, .meaning = "Seconds until a silent peer counts as lost."},
    {"PLAIT_LOG", FIELD(log), KIND_CHOICE, false, "warn", .choices = log_levels,
     .meaning = "The least serious messages that go to stderr."},
    {"PLAIT_TRACE", FIELD(trace), KIND_TEXT, true,
     .meaning = "A folder in which each process writes a trace. `plait trace` joins them for Perfetto."},
    {"PLAIT_TRACE_LIMIT", FIELD(trace_limit), KIND_BYTES, true, "64M", .least = 1 << 20,
     .most = INT64_C(1) << 40, .meaning = "The bound on each process's trace. The oldest events go first."},
    {"PLAIT_COUNTERS", FIELD(counters), KIND_TEXT, true,
     .meaning = "A file, NAME.prom or NAME.json. Each process keeps its counters in a copy with its rank "
                "before the ending."},
    {"PLAIT_FAULT", FIELD(fault), KIND_CHOICE, false, "none", .choices = faults,
     .meaning =
         "A fault to rehearse. break fails the rank's RDMA and TCP connections again and again, freeze "
         "stops the process with SIGSTOP, and kill ends it with SIGKILL."},
    {"PLAIT_FAULT_RANK", FIELD(fault_rank), KIND_INTEGER, .most = RANKS_MAX - 1,
     .meaning = "The rank that PLAIT_FAULT strikes. Unset means every rank that has the setting."},
    {"PLAIT_FAULT_AFTER", FIELD(fault_after), KIND_SECONDS, false, "1", .least = MILLISECOND,
     .most = 10000000 * SECOND, .meaning = "Seconds from plait_init to PLAIT_FAULT, and between breaks."},
};

const size_t setting_count = LENGTH_OF(setting_table);

_Static_assert(LENGTH_OF(setting_table) <= SETTINGS_MAX, "settings.sources has an entry per setting");

const char *transport_name(enum transport transport)
{
    return transports[transport];
}

const char *connect_method_name(enum connect_method method)
{
    return connect_methods[method];
}

const char *algorithm_name(enum algorithm_name algorithm)
{
    return algorithms[algorithm];
}

const char *fault_name(enum fault fault)
{
    return faults[fault];
}
