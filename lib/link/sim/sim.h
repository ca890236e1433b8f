/* A simulated RDMA fabric: hosts that each offer a `struct verbs_api`, in one thread and in virtual time.
 *
 * The same seed and the same calls replay a run exactly. Times are nanoseconds. In every options struct, 0 or
 * NULL asks for the default. docs/simulator.md gives the model, the defaults and the rules that it enforces.
 */
#ifndef PLAIT_LINK_SIM_SIM_H
#define PLAIT_LINK_SIM_SIM_H

#include "lib/link/verbs/api.h"

#include <stddef.h>
#include <stdint.h>

struct sim;
struct sim_host;

/* Profiles */

#define SIM_SOFT_ROCE_VENDOR 0xffffffU

/* The limits, habits and costs of one kind of NIC. A caller may copy one and change it. */
struct sim_profile {
    const char *name;
    const char *device_prefix; /* A device's name is this and a number. */
    uint32_t vendor_id;
    enum ibv_mtu mtu;

    uint64_t max_mr_size;
    uint32_t max_qps;
    uint32_t max_depth;     /* Of a send or receive queue. */
    uint32_t max_srq_depth; /* 0: no SRQ. */
    uint32_t max_cq_entries;
    uint32_t max_sge;
    uint32_t max_inline;
    uint32_t max_reads; /* The bound on max_rd_atomic and max_dest_rd_atomic. */
    uint32_t max_message;
    uint32_t cached_qps; /* 0: every QP's context is always at hand. */

    int inline_error; /* What a post with too much inline data returns. */
    bool infiniband;
    bool grh_required; /* InfiniBand only: RoCE always needs a GRH. */
    bool roce_v1;      /* Each address is in the GID table as RoCE v1 too. */
    bool refuses_sends_in_error;
    bool keeps_completions; /* Those of a destroyed or reset QP stay in the CQ. */
    bool lacks_last_wqe_event;
    bool cannot_reuse_qps;       /* RESET succeeds, but the QP is of no more use. */
    bool crashes_with_srq;       /* Its provider does, once a QP that has one is in ERR. */
    bool soils_datagram_lengths; /* Above its low 14 bits, a datagram's `byte_len` is garbage. */
    bool lowers_inline;          /* Asked for too much inline data, create_qp grants what it has. */
    bool lacks_dmabuf;
    bool endless_retry;      /* A retry count of 7 never runs out. */
    bool ignores_flow_label; /* The path depends on the QP numbers alone. */

    uint64_t create_qp_time;
    uint64_t modify_qp_time;
    uint64_t destroy_qp_time;
    uint64_t create_handle_time;
    uint64_t register_time;
    uint64_t register_page_time; /* For each 4 KiB. */
    uint64_t message_time;       /* From a doorbell to the wire, and from the wire to memory. */
    uint64_t cache_miss_time;
};

/* mlx5, bnxt_re, irdma, infiniband and soft_roce, in that order. */
enum {
    SIM_PROFILES = 5
};

/* Both return NULL if there is no such profile. */
const struct sim_profile *sim_profile_at(size_t index);
const struct sim_profile *sim_profile_named(const char *name);

/* The simulation */

/* What befalls packets at random: each is a probability for one packet, over its whole path. */
struct sim_noise {
    double loss; /* Of RC's acknowledgements too. */
    double duplication;
    double reordering;
    uint64_t reorder_time; /* A reordered packet is held back for up to this long. */
};

/* Hosts fill leaves in the order that they are added. Every leaf has one link to every spine. */
struct sim_fabric {
    uint64_t host_bits_per_second;
    uint64_t spine_bits_per_second;
    uint64_t hop_time; /* One cable and the switch or NIC at its end. */
    uint32_t hosts_per_leaf;
    uint32_t spines;
    uint32_t rails;        /* Copies of the whole network. A device reaches only those on its own. */
    uint32_t burst_bytes;  /* Messages travel in pieces of at most this size. */
    uint32_t window_bytes; /* The most that one RC QP has sent and not had acknowledged. */
    uint32_t queue_bytes;  /* A switch port drops what would make its queue longer. 0: it never drops. */
    uint32_t slow_spines;  /* The first this many of each rail have the rate below. */
    uint64_t slow_spine_bits_per_second;
    bool queues_answers; /* RC's acknowledgements wait behind the data that goes their way. */
    struct sim_noise noise;
};

struct sim_options {
    uint64_t seed;
    const struct sim_profile *profile; /* Copied. The default is mlx5. */
    struct sim_fabric fabric;
};

/* Returns NULL when out of memory, or asked for more rails than SIM_DEVICES_MAX. */
struct sim *sim_create(const struct sim_options *options);

/* Frees the hosts and every verbs object still alive, and drops pending events without running them. */
void sim_destroy(struct sim *sim);

/* Never 0. */
uint64_t sim_now(const struct sim *sim);

typedef void sim_callback(void *user);

