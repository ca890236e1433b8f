/* The check that a call with many buffers writes nothing twice, and nothing that it also reads. */
#ifndef PLAIT_RUNTIME_EXTENTS_H
#define PLAIT_RUNTIME_EXTENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct extent {
    uintptr_t start;
    size_t bytes;
    bool is_written;
};

/* It sorts them. */
bool extents_collide(struct extent *extents, size_t count);

#endif
