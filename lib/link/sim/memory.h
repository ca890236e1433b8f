/* Protection domains, memory regions and their keys. */
#ifndef PLAIT_LINK_SIM_MEMORY_H
#define PLAIT_LINK_SIM_MEMORY_H

#include "lib/link/sim/device.h"

struct sim_pd {
    struct sim_object object;
    struct ibv_pd verbs;
    uint32_t users; /* MRs, SRQs, QPs and address handles. */
};

struct sim_mr {
    struct sim_object object;
    struct ibv_mr verbs;
    struct table_entry entry;
    char *bytes; /* Where the device finds the first byte. */
    bool is_dmabuf;
    struct sim_gpu_memory *gpu; /* NULL for the host's memory. */
    unsigned access;
    uint64_t users; /* Scatter and gather entries whose completion has not been polled. */
};

struct ibv_pd *sim_alloc_pd(struct ibv_context *context);
int sim_dealloc_pd(struct ibv_pd *verbs);
struct ibv_mr *sim_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access);
struct ibv_mr *sim_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t address, int fd,
                                 int access);
int sim_dereg_mr(struct ibv_mr *verbs);

/* The MR of `pd` whose local or remote key is `key`, or NULL. */
struct sim_mr *sim_mr_find_local(struct ibv_pd *pd, uint32_t key);
struct sim_mr *sim_mr_find_remote(struct ibv_pd *pd, uint32_t key);

/* Stores a part of a WRITE. */
void sim_mr_write(const struct sim_mr *mr, uint64_t address, const char *bytes, size_t length);

static inline struct sim_pd *sim_pd_of(struct ibv_pd *pd)
{
    return container_of(pd, struct sim_pd, verbs);
}

static inline bool sim_mr_covers(const struct sim_mr *mr, uint64_t address, uint64_t length)
{
    uint64_t offset = address - (uintptr_t)mr->verbs.addr;

    return offset <= mr->verbs.length && length <= mr->verbs.length - offset;
}

static inline char *sim_mr_bytes(const struct sim_mr *mr, uint64_t address)
{
    return mr->bytes + (address - (uintptr_t)mr->verbs.addr);
}

#endif