/* A time in the past means now. Events of the same time run in the order that they were scheduled. There is
 * no cancelling. If the simulator itself runs out of memory, here or elsewhere, it records a violation. */
void sim_schedule(struct sim *sim, uint64_t time, sim_callback *callback, void *user);

/* Advances the clock to the earliest event and runs it. Returns false if there was none. */
bool sim_step(struct sim *sim);

/* The time of the earliest event, or NEVER. */
uint64_t sim_next_time(const struct sim *sim);

/* How often a host has broken a rule of verbs, and the first time as a sentence ("" if never). */
uint64_t sim_violations(const struct sim *sim);
const char *sim_first_violation(const struct sim *sim);

/* Hosts. A host is one process with NICs of its own. */

enum {
    SIM_DEVICES_MAX = 8
};

/* A device has one port. */
struct sim_device_options {
    bool soft_roce; /* It has the soft_roce profile, whatever the host's is, and is named rxeN. */
    bool port_down;
    uint64_t bits_per_second; /* Both ways. The default is the fabric's. */
};

struct sim_host_options {
    const struct sim_profile *profile; /* Copied. The default is the simulation's. */
    size_t lockable_memory;            /* The default is no limit. */
    uint32_t qp_limit; /* create_qp fails with ENOMEM at this many live QPs, whatever is advertised. */

    /* These replace the profile's values, on every device. */
    enum ibv_mtu mtu;
    bool no_srq;
    bool no_inline;
    uint32_t max_srq_depth;
    uint32_t max_inline;
    uint32_t max_sge;
    uint32_t max_depth;
    uint32_t max_cq_entries;
    uint64_t max_mr_size;

    bool peer_memory; /* reg_mr then takes GPU memory. */
    bool no_devices;
    uint32_t device_count; /* The default is one for each rail. */
    uint32_t first_rail;   /* That of the first device. Each further one is on the next rail, in a circle. */
    bool shuffles_devices; /* The seed then orders them, each with its rail and options, and names follow. */
    struct sim_device_options devices[SIM_DEVICES_MAX];

    /* Called whenever a completion or an async event is queued for the host, armed or not, and so also from
     * inside verbs calls. It may call sim_schedule and sim_now, and nothing else. */
    sim_callback *wake;
    void *user;
};

/* `options` may be NULL. Returns NULL when out of memory or addresses, or asked for too many devices. */
struct sim_host *sim_host_add(struct sim *sim, const struct sim_host_options *options);

const struct verbs_api *sim_host_verbs(const struct sim_host *host);

/* The CPU time that the host's slow calls (create, modify and destroy a QP, register memory) have cost since
 * the last call of this. They do not advance the clock: the caller delays the host's next turn. */
uint64_t sim_host_take_cpu_time(struct sim_host *host);

struct sim_statistics {
    uint64_t qps;
    uint64_t peak_qps;
    uint64_t created_qps;
    uint64_t handles;
    uint64_t mrs;
    uint64_t pinned_bytes; /* Each MR's length, rounded up to pages. */
    uint64_t peak_pinned_bytes;
    uint64_t exposed_bytes;    /* In MRs with any remote right. */
    uint64_t objects;          /* Live device lists, contexts, PDs, MRs, channels, CQs, SRQs, QPs, handles. */
    uint64_t allocating_calls; /* Those that sim_host_fail_allocation counts. */
    uint64_t cpu_time;

    uint64_t work_requests; /* Sends and WRITEs posted. */
    uint64_t doorbells;     /* Calls of post_send that posted something. */
    uint64_t receives;      /* Receives posted. */
    uint64_t completions;   /* Queued. */
    uint64_t bytes_sent;    /* Payload, repeats included. */
    uint64_t bytes_received;
    uint64_t rnr_waits; /* Times that a send of this host found no receive posted. */
    uint64_t timeouts;
    uint64_t sequence_naks; /* Times that a QP of this host went back because its peer saw a gap. */
    uint64_t datagrams_sent;
    uint64_t datagrams_received;
    uint64_t datagrams_refused; /* For no UD QP in RTR or RTS, with a wrong Q_Key, or above the MTU. */
    uint64_t datagrams_without_receive;
    uint64_t cache_misses;
    uint64_t async_events; /* Queued. */
    /* Taken from an SRQ by a QP that was reset or destroyed before they were polled. */
    uint64_t lost_receives;
    uint64_t flush_reads;
    uint64_t unaligned_gpu_writes; /* Arrived, and began at no multiple of 128 bytes. */
};

/* It stays valid, and current, as long as the simulation. */
const struct sim_statistics *sim_host_statistics(const struct sim_host *host);

/* GPU memory. The CPU faults at its address. What a NIC writes there, the GPU does not see until that NIC has
 * read from the same allocation. */

struct sim_gpu_memory;

/* Zeros, which last as long as the simulation. Returns NULL when out of memory or descriptors. */
struct sim_gpu_memory *sim_gpu_allocate(struct sim_host *host, size_t size);
void *sim_gpu_address(const struct sim_gpu_memory *memory);

