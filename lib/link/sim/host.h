/* A host, its devices, and the verbs objects that it owns. */
#ifndef PLAIT_LINK_SIM_HOST_H
#define PLAIT_LINK_SIM_HOST_H

#include "lib/link/sim/topology.h"

/* The first member of everything that a verbs call makes. */
struct sim_object {
    struct list node;
    struct sim_host *host;
    /* Optional. Undoes what the object holds, without checks and without touching the program's memory. */
    void (*release)(struct sim_object *object);
};

struct sim_device {
    struct ibv_device verbs;
    struct sim_host *host;
    struct sim_profile profile;
    struct table_entry entry;
    uint32_t rail;
    uint32_t address; /* The end of its GUID and IP addresses: its rail, then 16 bits that are never 0. */
    bool port_down;
    bool is_dead;
    unsigned cut; /* Bits of enum sim_direction. */
    uint64_t bits_per_second;
    struct sim_cable cable;

    struct list ready_qps; /* They take turns on the wire. */
    struct sim_timer turn;

    struct list cached_qps; /* The least recently used is first. */
    uint32_t cached_count;
};

struct sim_qp_slot {
    struct sim_qp *qp;
    uint32_t next_free;
};

/* A QP's number is `first` plus its slot. The slot freed last is used first, as soon as a NIC could. */
struct sim_qp_numbers {
    struct sim_qp_slot *slots;
    uint32_t capacity;
    uint32_t next_free; /* `capacity` if there is none. */
    uint32_t first;
};

struct sim_host {
    struct verbs_api api;
    struct sim *sim;
    struct list node;
    uint32_t index;
    struct sim_leaf *leaf;
    sim_callback *wake;
    void *user;

    struct list objects; /* Oldest first, so each comes after those it depends on. */
    struct sim_qp_numbers numbers;
    struct table mrs;
    uint32_t next_key;
    size_t lockable_memory;
    uint32_t qp_limit;
    bool has_peer_memory;
    struct list gpu_memories;

    struct sim_statistics statistics;
    uint64_t cpu_time_taken;

    unsigned cut;               /* Bits of enum sim_direction. */
    struct sim_shaper *shapers; /* By the other host's index. */
    uint32_t shaper_count;
    uint32_t packet_limit;
    uint64_t failing_call;
    uint64_t sends_until_refusal;

    uint32_t device_count;
    struct sim_device devices[];
};

void sim_host_free(struct sim_host *host);

/* Returns `size` zeroed bytes that start with a struct sim_object, or NULL with errno set. */
void *sim_object_create(struct sim_host *host, size_t size, void (*release)(struct sim_object *object));
void sim_object_destroy(struct sim_object *object);

/* How a call that returns an object fails. */
void *sim_no_object(int error);

static inline void sim_host_wake(const struct sim_host *host)
{
    if (host->wake)
        host->wake(host->user);
}

#endif
