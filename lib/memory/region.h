/* Memory that a device may read and write: mapped near it, registered, and counted against a bound. */
#ifndef PLAIT_MEMORY_REGION_H
#define PLAIT_MEMORY_REGION_H

#include <plait/plait.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    RAILS_MAX = 8
};

/* The keys of memory that is registered with several rails. */
struct rail_keys {
    uint32_t local[RAILS_MAX];
    uint32_t remote[RAILS_MAX];
};

struct region {
    char *base;
    size_t size;
    uint32_t local_key;
    uint32_t remote_key;
    const struct rail_keys *rail_keys; /* If set, it stands in for the two above. */
    void *registration;
    bool is_in_heap;
    bool is_callers; /* The caller mapped it, and will unmap it. */
    bool is_gpu;     /* The CPU must not touch it. */
    bool is_dmabuf;
    bool owns_dmabuf;
    int dmabuf;
    uint64_t dmabuf_offset; /* These two are of `base`, in the file. */
    uint64_t heap_offset;
};

/* How one link makes memory usable. Everything here may be called without the engine's lock. */
struct registrar {
    /* Both are NULL for a link that needs no registration. `enrol` returns 0 or an errno. */
    int (*enrol)(struct registrar *registrar, struct region *region, bool remotely_writable);
    void (*withdraw)(struct registrar *registrar, struct region *region);
    int numa_node;     /* Negative for no preference. */
    size_t region_max; /* The largest region that the device takes, or 0 for no limit. */
    _Atomic size_t bound;
    _Atomic size_t used;
    _Atomic bool has_refused;
};

enum region_flags {
    REGION_REMOTELY_WRITABLE = 1,
    REGION_OF_USER = 2, /* Not counted against the bound, which covers Plait's own buffers. */
};

/* Whether the bound leaves room for `size` more bytes, and the kernel has not refused any. */
bool registrar_has_room(const struct registrar *registrar, size_t size);

/* A refusal by the kernel sets `has_refused`, so that nobody keeps asking until that is cleared. */
plait_status region_create(struct registrar *registrar, size_t size, unsigned flags, struct region *out);

/* The two steps of region_create, for the user's memory. Each returns 0 or an errno. */
int region_map(struct region *region, int numa_node);
int region_enrol(struct registrar *registrar, struct region *region, unsigned flags);

/* A part of the region, not yet registered. */
struct region region_part(const struct region *whole, char *start, size_t size);

/* Leaves the region as ordinary memory, and closes the dma-buf that it owns. */
void region_withdraw(struct registrar *registrar, struct region *region);
void region_destroy(struct registrar *registrar, unsigned flags, struct region *region);

#endif