/* Its offset 0 is at the address. The caller does not close it. */
int sim_gpu_dmabuf(const struct sim_gpu_memory *memory);

/* What a kernel on the GPU would do. */
void sim_gpu_write(struct sim_gpu_memory *memory, size_t offset, const void *bytes, size_t length);
void sim_gpu_read(const struct sim_gpu_memory *memory, size_t offset, void *bytes, size_t length);

/* Links. A device is named by its place in its host's device list. Every index must exist. */

enum sim_direction {
    SIM_OUTBOUND = 1,
    SIM_INBOUND = 2,
    SIM_BOTH_WAYS = SIM_OUTBOUND | SIM_INBOUND
};

/* One direction of one link. RC's acknowledgements are not counted. */
struct sim_traffic {
    uint64_t bytes;           /* Headers and repeats included. */
    uint64_t dropped_packets; /* By its full queue or a cut, and on the link into a device by noise. */
    uint64_t longest_wait;    /* In a switch's queue. */
};

/* A device's link to its leaf, and the link from the host's leaf to a spine, in one of the two directions.
 * Both stay valid, and current, as long as the simulation. */
const struct sim_traffic *sim_device_traffic(const struct sim_host *host, uint32_t device,
                                             enum sim_direction direction);
const struct sim_traffic *sim_spine_traffic(const struct sim_host *host, uint32_t rail, uint32_t spine,
                                            enum sim_direction direction);

uint32_t sim_device_rail(const struct sim_host *host, uint32_t device);

/* Both apply to what is not yet queued. 0 asks for the fabric's rate. */
void sim_device_set_rate(struct sim_host *host, uint32_t device, uint64_t bits_per_second);
void sim_spine_set_rate(struct sim *sim, uint32_t rail, uint32_t spine, uint64_t bits_per_second);

/* Limits what one host sends to another, once all hosts are added. The pairs that have a limit take turns on
 * their sender's link, a burst each, and their queues never drop. */
void sim_pair_set_rate(struct sim_host *from, const struct sim_host *to, uint64_t bits_per_second);

/* Datagrams */

struct sim_address {
    struct sim_host *host;
    uint32_t device;
    uint32_t qp_number;
};

struct sim_datagram {
    struct sim_address from;
    struct sim_address to;
    uint32_t qkey;
    bool has_immediate;
    uint32_t immediate;
    const void *bytes; /* The payload, without a GRH. */
    uint32_t length;
};

/* Sees each datagram as it reaches a device, and returns false to drop it. `bytes` is valid only during the
 * call. It may call sim_inject_datagram. NULL removes the filter. */
typedef bool sim_datagram_filter(void *user, const struct sim_datagram *datagram);
void sim_filter_datagrams(struct sim *sim, sim_datagram_filter *filter, void *user);

/* Hands the datagram to its device now, past the network and the filter. The sending QP need not exist. */
void sim_inject_datagram(const struct sim_datagram *datagram);

/* Faults */

/* Replaces the fabric's. */
void sim_set_noise(struct sim *sim, struct sim_noise noise);

/* Moves a QP to ERR with IBV_EVENT_QP_FATAL. A QP number is unique within its host. Both return false if
 * there is no such QP in RTR or RTS. */
bool sim_host_break_qp(struct sim_host *host, uint32_t qp_number);
bool sim_host_break_random_qp(struct sim_host *host);

/* A silent cut: the ports stay active. A send fails with IBV_WC_RETRY_EXC_ERR after its QP's timeout and
 * retry count. It may have arrived all the same, and a WRITE may have landed in part. */
void sim_host_cut(struct sim_host *host, enum sim_direction direction);
void sim_host_restore(struct sim_host *host, enum sim_direction direction);

/* The same for one device, and for one spine, which ECMP goes on choosing. Each cut is restored on its own.
 */
void sim_device_cut(struct sim_host *host, uint32_t device, enum sim_direction direction);
void sim_device_restore(struct sim_host *host, uint32_t device, enum sim_direction direction);
void sim_spine_cut(struct sim *sim, uint32_t rail, uint32_t spine);
void sim_spine_restore(struct sim *sim, uint32_t rail, uint32_t spine);

/* The NIC dies, with IBV_EVENT_DEVICE_FATAL. Nothing completes any more, not even with an error. Changing a
 * QP, or making one, a CQ, an MR or an address handle, fails with EIO. */
void sim_device_kill(struct sim_host *host, uint32_t device);

/* A hop beside the host silently drops packets, both ways, whose payload is above `bytes`. 0 removes it. */
void sim_host_limit_packets(struct sim_host *host, uint32_t bytes);

/* The `nth` call from now that makes an object (1 is the next) fails with ENOMEM, once. 0 cancels that. */
void sim_host_fail_allocation(struct sim_host *host, uint64_t nth);

/* The same for the `nth` send that is posted. Those before it in its list are live. */
void sim_host_fail_send(struct sim_host *host, uint64_t nth);

#endif
