/* A copy into memory that somebody reads meanwhile, to find a flag behind the data that it vouches for. */
#ifndef PLAIT_MEMORY_ORDERED_H
#define PLAIT_MEMORY_ORDERED_H

#include <stddef.h>

/* Stores by rising address, and each aligned 8 bytes at once. memcpy promises neither. */
void copy_in_order(void *out, const void *in, size_t bytes);

#endif
